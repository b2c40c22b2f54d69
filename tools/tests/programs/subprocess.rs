//! Runs a test in a process of its own.

use std::path::Path;
use std::process::Command;

const CHILD_VARIABLE: &str = "TOSA_TEST_IS_SUBPROCESS";

/// Runs the current test again, alone in a subprocess, asserts that it passes, and returns true. In
/// that subprocess, returns false. `configure` gets the command and an empty directory.
pub fn rerun_test_alone(
    configure: impl for<'a> FnOnce(&'a mut Command, &Path) -> &'a mut Command,
) -> bool {
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        return false;
    }
    let (directory, thread) = (tempfile::tempdir().unwrap(), std::thread::current());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", thread.name().unwrap()]).env(CHILD_VARIABLE, "1");
    let output = configure(&mut command, directory.path()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    true
}
