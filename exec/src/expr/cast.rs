//! The rule for `cast`.

use super::graph::ExprGraph;
use super::node::{OperationRef, StoredNode, TypedValue, get_lane_type};
use crate::lir::view::Int8Encoding::Signed;
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::types::ElementType::{self, Bool, F16, F32, F64, I32, I64};

pub(super) fn add_cast(
    graph: &mut ExprGraph<'_>,
    x: TypedValue,
    result_type: ElementType,
) -> Option<TypedValue> {
    let (from, to) = (get_lane_type(x.element)?, get_lane_type(result_type)?);
    if result_type == Bool {
        let equal: OperationRef = match from {
            F32 => &EqualF32,
            F64 => &EqualF64,
            I64 => &EqualI64,
            _ => &EqualI32,
        };
        let zero = graph.add_splat(0, from.size());
        let is_zero = graph.add_sized_map(equal, &[x.node, zero], 4);
        return Some(TypedValue::exact(graph.add_immediate_op(&XorI32, is_zero, 1), Bool));
    }
    // Through `f32`, a narrower float would be rounded twice unless the first conversion is exact,
    // as it is for every integer in the range of `f16`.
    let is_exact_in_f32 =
        from == F32 || x.element.bits() <= 16 || from != F64 && result_type == F16;
    let rounds_twice = to == F32 && result_type != F32 && !is_exact_in_f32;
    let operation: OperationRef = match (from, to) {
        _ if rounds_twice => return Some(add_single_rounding(graph, x, from, result_type)),
        _ if from == to => return Some(graph.add_rounding(x.node, result_type)),
        (F32 | F64, I32) => {
            let operation: OperationRef = if from == F32 { &F32ToI32 } else { &F64ToI32 };
            let integer = graph.add_sized_map(operation, &[x.node], 4);
            return Some(TypedValue::exact(
                graph.add_saturation(integer, result_type, 0),
                result_type,
            ));
        }
        (F32 | F64, I64) => {
            return Some(add_wide_float_to_integer(graph, x, result_type));
        }
        (I32, F32) => &I32ToF32,
        (I32, F64) => &I32ToF64,
        (I32, I64) => {
            // Every `i32` fits `i48`, so nothing wraps.
            let node = graph.add_sized_map(&I32ToI64, &[x.node], to.size());
            let stored = Some(StoredNode { node, encoding: Signed });
            return Some(TypedValue {
                element: result_type,
                node,
                stored,
                node_32_bit: Some(x.node),
            });
        }
        (I64, F32) => &I64ToF32,
        (I64, F64) => &I64ToF64,
        (I64, I32) => &I64ToI32,
        (F32, F64) => &F32ToF64,
        (F64, F32) => &F64ToF32,
        _ => return None,
    };
    let node = graph.add_sized_map(operation, &[x.node], to.size());
    let node_32_bit = ((from, to) == (F32, F64)).then_some(x.node);
    Some(TypedValue { node_32_bit, ..graph.add_rounding(node, result_type) })
}

/// Rounds `x`, which has the lane type `from`, to a 16-bit float. The first step rounds to odd, which does
/// not change the result of the second.
fn add_single_rounding(
    graph: &mut ExprGraph<'_>,
    x: TypedValue,
    from: ElementType,
    result_type: ElementType,
) -> TypedValue {
    let operation: OperationRef = match from {
        I32 => &I32ToOddF32,
        I64 => &I64ToOddF32,
        _ => &F64ToOddF32,
    };
    let single = graph.add_sized_map(operation, &[x.node], 4);
    graph.add_rounding(single, result_type)
}

/// Rounds and saturates the float `x` to `result_type`, through `f64` and `i64`.
fn add_wide_float_to_integer(
    graph: &mut ExprGraph<'_>,
    x: TypedValue,
    result_type: ElementType,
) -> TypedValue {
    let wide = if x.element == F64 { x.node } else { graph.add_sized_map(&F32ToF64, &[x.node], 8) };
    let mut node = graph.add_map(&F64ToI64, &[wide]);
    if result_type != I64 {
        let (min, max) = result_type.range();
        for (operation, bound) in [(&MaxI64 as OperationRef, min), (&MinI64, max)] {
            let bound = graph.add_splat(bound as u64, size_of::<i64>());
            node = graph.add_map(operation, &[node, bound]);
        }
    }
    TypedValue::exact(node, result_type)
}
