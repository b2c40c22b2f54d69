//! The errors that end a run.

use tosa_dialect::Diagnostic;
use tosa_opt::cli::CliError;

/// An invalid flag value, or a tensor file that cannot be read.
pub type ValueError = Box<dyn std::error::Error>;

/// Why a run failed.
pub enum RunError {
    /// Errors to render against the model's source.
    Diagnostics(Vec<Diagnostic>),
    Cli(CliError),
}

impl From<Vec<Diagnostic>> for RunError {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::Diagnostics(diagnostics)
    }
}

impl From<tosa_exec::Error> for RunError {
    fn from(error: tosa_exec::Error) -> Self {
        Self::Diagnostics(error.diagnostics())
    }
}

impl From<CliError> for RunError {
    fn from(error: CliError) -> Self {
        Self::Cli(error)
    }
}

impl From<ValueError> for RunError {
    fn from(error: ValueError) -> Self {
        Self::Cli(CliError::new(error))
    }
}
