//! The values of shape ops: `dim` of a known size, and arithmetic on known shapes.

use tosa_dialect::ops::KnownShapes;
use tosa_dialect::{
    DYNAMIC, DenseElements, Dims, InsertionPoint, Module, NewOp, Op, OpId, OpKind, Type, evaluate,
};

/// Records the value of the shape op `op`, or that it is unknown.
pub(super) fn update_shape_value(op: Op<'_>, shape_values: &mut KnownShapes) {
    match evaluate_shape_op(op, shape_values) {
        Some(sizes) => shape_values.insert(op.result(0).id(), sizes),
        None => shape_values.remove(&op.result(0).id()),
    };
}

fn evaluate_shape_op(op: Op<'_>, shape_values: &KnownShapes) -> Option<Dims> {
    if op.kind() == OpKind::Dim {
        let size = op.operand(0).dim(op.axis());
        return (size != DYNAMIC).then(|| Dims::from_slice(&[size]));
    }
    let operands = op.operands().map(|operand| match shape_values.get(&operand.id()) {
        Some(sizes) => Some(DenseElements::vector(sizes, Type::Index)),
        None => operand.constant().cloned(),
    });
    let operands: Vec<_> = operands.collect::<Option<_>>()?;
    evaluate(op, &operands.iter().collect::<Vec<_>>()).ok()?[0].to_ints()
}

/// Replaces each shape op of `function` that is in `shape_values` by a constant.
pub(super) fn fold_shape_ops(module: &mut Module, function: OpId, shape_values: &KnownShapes) {
    let sizes_of = |op: Op<'_>| Some((op.id(), shape_values.get(&op.result_ids().next()?)?));
    let folds: Vec<_> = module.op(function).walk().filter_map(sizes_of).collect();
    // From last to first, so that an op that is used only by other shape ops leaves no constant.
    for (id, sizes) in folds.into_iter().rev() {
        let op = module.op(id);
        if op.is_unused() {
            module.erase(id);
        } else {
            let constant = NewOp::const_shape(sizes).location(op.location().clone());
            let constant = module.insert_value(InsertionPoint::Before(id), constant);
            module.replace_op(id, &[constant]);
        }
    }
}
