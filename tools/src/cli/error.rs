//! Reports errors on standard error, and maps them to an exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use tosa_dialect::Diagnostic;
use tosa_parser::Source;

/// An error that ends a program.
#[derive(Debug)]
pub enum CliError {
    /// The error has already been written to standard error.
    Reported,
    /// An error with no source location.
    Message(String),
    /// The reader of the output closed its end of the pipe.
    BrokenPipe,
}

impl CliError {
    /// Creates an error with `message`.
    pub fn new(message: impl Display) -> Self {
        Self::Message(message.to_string())
    }

    /// Converts an `error` from writing to `destination`.
    pub fn from_write(destination: impl Display, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::BrokenPipe,
            _ => Self::new(format_args!("cannot write {destination}: {error}")),
        }
    }

    /// Converts an `error` from writing to the file or directory `path`.
    pub fn from_path_write(path: &Path, error: &io::Error) -> Self {
        Self::from_write(format_args!("'{}'", path.display()), error)
    }
}

/// Writes `text` to standard error. Colour escapes are stripped unless that is a terminal.
pub fn write_stderr(text: impl Display) {
    // A failure to write to standard error cannot be reported.
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Writes `diagnostics` to standard error, each with its line of `source`.
pub fn report_diagnostics(source: &Source, diagnostics: &[Diagnostic]) -> CliError {
    for diagnostic in diagnostics {
        write_stderr(format_args!("{:#}", source.render(diagnostic)));
    }
    CliError::Reported
}

/// Prints the error in `result` unless it is already reported, and returns the exit status.
pub fn report_result(program: &str, result: Result<(), CliError>) -> ExitCode {
    match result {
        Ok(()) | Err(CliError::BrokenPipe) => ExitCode::SUCCESS,
        Err(CliError::Reported) => ExitCode::FAILURE,
        Err(CliError::Message(message)) => {
            let style = clap::builder::styling::AnsiColor::Red.on_default().bold();
            write_stderr(format_args!("{program}: {style}error:{style:#} {message}\n"));
            ExitCode::FAILURE
        }
    }
}
