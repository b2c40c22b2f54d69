//! Merges equal constants and moves each to the top of its function, in MLIR's order.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use tosa_dialect::{
    Attr, BlockId, InsertionPoint, Loc, Location, Module, Name, Op, OpId, OpKind, Traits, Type,
};

use super::op_set::OpSet;

/// The hoisted constants. Each is hashed once, regardless of the number of iterations.
pub(super) struct ConstantUniquer {
    constants: HashTable<(u64, OpId)>,
    is_hoisted: OpSet,
    hasher: RandomState,
    unknown: Arc<Loc>,
}

/// Returns the key by which equal constants are merged.
fn get_constant_key(op: Op<'_>) -> (OpKind, Type, Option<&Attr>) {
    let name = if op.kind().is_tosa() { Name::Values } else { Name::Value };
    (op.kind(), op.result(0).ty(), op.attrs().get(name))
}

impl ConstantUniquer {
    pub fn new() -> Self {
        Self {
            constants: HashTable::new(),
            is_hoisted: OpSet::default(),
            hasher: RandomState::default(),
            unknown: Arc::new(Loc::Unknown),
        }
    }

    /// Hoists and merges the new constants within `root`. Returns the surviving new constants and
    /// all other ops, in their original order.
    pub fn collect_ops(&mut self, module: &mut Module, root: OpId) -> Vec<OpId> {
        let mut ops = Vec::new();
        self.visit_regions(module, root, None, &mut ops);
        ops
    }

    /// `target_block` is where constants are hoisted to, if they may leave the regions of `id`.
    fn visit_regions(
        &mut self,
        module: &mut Module,
        id: OpId,
        target_block: Option<BlockId>,
        ops: &mut Vec<OpId>,
    ) {
        let target_block = target_block.filter(|_| can_capture_values(module.op(id)));
        for block in module.op(id).regions().concat() {
            let target_block = target_block.unwrap_or(block);
            let mut next = module.block(block).first().map(Op::id);
            while let Some(id) = next {
                let op = module.op(id);
                next = op.next().map(Op::id);
                if !op.has_traits(Traits::CONSTANT) {
                    ops.push(id);
                    if !op.regions().is_empty() {
                        self.visit_regions(module, id, Some(target_block), ops);
                    }
                } else if self.is_hoisted.insert(id)
                    && self.hoist_or_merge(module, id, target_block)
                {
                    ops.push(id);
                }
            }
        }
    }

    /// Returns true if the constant is the first with its key, and therefore survives.
    fn hoist_or_merge(&mut self, module: &mut Module, id: OpId, target_block: BlockId) -> bool {
        let op = module.op(id);
        let is_in_target = |op: Op<'_>| op.block().is_some_and(|block| block.id() == target_block);
        let hash = self.hasher.hash_one((target_block, get_constant_key(op)));
        let is_equal = |&(other_hash, other): &(u64, OpId)| {
            // An erased constant is in no block.
            other_hash == hash
                && is_in_target(module.op(other))
                && get_constant_key(module.op(other)) == get_constant_key(op)
        };
        match self.constants.entry(hash, is_equal, |entry| entry.0) {
            Entry::Occupied(entry) => {
                let first = entry.get().1;
                module.replace_op(id, &[module.op(first).result(0).id()]);
                self.clear_location(module, first);
                false
            }
            Entry::Vacant(entry) => {
                entry.insert((hash, id));
                if !is_in_target(op)
                    || op.previous().is_some_and(|op| !op.has_traits(Traits::CONSTANT))
                {
                    module.move_op(id, InsertionPoint::Start(target_block));
                    self.clear_location(module, id);
                }
                true
            }
        }
    }

    /// A hoisted or merged constant has no single source location. Diagnostics keep its byte
    /// offset.
    fn clear_location(&self, module: &mut Module, op: OpId) {
        let offset = module.op(op).location().offset;
        module.set_location(op, Location { offset, loc: Some(self.unknown.clone()) });
    }
}

/// Returns true if the regions of `op` may use values that are defined outside it.
pub(crate) fn can_capture_values(op: Op<'_>) -> bool {
    !op.has_traits(Traits::ISOLATED) && op.kind() != OpKind::Unregistered
}
