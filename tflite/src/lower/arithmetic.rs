//! Elementwise operators of two or more operands.

use super::fixed_point::{Q31, compute_reciprocal, divide_by_power_of_two, multiply_by_scale};
use super::prelude::*;
use super::quantization::{bind_activated, scale_to_output};
use schema::arithmetic::{ACTIVATION, POWER_OF_TWO_SCALES};

/// The largest constant exponent that becomes multiplications.
const MAX_UNROLLED_EXPONENT: f64 = 16.0;

fn get_operands<'g>(op: &Operator<'g>) -> Result<[Input<'g>; 2]> {
    Ok([op.get_input(0)?, op.get_input(1)?])
}

/// Converts two quantized operands to `i32` with a common scale, which has `fraction_bits` more
/// bits than twice the larger of theirs. Returns them with that scale.
fn align_scales<'g>(operands: [Input<'g>; 2], fraction_bits: i32) -> ([Node<'g>; 2], f64) {
    let common = 2.0 * operands[0].tensor.get_scale().max(operands[1].tensor.get_scale());
    let align = |Input { node, tensor }: Input<'g>| {
        let shift = |bits| match node.element() {
            Type::I8 => node.rescale(
                tensor.get_zero_point(),
                &[Multiplier::power_of_two(bits)],
                Type::I32,
                0,
            ),
            // A `rescale` of 16 bits by this much exceeds its specified range.
            _ => node.center(tensor.get_zero_point()) << bits,
        };
        match tensor.get_scale() / common {
            0.5 => shift(fraction_bits - 1),
            ratio => shift(fraction_bits).scale(Multiplier::new(ratio)),
        }
    };
    (operands.map(align), common / f64::from(1 << fraction_bits))
}

/// Applies an op that TOSA has for the operands' own type.
pub fn lower_same_type(op: &Operator<'_>, kind: OpKind) -> Result {
    ensure!(op.graph, op.get_output()?.get_offset() == 0, "UINT8 is not supported");
    op.bind(op.get_node(0)?.combine(kind, op.get_node(1)?))
}

/// Lowers `ADD` or `SUB`, for the `kind` of that op.
pub fn lower_sum(op: &Operator<'_>, kind: OpKind) -> Result {
    let (operands @ [x, y], output) = (get_operands(op)?, op.get_output()?);
    let element = x.node.element();
    let log_scales = [x.tensor, y.tensor, output].map(|tensor| tensor.get_scale().log2());
    let sum = if !output.is_quantized() {
        x.node.widen().combine(kind, y.node.widen()).cast(element)
    } else if element == Type::I16
        && op.read_flag_or_true(POWER_OF_TWO_SCALES)
        && log_scales.iter().all(|log| (log - log.round()).abs() < 1e-3)
    {
        let align = |index: usize| {
            let exponent = (log_scales[2] - log_scales[index]).round() as i32;
            divide_by_power_of_two(operands[index].node.widen(), exponent)
        };
        align(0).combine(kind, align(1)).saturate(element, 0)
    } else {
        let ([x, y], scale) = align_scales(operands, if element == Type::I16 { 15 } else { 20 });
        scale_to_output(x.combine(kind, y), scale, output)
    };
    bind_activated(op, ACTIVATION, sum)
}

pub fn lower_add_n(op: &Operator<'_>) -> Result {
    let mut sum = op.get_node(0)?;
    for position in 1..op.record.inputs.len() {
        sum = sum + op.get_node(position)?;
    }
    op.bind(sum)
}

pub fn lower_mul(op: &Operator<'_>) -> Result {
    let ([x, y], output) = (get_operands(op)?, op.get_output()?);
    let scale = x.tensor.get_scale() * y.tensor.get_scale();
    let product = match output.is_quantized() {
        true => scale_to_output(x.center() * y.center(), scale, output),
        false => (x.node.widen() * y.node.widen()).cast(x.node.element()),
    };
    bind_activated(op, ACTIVATION, product)
}

pub fn lower_div(op: &Operator<'_>) -> Result {
    let ([x, y], output) = (get_operands(op)?, op.get_output()?);
    let quotient = if x.node.element().is_float() {
        x.node.divide(y.node)
    } else if !output.is_quantized() {
        x.node.widen().divide_truncating(y.node.widen()).cast(x.node.element())
    } else {
        let divisor = y.center();
        let dividend = x.center() * divisor.clamp(-1.0, 1.0);
        let [reciprocal, leading_zeros] = compute_reciprocal(divisor.map(OpKind::Abs).max(1));
        let sign_bits = dividend.combine(OpKind::BitwiseXor, dividend >> 31).map(OpKind::Clz) - 1;
        let scale = x.tensor.get_scale() / (y.tensor.get_scale() * output.get_scale());
        let Multiplier { mantissa, exponent } = Multiplier::new(scale);
        let scale =
            [divisor.create_scalar(mantissa as f64), leading_zeros - sign_bits + (exponent - 31)];
        let scaled = multiply_by_scale(Q31.multiply(dividend << sign_bits, reciprocal), scale);
        scaled.saturate(x.node.element(), output.get_zero_point())
    };
    bind_activated(op, ACTIVATION, quotient)
}

