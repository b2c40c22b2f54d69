//! The symbol table for SSA value names.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use tosa_dialect::ValueId;

/// The names that are visible, innermost last.
#[derive(Default)]
pub(super) struct Scope<'s> {
    /// The range of `values` that each name binds: `%0:2` binds two.
    pub names: IndexMap<&'s str, Range<u32>, NameHasher>,
    pub values: Vec<ValueId>,
    /// The arguments of loops' conditions, whose types the custom form does not write.
    pub untyped: HashSet<ValueId>,
}

/// Hashes names that differ only in their last byte, such as `%120` to `%129`, to adjacent buckets.
/// In a long function this saves a cache miss for most ops.
#[derive(Clone, Default)]
pub(super) struct NameHasher {
    prefix_hasher: RandomState,
    hash: u64,
}

impl BuildHasher for NameHasher {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        self.clone()
    }
}

impl Hasher for NameHasher {
    #[inline]
    fn write(&mut self, name: &[u8]) {
        let Some((&last, prefix)) = name.split_last() else { return };
        // The hash table takes the bucket index from the low bits, and a tag from the top seven.
        self.hash = self
            .prefix_hasher
            .hash_one(prefix)
            .wrapping_add(u64::from(last) | u64::from(last) << 57);
    }

    /// Ignores the terminator byte that `str::hash` writes.
    fn write_u8(&mut self, _: u8) {}

    fn finish(&self) -> u64 {
        self.hash
    }
}
