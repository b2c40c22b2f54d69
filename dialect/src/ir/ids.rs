//! The typed indices that identify ops, values and blocks within a module.

use std::num::NonZeroU32;

use petgraph::stable_graph::NodeIndex;
use smallvec::SmallVec;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// Stores `index + 1`, so that an `Option` of an id has the same size as the id.
            #[inline]
            pub(super) fn new(index: u32) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index))
            }

            /// A dense index, for side tables.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

ids! {
    /// Identifies an op. After [`Module::collect_garbage`](crate::Module::collect_garbage), an erased op's id may be
    /// reused.
    OpId
    /// Identifies an op result or a block argument.
    ValueId
    /// Identifies a block.
    BlockId
}

impl OpId {
    #[inline]
    pub(super) fn node(self) -> NodeIndex {
        NodeIndex::new(self.index())
    }
}

/// The blocks of a region. In TOSA there is one, and in a declaration none.
pub type Region = SmallVec<[BlockId; 1]>;