/// Returns the quotient of the operands, rounded down, and the remainder.
fn divide_flooring<'g>(op: &Operator<'g>) -> Result<[Node<'g>; 2]> {
    let (element, x, y) =
        (op.get_output_element()?, op.get_node(0)?.widen(), op.get_node(1)?.widen());
    let estimate =
        if element.is_float() { x.divide(y).map(OpKind::Floor) } else { x.divide_truncating(y) };
    // Truncation, or the rounding of the reciprocal, can leave the estimate off by one.
    let [below, zero, above] = [-1.0, 0.0, 1.0].map(|correction| x.create_scalar(correction));
    let remainder = x - estimate * y;
    let excess = remainder * y.less(0).select(below, above);
    let correction =
        excess.less(0).select(below, excess.less(y.map(OpKind::Abs)).select(zero, above));
    Ok([estimate + correction, remainder - correction * y].map(|result| result.cast(element)))
}

pub fn lower_floor_div(op: &Operator<'_>) -> Result {
    op.bind(divide_flooring(op)?[0])
}

pub fn lower_floor_mod(op: &Operator<'_>) -> Result {
    op.bind(divide_flooring(op)?[1])
}

pub fn lower_pow(op: &Operator<'_>) -> Result {
    let (x, y) = (op.get_node(0)?, op.get_node(1)?);
    let exponent = y.get_constant().filter(|_| y.shape().iter().all(|&size| size == 1));
    let exponent = exponent
        .and_then(|values| values.splat_float().or(values.splat_int().map(|int| int as f64)));
    // `tosa.pow` is not specified for a negative base, nor for integers.
    match exponent.filter(|exponent| exponent.fract() == 0.0) {
        Some(exponent @ 1.0..=MAX_UNROLLED_EXPONENT) => {
            op.bind((1..exponent as i32).fold(x, |power, _| power * x).expand_rank(y.rank()))
        }
        _ => {
            ensure!(
                op.graph,
                x.element().is_float(),
                "an integer exponent must be a constant from 1 to {MAX_UNROLLED_EXPONENT}"
            );
            op.bind(x.combine(OpKind::Pow, y))
        }
    }
}

pub fn lower_squared_difference(op: &Operator<'_>) -> Result {
    let (operands @ [x, y], output) = (get_operands(op)?, op.get_output()?);
    if !output.is_quantized() {
        let difference = x.node - y.node;
        return op.bind(difference * difference);
    }
    ensure!(op.graph, x.node.element() == Type::I8, "INT16 is not supported");
    let ([x, y], scale) = align_scales(operands, 7);
    let difference = x - y;
    op.bind(scale_to_output(difference * difference, scale * scale, output))
}

/// Lowers `MAXIMUM` or `MINIMUM`, whose operands have the quantization of the output.
pub fn lower_extremum(op: &Operator<'_>, kind: OpKind) -> Result {
    let (x, y) = (op.get_node(0)?, op.get_node(1)?);
    op.bind(x.widen().combine(kind, y.widen()).cast(x.element()))
}

pub fn lower_right_shift(op: &Operator<'_>) -> Result {
    let [x, count] = get_operands(op)?.map(|input| input.node.center(-input.tensor.get_offset()));
    let (element, offset) = (op.get_output_element()?, op.get_output()?.get_offset());
    let is_supported = matches!(element, Type::I8 | Type::I16 | Type::I32);
    ensure!(op.graph, is_supported, "{element} is not supported");
    let max_count = element.bit_width().unwrap_or(1) - 1;
    op.bind(((x >> count.clamp(0.0, max_count.into())) - offset as f64).cast(element))
}

pub fn lower_comparison(
    op: &Operator<'_>,
    compare: for<'g> fn(Node<'g>, Node<'g>) -> Node<'g>,
) -> Result {
    let operands @ [x, y] = get_operands(op)?;
    let has_small_scale =
        |input: Input<'_>| input.node.element() == Type::I8 && input.tensor.get_scale() < 1.0;
    let [x, y] = if !x.tensor.is_quantized() || !y.tensor.is_quantized() {
        [x.node.widen(), y.node.widen()]
    } else if has_small_scale(x) && has_small_scale(y) {
        // TFLite compares the real values, rounded to 8 fraction bits.
        operands.map(|input| (input.center() << 8).scale(Multiplier::new(input.tensor.get_scale())))
    } else {
        align_scales(operands, 14).0
    };
    op.bind(compare(x, y))
}
