//! Private temporary directories that a program can remove when a signal terminates it.
//!
//! This module installs no signal handler. A program that needs the cleanup calls [`clean_up_and`]
//! from a thread that waits for the signal.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, path};

/// A removal fails if another thread or process creates a file in the directory meanwhile.
const MAX_REMOVAL_ATTEMPTS: usize = 10;

/// Each existing directory, with the process that writes into it.
type Registry = BTreeMap<PathBuf, Option<Child>>;

static REGISTRY: Mutex<Registry> = Mutex::new(Registry::new());

fn lock_registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A directory that only its owner can access. It is removed with its content when it is dropped.
#[derive(Debug)]
pub struct TemporaryDirectory {
    path: PathBuf,
}

impl TemporaryDirectory {
    /// Creates a directory with a random name in `parent`.
    pub fn create_in(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut registry = lock_registry();
        let path = builder.prefix(".tosa-").tempdir_in(path::absolute(parent)?)?.keep();
        registry.insert(path.clone(), None);
        Ok(Self { path })
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `command`, which writes into this directory, and returns its status and standard error.
    /// [`clean_up_and`] kills the process.
    pub(crate) fn run_command(&self, command: &mut Command) -> io::Result<(ExitStatus, Vec<u8>)> {
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut stderr = {
            let mut registry = lock_registry();
            let child = registry.entry(self.path.clone()).or_default().insert(command.spawn()?);
            child.stderr.take().expect("standard error is piped")
        };
        let mut messages = Vec::new();
        stderr.read_to_end(&mut messages)?;
        let child = lock_registry().get_mut(&self.path).and_then(Option::take);
        Ok((child.ok_or(io::ErrorKind::Interrupted)?.wait()?, messages))
    }
}

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        let mut registry = lock_registry();
        remove_directory(&self.path, registry.remove(&self.path).flatten());
    }
}

fn remove_directory(path: &Path, writer: Option<Child>) {
    if let Some(mut writer) = writer {
        _ = writer.kill().and_then(|()| writer.wait());
    }
    _ = (0..MAX_REMOVAL_ATTEMPTS).any(|_| fs::remove_dir_all(path).is_ok() || !path.exists());
}

/// Removes every [`TemporaryDirectory`] of this process, and then calls `terminate`. No thread can
/// create another in between. This locks and allocates, so it must not run in a signal handler.
pub fn clean_up_and<T>(terminate: impl FnOnce() -> T) -> T {
    let mut registry = lock_registry();
    for (path, writer) in std::mem::take(&mut *registry) {
        remove_directory(&path, writer);
    }
    terminate()
}

/// Calls `action`, during which [`clean_up_and`] waits. `action` must neither create nor drop a
/// [`TemporaryDirectory`].
pub fn run_uninterrupted<T>(action: impl FnOnce() -> T) -> T {
    let _registry = lock_registry();
    action()
}
