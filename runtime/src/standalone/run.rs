//! One inference of an emitted model.

use crate::reference::adapter::{RefSlot, read_condition, with_views};
use crate::step::{BufferRef, Context, Kernel};
use crate::types::{Call, Fault, FaultDetail, KernelFault};
use core::fmt;

/// Runs the user kernel with the given name, or returns an error message.
pub type Dispatch<'a> = &'a mut dyn FnMut(&str, Call<'_, '_>) -> Result<(), &'static str>;

/// The error of a failed inference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of error.
    pub fault: Fault,
    /// The values that caused the error.
    pub detail: FaultDetail,
    /// The name of the op that failed, such as `tosa.gather`. Empty for a user kernel.
    pub op: &'static str,
    /// The index of that op among those of the step that can fail.
    pub op_index: usize,
    /// The step's index in the model.
    pub step: usize,
    /// The step's label, or the name of a user kernel.
    pub name: &'static str,
    /// The error message of a user kernel, and otherwise empty.
    pub message: &'static str,
}

impl Error {
    fn new(step: usize, name: &'static str, op: &'static str, fault: KernelFault) -> Self {
        let KernelFault { detail, op_index } = fault;
        Self { fault: detail.kind(), detail, op, op_index, step, name, message: "" }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { detail, op, step, name, message, .. } = self;
        let verb = if op.is_empty() { "" } else { " failed: " };
        let separator = if message.is_empty() { "" } else { ": " };
        write!(formatter, "step {step}, {name:?}: {op}{verb}{detail}{separator}{message}")
    }
}

impl core::error::Error for Error {}

/// A step that runs a kernel of the runtime.
pub struct Step {
    /// The step's index in the model.
    pub index: usize,
    /// The step's label.
    pub name: &'static str,
    /// The offset of its scratch in the arena.
    pub scratch: usize,
    /// The kernel, with its parameters and tensor addresses.
    pub kernel: &'static dyn Kernel,
}

/// A step that runs a user kernel.
pub struct UserStep {
    /// The step's index in the model.
    pub index: usize,
    /// The kernel's name.
    pub name: &'static str,
    /// The offset of its scratch in the arena.
    pub scratch: usize,
    /// The op's `domain_name`.
    pub domain: &'static str,
    /// The op's `implementation_attrs`.
    pub attributes: &'static [u8],
    /// The operands.
    pub operands: &'static [RefSlot<&'static [usize]>],
    /// The results.
    pub results: &'static [RefSlot<&'static [usize]>],
}

/// Runs the steps of one network.
pub struct RunContext<'a> {
    context: Context<'a>,
    dispatch: Dispatch<'a>,
    loop_limit: u64,
    iteration_count: u64,
}

impl<'a> RunContext<'a> {
    /// Starts an inference.
    ///
    /// # Safety
    ///
    /// Every step that is passed to the result must be [valid](Kernel::run) for `context`.
    pub unsafe fn new(context: Context<'a>, dispatch: Dispatch<'a>, loop_limit: u64) -> Self {
        Self { context, dispatch, loop_limit, iteration_count: 0 }
    }

    /// Runs a kernel of the runtime. Never inlined, so that compiling takes linear time.
    #[inline(never)]
    pub fn step(&mut self, step: &Step) -> Result<(), Error> {
        self.checked_step(step, &[])
    }

    /// As [`Self::step`], for a step whose [checked ops](KernelFault::op_index) have these names.
    #[inline(never)]
    pub fn checked_step(&mut self, step: &Step, ops: &[&'static str]) -> Result<(), Error> {
        self.context.set_scratch_offset(step.scratch);
        // SAFETY: the contract of `new` requires `step` to be valid for the context.
        let result = unsafe { step.kernel.run(&mut self.context) };
        result.map_err(|fault| {
            Error::new(step.index, step.name, ops.get(fault.op_index).unwrap_or(&""), fault)
        })
    }

    /// Runs a user kernel.
    #[inline(never)]
    pub fn call(&mut self, step: &UserStep) -> Result<(), Error> {
        let UserStep { index, name, scratch, domain, attributes, operands, results } = *step;
        self.context.set_scratch_offset(scratch);
        let Self { context, dispatch, .. } = self;
        // SAFETY: the contract of `new` requires `step` to be valid for the context.
        let result = unsafe {
            with_views(context, operands, results, |operands, results| {
                dispatch(name, Call { domain, attributes, operands, results })
            })
        };
        result.map_err(|message| Error {
            message,
            ..Error::new(index, name, "", FaultDetail::UserKernel.into())
        })
    }

    /// Reads the `i1` condition of a branch or a loop.
    pub fn read_condition(&self, condition: BufferRef) -> bool {
        read_condition(&self.context, condition)
    }

    /// Counts one iteration of the loop at index `step` against the loop limit.
    pub fn count_iteration(&mut self, step: usize) -> Result<(), Error> {
        if self.iteration_count == self.loop_limit {
            let detail = FaultDetail::LoopLimit { limit: self.loop_limit };
            return Err(Error::new(step, "while_loop", "tosa.while_loop", detail.into()));
        }
        self.iteration_count += 1;
        Ok(())
    }
}
