//! The `tosa-opt` program, as a function and as `python -m tosa_opt`.

use crate::error::convert_error;
use crate::fork::detach_guarded;
use crate::source::SourceArgument;
use pyo3::prelude::*;
use std::ffi::OsString;
use std::process::ExitCode;

/// Return the text that tosa-opt prints for `source` and `flags`.
#[pyfunction]
pub fn optimize(py: Python<'_>, source: SourceArgument, flags: Vec<OsString>) -> PyResult<String> {
    let source = source.open(py)?;
    detach_guarded(py, || tosa_opt::optimize(&source, &flags))
        .map_err(|error| convert_error(py, error))
}

/// Run tosa-opt on the command line `words`, and return whether it succeeded.
///
/// It may install signal handlers, and exits the process on `--help` or a usage error.
#[pyfunction]
pub fn run_program(py: Python<'_>, words: Vec<OsString>) -> bool {
    py.detach(|| tosa_opt::opt_main_with(Default::default(), &words) == ExitCode::SUCCESS)
}
