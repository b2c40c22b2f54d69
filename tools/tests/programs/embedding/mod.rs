//! Generated code and the library, built and run as their users would.

mod examples;
mod file;
#[cfg(unix)]
mod fork;
mod kernels;
mod library;
mod quantization;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn get_example_models() -> PathBuf {
    get_repository_root().join("examples/models")
}

fn create_command(program: impl AsRef<OsStr>, directory: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory);
    command
}

fn create_tosa_opt_command(directory: &Path) -> Command {
    create_command(env!("CARGO_BIN_EXE_tosa-opt"), directory)
}

/// Asserts that `command` succeeds, and returns its standard output.
#[track_caller]
fn run_successfully(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout
}

/// Whether `program`, which is not part of a minimal Rust toolchain, is on `PATH`.
fn is_installed(program: &str) -> bool {
    let found =
        Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success());
    if !found {
        eprintln!("{program} is not installed, so its check is skipped");
    }
    found
}
