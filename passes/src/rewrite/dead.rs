//! Dead code elimination.

use smallvec::{SmallVec, smallvec};
use tosa_dialect::{Module, Op, OpId, Traits};

/// Returns true if `op` has no uses and no side effects.
#[inline]
pub(crate) fn is_dead(op: Op<'_>) -> bool {
    op.is_unused() && !op.has_traits(Traits::TERMINATOR) && op.is_pure()
}

/// Erases `op` and, transitively, the producers that become dead.
pub(crate) fn erase_with_dead_producers(module: &mut Module, op: OpId) {
    let mut worklist: SmallVec<[OpId; 8]> = smallvec![op];
    while let Some(op) = worklist.pop() {
        if !module.contains(op) {
            continue;
        }
        let operands = module.op(op).walk().flat_map(Op::operands);
        let producers: SmallVec<[OpId; 8]> =
            operands.filter_map(|operand| Some(operand.producer()?.id())).collect();
        module.erase(op);
        worklist.extend(
            producers.into_iter().filter(|&op| module.contains(op) && is_dead(module.op(op))),
        );
    }
}

/// Erases every dead op within `root`.
pub(crate) fn erase_dead_ops(module: &mut Module, root: OpId) {
    let dead: Vec<_> = module.op(root).walk().filter(|&op| is_dead(op)).map(Op::id).collect();
    for op in dead {
        erase_with_dead_producers(module, op);
    }
}
