//! The time of each step of a model.

use pyo3::prelude::*;

/// The median cost of each step of one inference. It prints as the tables of `tosa-run --profile`.
#[pyclass(module = "tosa_opt", frozen)]
pub struct Profile {
    /// The steps that ran, in program order.
    #[pyo3(get)]
    steps: Vec<StepProfile>,
    tables: String,
}

impl From<tosa_opt::Profile> for Profile {
    fn from(profile: tosa_opt::Profile) -> Self {
        let steps = profile.list_steps().map(|(info, cost)| StepProfile {
            label: info.label.clone(),
            kernel: info.kernel,
            shapes: info.shapes.clone(),
            microseconds: cost.microseconds,
            calls: cost.calls,
            macs: cost.macs,
            bytes: cost.bytes,
        });
        Self { steps: steps.collect(), tables: profile.to_string() }
    }
}

#[pymethods]
impl Profile {
    fn __repr__(&self) -> &str {
        self.tables.trim_end()
    }
}

/// One kernel call of a plan, which computes one op or several fused ops.
#[pyclass(module = "tosa_opt", frozen, get_all)]
#[derive(Clone, Debug)]
pub struct StepProfile {
    /// The ops that it computes, such as `conv2d+rescale+clamp`.
    label: String,
    /// The kernel that it runs, such as `u8s8_igemm`.
    kernel: &'static str,
    /// The types of its main operands and of its results.
    shapes: String,
    /// The wall-clock time of all calls.
    microseconds: f64,
    /// The number of calls, which is above 1 in a loop.
    calls: u64,
    /// The multiply-accumulate operations of all calls.
    macs: u64,
    /// The bytes that all calls read and write.
    bytes: u64,
}

#[pymethods]
impl StepProfile {
    fn __repr__(&self) -> String {
        format!("<StepProfile {}: {}, {:.2} us>", self.label, self.shapes, self.microseconds)
    }
}
