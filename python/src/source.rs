//! Opens the program that `tosa_opt._source.normalize_source` describes.

use crate::error::convert_error;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::path::PathBuf;
use tosa_opt::Source;

/// A program, with the name that diagnostics show.
#[derive(FromPyObject)]
pub enum SourceArgument {
    Content(String, PyBackedBytes),
    Path(PathBuf),
}

impl SourceArgument {
    pub fn open(&self, py: Python<'_>) -> PyResult<Source> {
        let source = py.detach(|| match self {
            Self::Content(name, bytes) => Ok(Source::new(name, &**bytes)),
            Self::Path(path) => tosa_opt::open_source(path),
        });
        source.map_err(|error| convert_error(py, error))
    }
}
