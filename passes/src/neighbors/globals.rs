//! Converts `ml_program` globals to TOSA variables and constants.

use tosa_dialect::{
    Attr, DenseElements, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, SymbolTable,
};

use super::is_tosa_tensor;

/// Converts the globals among `ops`, and their loads and stores.
pub(super) fn convert_globals(module: &mut Module, ops: &[OpId]) {
    let symbols = SymbolTable::new(module);
    let convert = |&id: &OpId| Some((id, convert_op(module.op(id), &symbols)?));
    for (id, new) in ops.iter().filter_map(convert).collect::<Vec<_>>() {
        let location = module.op(id).location().clone();
        let new = new.map(|new| module.insert(InsertionPoint::Before(id), new.location(location)));
        if let Some(new) = new {
            // An earlier conversion may have replaced the operand of a store.
            module.set_operands(new, &module.op(id).operand_ids().collect::<Vec<_>>());
        }
        let results = new.into_iter().flat_map(|new| module.op(new).result_ids());
        module.replace_op(id, &results.collect::<Vec<_>>());
    }
}

/// Returns the replacement of `op` without its operands, which is `None` for an immutable global. The
/// outer option is `None` if `op` is to be kept.
fn convert_op(op: Op<'_>, symbols: &SymbolTable) -> Option<Option<NewOp>> {
    let global = match op.kind() {
        OpKind::Global => op,
        OpKind::GlobalLoad | OpKind::GlobalLoadConst | OpKind::GlobalStore => symbols.target(op)?,
        _ => return None,
    };
    let (name, ty) = (global.symbol_name()?, global.type_attr(Name::Type));
    let values = match global.attr(Name::Value) {
        Some(value) => Some(get_initial_value(value, global)?),
        None => None,
    };
    if !is_tosa_tensor(ty) || ty.rank().is_none() {
        return None;
    }
    let access = |kind| NewOp::new(kind).attr(Name::Name, Attr::string(name));
    Some(match (op.kind(), global.attr(Name::IsMutable).is_some()) {
        (OpKind::Global, true) => Some(NewOp::variable(name, ty, values)),
        (OpKind::Global, false) => None,
        (OpKind::GlobalStore, _) => Some(access(OpKind::VariableWrite)),
        (_, true) => Some(access(OpKind::VariableRead).result(ty)),
        (_, false) => Some(NewOp::new(OpKind::Const).attr(Name::Values, values?).result(ty)),
    })
}

/// Returns the elements of `value`, unless they are external or have another type than `global`.
fn get_initial_value(value: &Attr, global: Op<'_>) -> Option<DenseElements> {
    let expected = global.type_attr(Name::Type).constant_type();
    value.as_dense().filter(|values| values.ty() == expected).cloned()
}
