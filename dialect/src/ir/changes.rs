//! Tracks what has changed since a module was last known to be valid.

use super::{Module, Op, OpData, OpId, ValueId};

impl Module {
    /// Marks the module as valid, so that [`verify_changes`](crate::verify_changes) can skip ops
    /// that do not change afterwards.
    pub fn checkpoint(&mut self) {
        self.revision = self.revision.wrapping_add(1);
        self.is_changed = false;
    }

    /// Whether anything has changed since the checkpoint.
    pub(crate) fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Marks `op` as changed, and returns it for modifying its operands or attributes.
    #[inline]
    pub(super) fn mark_op_changed(&mut self, op: OpId) -> &mut OpData {
        let revision = self.revision;
        let data = self.op_mut(op);
        data.revision = revision;
        data
    }

    /// Records a change to the type of `value`, or to the attributes of its defining op.
    pub(super) fn mark_value_changed(&mut self, value: ValueId) {
        self.values[value.index()].revision = self.revision;
        self.is_changed = true;
    }
}

impl Op<'_> {
    /// Whether the op, an operand or a result has changed since the checkpoint.
    #[inline]
    pub(crate) fn is_changed(self) -> bool {
        let Module { revision, values, .. } = self.module;
        let is_changed = |value: ValueId| values[value.index()].revision == *revision;
        self.data.revision == *revision
            || self.result_ids().any(is_changed)
            || self.operand_ids().any(is_changed)
    }
}
