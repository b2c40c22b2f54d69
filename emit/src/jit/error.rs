//! The errors of the `rustc` back end.

use std::ffi::OsString;
use std::io;

#[derive(Debug, thiserror::Error)]
pub(super) enum JitError {
    #[error("cannot write the emitted model to a temporary directory: {0}")]
    Write(#[from] io::Error),
    #[error("cannot start {0:?}, which the Rust back end needs: {1}")]
    Start(OsString, io::Error),
    #[error("rustc cannot compile the emitted model:\n{0}")]
    Compile(String),
    #[error("cannot load the compiled model: {0}")]
    Load(#[from] libloading::Error),
    #[error("the compiled model's constants or instruction set do not match its plan")]
    Mismatch,
}
