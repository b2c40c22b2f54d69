//! Detects that a file was modified while it was being read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

/// A file reader that fails at the end of the file if the file was modified after it was opened, so
/// that a mix of old and new content is never accepted.
#[derive(Debug)]
pub struct UnchangedFile {
    file: File,
    version: Option<Version>,
}

/// The size and modification time of a regular file.
type Version = (u64, Option<SystemTime>);

impl UnchangedFile {
    /// Opens `path` for reading. Pipes and devices are read without the check.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { version: read_version(&file)?, file })
    }

    /// The size at the time of opening, if this is a regular file.
    pub(super) fn byte_count(&self) -> Option<u64> {
        self.version.map(|(byte_count, _)| byte_count)
    }

    pub(super) fn into_file(self) -> File {
        self.file
    }
}

fn read_version(file: &File) -> io::Result<Option<Version>> {
    let metadata = file.metadata()?;
    Ok(metadata.is_file().then(|| (metadata.len(), metadata.modified().ok())))
}

pub(super) fn modified_file_error() -> io::Error {
    io::Error::other("the file was modified after it was opened")
}

impl Read for UnchangedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.file.read(buffer)?;
        if byte_count == 0 && !buffer.is_empty() && read_version(&self.file)? != self.version {
            return Err(modified_file_error());
        }
        Ok(byte_count)
    }
}

impl Seek for UnchangedFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
