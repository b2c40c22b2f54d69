//! `--tosa-downgrade`: rewrites the ops and types of TOSA 1.1 with those of LLVM 22.
//!
//! A tensor of `!tosa.block_scaled` becomes two tensors: its values and its scales. Each rule takes
//! them from a `decompose_block_scaled` and passes them to a `compose_block_scaled`, and these cancel.

mod block_scaled;
mod boundaries;
mod ops;
mod products;
mod shape_attrs;

use smallvec::SmallVec;
use tosa_dialect::{Diagnostic, Module, Op, OpId, OpKind, Value, ValueId};

pub use boundaries::split_block_scaled_boundaries;

use crate::decompose_matmul::decompose_matmuls;
use crate::manager::{Anchor, PassDef};
use crate::rewrite::{Rewriter, erase_with_dead_producers, is_dead, substitute};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-downgrade",
    display_name: "TosaDowngrade",
    summary: "Rewrite the ops and types of TOSA 1.1 that LLVM 22 lacks",
    anchor: Anchor::Module,
    options: &[],
    run: |module, root, _| Ok(downgrade_to_llvm22(module, root)?),
};

/// What takes the downgraded ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DowngradeTarget {
    /// The reference kernels. An op that has one is kept.
    ReferenceKernels,
    /// The optimized kernels.
    OptimizedKernels,
    /// A tool that is based on LLVM 22.
    Llvm22,
}

/// The values that replace the results of an op.
type Replacement = SmallVec<[ValueId; 2]>;

/// Returns the name of the op or the type of `op` that LLVM 22 lacks, if any.
pub fn find_feature_after_llvm22(op: Op<'_>) -> Option<&'static str> {
    let is_block_scaled = |value: Value<'_>| value.ty().is_block_scaled();
    match op.kind() {
        kind if kind.is_after_llvm22() => Some(kind.name()),
        OpKind::MatMul
            if op.operands().take(2).any(|matrix| matrix.rank().is_some_and(|rank| rank != 3)) =>
        {
            Some("tosa.matmul of another rank than 3")
        }
        _ => (op.results().any(is_block_scaled)
            || op.blocks().any(|block| block.arguments().any(is_block_scaled)))
        .then_some("!tosa.block_scaled"),
    }
}

/// Downgrades all within `root` for LLVM 22. The error names an op that has no equivalent there.
pub fn downgrade_to_llvm22(module: &mut Module, root: OpId) -> Result<(), Diagnostic> {
    split_block_scaled_boundaries(module, root);
    downgrade(module, root, DowngradeTarget::Llvm22)?;
    let remaining = module.op(root).walk().find(|&op| find_feature_after_llvm22(op).is_some());
    remaining.map_or(Ok(()), |op| check_kept_op(op, DowngradeTarget::Llvm22))
}

/// Rewrites the ops within `root` that `target` lacks. Call [`split_block_scaled_boundaries`] first.
/// Fails if such an op has invalid shapes, or if it has no rewrite and no kernel.
pub fn downgrade(
    module: &mut Module,
    root: OpId,
    target: DowngradeTarget,
) -> Result<(), Diagnostic> {
    // A rule may insert ops that another rule rewrites.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let candidates = module.op(root).walk().filter(|&op| is_candidate(op, target));
        for id in Vec::from_iter(candidates.map(Op::id)) {
            if module.contains(id) {
                has_changed |= rewrite_op(module, id, target)?;
            }
        }
    }
    decompose_matmuls(module, root);
    Ok(())
}

fn is_candidate(op: Op<'_>, target: DowngradeTarget) -> bool {
    match op.kind() {
        OpKind::CastFromBlockScaled => target == DowngradeTarget::OptimizedKernels,
        OpKind::MatMulTBlockScaled => target != DowngradeTarget::Llvm22,
        _ if has_block_scaled_value(op) => true,
        kind if kind.is_after_llvm22() => {
            target != DowngradeTarget::ReferenceKernels || !kind.def().has_kernel()
        }
        _ => target == DowngradeTarget::Llvm22 && products::has_mixed_floats(op),
    }
}

fn has_block_scaled_value(op: Op<'_>) -> bool {
    op.operands().chain(op.results()).any(|value| value.ty().is_block_scaled())
}

/// Returns true if it has replaced or erased the op `id`.
fn rewrite_op(module: &mut Module, id: OpId, target: DowngradeTarget) -> Result<bool, Diagnostic> {
    let op = module.op(id);
    op.check_spec()?;
    if !is_dead(op) {
        let is_widened = products::is_product(op)
            && (has_block_scaled_value(op)
                || target == DowngradeTarget::Llvm22 && products::has_mixed_floats(op));
        let rule = match op.kind() {
            _ if is_widened => products::widen_product,
            _ if has_block_scaled_value(op) => block_scaled::split_op,
            _ => ops::decompose_op,
        };
        let Some(values) = rule(&mut Rewriter::before(module, id), id) else {
            return check_kept_op(module.op(id), target).map(|()| false);
        };
        for (old, new) in module.op(id).result_ids().zip(values) {
            substitute(module, old, new);
        }
    }
    erase_with_dead_producers(module, id);
    Ok(true)
}

/// Returns an error unless `op`, which no rule has rewritten, can stay.
fn check_kept_op(op: Op<'_>, target: DowngradeTarget) -> Result<(), Diagnostic> {
    match op.kind() {
        // It is erased with its last user.
        OpKind::ComposeBlockScaled => Ok(()),
        _ if target == DowngradeTarget::Llvm22 => {
            Err(op.error("has no equivalent in LLVM 22 for these types and operands"))
        }
        _ if has_block_scaled_value(op) => {
            Err(op.error("cannot run on these block-scaled tensors"))
        }
        _ => Ok(()),
    }
}
