//! The source text of this crate, from which emitted models copy their kernels.

/// The path of each source file, relative to `src/`, and its text.
pub static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
