//! Applies a rule to each op of a function, once.

use crate::collect::CollectVec;
use tosa_dialect::{Module, Op, OpId, ValueId};
use tosa_passes::Rewriter;

/// Inserts ops before the op with this id, and returns the value that replaces its only result. If it
/// returns `None`, it has inserted nothing.
pub(super) type Rule = fn(&mut Rewriter<'_>, OpId) -> Option<ValueId>;

/// Tries `rule` on each op within `function` that satisfies `is_candidate`. Returns true if it replaced one.
pub(super) fn replace_ops(
    module: &mut Module,
    function: OpId,
    is_candidate: impl Fn(Op<'_>) -> bool,
    rule: Rule,
) -> bool {
    let candidates = module.op(function).walk().filter(|&op| is_candidate(op));
    let mut has_changed = false;
    for id in candidates.map(Op::id).collect_vec() {
        if let Some(result) = rule(&mut Rewriter::before(module, id), id) {
            module.replace_op(id, &[result]);
            has_changed = true;
        }
    }
    has_changed
}
