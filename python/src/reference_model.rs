//! The native part of `tosa_opt.reference_model.run`.

use crate::array::{DenseArray, create_array, create_array_as};
use crate::dtype::{create_void_dtype, find_ml_dtype_name};
use crate::error::{InputError, ProgramError, convert_error};
use crate::fork::{attach_unguarded, detach_guarded};
use crate::source::SourceArgument;
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use std::num::NonZeroUsize;
use std::sync::LazyLock;
use tosa_opt::dialect::Level;
use tosa_opt::reference_model::{RawInput, Status, run};
use tosa_opt::{Options, Tensor};

type Arrays<'py> = Vec<Bound<'py, PyUntypedArray>>;

/// Return the outputs, the value of the `GraphStatus`, and the reason for it unless it is `TOSA_VALID`.
#[pyfunction]
pub fn run_reference_model<'py>(
    py: Python<'py>,
    source: SourceArgument,
    inputs: Arrays<'py>,
    is_level_8k: bool,
    threads: Option<NonZeroUsize>,
) -> PyResult<(Arrays<'py>, u8, Option<String>)> {
    let source = source.open(py)?;
    let level = if is_level_8k { Level::EightK } else { Level::None };
    // Reading the CPU quota opens several files, which is slow beside a small graph.
    static CORE_COUNT: LazyLock<usize> = LazyLock::new(|| Options::default().threads);
    let threads = threads.map_or_else(|| *CORE_COUNT, usize::from);
    let options = Options { loop_limit: u64::MAX, ..Options::for_threads(threads) };
    let options = options.with_interrupt_check(|| Ok(attach_unguarded(|py| py.check_signals())?));
    let arrays: Vec<_> = inputs.into_iter().map(DenseArray::new).collect::<PyResult<_>>()?;
    let inputs = Vec::from_iter(
        arrays.iter().map(|array| RawInput { shape: array.shape(), bytes: array.bytes() }),
    );
    let (outputs, status) = detach_guarded(py, || run(&source, &inputs, level, options))
        .map_err(|error| add_arm_message(py, convert_error(py, error)))?;
    let outputs =
        outputs.iter().map(|output| convert_output(py, output)).collect::<PyResult<_>>()?;
    Ok(match status {
        Status::Valid => (outputs, 0, None),
        Status::Unpredictable(error) => (outputs, 1, Some(error.to_string())),
        Status::Error(error) => (outputs, 2, Some(error.to_string())),
    })
}

/// Begins the message of `error` with that of Arm's model.
fn add_arm_message(py: Python<'_>, error: PyErr) -> PyErr {
    if error.is_instance_of::<ProgramError>(py) {
        ProgramError::new_err(format!("Invalid TOSA graph: {}", error.value(py)))
    } else if error.is_instance_of::<InputError>(py) {
        InputError::new_err(format!("Invalid inputs. {}", error.value(py)))
    } else {
        error
    }
}

/// Like Arm's model, returns opaque elements for the types that NumPy lacks.
fn convert_output<'py>(py: Python<'py>, output: &Tensor) -> PyResult<Bound<'py, PyUntypedArray>> {
    match find_ml_dtype_name(output.element()) {
        Some(_) => create_array_as(create_void_dtype(py, output.element().size())?, output.view()),
        None => create_array(py, output.view()),
    }
}
