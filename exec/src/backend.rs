//! The back ends, and the interface of those that compile a plan.

use crate::error::Error;
use crate::plan::Plan;
use std::fmt::Debug;
use std::sync::Arc;
use tosa_runtime::simd::Level;
use tosa_runtime::step::ALIGNMENT;
use tosa_runtime::threads::Workers;
use tosa_runtime::types::{Call, KernelFault};

/// The runtime error of a compiled plan.
#[derive(Clone, Copy, Debug)]
pub struct StepFault {
    /// The error within the step.
    pub fault: KernelFault,
    /// The step's [`StepInfo::index`](crate::plan::StepInfo::index).
    pub step_index: usize,
}

/// Selects the graph optimizations, the kernels and the executor.
#[derive(Clone, Debug, Default)]
pub enum Backend {
    /// Optimizes the graph, and interprets a plan of optimized kernels.
    #[default]
    Direct,
    /// Runs each op's reference kernel, with no optimizing pass.
    Reference,
    /// Optimizes the graph as [`Backend::Direct`] does, so that their intermediate values correspond,
    /// but runs reference kernels.
    ReferenceKernels,
    /// Plans as [`Backend::Direct`] does, and runs the compiled plan.
    Compiled(Arc<dyn Compiler>),
}

impl Backend {
    pub(crate) fn uses_optimized_kernels(&self) -> bool {
        matches!(self, Self::Direct | Self::Compiled(_))
    }
}

/// Compiles plans to native code.
pub trait Compiler: Debug + Send + Sync {
    /// Compiles [`Plan::steps`] for the instruction set `level`, with a budget of `loop_limit` iterations.
    ///
    /// # Safety
    ///
    /// `plan` must come unmodified from a [`Model`](crate::Model): kernels do not check its sizes and offsets.
    unsafe fn compile(
        &self,
        plan: &Arc<Plan>,
        level: Level,
        loop_limit: u64,
    ) -> Result<Box<dyn Compiled>, Error>;
}

/// Runs the user kernel with the given name, and returns whether it succeeded.
pub type Dispatch<'a> = &'a mut dyn FnMut(&str, Call<'_, '_>) -> bool;

/// A compiled plan.
pub trait Compiled: Send + Sync {
    /// Runs one inference.
    fn run(&self, context: ExecutionContext<'_>, user: Dispatch<'_>) -> Result<(), StepFault>;
}

/// The memory and the threads that a plan runs on.
pub struct ExecutionContext<'a> {
    /// At least [`Plan::arena_bytes`], aligned to 64.
    pub arena: &'a mut [u8],
    /// [`Plan::scratch_bytes`] for each worker except the first, aligned to 64.
    pub scratch: &'a mut [u8],
    /// The instruction set of the optimized kernels.
    pub level: Level,
    /// The threads.
    pub workers: &'a dyn Workers,
}

impl ExecutionContext<'_> {
    /// Panics unless `arena` and `scratch` have the sizes and the alignment that the plan's kernels rely on.
    #[inline]
    pub fn assert_fits(&self, plan: &Plan) {
        let Self { arena, scratch, workers, .. } = self;
        assert!(arena.len() >= plan.arena_bytes);
        assert_eq!(scratch.len(), plan.scratch_bytes * (workers.count() - 1));
        assert!((arena.as_ptr().addr() | scratch.as_ptr().addr()).is_multiple_of(ALIGNMENT));
    }
}
