//! The interface of the reference kernels.

use crate::to_rust::ToRust;
use crate::types::{FaultDetail, View, ViewMut};

/// The semantics of an op.
pub trait ReferenceKernel: ToRust + Send + Sync {
    /// Fills `results` from `operands`, which come in the op's own order. A `!tosa.shape` value is
    /// a rank-1 tensor of `i64`.
    ///
    /// # Panics
    ///
    /// May panic if the operand counts, types or shapes are invalid for the op. No element value
    /// causes a panic.
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail>;

    /// As [`ReferenceKernel::run`], but a shift amount above the specification's maximum gives the
    /// mathematical result instead of [`FaultDetail::ShiftOutOfRange`].
    fn run_lenient(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.run(operands, results)
    }
}

/// Runs a kernel with [`ReferenceKernel::run_lenient`].
#[derive(Clone, Copy)]
pub struct Lenient<K>(pub K);

impl_to_rust!(Lenient<K>(kernel));

impl<K: ReferenceKernel> ReferenceKernel for Lenient<K> {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.0.run_lenient(operands, results)
    }
}
