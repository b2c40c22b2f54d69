//! Replaces a value by one whose type has more or less shape information.

use tosa_dialect::{Module, Name, Op, OpKind, Traits, Type, ValueId};

use super::rewriter::Rewriter;

/// Replaces all uses of `old` with `new`, whose type [`can_cast`] to that of `old`. A user that
/// needs the old type, such as a `return`, gets a `tensor.cast`.
pub(crate) fn substitute(module: &mut Module, old: ValueId, new: ValueId) {
    let ty = module.value(old).ty();
    if module.value(new).ty() == ty {
        return module.replace_all_uses(old, new);
    }
    let uses: Vec<_> = module.value(old).uses().map(|used| (used.op.id(), used.operand)).collect();
    let mut cast = None;
    for (user, operand) in uses {
        module.set_operand(user, operand, new);
        let op = module.op(user);
        if !accepts_shape_change(op) || op.verify().is_err() {
            let cast =
                *cast.get_or_insert_with(|| Rewriter::after(module, old).cast_shape(new, ty));
            module.set_operand(user, operand, cast);
        }
    }
}

/// Returns true if the operands of `op` may gain or lose shape information. LLVM 22 rejects a `?`
/// in the input of a `table` with a static result, and in the channels of a per-channel `rescale`.
pub(crate) fn accepts_shape_change(op: Op<'_>) -> bool {
    match op.kind() {
        OpKind::Table => false,
        OpKind::Rescale => !op.bool_attr(Name::PerChannel),
        kind => kind.is_tosa() && op.has_traits(Traits::PURE) && !op.has_traits(Traits::TERMINATOR),
    }
}

/// Returns true if the types are equal, or differ only as `tensor.cast` allows.
pub(crate) fn can_cast(from: Type, to: Type) -> bool {
    from == to
        || from.as_tensor().zip(to.as_tensor()).is_some_and(|(from_tensor, to_tensor)| {
            from_tensor.element == to_tensor.element
                && from_tensor.encoding == to_tensor.encoding
                && from.shape_is_compatible(to)
        })
}
