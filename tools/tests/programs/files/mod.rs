//! Files are not lost, leaked or misread.

mod modification;
mod ownership;
#[cfg(unix)]
mod temporary;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// The size of the weights in [`format_model`]: enough for lazy reading and for a weights file.
const WEIGHT_BYTES: usize = 1 << 20;

/// A model that adds weights to a batch of scalars. The weight at index 0 is 0, and all others are
/// `weight`.
fn format_model(weight: u8) -> String {
    let digits = format!("{weight:02x}000000").repeat(WEIGHT_BYTES / 4 - 1);
    let [weights, result] =
        ["1", "?"].map(|batch| format!("tensor<{batch}x{}xi32>", WEIGHT_BYTES / 4));
    format!(
        "func.func @main(%x: tensor<?x1xi32>) -> {result} {{
           %w = \"tosa.const\"() <{{values = dense<\"0x00000000{digits}\"> : {weights}}}> : () -> {weights}
           %y = tosa.add %x, %w : (tensor<?x1xi32>, {weights}) -> {result}
           return %y : {result}
         }}"
    )
}

/// A directory with `model.mlir`, from [`format_model`] with a weight of 1.
fn create_model_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("model.mlir"), format_model(1)).unwrap();
    directory
}

fn build_command(program: &str, directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).arg("model.mlir").args(arguments);
    command
}

fn tosa_opt(directory: &Path, arguments: &[&str]) -> Command {
    build_command(env!("CARGO_BIN_EXE_tosa-opt"), directory, arguments)
}

fn tosa_run(directory: &Path, arguments: &[&str]) -> Command {
    build_command(env!("CARGO_BIN_EXE_tosa-run"), directory, arguments)
}

#[track_caller]
fn assert_succeeds(mut command: Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The sorted names of the entries of `directory`.
fn list_names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
