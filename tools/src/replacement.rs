//! Replaces files atomically, through private temporary files.

use std::fs::{self, File, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use tosa_emit::temporary::{TemporaryDirectory, run_uninterrupted};

const TEMPORARY_NAME: &str = "output";

/// New content for the file at `target`. It is discarded unless it is committed.
pub(crate) struct Replacement {
    directory: TemporaryDirectory,
    target: PathBuf,
    /// The permissions to set on commit, unless the file has them already.
    permissions: Option<Permissions>,
}

impl Replacement {
    /// Opens a file that will replace `path`. A device or a pipe has no content to keep and must not
    /// be replaced, so that is opened directly.
    pub fn open(path: &Path) -> io::Result<(File, Option<Self>)> {
        // Opening the old file fails if it is read-only; a rename alone would replace it.
        let (target, old_permissions) = match File::options().write(true).open(path) {
            Ok(file) => {
                let metadata = file.metadata()?;
                if !metadata.is_file() {
                    return Ok((file, None));
                }
                (fs::canonicalize(path)?, Some(metadata.permissions()))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                (std::path::absolute(path)?, None)
            }
            Err(error) => return Err(error),
        };
        // Inside a private directory, the file can be created with the default permissions, which
        // is the only portable way to apply the umask and default ACLs.
        let directory = TemporaryDirectory::create_in(target.parent().unwrap_or(&target))?;
        let file = File::create_new(directory.path().join(TEMPORARY_NAME))?;
        let default_permissions = restrict_to_owner(&file);
        Ok((
            file,
            Some(Self { directory, target, permissions: old_permissions.or(default_permissions) }),
        ))
    }

    /// Renames each file to its target, with no signal cleanup in between. An error includes the
    /// path of the target.
    pub fn commit_all(replacements: &[Self]) -> Result<(), (&Path, io::Error)> {
        run_uninterrupted(|| {
            replacements.iter().try_for_each(|replacement| {
                replacement.commit().map_err(|error| (&*replacement.target, error))
            })
        })
    }

    fn commit(&self) -> io::Result<()> {
        let path = self.directory.path().join(TEMPORARY_NAME);
        if let Some(permissions) = &self.permissions {
            fs::set_permissions(&path, permissions.clone())?;
        }
        fs::rename(path, &self.target)
    }
}

/// Returns the previous permissions, or `None` if the file system cannot change them.
#[cfg(unix)]
fn restrict_to_owner(file: &File) -> Option<Permissions> {
    let previous = file.metadata().ok()?.permissions();
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)).ok()?;
    Some(previous)
}

#[cfg(not(unix))]
fn restrict_to_owner(_file: &File) -> Option<Permissions> {
    None
}

/// Fails if something exists at `path`, unless it is a regular file that `is_generated` accepts.
pub(crate) fn check_replaceable(
    path: &Path,
    is_generated: impl FnOnce() -> io::Result<bool>,
) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
        Ok(_) if path.is_file() && is_generated()? => Ok(()),
        Ok(_) => Err(io::Error::new(
            io::ErrorKind::AlreadyExists,
            "the existing file was not generated, so it is not replaced",
        )),
    }
}
