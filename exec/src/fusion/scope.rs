//! What the matchers know about the block that they partition.

use crate::analysis::constant::Constants;
use crate::analysis::ops::has_supported_shapes;
use foldhash::HashSet;
use tosa_dialect::{Block, Op, OpId, OpKind, Value};

pub(crate) struct Scope<'m> {
    pub block: Block<'m>,
    pub constants: Constants<'m>,
    /// The ops that are not lowered on their own: members of groups, and views of constants.
    assigned: HashSet<OpId>,
}

impl<'m> Scope<'m> {
    /// A scope that has no group, and in which only the results of constant ops are constants.
    pub fn new(block: Block<'m>) -> Self {
        Self { block, constants: Constants::default(), assigned: HashSet::default() }
    }

    /// Makes the views of constants constants too.
    pub fn analyze_constants(&mut self) {
        self.constants.add_views(self.block);
        let is_view = |op: &Op<'m>| op.results().any(|result| self.constants.is_view(result));
        self.assigned.extend(self.block.ops().filter(is_view).map(Op::id));
    }

    pub fn assign(&mut self, ops: impl IntoIterator<Item = Op<'m>>) {
        self.assigned.extend(ops.into_iter().map(Op::id));
    }

    /// Returns true if `op` is in this block and in no group.
    pub fn is_unassigned(&self, op: Op<'m>) -> bool {
        op.block().is_some_and(|block| block.id() == self.block.id())
            && !self.assigned.contains(&op.id())
    }

    /// Returns the op that computes `value`, if it is unassigned and of this `kind`.
    pub fn find_producer(&self, value: Value<'m>, kind: OpKind) -> Option<Op<'m>> {
        value.producer().filter(|&op| op.kind() == kind && self.is_unassigned(op))
    }

    /// Returns true if `op` is an unassigned `concat` that the copy kernels can compute.
    pub fn is_lowerable_concat(&self, op: Op<'m>) -> bool {
        op.kind() == OpKind::Concat && self.is_unassigned(op) && has_supported_shapes(op)
    }
}
