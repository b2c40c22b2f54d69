//! Tests of `tosa-run` that need binary files or a compiler. The others are in `tests/lit/run`.

mod numpy;
mod plugin;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// A directory in which `tosa-run` runs `model.mlir`.
struct ModelDirectory(TempDir);

impl ModelDirectory {
    fn with_model(text: impl AsRef<[u8]>) -> Self {
        let directory = Self(TempDir::new().unwrap());
        directory.write("model.mlir", text);
        directory
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tosa-run"));
        command.current_dir(&self.0).arg("model.mlir").args(arguments);
        command
    }

    /// Asserts that the run succeeds, and returns its standard output.
    #[track_caller]
    fn get_stdout(&self, arguments: &[&str]) -> String {
        let output = self.build_command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn assert_rejected(&self, arguments: &[&str], message: &str) {
        let output = self.build_command(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && errors.contains(message), "{errors}");
    }
}

/// Creates a model that returns its input, of any shape.
fn create_identity_model(element: &str) -> ModelDirectory {
    let ty = format!("tensor<*x{element}>");
    ModelDirectory::with_model(format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}"))
}

#[test]
fn a_closed_pipe_changes_neither_the_files_nor_the_status() {
    let directory = create_identity_model("i8");
    let get_status = |flag: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            directory.build_command(&["--input=2xi8=7", flag]).stdout(writer).output().unwrap();
        (output.status.code(), output.stderr.is_empty())
    };
    assert_eq!(get_status("--output=@out.bin"), (Some(0), true));
    assert_eq!(directory.read("out.bin"), [7, 7]);
    assert_eq!(get_status("--expected_output=2xi8=8"), (Some(1), false));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    create_identity_model("i8")
        .assert_rejected(&["--input=2xi8=7", "--output=@/dev/full"], "cannot write '/dev/full'");
}

#[test]
fn completions_list_the_flags() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tosa-run"));
    let script = command.arg("--completions=bash").output().unwrap().stdout;
    assert!(String::from_utf8(script).unwrap().contains("--random-inputs"));
}
