//! The output file of `tosa-opt`, and its state after a failure.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

const EMPTY_MODULE: &str = "module {\n}\n\n";

fn build_command(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tosa-opt"));
    command.current_dir(directory).args(arguments);
    command
}

/// Creates a directory in which `in.mlir` contains `text`.
fn create_input_directory(text: &str) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("in.mlir"), text).unwrap();
    directory
}

/// Formats a module that is large enough for lazy reading, and exceeds a pipe's buffer.
fn format_large_module() -> String {
    let digits = "0102".repeat(1 << 19);
    format!("module attributes {{a.b = dense<\"0x{digits}\"> : tensor<1048576xi8>}} {{\n}}\n\n")
}

fn get_stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn a_failed_run_leaves_the_old_file_and_nothing_else() {
    let directory = create_input_directory("module {}\n// -----\nnonsense");
    fs::write(directory.path().join("out.mlir"), "original").unwrap();
    let arguments = ["in.mlir", "--split-input-file", "-o", "out.mlir"];
    let output = build_command(directory.path(), &arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(get_stderr(&output).starts_with("in.mlir:3:1: error: "), "{}", get_stderr(&output));
    assert_eq!(fs::read_to_string(directory.path().join("out.mlir")).unwrap(), "original");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}

#[test]
fn chunks_after_an_invalid_chunk_are_printed() {
    let directory = create_input_directory("nonsense\n// -----\nmodule {}");
    let output =
        build_command(directory.path(), &["in.mlir", "--split-input-file"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(output.stdout, format!("// -----\n{EMPTY_MODULE}").as_bytes());
}

#[test]
fn the_output_may_be_the_input() {
    let directory = create_input_directory(&format!("// comment\n{}", format_large_module()));
    assert!(
        build_command(directory.path(), &["in.mlir", "-o", "in.mlir"]).status().unwrap().success()
    );
    assert!(fs::read_to_string(directory.path().join("in.mlir")).unwrap() == format_large_module());
}

#[test]
#[cfg(unix)]
fn a_symlink_is_followed_and_permissions_are_preserved() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = create_input_directory("");
    let target = directory.path().join("target.mlir");
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&target, directory.path().join("link.mlir")).unwrap();
    assert!(
        build_command(directory.path(), &["in.mlir", "-o", "link.mlir"])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(fs::read_to_string(&target).unwrap(), EMPTY_MODULE);
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let directory = create_input_directory("");
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = build_command(directory.path(), &["in.mlir"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(get_stderr(&output).contains("cannot write"), "{}", get_stderr(&output));
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let directory = create_input_directory(&format_large_module());
    let mut command = build_command(directory.path(), &["in.mlir"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), get_stderr(&output).as_str()), (Some(0), ""));
}
