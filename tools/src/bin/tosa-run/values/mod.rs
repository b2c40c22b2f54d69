//! The tensor formats of the command line, and the assignment of values to inputs and outputs.

pub mod argument;
pub mod assign;
pub mod literal;
pub mod npy;
pub mod npz;
mod packed;
mod raw;
pub mod scale_files;

use std::path::Path;

/// Whether `path` ends in `extension`, ignoring ASCII case.
pub fn has_extension(path: &str, extension: &str) -> bool {
    Path::new(path).extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}
