//! A plan: the steps that compute one function for fixed input shapes, as plain data.
//!
//! Inputs, outputs, variables, intermediate tensors and scratch all lie in one arena. A run overwrites
//! only the inputs that are fed back. The variables lie at the arena's start, at the same offsets in all of a model's
//! plans, and the fed-back inputs follow them.

use crate::error::Error;
pub use crate::lir::metadata::SourceOp;
use crate::lir::view::{Int8Encoding, View};
use crate::spec::TensorSpec;
use crate::tensor::Tensor;
use tosa_dialect::{Location, ValueId};
use tosa_runtime::reference::strided::copy_from_strided;
use tosa_runtime::step::{BufferRef, Kernel};
use tosa_runtime::types::Quantization;

pub use crate::storage::constant_pool::Constant;

/// A tensor's buffer, type and shape.
pub type TensorSlot = tosa_runtime::reference::adapter::RefSlot<Vec<usize>>;

/// The steps and memory of one inference.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The function's name.
    pub function: String,
    /// The function's arguments.
    pub inputs: Vec<ArenaTensor>,
    /// The function's results.
    pub outputs: Vec<ArenaTensor>,
    /// Gives the variables their initial values, before the first inference.
    pub reset: Vec<Step>,
    /// One inference.
    pub steps: Vec<Step>,
    /// The buffers that [`BufferRef::Constant`] indexes.
    pub constants: Vec<Constant>,
    /// The names of the user's kernels, which [`UserCall::kernel`] indexes.
    pub user_kernels: Vec<String>,
    /// The size of the arena, with the padding for over-reads.
    pub arena_bytes: usize,
    /// The peak size of the live tensors, each rounded up to the alignment.
    pub live_bytes: usize,
    /// The size of the variables and the fed-back inputs.
    pub state_bytes: usize,
    /// The size of the scratch of each worker but the first, with the padding for over-reads.
    pub scratch_bytes: usize,
    /// The offsets of the arena's guard pages. If there are any, each worker's scratch ends in one too.
    pub(crate) guard_offsets: Vec<usize>,
}

/// An input or an output.
#[derive(Clone, Debug)]
pub struct ArenaTensor {
    /// The name that the model gives it.
    pub name: String,
    /// Its type and shape.
    pub spec: TensorSpec,
    /// Its scale and zero point, if it is quantized per tensor.
    pub quantization: Option<Quantization>,
    /// Its byte offset in the arena.
    pub offset: usize,
}

/// One kernel call, branch or loop.
#[derive(Debug)]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// The offset in the arena of the first worker's scratch.
    pub scratch: usize,
    /// Its description. Boxed, so that a run reads few cache lines.
    pub info: Box<StepInfo>,
}

/// What a step does.
#[derive(Debug)]
pub enum Action {
    /// Runs a kernel of the runtime.
    Kernel(Box<dyn Kernel + Send + Sync>),
    /// Runs a kernel of the user.
    Call(Box<UserCall>),
    /// Runs the first list if the condition is true, and else the second.
    If(Box<Control>),
    /// Runs the first list, and then while the condition is true, the second and the first again.
    While(Box<Control>),
}

/// A branch or a loop.
#[derive(Debug)]
pub struct Control {
    /// A byte that is not zero if the condition is true.
    pub condition: BufferRef,
    /// The steps of the op's two regions.
    pub regions: [Vec<Step>; 2],
}

/// A `tosa.custom` op, or a call to a declared function.
#[derive(Debug)]
pub struct UserCall {
    /// The index in [`Plan::user_kernels`].
    pub kernel: usize,
    /// The op's `domain_name`.
    pub domain: String,
    /// The op's `implementation_attrs`.
    pub attributes: Vec<u8>,
    /// The operands.
    pub operands: Vec<TensorSlot>,
    /// The results.
    pub results: Vec<TensorSlot>,
}

/// A description of a step, for profiles, comparisons and the comments of emitted code.
#[derive(Clone, Debug, Default)]
pub struct StepInfo {
    /// The step's position in [`Plan::all_steps`].
    pub index: usize,
    /// What it computes, such as `conv2d+rescale+clamp`.
    pub label: String,
    /// The kernel that it runs, such as `u8s8_igemm`. The name of a reference kernel is `reference`.
    pub kernel: &'static str,
    /// Its main operands and its results, such as `1x8xf32, 8x4xf32 -> 1x4xf32`.
    pub shapes: String,
    /// Its multiply-accumulate operations.
    pub macs: u64,
    /// The bytes of the tensors that it reads and writes.
    pub bytes: u64,
    /// Where its op is in the source.
    pub location: Location,
    /// The ops in it that can fail at run time, in program order.
    pub checked_ops: Vec<SourceOp>,
    /// The program's values that are complete after it.
    pub outputs: Vec<StepOutput>,
}

/// A value of the program, in the layout that a step writes.
#[derive(Clone, Debug)]
pub struct StepOutput {
    /// The value in the prepared function.
    pub value: ValueId,
    /// Where the op that defines it is in the source.
    pub location: Location,
    /// Its type and shape.
    pub spec: TensorSpec,
    /// Its layout, with the offset from the start of the arena.
    pub(crate) view: View,
}

impl StepOutput {
    /// Returns a dense copy of the value.
    pub(crate) fn read(&self, arena: &[u8]) -> Result<Tensor, Error> {
        let View { layout, encoding, .. } = &self.view;
        let mut tensor = Tensor::zeroed(self.spec.clone())?;
        copy_from_strided(&arena[layout.offset..], &layout.strides, &mut tensor.view_mut());
        if *encoding != Int8Encoding::Signed {
            tensor.bytes_mut().iter_mut().for_each(|byte| *byte ^= encoding.sign_mask());
        }
        Ok(tensor)
    }
}

impl Plan {
    /// Every step of an inference in program order, those in branches and loops included.
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        let mut stack = vec![self.steps.iter()];
        std::iter::from_fn(move || {
            loop {
                let Some(step) = stack.last_mut()?.next() else {
                    stack.pop();
                    continue;
                };
                if let Action::If(control) | Action::While(control) = &step.action {
                    stack.extend(control.regions.iter().rev().map(|steps| steps.iter()));
                }
                return Some(step);
            }
        })
    }

    /// The bytes of all constants.
    pub fn constant_bytes(&self) -> usize {
        self.constants.iter().map(|constant| constant.bytes().len()).sum()
    }
}
