//! The extension module `tosa_opt._native`. It converts arguments, results and errors between Python and the
//! `tosa-opt` library. The doc comments of exported items are their Python docstrings.

mod arguments;
mod array;
mod dlpack;
mod dtype;
mod error;
mod fork;
mod kernel;
mod model;
mod options;
mod outputs;
mod profile;
mod program;
mod reference_model;
mod session;
mod source;
mod tensor_info;

/// The compiled part of `tosa_opt`.
// `fork` relies on the GIL.
#[pyo3::pymodule(name = "_native", gil_used = true)]
mod native {
    #[pymodule_export]
    use crate::{
        model::Model,
        outputs::Outputs,
        profile::{Profile, StepProfile},
        program::{optimize, run_program},
        reference_model::run_reference_model,
        session::Session,
        tensor_info::{Quantization, TensorInfo},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn initialize(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        // The `numpy` crate panics at its first use if NumPy is missing.
        module.py().import("numpy")?;
        crate::fork::install_handler();
        Ok(())
    }
}
