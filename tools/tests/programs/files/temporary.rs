//! Temporary files are private, and signals remove them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int};
use walkdir::WalkDir;

use super::{assert_succeeds, create_model_directory, list_names, tosa_opt, tosa_run};

/// Gives the command a umask of 022, and `action` for `signal`.
fn configure_process(command: &mut Command, signal: c_int, action: libc::sighandler_t) {
    // SAFETY: both calls are async-signal-safe, and `action` is `SIG_DFL` or `SIG_IGN`.
    unsafe {
        command.pre_exec(move || {
            libc::umask(0o022);
            libc::signal(signal, action);
            Ok(())
        });
    }
}

fn wait_until(child: &mut Child, condition: impl Fn() -> bool) {
    while !condition() {
        assert_eq!(child.try_wait().unwrap(), None, "the process exited early");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn send_signal(process_id: u32, signal: c_int) -> bool {
    // SAFETY: `kill` has no memory effects.
    unsafe { libc::kill(process_id as libc::pid_t, signal) == 0 }
}

fn get_mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn has_nonempty_file(directory: &Path) -> bool {
    let mut files =
        WalkDir::new(directory).into_iter().flatten().flat_map(|entry| entry.metadata());
    files.any(|metadata| metadata.is_file() && metadata.len() > 0)
}

/// A `tosa-opt` that blocks on standard error after it has started to write into `output/`.
fn build_blocking_command(directory: &Path) -> Command {
    let text = format!("module {{}}\n{}", "// -----\nnonsense\n".repeat(50_000));
    fs::write(directory.join("model.mlir"), text).unwrap();
    let mut command = tosa_opt(directory, &["--split-input-file", "-o", "output/result"]);
    command.stderr(Stdio::piped());
    command
}

#[test]
fn a_signal_removes_the_private_copy_of_an_output() {
    let build_benchmark_command = |directory: &Path| {
        let mut command =
            tosa_run(directory, &["--random-inputs", "--output=@output/result", "--benchmark=600"]);
        command.stdout(Stdio::null());
        command
    };
    for build_command in [build_blocking_command, build_benchmark_command] {
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let directory = create_model_directory();
            let output_directory = directory.path().join("output");
            fs::create_dir(&output_directory).unwrap();
            let mut command = build_command(directory.path());
            configure_process(&mut command, signal, SIG_DFL);
            let mut child = command.spawn().unwrap();
            wait_until(&mut child, || has_nonempty_file(&output_directory));
            let entries = WalkDir::new(&output_directory).min_depth(1).into_iter();
            let modes: Vec<_> = entries.map(|entry| get_mode(entry.unwrap().path())).collect();
            assert!(send_signal(child.id(), signal));
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_eq!(modes, [0o700, 0o600]);
            assert_eq!(list_names(&output_directory), [""; 0]);
        }
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let directory = create_model_directory();
    let output_directory = directory.path().join("output");
    fs::create_dir(&output_directory).unwrap();
    let mut command = build_blocking_command(directory.path());
    configure_process(&mut command, SIGHUP, SIG_IGN);
    let mut child = command.spawn().unwrap();
    wait_until(&mut child, || has_nonempty_file(&output_directory));
    assert!(send_signal(child.id(), SIGHUP));
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
}

#[test]
fn a_signal_stops_the_compiler_and_removes_its_private_directory() {
    let directory = create_model_directory();
    let [compiler, temporary_directory, id_file] =
        ["compiler", "tmp", "process_id"].map(|name| directory.path().join(name));
    fs::write(&compiler, "#!/bin/sh\necho $$ > id; mv id process_id; exec sleep 600\n").unwrap();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(&temporary_directory).unwrap();
    let mut command = tosa_run(directory.path(), &["--random-inputs", "--backend=rust"]);
    configure_process(
        command.env("TMPDIR", &temporary_directory).env("RUSTC", compiler),
        SIGTERM,
        SIG_DFL,
    );
    let mut child = command.spawn().unwrap();
    wait_until(&mut child, || id_file.exists());
    let names = list_names(&temporary_directory);
    let modes: Vec<_> =
        names.iter().map(|name| get_mode(&temporary_directory.join(name))).collect();
    assert!(send_signal(child.id(), SIGTERM));
    assert_eq!(child.wait().unwrap().signal(), Some(SIGTERM));
    assert_eq!(modes, [0o700]);
    assert_eq!(list_names(&temporary_directory), [""; 0]);
    let compiler_id = fs::read_to_string(id_file).unwrap().trim().parse().unwrap();
    assert!(!send_signal(compiler_id, 0), "the compiler is still running");
}

#[test]
fn final_outputs_have_the_default_permissions() {
    let directory = create_model_directory();
    let mut command = tosa_opt(directory.path(), &["--emit-rust", "-o", "model.rs"]);
    configure_process(&mut command, SIGINT, SIG_DFL);
    assert_succeeds(command);
    assert_eq!(list_names(directory.path()), ["model.mlir", "model.rs", "model.weights"]);
    for name in ["model.rs", "model.weights"] {
        assert_eq!(get_mode(&directory.path().join(name)), 0o644);
    }
}
