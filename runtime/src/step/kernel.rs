//! The interface of a step.

use crate::step::context::Context;
use crate::to_rust::ToRust;
use crate::types::KernelFault;

/// One step of a plan: plain data, which [`ToRust`] writes into emitted code.
pub trait Kernel: ToRust {
    /// The scratch bytes that each worker needs.
    fn scratch_bytes(&self) -> usize {
        0
    }

    /// Computes the step's outputs.
    ///
    /// # Safety
    ///
    /// The step must be *valid for* `context`:
    ///
    /// - its fields meet the requirements that the kernel documents;
    /// - every input, extended by the kernel's documented over-read, is readable;
    /// - every output is writable, and overlaps neither itself nor, unless the kernel allows it, an input;
    /// - each worker's scratch has [`Kernel::scratch_bytes`], and overlaps no input or output.
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault>;
}
