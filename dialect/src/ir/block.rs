//! The read-only handle to a block.

use std::iter::successors;

use super::{BlockData, BlockId, Module, Op, OpId, Value};
use crate::Traits;

/// A block of a module: arguments, and ops in program order.
#[derive(Clone, Copy)]
pub struct Block<'m> {
    pub(super) module: &'m Module,
    pub(super) id: BlockId,
}

impl<'m> Block<'m> {
    fn data(self) -> &'m BlockData {
        &self.module.blocks[self.id.index()]
    }

    /// The block's id.
    pub fn id(self) -> BlockId {
        self.id
    }

    /// The op whose region holds the block.
    pub fn parent(self) -> Option<Op<'m>> {
        self.data().parent.map(|op| self.module.op(op))
    }

    /// The arguments.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> + Clone {
        self.data().arguments.iter().map(move |&value| self.module.value(value))
    }

    /// The argument at `index`, which must exist.
    pub fn argument(self, index: usize) -> Value<'m> {
        self.module.value(self.data().arguments[index])
    }

    /// The first op.
    pub fn first(self) -> Option<Op<'m>> {
        self.data().first.map(|op| self.module.op(op))
    }

    /// The last op.
    pub fn last(self) -> Option<Op<'m>> {
        self.data().last.map(|op| self.module.op(op))
    }

    /// The `func.return` or `tosa.yield` that ends the block.
    pub fn terminator(self) -> Option<Op<'m>> {
        self.last().filter(|op| op.has_traits(Traits::TERMINATOR))
    }

    /// The ops in program order, without those in their regions.
    pub fn ops(self) -> impl Iterator<Item = Op<'m>> + Clone {
        successors(self.first(), |op| op.next())
    }

    /// The ops from last to first.
    pub fn ops_reversed(self) -> impl Iterator<Item = Op<'m>> + Clone {
        successors(self.last(), |op| op.previous())
    }

    /// The ids of the ops in program order, for a loop that changes the module.
    pub fn op_ids(self) -> Vec<OpId> {
        self.ops().map(Op::id).collect()
    }
}
