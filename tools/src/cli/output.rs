//! Buffered output that replaces a file atomically.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::error::CliError;
use super::signals::install_signal_cleanup;
use crate::replacement::{Replacement, check_replaceable};

const BUFFER_BYTES: usize = 64 << 10;

/// Standard output or a file. A file keeps its old content until [`Output::commit`], so a failed
/// run loses nothing, and the output may be the input.
pub struct Output {
    writer: BufWriter<File>,
    name: String,
    replacement: Option<Replacement>,
}

impl Output {
    /// Opens `path`, or standard output if that is `-`.
    pub fn create(path: &Path) -> Result<Self, CliError> {
        let (name, opened) = if path == Path::new("-") {
            ("to standard output".to_owned(), open_stdout().map(|file| (file, None)))
        } else {
            install_signal_cleanup();
            (format!("'{}'", path.display()), Replacement::open(path))
        };
        let (file, replacement) = opened.map_err(|error| CliError::from_write(&name, &error))?;
        Ok(Self { writer: BufWriter::with_capacity(BUFFER_BYTES, file), name, replacement })
    }

    /// Opens a file whose path is derived from a flag, not named by one. An existing one is replaced only if
    /// `is_generated` accepts it.
    pub fn create_derived(
        path: &Path,
        is_generated: impl FnOnce() -> io::Result<bool>,
    ) -> Result<Self, CliError> {
        check_replaceable(path, is_generated)
            .map_err(|error| CliError::from_path_write(path, &error))?;
        Self::create(path)
    }

    /// Replaces the content of `path` by what `write` writes.
    pub fn write_and_commit(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), CliError> {
        let mut output = Self::create(path)?;
        output.append(write)?;
        output.commit()
    }

    /// Appends what `write` writes.
    pub fn append(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), CliError> {
        write(&mut self.writer)
            .and_then(|()| self.writer.flush())
            .map_err(|error| CliError::from_write(&self.name, &error))
    }

    /// Renames the temporary file to its target path.
    pub fn commit(self) -> Result<(), CliError> {
        Self::commit_all([self])
    }

    /// Commits `outputs` together: a signal takes effect before the first or after the last.
    pub fn commit_all(outputs: impl IntoIterator<Item = Self>) -> Result<(), CliError> {
        let replacements: Vec<_> =
            outputs.into_iter().filter_map(|output| output.replacement).collect();
        Replacement::commit_all(&replacements)
            .map_err(|(path, error)| CliError::from_path_write(path, &error))
    }
}

/// Duplicates standard output as a `File`, to bypass the line buffering of [`io::Stdout`].
fn open_stdout() -> io::Result<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    owned.map(File::from)
}
