//! The ops of other dialects that TOSA modules contain.

use super::prelude::*;
use crate::{Attr, Attrs, OpKind, Signedness};

const VISIBILITY: AttrDef = AttrDef::optional(Name::SymVisibility, AttrKind::String);
const ARG_ATTRS: AttrDef = AttrDef::optional(Name::ArgAttrs, AttrKind::Dicts);
const RES_ATTRS: AttrDef = AttrDef::optional(Name::ResAttrs, AttrKind::Dicts);
const NO_INLINE: AttrDef = AttrDef::optional(Name::NoInline, AttrKind::Unit);

const CONTAINER: OpDef =
    OpDef { results: &[], regions: &["body"], traits: Traits::ISOLATED, ..OpDef::BASE };

pub static MODULE: OpDef = OpDef {
    name: "builtin.module",
    summary: "A container of functions and variables.",
    attrs: &[AttrDef::optional(Name::SymName, AttrKind::String), VISIBILITY],
    verify: verify_module,
    ..CONTAINER
};

pub static FUNC: OpDef = OpDef {
    name: "func.func",
    summary: "Defines a function, or declares one if it has no body.",
    attrs: &[
        AttrDef::new(Name::SymName, AttrKind::String),
        AttrDef::new(Name::FunctionType, AttrKind::FunctionType),
        VISIBILITY,
        ARG_ATTRS,
        RES_ATTRS,
        NO_INLINE,
    ],
    verify: verify_function,
    ..CONTAINER
};

pub static CALL: OpDef = OpDef {
    name: "func.call",
    summary: "Calls a function.",
    attrs: &[AttrDef::new(Name::Callee, AttrKind::Symbol), ARG_ATTRS, RES_ATTRS, NO_INLINE],
    ..OPAQUE
};

pub static RETURN: OpDef = OpDef {
    name: "func.return",
    summary: "Returns from a function.",
    results: &[],
    traits: Traits::pure(Traits::TERMINATOR),
    verify: verify_return,
    ..OPAQUE
};

pub static ARITH_CONSTANT: OpDef = OpDef {
    name: "arith.constant",
    summary: "A constant tensor or number.",
    results: &[OperandDef::new("result", Constraint::Any)],
    attrs: &[AttrDef::new(Name::Value, AttrKind::Any)],
    traits: Traits::pure(Traits::CONSTANT),
    verify: verify_constant,
    ..OpDef::BASE
};

pub static TENSOR_CAST: OpDef = OpDef {
    name: "tensor.cast",
    summary: "Casts a tensor to a compatible type with more or fewer static sizes.",
    operands: &[OperandDef::new("source", Constraint::Any)],
    results: &[OperandDef::new("dest", Constraint::Any)],
    verify: |op| {
        let source = op.operand(0).ty();
        ensure!(op[0], source.is_tensor(), "casts tensors, not {source}");
        check_same_element(op, 0).and_then(|()| check_same_shape(op, 0))
    },
    shape: ShapeRule::FromTypes(get_input_shape),
    kernel: Some(|_| Box::new(reference::RefCopy)),
    ..OpDef::BASE
};

pub static UNREGISTERED: OpDef =
    OpDef { name: "unregistered.op", summary: "An op of an unregistered dialect.", ..OPAQUE };

const OPAQUE: OpDef = OpDef {
    operands: &[OperandDef::variadic("operands", Constraint::Any)],
    results: &[OperandDef::variadic("results", Constraint::Any)],
    traits: Traits::empty(),
    ..OpDef::BASE
};

/// Checks that each attribute that is not in `inherent` has a dialect prefix.
fn check_dialect_prefixes(op: Op<'_>, attrs: &Attrs, inherent: &[AttrDef]) -> CheckResult {
    for (name, _) in attrs.iter().filter(|(name, _)| inherent.iter().all(|def| def.name != *name)) {
        ensure!(
            op,
            name.as_str().contains('.'),
            "has an attribute '{name}' without a dialect prefix"
        );
    }
    Ok(())
}

fn verify_module(op: Op<'_>) -> CheckResult {
    let has_one_block = op.regions()[0].len() == 1 && op.body(0).arguments().len() == 0;
    ensure!(op, has_one_block, "needs exactly one block, with no arguments");
    check_dialect_prefixes(op, op.attrs(), op.def().attrs)
}

fn verify_function(op: Op<'_>) -> CheckResult {
    let ty = op.function_type();
    for (name, types) in [(Name::ArgAttrs, &ty.inputs), (Name::ResAttrs, &ty.results)] {
        let Some(lists) = op.attr(name).and_then(Attr::as_array) else { continue };
        ensure!(
            op,
            lists.len() == types.len(),
            "'{name}' needs {} entries, not {}",
            types.len(),
            lists.len()
        );
        lists
            .iter()
            .filter_map(Attr::as_dict)
            .try_for_each(|list| check_dialect_prefixes(op, list, &[]))?;
    }
    match op.blocks().next() {
        Some(entry) => {
            check_types_match(op, "arguments", entry.arguments(), "its type", &ty.inputs)
        }
        None if op.is_public() => Err(op.error("has no body, and so must be private")),
        None => Ok(()),
    }
}

fn verify_return(op: Op<'_>) -> CheckResult {
    let Some(function) = op.parent().filter(|parent| parent.kind() == OpKind::Func) else {
        return Err(op.error("must have a function as its parent op"));
    };
    let ty = function.attr(Name::FunctionType).and_then(|ty| ty.as_type()?.as_function());
    ty.map_or(Ok(()), |ty| {
        check_types_match(op, "operands", op.operands(), "the function", &ty.results)
    })
}

fn verify_constant(op: Op<'_>) -> CheckResult {
    let (value, result) = (op.attr(Name::Value).unwrap_or(&Attr::Unit), op.result(0).ty());
    let fits = matches!(value, Attr::Opaque(_)) || value.value_type() == Some(result);
    ensure!(op, fits, "needs a 'value' of its result's type, {result}");
    let has_sign = matches!(result, Type::Int(int) if int.signedness != Signedness::Signless);
    ensure!(op, !has_sign, "makes only signless integers, not {result}");
    Ok(())
}
