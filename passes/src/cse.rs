//! `--cse`: common subexpression elimination.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use smallvec::SmallVec;
use tosa_dialect::{Block, BlockId, Loc, Module, Op, OpId, Traits, Value, ValueId, ValueMap};

use crate::manager::{Anchor, PassDef};
use crate::rewrite::{can_capture_values, is_dead};

pub(crate) static PASS: PassDef = PassDef {
    flag: "cse",
    display_name: "CSE",
    summary: "Merge ops that compute the same value",
    anchor: Anchor::Any,
    options: &[],
    run: |module, root, _| {
        cse(module, root);
        Ok(())
    },
};

/// Replaces each pure op within `root` with an equivalent dominating op, and erases unused ops.
pub fn cse(module: &mut Module, root: OpId) {
    let mut eliminator =
        Eliminator { module, hasher: RandomState::default(), dead_ops: Vec::new() };
    eliminator.visit_regions(root, &mut AvailableOps::new());
    for op in eliminator.dead_ops {
        if module.contains(op) {
            module.erase(op);
        }
    }
}

/// The ops whose results are in scope, with their hashes.
type AvailableOps = HashTable<(u64, OpId)>;

struct Eliminator<'m> {
    module: &'m mut Module,
    hasher: RandomState,
    /// Erased at the end, as in MLIR: until then they take part in region comparisons.
    dead_ops: Vec<OpId>,
}

impl Eliminator<'_> {
    fn visit_regions(&mut self, id: OpId, available: &mut AvailableOps) {
        let op = self.module.op(id);
        let can_capture = can_capture_values(op);
        for block in op.regions().concat() {
            if !can_capture {
                self.visit_block(block, &mut AvailableOps::new());
                continue;
            }
            for (hash, op) in self.visit_block(block, available) {
                if let Ok(entry) = available.find_entry(hash, |entry| entry.1 == op) {
                    entry.remove();
                }
            }
        }
    }

    /// Returns the entries that it added to `available`.
    fn visit_block(&mut self, block: BlockId, available: &mut AvailableOps) -> Vec<(u64, OpId)> {
        let mut added = Vec::new();
        for id in self.module.block(block).op_ids() {
            if !self.module.op(id).regions().is_empty() {
                self.visit_regions(id, available);
            }
            let op = self.module.op(id);
            if is_dead(op) {
                self.dead_ops.push(id);
            } else if op.is_pure() && !op.has_traits(Traits::TERMINATOR) {
                let hash = self.hash(op);
                let is_equivalent = |other: &(u64, OpId)| {
                    other.0 == hash && are_equivalent(op, self.module.op(other.1))
                };
                match available.entry(hash, is_equivalent, |entry| entry.0) {
                    Entry::Occupied(equivalent) => self.merge(id, equivalent.get().1),
                    Entry::Vacant(entry) => added.push(*entry.insert((hash, id)).get()),
                }
            }
        }
        added
    }

    fn merge(&mut self, op: OpId, equivalent: OpId) {
        let pairs = self.module.op(op).result_ids().zip(self.module.op(equivalent).result_ids());
        pairs.for_each(|(old, new)| self.module.replace_all_uses(old, new));
        if self.module.op(equivalent).location().loc.as_deref() == Some(&Loc::Unknown) {
            self.module.set_location(equivalent, self.module.op(op).location().clone());
        }
        self.dead_ops.push(op);
    }

    fn hash(&self, op: Op<'_>) -> u64 {
        let mut state = self.hasher.build_hasher();
        (op.kind(), op.attrs(), sort_operands(op)).hash(&mut state);
        op.results().for_each(|result| result.ty().hash(&mut state));
        for inner in op.blocks().flat_map(Block::ops).flat_map(Op::walk) {
            (inner.kind(), inner.attrs()).hash(&mut state);
            for operand in inner.operands().filter(|&operand| !is_defined_in(operand, op)) {
                operand.id().hash(&mut state);
            }
        }
        state.finish()
    }
}

fn is_defined_in(value: Value<'_>, op: Op<'_>) -> bool {
    let owner = value.block().and_then(Block::parent);
    owner.is_some_and(|owner| owner == op || owner.ancestors().any(|outer| outer == op))
}

/// Returns the operands, sorted if `op` is commutative.
fn sort_operands(op: Op<'_>) -> SmallVec<[ValueId; 6]> {
    let mut operands: SmallVec<_> = op.operand_ids().collect();
    if op.has_traits(Traits::COMMUTATIVE) {
        operands[..2].sort_unstable();
    }
    operands
}

fn are_equivalent(lhs: Op<'_>, rhs: Op<'_>) -> bool {
    sort_operands(lhs) == sort_operands(rhs)
        && is_same_structure(lhs, rhs, &mut ValueMap::default())
}

/// Compares everything except the operands. `value_map` pairs the values defined in the regions so
/// far.
fn is_same_structure(lhs: Op<'_>, rhs: Op<'_>, value_map: &mut ValueMap) -> bool {
    lhs.kind() == rhs.kind()
        && lhs.attrs() == rhs.attrs()
        && lhs.results().map(Value::ty).eq(rhs.results().map(Value::ty))
        && lhs.blocks().count() == rhs.blocks().count()
        && lhs.blocks().zip(rhs.blocks()).all(|(left, right)| is_same_block(left, right, value_map))
}

fn is_same_block(lhs: Block<'_>, rhs: Block<'_>, value_map: &mut ValueMap) -> bool {
    value_map.extend(lhs.arguments().map(Value::id).zip(rhs.arguments().map(Value::id)));
    lhs.arguments().map(Value::ty).eq(rhs.arguments().map(Value::ty))
        && lhs.ops().count() == rhs.ops().count()
        && lhs.ops().zip(rhs.ops()).all(|(left, right)| {
            value_map.extend(left.result_ids().zip(right.result_ids()));
            let equivalent = |value| value_map.get(&value).copied().unwrap_or(value);
            left.operand_ids().map(equivalent).eq(right.operand_ids())
                && is_same_structure(left, right, value_map)
        })
}
