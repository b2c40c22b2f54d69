//! Softmax, and the other normalizations along the last axis.

use super::fixed_point::{Q31, compute_inverse_sqrt, compute_reciprocal, multiply_by_scale};
use super::prelude::*;
use super::quantization::{bind_activated, quantize};
use super::table::{interpolate, look_up_wide};

fn subtract_max(x: Node<'_>, axis: usize) -> Node<'_> {
    x - x.apply_along(OpKind::ReduceMax, axis)
}

pub fn lower_softmax(op: &Operator<'_>) -> Result {
    let (input, beta) = (op.get_input(0)?, op.read_float(schema::softmax::BETA));
    let (axis, scale) = (input.node.resolve_axis(-1)?, beta * input.tensor.get_scale());
    op.bind(match input.node.element() {
        Type::I8 => compute_softmax_8(
            subtract_max(input.center(), axis),
            axis,
            scale,
            op.get_output_element()?,
        )?,
        Type::I16 => compute_softmax_16(subtract_max(input.center(), axis), axis, scale),
        _ => {
            let logits = subtract_max(input.node, axis);
            let exponentials = if beta == 1.0 { logits } else { logits * beta }.map(OpKind::Exp);
            exponentials.divide(exponentials.apply_along(OpKind::ReduceSum, axis))
        }
    })
}

/// Computes the softmax of `differences * scale`, which covers the range of `element`.
fn compute_softmax_8(
    differences: Node<'_>,
    axis: usize,
    scale: f64,
    element: Type,
) -> Result<Node<'_>> {
    /// The integer bits of an exponential's argument, and of the sum of the exponentials.
    const ARGUMENT_BITS: i32 = 5;
    const SUM_BITS: i32 = 12;
    let graph = differences.graph;
    let Multiplier { mantissa, exponent } = Multiplier::new(
        (scale.abs() * f64::from(1 << (31 - ARGUMENT_BITS))).clamp(1.0, i32::MAX.into()),
    );
    // The exponential of a difference beyond the radius is 0.
    let radius = ((31_i64 << (31 - ARGUMENT_BITS)) >> exponent).min(255);
    let arguments =
        (-radius..=0).map(|difference| ((difference << exponent) * mantissa + (1 << 30)) >> 31);
    let table =
        Q31.compute_exp(graph.create_ints(Type::I32, &Vec::from_iter(arguments)), ARGUMENT_BITS);
    let table = table.get_constant().and_then(|values| values.to_ints());
    let table = table.ok_or_else(|| graph.fail(format_args!("its table cannot be computed")))?;

    let exponentials = look_up_wide(differences, -radius, &table);
    let sum = exponentials.shift_right_rounding(SUM_BITS).apply_along(OpKind::ReduceSum, axis);
    let [reciprocal, leading_zeros] = compute_reciprocal(sum);
    // The whole shift may exceed 31 bits, so its first `SUM_BITS` are separate.
    let width = element.bit_width().unwrap_or(8).min(16) as i32;
    let shift = sum.create_scalar((31 - width).into()) - leading_zeros;
    let probabilities =
        (Q31.multiply(exponentials, reciprocal) >> SUM_BITS).shift_right_rounding(shift);
    Ok(probabilities.saturate(element, -1 << (width - 1)))
}

/// Computes the softmax of `differences * scale`, with 15 fraction bits.
fn compute_softmax_16(differences: Node<'_>, axis: usize, scale: f64) -> Node<'_> {
    let sample = |function: fn(f64) -> f64| {
        Vec::from_iter((0..=1024).map(|index| 32768.0 * function(f64::from(index) / 1024.0)))
    };
    // One table covers `exp` from -10 to 0, and one the reciprocal from 1 to 2.
    let arguments =
        differences.scale(Multiplier::new(scale / (10.0 / 65535.0))) + i32::from(i16::MAX);
    let exponentials =
        interpolate(arguments.saturate(Type::I16, 0), &sample(|x| (10.0 * x - 10.0).exp()));
    let sum = exponentials.apply_along(OpKind::ReduceSum, axis);
    let leading_zeros = sum.map(OpKind::Clz);
    let normalized = (sum << (leading_zeros - 1)).shift_right_rounding(14) - (3 << 15);
    let reciprocal = interpolate(normalized.saturate(Type::I16, 0), &sample(|x| 1.0 / (1.0 + x)));
    let shift = sum.create_scalar(31.0) - leading_zeros;
    (exponentials * reciprocal).shift_right_rounding(shift).saturate(Type::I16, 0)
}

pub fn lower_log_softmax(op: &Operator<'_>) -> Result {
    let input = op.get_input(0)?;
    let x = if input.tensor.is_quantized() { input.dequantize(op, Type::F32)? } else { input.node };
    let axis = x.resolve_axis(-1)?;
    let logits = subtract_max(x, axis);
    let sum = logits.map(OpKind::Exp).apply_along(OpKind::ReduceSum, axis);
    op.bind(quantize(logits - sum.map(OpKind::Log), op.get_output()?))
}

pub fn lower_l2_normalization(op: &Operator<'_>) -> Result {
    let input = op.get_input(0)?;
    let x = if input.tensor.is_quantized() { input.center() } else { input.node };
    let sum = (x * x).apply_along(OpKind::ReduceSum, x.resolve_axis(-1)?);
    if !input.tensor.is_quantized() {
        return bind_activated(
            op,
            schema::arithmetic::ACTIVATION,
            x * sum.max(1e-12).map(OpKind::Rsqrt),
        );
    }
    // The output has 7 fraction bits. The two kernels add them at different steps.
    let [mantissa, exponent] = compute_inverse_sqrt(sum);
    let normalized = match input.tensor.get_offset() {
        0 => multiply_by_scale(x, [mantissa, exponent + 7]),
        _ => multiply_by_scale(x << 7, [mantissa, exponent]),
    };
    op.bind(normalized.saturate(Type::I8, 0))
}

pub fn lower_local_response_normalization(op: &Operator<'_>) -> Result {
    use schema::local_response::{ALPHA, BETA, BIAS, RADIUS};
    let x = op.get_node(0)?;
    let axis = x.resolve_axis(-1)?;
    let depth = x.get_static_size(axis)?;
    let radius = op.read_int(RADIUS).clamp(0, depth - 1);
    let squares = (x * x).pad(axis, &[radius.into(); 2], x.create_scalar(0.0));
    let mut sum = squares.slice(axis, 0.into(), depth.into());
    for start in 1..=2 * radius {
        op.graph.check_status()?;
        sum = sum + squares.slice(axis, start.into(), depth.into());
    }
    let base = sum * op.read_float(ALPHA) + op.read_float(BIAS);
    op.bind(x * base.combine(OpKind::Pow, x.create_scalar(-op.read_float(BETA))))
}
