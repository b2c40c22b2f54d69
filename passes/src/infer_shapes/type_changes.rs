//! Changes the types of values, and inserts casts for the users that need the old types.

use foldhash::HashSet;
use tosa_dialect::{
    InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Type, Use, Value, ValueId,
};

/// A log of the retyped values, each with its previous type.
#[derive(Default)]
pub(crate) struct TypeChanges(Vec<(ValueId, Type)>);

impl TypeChanges {
    pub fn set(&mut self, module: &mut Module, value: ValueId, ty: Type) {
        let old = module.value(value).ty();
        if old != ty {
            self.0.push((value, old));
            module.set_type(value, ty);
        }
    }

    /// Returns a log position for [`TypeChanges::roll_back`].
    pub fn checkpoint(&self) -> usize {
        self.0.len()
    }

    pub fn roll_back(&mut self, module: &mut Module, checkpoint: usize) {
        self.0.drain(checkpoint..).rev().for_each(|(value, old)| module.set_type(value, old));
    }

    /// Casts each value back for the users that need its old type. If `updates_signature`, the type
    /// of `function` is instead updated to match its arguments and returned values.
    pub fn commit(self, module: &mut Module, function: OpId, updates_signature: bool) {
        let end = find_single_return(module.op(function)).map(Op::id);
        let accepts_any_shape = |op: Op<'_>| {
            op.kind().is_tosa()
                || updates_signature && (op.kind() == OpKind::TensorCast || Some(op.id()) == end)
        };
        let mut cast_values = HashSet::default();
        for (value, old) in self.0 {
            let uses = module.value(value).uses().filter(|used| !accepts_any_shape(used.op));
            let uses: Vec<_> = uses.map(get_use_key).collect();
            if !uses.is_empty() && cast_values.insert(value) {
                cast_uses(module, value, old, &uses);
            }
        }
        if updates_signature {
            update_signature(module, function);
        }
    }
}

fn find_single_return(function: Op<'_>) -> Option<Op<'_>> {
    let ends = function.blocks().filter_map(|block| block.last());
    let mut returns = ends.filter(|op| op.kind() == OpKind::Return);
    returns.next().filter(|_| returns.next().is_none())
}

fn get_use_key(used: Use<'_>) -> (OpId, usize) {
    (used.op.id(), used.operand)
}

fn make_cast(value: Value<'_>, ty: Type) -> NewOp {
    NewOp::new(OpKind::TensorCast)
        .operands([value.id()])
        .result(ty)
        .location(value.location().clone())
}

/// Redirects `uses` to one cast of `id` to `ty`, inserted immediately after the definition.
fn cast_uses(module: &mut Module, id: ValueId, ty: Type, uses: &[(OpId, usize)]) {
    let value = module.value(id);
    let at = match (value.producer(), value.block()) {
        (Some(op), _) => InsertionPoint::After(op.id()),
        (None, Some(block)) => InsertionPoint::Start(block.id()),
        (None, None) => return,
    };
    let cast = module.insert_value(at, make_cast(value, ty));
    uses.iter().for_each(|&(op, operand)| module.set_operand(op, operand, cast));
}

/// Updates the type of function `id` to match its body, and inserts casts at its calls.
fn update_signature(module: &mut Module, id: OpId) {
    let function = module.op(id);
    let Some(entry) = function.blocks().next() else { return };
    let mut new = function.function_type().clone();
    new.inputs = entry.arguments().map(Value::ty).collect();
    if let Some(end) = find_single_return(function) {
        new.results = end.operands().map(Value::ty).collect();
    }
    if new == *function.function_type() {
        return;
    }
    for call in function.calls().map(Op::id).collect::<Vec<_>>() {
        for (index, &ty) in new.inputs.iter().enumerate() {
            let operand = module.op(call).operand(index);
            if operand.ty() != ty {
                let cast =
                    module.insert_value(InsertionPoint::Before(call), make_cast(operand, ty));
                module.set_operand(call, index, cast);
            }
        }
        for (result, &ty) in module.op(call).result_ids().zip(&new.results) {
            let old = module.value(result).ty();
            let uses: Vec<_> = module.value(result).uses().map(get_use_key).collect();
            module.set_type(result, ty);
            if old != ty && !uses.is_empty() {
                cast_uses(module, result, old, &uses);
            }
        }
    }
    module.set_attr(id, Name::FunctionType, Type::from(new));
}
