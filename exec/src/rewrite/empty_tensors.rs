//! Runs functions on inputs with a dimension of 0, which TOSA does not have.
//!
//! Each op that computes an empty tensor, or computes from one, is replaced by its result. Empty values then reach
//! only regions, user kernels and the function's results, so that no pass or kernel has to handle them.

use crate::error::Error;
use tosa_dialect::ops::KnownShapes;
use tosa_dialect::{
    DYNAMIC, Diagnostic, Dims, Module, NewOp, Op, OpId, OpKind, Type, Value, ValueId,
};
use tosa_passes::{InferShapesOptions, Rewriter};

/// Infers the shapes of `function`, and removes the ops on empty tensors. Returns an error unless the module
/// verifies, apart from its sizes of 0.
pub(super) fn remove_empty_tensors(module: &mut Module, function: OpId) -> Result<(), Error> {
    tosa_passes::infer_shapes_with(module, function, InferShapesOptions::ALL, &infer_zero_sizes);
    replace_ops(module, function, &|op| assumes_positive_sizes(op.kind()))?;
    tosa_passes::fit_windows(module, function);
    tosa_dialect::verify_with_empty_tensors(module)?;
    replace_ops(module, function, &|_| true)
}

fn is_empty(value: Value<'_>) -> bool {
    value.shape().is_some_and(|shape| shape.contains(&0))
}

fn is_convolution(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d)
}

/// Returns true if the verifier or the shape rule of `kind` does not hold for a size of 0.
fn assumes_positive_sizes(kind: OpKind) -> bool {
    use OpKind::*;
    is_convolution(kind) || matches!(kind, Reshape | Slice | Tile | Resize | AvgPool2d | MaxPool2d)
}

/// Sets the sizes of 0 in the inferred `shape` of `op`, which the dialect's rules leave dynamic.
fn infer_zero_sizes(op: Op<'_>, known: &KnownShapes, shape: &mut Dims) {
    let get_sizes = |index| {
        let operand = op.operand(index);
        operand.constant_ints().or_else(|| known.get(&operand.id()).cloned())
    };
    let is_zero = |axis: usize| {
        let get_size = |index| get_sizes(index)?.get(axis).copied();
        let input_size = op.operands().next()?.dim(axis);
        Some(match op.kind() {
            OpKind::Reshape => {
                let is_inferred = get_size(1)? == DYNAMIC && !get_sizes(1)?.contains(&0);
                get_size(1)? == 0 || (is_inferred && is_empty(op.operand(0)))
            }
            OpKind::Slice => match get_size(2)? {
                DYNAMIC => get_size(1)? == input_size,
                size => size == 0 && (0..=input_size).contains(&get_size(1)?),
            },
            _ if shape[axis] != DYNAMIC => false,
            OpKind::Tile => input_size == 0 || get_size(1)? == 0,
            OpKind::Concat => op.operands().all(|part| part.dim(axis) == 0),
            kind => input_size == 0 && (kind == OpKind::Pad || assumes_positive_sizes(kind)),
        })
    };
    let zero_axes = Vec::from_iter((0..shape.len()).filter(|&axis| is_zero(axis) == Some(true)));
    zero_axes.into_iter().for_each(|axis| shape[axis] = 0);
}

/// Replaces the ops that `is_selected` accepts, have static results and access an empty tensor.
fn replace_ops(
    module: &mut Module,
    function: OpId,
    is_selected: &dyn Fn(Op<'_>) -> bool,
) -> Result<(), Error> {
    let is_replaced = |op: &Op<'_>| {
        let is_decomposed = op.kind().is_after_llvm22() || op.kind() == OpKind::MatMulTBlockScaled;
        (op.def().has_kernel() || is_decomposed)
            && op.operands().chain(op.results()).any(is_empty)
            && op.results().all(|result| result.ty().is_static())
            && is_selected(*op)
    };
    for id in Vec::from_iter(module.op(function).walk().filter(is_replaced).map(Op::id)) {
        let op = module.op(id);
        if !assumes_positive_sizes(op.kind()) {
            op.check_spec()?;
        }
        let types = Vec::from_iter(op.results().map(Value::ty));
        let has_empty_results = op.results().all(is_empty);
        if op.kind() == OpKind::Reshape && has_empty_results != is_empty(op.operand(0)) {
            let message = format_args!("cannot reshape {} to {}", op.operand(0).ty(), types[0]);
            return Err(op.operand_error(0, message).into());
        }
        let rewriter = &mut Rewriter::before(module, id);
        let results = match has_empty_results {
            true => types.into_iter().map(|ty| insert_splat(rewriter, ty, 0)).collect(),
            false => vec![insert_nonempty_result(rewriter, id, types[0])?],
        };
        module.replace_op(id, &results);
    }
    Ok(())
}

/// Inserts the result, of type `ty`, of an op that has an empty operand.
fn insert_nonempty_result(
    rewriter: &mut Rewriter<'_>,
    id: OpId,
    ty: Type,
) -> Result<ValueId, Diagnostic> {
    let op = rewriter.op(id);
    Ok(match op.kind() {
        OpKind::Concat => {
            let operands = op.operands().filter(|&part| !is_empty(part)).map(Value::id).collect();
            let concat = NewOp { operands, ..op.to_new_op() };
            rewriter.insert(concat)
        }
        OpKind::Scatter => op.operand(0).id(),
        OpKind::MatMul | OpKind::MatMulT | OpKind::MatMulTBlockScaled => {
            insert_splat(rewriter, ty, 0)
        }
        // What remains is the padding value or the bias.
        kind if kind == OpKind::Pad || (is_convolution(kind) && !is_empty(op.operand(2))) => {
            let row = op.operand(2).id();
            insert_repeated_row(rewriter, row, ty)
        }
        _ => {
            let bits = get_identity_bits(op).ok_or_else(|| {
                let index = op.operands().position(is_empty).expect("an operand is empty");
                let operand_type = op.operand(index).ty();
                op.operand_error(
                    index,
                    format_args!("cannot compute a {ty} from the empty {operand_type}"),
                )
            })?;
            insert_splat(rewriter, ty, bits)
        }
    })
}

/// Returns the bits of the result of `op` over no elements, if it is a reduction.
fn get_identity_bits(op: Op<'_>) -> Option<i64> {
    let element = op.result(0).ty().runtime_element()?;
    let (float, integer) = match op.kind() {
        OpKind::ReduceSum | OpKind::ReduceAny => (0.0, 0),
        OpKind::ReduceProduct | OpKind::ReduceAll => (1.0, 1),
        OpKind::ReduceMax => (f64::NEG_INFINITY, i64::MIN.into()),
        OpKind::ReduceMin => (f64::INFINITY, u64::MAX.into()),
        _ => return None,
    };
    Some(if element.is_float() { element.encode(float) as i64 } else { element.saturate(integer) })
}

fn insert_splat(rewriter: &mut Rewriter<'_>, ty: Type, bits: i64) -> ValueId {
    rewriter.splat(ty.shape().unwrap_or_default(), ty.element(), bits)
}

/// Inserts a tensor of type `ty` that repeats the vector `row` along every axis.
fn insert_repeated_row(rewriter: &mut Rewriter<'_>, row: ValueId, ty: Type) -> ValueId {
    let mut multiples = Dims::from_slice(ty.shape().unwrap_or_default());
    let rank = multiples.len();
    multiples[rank - 1] /= rewriter.ty(row).dim(0);
    let row = rewriter.cast(row, ty.element());
    let operands = [rewriter.raise_rank(row, rank), rewriter.const_shape(&multiples)];
    rewriter.insert_simple(OpKind::Tile, &operands, ty)
}
