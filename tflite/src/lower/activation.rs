//! Activation functions.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::fixed_point::{Q15, divide_by_power_of_two, saturate_to_i16};
use super::prelude::*;
use super::quantization::clamp_real;
use super::table::{look_up_wide, lower_function, tabulate_integers};

/// TFLite's 16-bit kernels interpolate between 256 samples of `65536 * logistic(index / 24)`. Bit
/// `index` is set where its sample is 1 above the nearest integer, which offsets the curvature.
const RAISED_SAMPLES: [u64; 4] =
    [0xc046_7bae_fa7b_d110, 0x0011_0090_2044_0005, 0x0000_0000_0000_0080, 0x8000_0000_0000_0000];

pub fn lower_relu(op: &Operator<'_>, min: f64, max: f64) -> Result {
    let (input, output) = (op.get_input(0)?, op.get_output()?);
    let values = if output.is_quantized() { input.requantize(output) } else { input.node };
    op.bind(clamp_real(values, min, max, output))
}

pub fn lower_leaky_relu(op: &Operator<'_>) -> Result {
    let (input, alpha) = (op.get_input(0)?, op.read_float(schema::leaky_relu::ALPHA));
    if !input.tensor.is_quantized() {
        return op.bind(input.node.greater(0).select(input.node, input.node * alpha));
    }
    let multiplier =
        Multiplier::new(input.tensor.get_scale() * alpha / op.get_output()?.get_scale());
    let scaled = input.center().scale(multiplier);
    bind_rectified(op, input, if alpha < 0.0 { scaled.negate() } else { scaled })
}

pub fn lower_prelu(op: &Operator<'_>) -> Result {
    let (input, alpha) = (op.get_input(0)?, op.get_input(1)?);
    if !input.tensor.is_quantized() {
        return op.bind(input.node.greater_equal(0).select(input.node, input.node * alpha.node));
    }
    let scale = input.tensor.get_scale() * alpha.tensor.get_scale() / op.get_output()?.get_scale();
    bind_rectified(op, input, (input.center() * alpha.center()).scale(Multiplier::new(scale)))
}

/// Binds the output to the requantized `input` where that is not negative, and else to `negative`.
fn bind_rectified<'g>(op: &Operator<'g>, input: Input<'g>, negative: Node<'g>) -> Result {
    let (centered, output) = (input.center(), op.get_output()?);
    let positive = centered.scale(Multiplier::new(input.tensor.get_scale() / output.get_scale()));
    let selected = centered.greater_equal(0).select(positive, negative);
    op.bind(selected.saturate(input.node.element(), output.get_zero_point()))
}

pub fn lower_gelu(op: &Operator<'_>) -> Result {
    let is_approximate = op.read_flag(schema::gelu::APPROXIMATE);
    lower_function(op, &|x| {
        let gate = match is_approximate {
            true => ((x + x * x * x * 0.044715) * FRAC_2_PI.sqrt()).map(OpKind::Tanh),
            false => (x * FRAC_1_SQRT_2).map(OpKind::Erf),
        };
        x * 0.5 * (gate + 1)
    })
}

pub fn lower_hard_swish(op: &Operator<'_>) -> Result {
    let (input, output) = (op.get_input(0)?, op.get_output()?);
    if input.node.element() != Type::I8 {
        return lower_function(op, &|x| x * (x + 3).clamp(0.0, 6.0) * (1.0 / 6.0));
    }
    // The kernel computes in 16 bits, on the input times 128. The gate is `x / 3`, saturated.
    let scale = input.tensor.get_scale() as f32 / 128.0;
    let output_multiplier = Multiplier::new((scale / output.get_scale() as f32).into());
    let gate_multiplier = Multiplier::new((scale / (3.0 / 32768.0)).into());
    op.bind(tabulate_integers(input, output, &|x| {
        let multiply = |x, multiplier: Multiplier| {
            Q15.multiply(x, x.create_scalar(multiplier.get_short_mantissa() as f64))
        };
        let x = x << 7;
        let gate = match gate_multiplier.exponent.min(17) {
            exponent @ 1.. => saturate_to_i16(
                multiply(saturate_to_i16(x << (exponent - 1)), gate_multiplier) << 1,
            ),
            exponent => divide_by_power_of_two(multiply(x, gate_multiplier), -exponent),
        };
        let product = ((gate + (1 << 15)) >> 1) * multiply(x, output_multiplier);
        divide_by_power_of_two(product.divide_truncating(1 << 15), -output_multiplier.exponent)
    }))
}

/// Lowers `LOGISTIC` or `TANH`, for the `kind` of that function.
pub fn lower_sigmoidal(op: &Operator<'_>, kind: OpKind) -> Result {
    let (input, is_tanh) = (op.get_input(0)?, kind == OpKind::Tanh);
    if input.node.element() != Type::I16 {
        return lower_function(op, &|x| x.map(kind));
    }
    // Scale the input so that 3 * 4096 represents 1. Some powers of two are rounded to be exact.
    let log_scale = input.tensor.get_scale().log2() + 12.0;
    let is_exact = log_scale.abs() < 1e-3 || is_tanh && (log_scale - 1.0).abs() < 1e-3;
    let (mut multiplier, mut shift) = (3.0 * 4096.0 * input.tensor.get_scale(), 0);
    if is_exact {
        multiplier = multiplier.round();
    }
    while multiplier <= 32767.0 / 2.0 && shift <= 30 {
        (multiplier, shift) = (2.0 * multiplier, shift + 1);
    }
    let x = (input.node.widen() * multiplier.trunc()).shift_right_rounding(shift);

    // `tanh(x)` is `2 * logistic(2 * x) - 1`, so its samples are half as far apart.
    let fraction_bits = if is_tanh { 8 } else { 9 };
    let compute_sample = |index: usize| {
        let nearest = (65536.0 / (1.0 + (index as f64 / -24.0).exp())).round() as i64;
        nearest + (RAISED_SAMPLES[index / 64] >> (index % 64) & 1) as i64
    };
    let samples = Vec::from_iter((0..256).map(compute_sample));
    let slopes = Vec::from_iter(samples.windows(2).map(|pair| pair[1] - pair[0]));
    let magnitude = x.map(OpKind::Abs);
    let (index, fraction) =
        ((magnitude >> fraction_bits).min(255), magnitude & ((1 << fraction_bits) - 1));
    let logistic = (look_up_wide(index, 0, &samples) << fraction_bits)
        + fraction * look_up_wide(index, 0, &slopes);
    let limit = x.create_scalar(if is_tanh { 0xFFFF << 8 } else { 0x7FFF << 10 }.into());
    let logistic = index.less(255).select(logistic, limit);
    let (upper, reflection) = match is_tanh {
        true => ((logistic - (1 << 23)).shift_right_rounding(8), 0.0),
        false => (logistic.shift_right_rounding(10), 32768.0),
    };
    op.bind(x.less(0).select(x.create_scalar(reflection) - upper, upper).cast(Type::I16))
}
