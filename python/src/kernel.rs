//! Calls a Python function as a user kernel.

use crate::array::{DenseArray, Expected, create_array};
use crate::error::InputError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use tosa_opt::{Call, TensorSpec};

/// Calls `kernel`, a `tosa_opt._kernel.Kernel`, on copies of the operands, which it may therefore keep or modify.
pub fn call_kernel(name: &str, kernel: &Bound<'_, PyAny>, call: Call<'_, '_>) -> PyResult<()> {
    let py = kernel.py();
    let operands: Vec<_> =
        call.operands.iter().map(|&view| create_array(py, view)).collect::<PyResult<_>>()?;
    let results: Bound<'_, PyTuple> =
        kernel.call1((operands, call.domain, PyBytes::new(py, call.attributes)))?.cast_into()?;
    let (expected_count, actual_count) = (call.results.len(), results.len());
    if actual_count != expected_count {
        return Err(InputError::new_err(format!(
            "the kernel {name:?} must return {expected_count} arrays, but returned {actual_count}"
        )));
    }
    for (index, (object, result)) in results.iter().zip(call.results).enumerate() {
        let expected = Expected {
            element: result.element,
            max_bytes: usize::MAX,
            accepts_shape: &|shape| shape == result.shape,
            describe: &|| {
                (
                    format!("result {index} of the kernel {name:?}"),
                    TensorSpec::from(result.view()).to_string(),
                )
            },
        };
        let array = DenseArray::extract(&object, &expected)?;
        result.bytes.copy_from_slice(array.bytes());
    }
    Ok(())
}
