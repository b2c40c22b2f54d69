//! Inserts the checks of ops that have a requirement on their operands.

use super::ranges::list_unproven_ops;
use super::table::{Check, Checks};
use crate::collect::CollectVec;
use crate::spec::TensorSpec;
use tosa_dialect::{Module, Op, OpId, OpKind, Traits, Value};
use tosa_runtime::reference::requirements::Requirement;

/// Checks the shape ops of `function`. This precedes shape inference, which folds them.
pub(crate) fn insert_shape_checks(module: &mut Module, function: OpId, checks: &mut Checks) {
    insert_checks(module, function, &|op| op.has_traits(Traits::SHAPE), false, checks);
}

/// Checks the ops that only TOSA 1.1 has. This precedes their downgrade, so that an error names them and
/// their elements. The downgrade reports the invalid ones.
pub(crate) fn insert_tosa_1_1_checks(
    module: &mut Module,
    function: OpId,
    omits_proven: bool,
    checks: &mut Checks,
) {
    let is_executable = |value: Value<'_>| {
        let spec = TensorSpec::of(value.ty());
        value.ty().is_block_scaled() || spec.is_some_and(|spec| spec.get_extent() < usize::MAX)
    };
    let is_selected = |op: Op<'_>| {
        let broadcasts =
            op.kind() == OpKind::MatMul && op.operand(0).dim(0) != op.operand(1).dim(0);
        (broadcasts || tosa_passes::find_feature_after_llvm22(op).is_some())
            && op.operands().chain(op.results()).all(is_executable)
            && op.check_spec().is_ok()
    };
    insert_checks(module, function, &is_selected, omits_proven, checks);
}

/// Checks the tensor ops of the executable `function`.
pub(crate) fn insert_tensor_checks(
    module: &mut Module,
    function: OpId,
    omits_proven: bool,
    checks: &mut Checks,
) {
    insert_checks(module, function, &|op| !op.has_traits(Traits::SHAPE), omits_proven, checks);
}

/// With `omits_proven`, checks only the ops that can fail according to range analysis.
fn insert_checks(
    module: &mut Module,
    function: OpId,
    is_selected: &dyn Fn(Op<'_>) -> bool,
    omits_proven: bool,
    checks: &mut Checks,
) {
    let ops = module.op(function).walk().filter(|&op| is_selected(op)).collect_vec();
    let ops = if omits_proven { list_unproven_ops(&ops) } else { ops };
    for id in ops.into_iter().map(Op::id).collect_vec() {
        let op = module.op(id);
        let Some((requirement, indices)) = op.requirement() else { continue };
        let operands = indices.map(|index| op.operand(index).id()).collect_vec();
        let indexed = match requirement {
            Requirement::Indices { .. } => module.value(operands[0]),
            _ => op.result(0),
        };
        let shape = indexed.ty().runtime_shape().unwrap_or_default();
        checks.insert(module, id, &operands, Check { requirement, shape });
    }
}
