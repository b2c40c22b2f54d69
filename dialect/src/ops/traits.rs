//! The properties of op kinds that passes rely on.

bitflags::bitflags! {
    /// Properties of an op kind that passes may assume.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// It has no side effects, so it can be erased if unused and deduplicated.
        const PURE = 1;
        /// It is pure if every op in its regions is.
        const RECURSIVELY_PURE = 1 << 1;
        /// Each result element depends only on the elements at the same index of the data operands
        /// ([`data_operands`](super::OpDef::data_operands)), after broadcasting.
        const ELEMENTWISE = 1 << 2;
        /// Its two data operands may be swapped.
        const COMMUTATIVE = 1 << 3;
        /// Its result is the value of an attribute.
        const CONSTANT = 1 << 4;
        /// It ends a block.
        const TERMINATOR = 1 << 5;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 6;
        /// It computes a `!tosa.shape`.
        const SHAPE = 1 << 7;
        /// It reduces along `axis`, which is kept with size 1.
        const REDUCTION = 1 << 8;
        /// Each result element is a copy of an element of the first operand.
        const DATA_MOVEMENT = 1 << 9;
        /// It runs on integers too, although the specification has it for floats only.
        const ACCEPTS_INTEGERS = 1 << 10;
    }
}

impl Traits {
    /// [`Traits::PURE`] and `others`.
    pub(super) const fn pure(others: Self) -> Self {
        Self::PURE.union(others)
    }
}
