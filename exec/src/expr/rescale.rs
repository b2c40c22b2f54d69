//! The rule for `rescale`.

use super::graph::ExprGraph;
use super::node::{NodeId, OperationRef, TypedValue, get_lane_type};
use crate::analysis::constant::Constants;
use crate::analysis::ops::get_spec;
use crate::analysis::scale::ChannelScale;
use crate::collect::CollectVec;
use tosa_dialect::{Name, Op};
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::types::ElementType::{self, Bool, I32, I48};

pub(super) fn add_rescale<'m>(
    graph: &mut ExprGraph<'m>,
    constants: &Constants<'m>,
    op: Op<'m>,
    input: TypedValue,
) -> Option<TypedValue> {
    let (scales, result_type) = (constants.read_scales(op)?, get_spec(op.result(0)).element);
    let interpret =
        |element: ElementType, flag| if op.bool_attr(flag) { element.unsigned() } else { element };
    let input_type = interpret(input.element, Name::InputUnsigned);
    let output_type = interpret(result_type, Name::OutputUnsigned);
    let input_zero_point = input_type.wrap(constants.get_splat(op.operand(3))?);
    let output_zero_point = output_type.wrap(constants.get_splat(op.operand(4))?);
    let is_supported = |element: ElementType, zero_point| {
        get_lane_type(element) == Some(I32)
            && element != Bool
            && (element != I32 || zero_point == 0)
    };
    let scaled = if input_type == I48 && input_zero_point == 0 && !op.bool_attr(Name::InputUnsigned)
    {
        let is_16_bit =
            |scale: &ChannelScale| scale.multiplier < 1 << 15 && scale.rounding_offset() == 0;
        scales.iter().all(is_16_bit).then_some(())?;
        match input.node_32_bit {
            Some(node) => add_i32_scaling(graph, node, 1 << 31, &scales, output_type)?,
            None => add_scale_operation(graph, &ScaleI48, input.node, &scales),
        }
    } else {
        let mut node = is_supported(input_type, input_zero_point).then_some(input.node)?;
        if input_type != input.element {
            node = graph.add_immediate_op(&AndI32, node, input_type.range().1 as i64);
        }
        if input_zero_point != 0 {
            node = graph.add_immediate_op(&SubI32, node, input_zero_point);
        }
        add_i32_scaling(graph, node, 1 << input_type.bits().min(31), &scales, output_type)?
    };
    is_supported(output_type, output_zero_point).then(|| {
        let node = graph.add_saturation(scaled, output_type, output_zero_point);
        if output_type == result_type {
            TypedValue::exact(node, result_type)
        } else {
            graph.add_rounding(node, result_type)
        }
    })
}

/// Scales an `i32` of at most `max_magnitude`. A result beyond `output_type` saturates to the same bound.
fn add_i32_scaling(
    graph: &mut ExprGraph<'_>,
    mut node: NodeId,
    max_magnitude: i64,
    scales: &[ChannelScale],
    output_type: ElementType,
) -> Option<NodeId> {
    let mut fits_i32 = scales.iter().all(|scale| {
        (max_magnitude * i64::from(scale.multiplier)) >> scale.shift < i32::MAX.into()
    });
    let rounds_twice = scales.iter().any(|scale| scale.rounding_offset() != 0);
    let power_of_two = match scales {
        [scale] if !rounds_twice && scale.multiplier.count_ones() == 1 => {
            Some(i64::from(scale.multiplier.ilog2() as i32 - scale.shift))
        }
        _ => None,
    };
    if !fits_i32 && power_of_two != Some(0) && output_type.bits() <= 16 {
        // Clamping the input, so that results stay within 2^29, is much faster than saturating in 64 bits.
        let get_limit = |scale: &ChannelScale| {
            i32::try_from((1_i128 << 29 << scale.shift) / i128::from(scale.multiplier.max(1)))
        };
        let max = scales.iter().map(|scale| get_limit(scale).unwrap_or(i32::MAX)).collect_vec();
        let min = max.iter().map(|&max| -max - i32::from(max == i32::MAX)).collect_vec();
        let operands = [node, graph.add_i32_row(&min), graph.add_i32_row(&max)];
        (node, fits_i32) = (graph.add_map(&ClampI32, &operands), true);
    }
    let operation: OperationRef = match (power_of_two, fits_i32, rounds_twice) {
        (Some(0), ..) => return Some(node),
        (Some(exponent @ 1..), true, _) => {
            return Some(graph.add_immediate_op(&ShiftLeftI32, node, exponent));
        }
        (_, true, true) => &ScaleDoubleI32,
        (_, true, false) => &ScaleI32,
        (_, false, false) => &ScaleSaturatingI32,
        (_, false, true) => return None,
    };
    // A large shift is faster, and a 16-bit multiplier has room for one.
    let normalize = |&scale: &ChannelScale| {
        let bits = (scale.multiplier.max(1).leading_zeros() as i32 - 1).min(62 - scale.shift);
        ChannelScale { multiplier: scale.multiplier << bits, shift: scale.shift + bits, ..scale }
    };
    let normalized = (!rounds_twice).then(|| scales.iter().map(normalize).collect_vec());
    Some(add_scale_operation(graph, operation, node, normalized.as_deref().unwrap_or(scales)))
}

/// Adds an operation on `node`, the multipliers and the shifts.
fn add_scale_operation(
    graph: &mut ExprGraph<'_>,
    operation: OperationRef,
    node: NodeId,
    scales: &[ChannelScale],
) -> NodeId {
    let multipliers = graph.add_i32_row(&scales.iter().map(|scale| scale.multiplier).collect_vec());
    let shifts = graph.add_i32_row(&scales.iter().map(|scale| scale.shift).collect_vec());
    graph.add_map(operation, &[node, multipliers, shifts])
}
