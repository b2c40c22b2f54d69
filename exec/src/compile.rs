//! Runs the stages that turn a specialized function into a plan.

use crate::codegen::kernels::compute_scratch_bytes;
use crate::codegen::link::link_plan;
use crate::collect::CollectVec;
use crate::error::{Error, ErrorKind};
use crate::lir::builder::Builder;
use crate::lir::function::{Function, MemoryPlan};
use crate::lir::print::print_function;
use crate::lir::verify::verify_function;
use crate::lower::function::lower_function;
use crate::memory::arena::plan_memory;
use crate::memory::coalesce::coalesce_copies;
use crate::options::Options;
use crate::plan::Plan;
use crate::rewrite::PreparedFunction;
use crate::signature::{Signature, find_entry_function};
use crate::spec::TensorInfo;
use crate::storage::constant_pool::ConstantPool;
use tosa_dialect::Module;

pub(crate) fn compile_plan(
    function: &PreparedFunction,
    signature: &Signature,
    pool: &mut ConstantPool,
    options: &Options,
) -> Result<Plan, Error> {
    let (function, memory) = lower_and_verify(function, signature, pool, options)?;
    link_plan(function, memory, pool, options.guard_pages)
}

/// Returns the text of the lowered IR that a [`Model`](crate::Model) of a verified `module` would run. A
/// dynamic batch size is 1.
pub fn print_plan(module: Module, options: &Options) -> Result<String, Error> {
    let function = find_entry_function(&module, options.function.as_deref())?.id();
    let mut prepared = PreparedFunction::new(module, function)?;
    let signature = Signature::of(prepared.function(), &options.feedback)?;
    let shapes: Vec<_> =
        signature.inputs.iter().map(TensorInfo::get_unit_batch_shape).collect::<Result<_, _>>()?;
    prepared.specialize(&shapes, options)?;
    let (function, memory) =
        lower_and_verify(&prepared, &signature, &mut ConstantPool::default(), options)?;
    Ok(print_function(&function, &memory))
}

fn lower_and_verify(
    function: &PreparedFunction,
    signature: &Signature,
    pool: &mut ConstantPool,
    options: &Options,
) -> Result<(Function, MemoryPlan), Error> {
    let limit = options.memory_limit.min(isize::MAX as usize / 2);
    let mut function = lower_function(
        function.function(),
        &function.checks,
        signature,
        Builder::new(&options.get_target(), pool, limit),
        options,
    )?;
    if options.backend.uses_optimized_kernels() {
        coalesce_copies(&mut function);
    }
    let scratch_sizes = function.list_ops().into_iter().map(compute_scratch_bytes).collect_vec();
    let memory = plan_memory(&function, &scratch_sizes, options.guard_pages)
        .ok_or(ErrorKind::MemoryLimit { needed: isize::MAX as usize, limit })?;
    let needed = memory.arena_bytes + pool.total_bytes();
    if needed > limit {
        return Err(ErrorKind::MemoryLimit { needed, limit }.into());
    }
    verify_function(&function, &memory)?;
    Ok((function, memory))
}
