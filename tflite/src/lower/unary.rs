//! Mathematical functions of one operand.

use super::fixed_point::{compute_inverse_sqrt, multiply_by_scale};
use super::prelude::*;
use super::quantization::{quantize, scale_to_output};
use super::table::{look_up_byte, lower_function, tabulate_integers};

pub fn lower_abs(op: &Operator<'_>) -> Result {
    let input = op.get_input(0)?;
    if !input.tensor.is_quantized() {
        return lower_function(op, &|x| x.map(OpKind::Abs));
    }
    op.bind(scale_to_output(
        input.center().map(OpKind::Abs),
        input.tensor.get_scale(),
        op.get_output()?,
    ))
}

pub fn lower_log(op: &Operator<'_>) -> Result {
    let output = op.get_output()?;
    if !output.is_quantized() {
        return lower_function(op, &|x| x.map(OpKind::Log));
    }
    let lowest = op.get_output_element()?.int_range().unwrap_or_default().0 as i64;
    let lowest = (lowest - output.get_zero_point()) as f64 * output.get_scale();
    lower_function(op, &|x| x.greater(0).select(x.map(OpKind::Log), x.create_scalar(lowest)))
}

/// TFLite truncates a quantized square root.
pub fn lower_sqrt(op: &Operator<'_>) -> Result {
    let (input, output) = (op.get_input(0)?, op.get_output()?);
    if !input.tensor.is_quantized() {
        return op.bind(input.node.sqrt());
    } else if input.node.element() == Type::I16 {
        let steps = input.dequantize(op, Type::F32)?.max(0).sqrt() * (1.0 / output.get_scale());
        return op.bind(quantize(steps.map(OpKind::Floor) * output.get_scale(), output));
    }
    let compute_entry = |integer: i64| {
        let real =
            input.tensor.get_scale() as f32 * (integer - input.tensor.get_zero_point()) as f32;
        f64::from((real.max(0.0).sqrt() / output.get_scale() as f32).trunc())
            + output.get_zero_point() as f64
    };
    op.bind(look_up_byte(input.node, &Vec::from_iter((-128..128).map(compute_entry))))
}

pub fn lower_rsqrt(op: &Operator<'_>) -> Result {
    /// The fraction bits of the intermediate root.
    const ROOT_BITS: i32 = 20;
    let (input, output) = (op.get_input(0)?, op.get_output()?);
    if !input.tensor.is_quantized() {
        return op.bind(input.node.map(OpKind::Rsqrt));
    } else if input.node.element() == Type::I16 {
        let highest = f64::from(i16::MAX) * output.get_scale();
        return lower_function(op, &|x| {
            x.greater(0).select(
                x.max(f64::from(f32::MIN_POSITIVE)).map(OpKind::Rsqrt),
                x.create_scalar(highest),
            )
        });
    }
    let mut multiplier =
        Multiplier::new(1.0 / (input.tensor.get_scale().sqrt() * output.get_scale()));
    multiplier.exponent -= ROOT_BITS;
    op.bind(tabulate_integers(input, output, &|x| {
        let [mantissa, exponent] = compute_inverse_sqrt(x);
        let root = multiply_by_scale(x.create_scalar(1.0), [mantissa, exponent + ROOT_BITS]);
        x.greater(0).select(root.scale(multiplier), x.create_scalar(255.0))
    }))
}

pub fn round_to_even(x: Node<'_>) -> Node<'_> {
    // A larger float is a whole number.
    let is_small = x.map(OpKind::Abs).less(f64::from(1 << 23));
    is_small.select(is_small.select(x, x.create_scalar(0.0)).cast(Type::I32).cast(x.element()), x)
}

pub fn compute_sign(x: Node<'_>) -> Node<'_> {
    let [negative, zero, positive] = [-1.0, 0.0, 1.0].map(|sign| x.create_scalar(sign));
    x.greater(0).select(positive, x.less(0).select(negative, zero))
}
