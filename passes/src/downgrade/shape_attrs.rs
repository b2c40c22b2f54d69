//! Turns constant shape operands into the attributes that LLVM 22 has for them.

use tosa_dialect::{Attr, Name, NewOp, Op, OpKind};

/// Returns `op` as a `kind` with the attributes `names` in place of its last three operands, if those are
/// constant.
pub(super) fn move_shapes_to_attrs(op: Op<'_>, kind: OpKind, names: [Name; 3]) -> Option<NewOp> {
    let (mut new, first) = (NewOp { kind, ..op.to_new_op() }, op.operand_count() - names.len());
    for (name, shape) in names.into_iter().zip(op.operands().skip(first)) {
        new = new.attr(name, Attr::i64s(&shape.constant_ints()?));
    }
    new.operands.truncate(first);
    Some(new)
}
