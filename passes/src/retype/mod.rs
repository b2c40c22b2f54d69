//! The passes that change the element types of a function.

pub(crate) mod narrow;
pub(crate) mod signless;

use tosa_dialect::{Attr, Attrs, Module, Name, Op, OpId, Type, Value, ValueId};

/// The results of `op`, and the arguments of its regions.
fn iter_defined_values(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.results().chain(op.blocks().flat_map(|block| block.arguments()))
}

/// Applies `convert` to the type of each value that `op` defines.
fn retype_values(module: &mut Module, op: OpId, convert: impl Fn(Type) -> Type) {
    let values: Vec<ValueId> = iter_defined_values(module.op(op)).map(Value::id).collect();
    for value in values {
        module.set_type(value, convert(module.value(value).ty()));
    }
}

fn retype_signature(module: &mut Module, function: OpId, convert: impl Fn(Type) -> Type) {
    let old = module.op(function).function_type();
    let convert_all = |types: &[Type]| types.iter().map(|&ty| convert(ty)).collect();
    let new = Type::function(convert_all(&old.inputs), convert_all(&old.results));
    module.set_attr(function, Name::FunctionType, new);
}

/// Returns the attributes of `op`, with `convert` applied to those that hold element values.
fn retype_attrs<E>(op: Op<'_>, convert: impl Fn(&Attr) -> Result<Attr, E>) -> Result<Attrs, E> {
    let entries = op.attrs().iter().map(|(name, attr)| match name {
        Name::Value | Name::Values | Name::MinVal | Name::MaxVal => Ok((*name, convert(attr)?)),
        _ => Ok((*name, attr.clone())),
    });
    entries.collect()
}
