//! The error type of pass registration and pipeline construction.

use std::fmt;

/// An invalid pass name, pass option or pipeline text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineError(pub(super) String);

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}
