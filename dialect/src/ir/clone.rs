//! Clones ops and blocks within a module.

use super::{BlockId, InsertionPoint, Module, OpId, ValueId};

/// Maps original values to their replacements in a clone.
pub type ValueMap = foldhash::HashMap<ValueId, ValueId>;

impl Module {
    /// Clones `op` with its regions, and inserts the clone at `at`. Operands are remapped through
    /// `map`, or kept if it has no entry. The clone's results are added to `map`.
    pub fn clone_op(&mut self, op: OpId, at: InsertionPoint, map: &mut ValueMap) -> OpId {
        let mut new = self.op(op).to_new_op();
        for operand in &mut new.operands {
            *operand = map.get(operand).copied().unwrap_or(*operand);
        }
        new.regions = self.op(op).regions().to_vec();
        for block in new.regions.iter_mut().flatten() {
            *block = self.clone_block(*block, map);
        }
        let copy = self.insert(at, new);
        map.extend(self.op(op).result_ids().zip(self.op(copy).result_ids()));
        copy
    }

    /// Copies `block` into a new one that has no parent, with `map` as in [`Module::clone_op`].
    pub fn clone_block(&mut self, block: BlockId, map: &mut ValueMap) -> BlockId {
        let copy = self.create_block([]);
        for argument in self.blocks[block.index()].arguments.clone() {
            let original = self.value(argument);
            let (ty, location) = (original.ty(), original.location().clone());
            map.insert(argument, self.add_argument(copy, ty, location));
        }
        for op in self.block(block).op_ids() {
            self.clone_op(op, InsertionPoint::End(copy), map);
        }
        copy
    }
}
