//! Converts the library's errors to exceptions.

use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use tosa_opt::{ErrorKind, KernelError, Source};

pyo3::import_exception!(tosa_opt._errors, Error);
pyo3::import_exception!(tosa_opt._errors, InputError);
pyo3::import_exception!(tosa_opt._errors, ProgramError);
pyo3::import_exception!(tosa_opt._errors, UnpredictableError);

/// Returns the exception for `error`. That of a Python kernel or signal handler is raised unchanged.
pub fn convert_error(py: Python<'_>, error: tosa_opt::Error) -> PyErr {
    use ErrorKind as Kind;
    let message = format!("{error:#}");
    let get_exception = |source: &KernelError| match source.downcast_ref::<PyErr>() {
        Some(exception) => exception.clone_ref(py),
        None => Error::new_err(message.clone()),
    };
    match error.kind() {
        Kind::Kernel { source, .. } | Kind::Interrupted { source } => get_exception(source),
        Kind::File { path, source, .. } => match source.raw_os_error() {
            // With these arguments, `OSError` constructs a subclass such as `FileNotFoundError`.
            Some(code) => {
                PyOSError::new_err((code, source.to_string(), path.as_os_str().to_owned()))
            }
            None => PyOSError::new_err(message),
        },
        Kind::Io(_) => PyOSError::new_err(message),
        Kind::MemoryLimit { .. } | Kind::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Kind::Flags(_) | Kind::Pipeline(_) => PyValueError::new_err(message),
        Kind::Program(_)
        | Kind::UnknownFunction { .. }
        | Kind::MissingKernel { .. }
        | Kind::Feedback { .. } => ProgramError::new_err(message),
        Kind::UnknownTensor { .. }
        | Kind::InputCount { .. }
        | Kind::DuplicateInput { .. }
        | Kind::InputType { .. }
        | Kind::TensorLength { .. } => InputError::new_err(message),
        _ if error.is_unpredictable() => UnpredictableError::new_err(message),
        _ => Error::new_err(message),
    }
}

/// Like [`convert_error`], and adds the location in `source` to an error about an op.
pub fn convert_run_error(py: Python<'_>, source: &Source, error: tosa_opt::Error) -> PyErr {
    let is_about_op = matches!(error.kind(), ErrorKind::Fault { .. } | ErrorKind::Program(_));
    convert_error(py, if is_about_op { tosa_opt::locate_error(source, error) } else { error })
}
