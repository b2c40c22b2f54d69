//! An op whose text has been parsed, but whose operand names are not yet resolved.

use std::sync::Arc;

use smallvec::SmallVec;
use tosa_dialect::{Attrs, Loc, NewOp, Type};

use crate::upgrade::OpName;

/// A parsed op that is not yet in the module.
pub(super) struct PendingOp<'s> {
    pub op: NewOp,
    pub op_name: OpName,
    /// The source offset of the op name.
    pub offset: usize,
    /// The names of its results.
    pub results: SmallVec<[&'s str; 1]>,
    pub operand_names: OperandNames<'s>,
    /// The generic form's `<{...}>` dictionary, if it has an entry that the `OpDef` does not list.
    pub properties: Attrs,
    /// The operand types in the op's signature.
    pub operand_types: SmallVec<[Type; 5]>,
    pub location: Option<PendingLocation<'s>>,
}

/// The source text of an op's operands.
pub(super) type OperandNames<'s> = SmallVec<[&'s str; 5]>;

/// The parsed `loc(...)` of an op or an argument.
pub(super) enum PendingLocation<'s> {
    Resolved(Arc<Loc>),
    /// An alias, which may be defined after its use.
    Alias(&'s str),
}
