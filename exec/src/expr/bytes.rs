//! The rules for ops that run on 64 bytes at a time, without widening them.

use super::graph::ExprGraph;
use super::node::{OperationRef, TypedValue};
use crate::analysis::ops::{get_clamp_bounds, get_spec};
use crate::collect::CollectVec;
use crate::lir::view::Int8Encoding::{OffsetU8, Signed};
use tosa_dialect::{Op, OpKind};
use tosa_runtime::kernels::elementwise::int8::{
    AbsI8, AndU8, MaxI8, MaxU8, MinI8, MinU8, OrU8, SelectU8, XorU8,
};
use tosa_runtime::types::ElementType::{Bool, I8};

/// Returns true if the unary `op` is faster on bytes than as a lookup table.
pub(crate) fn is_unary_byte_op(op: Op<'_>) -> bool {
    let types = [op.operand(0), op.result(0)].map(|value| get_spec(value).element);
    matches!(
        (op.kind(), types),
        (OpKind::Abs | OpKind::Clamp | OpKind::BitwiseNot, [I8, I8])
            | (OpKind::LogicalNot, [Bool, Bool])
            | (OpKind::Cast, [I8, Bool] | [Bool, I8])
    )
}

/// Adds `op` if it has such a rule, and all `operands` are available as bytes.
pub(super) fn add_byte_op(
    graph: &mut ExprGraph<'_>,
    op: Op<'_>,
    operands: &[TypedValue],
) -> Option<TypedValue> {
    use OpKind::*;
    let (x, result_type) = (operands[operands.len() - 1], get_spec(op.result(0)).element);
    let is_byte = |operand: &TypedValue| operand.element.size() == 1 && operand.stored.is_some();
    let is_supported = match operands {
        [_] => is_unary_byte_op(op),
        _ => x.element == result_type,
    };
    (is_supported && operands.iter().all(is_byte)).then_some(())?;
    let are_signed =
        operands.iter().filter_map(|x| x.stored).all(|stored| stored.encoding == Signed);
    // The operations in their order, each with its constant operand if it has one.
    let (encoding, steps): (_, &[(OperationRef, Option<u8>)]) = match op.kind() {
        Abs => (Signed, &[(&AbsI8, None)]),
        BitwiseAnd | LogicalAnd => (Signed, &[(&AndU8, None)]),
        BitwiseOr | LogicalOr => (Signed, &[(&OrU8, None)]),
        BitwiseXor | LogicalXor => (Signed, &[(&XorU8, None)]),
        LogicalNot => (Signed, &[(&XorU8, Some(1))]),
        BitwiseNot => (x.stored?.encoding, &[(&XorU8, Some(u8::MAX))]),
        Select => (x.stored?.encoding, &[(&SelectU8, None)]),
        Maximum if result_type == I8 && are_signed => (Signed, &[(&MaxI8, None)]),
        Minimum if result_type == I8 && are_signed => (Signed, &[(&MinI8, None)]),
        Maximum if result_type == I8 => (OffsetU8, &[(&MaxU8, None)]),
        Minimum if result_type == I8 => (OffsetU8, &[(&MinU8, None)]),
        Cast => (Signed, &[(&MinU8, Some(1))]),
        Clamp => {
            let bounds = get_clamp_bounds(op).filter(|[min, max]| min <= max)?;
            let [min, max] = bounds.map(|bound| Some((bound + 128.0) as u8));
            (OffsetU8, &[(&MaxU8, min), (&MinU8, max)])
        }
        _ => return None,
    };
    let narrow = |&operand: &TypedValue| {
        graph.add_narrowing(operand, if operand.element == x.element { encoding } else { Signed })
    };
    let mut nodes = operands.iter().map(narrow).collect_vec();
    for &(operation, constant) in steps {
        nodes.extend(constant.map(|byte| graph.add_splat(byte.into(), 1)));
        nodes = vec![graph.add_map(operation, &nodes)];
    }
    Some(graph.add_widening(nodes[0], result_type, encoding))
}
