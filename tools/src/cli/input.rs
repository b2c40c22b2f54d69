//! Opens the input that a command line names.

use std::path::Path;

use tosa_parser::Source;

use super::error::CliError;

/// Opens the file at `path`, or reads standard input if `path` is `-`.
pub fn open_source(path: &Path) -> Result<Source, CliError> {
    let result = if path == Path::new("-") { Source::standard_input() } else { Source::open(path) };
    result.map_err(|error| CliError::new(format_args!("cannot read '{}': {error}", path.display())))
}
