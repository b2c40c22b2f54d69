//! A set of ops.

use foldhash::HashMap;
use tosa_dialect::OpId;

/// A sparse bit set, so that a small function in a large module needs little memory.
#[derive(Default)]
pub(super) struct OpSet(HashMap<usize, u64>);

impl OpSet {
    /// Returns true if `op` was not in the set.
    #[inline]
    pub fn insert(&mut self, op: OpId) -> bool {
        let (word, bit) = self.locate_bit(op);
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    #[inline]
    pub fn remove(&mut self, op: OpId) {
        let (word, bit) = self.locate_bit(op);
        *word &= !bit;
    }

    #[inline(always)]
    fn locate_bit(&mut self, op: OpId) -> (&mut u64, u64) {
        (self.0.entry(op.index() / 64).or_default(), 1 << (op.index() % 64))
    }
}
