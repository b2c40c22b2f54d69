//! Functions of one quantized operand, as lookup tables. The entries come from the function's own
//! lowering, applied to a constant and folded.

use super::prelude::*;

/// An elementwise function.
pub type Function<'a> = &'a dyn for<'g> Fn(Node<'g>) -> Node<'g>;

/// The number of intervals of a 16-bit table.
const INTERVAL_COUNT: i32 = 512;

/// Lowers an operator that applies the real `function` to each element.
pub fn lower_function(op: &Operator<'_>, function: Function<'_>) -> Result {
    let (input, output) = (op.get_input(0)?, op.get_output()?);
    match input.tensor.is_quantized() {
        true => op.bind(tabulate_function(input, output, function)?),
        false if input.node.element().is_float() => op.bind(function(input.node)),
        false => op.bind(function(input.node.widen()).cast(input.node.element())),
    }
}

/// Applies the real `function` to a quantized `input`, to give the integers of `output`.
pub fn tabulate_function<'g>(
    input: Input<'g>,
    output: &Tensor<'_>,
    function: Function<'_>,
) -> Result<Node<'g>> {
    let [input_scale, output_scale] =
        [input.tensor, output].map(|tensor| tensor.get_scale() as f32);
    let zero_point = input.tensor.get_zero_point();
    let dequantize = |integer: i64| input_scale * (integer - zero_point) as f32;
    if input.node.element() == Type::I8 {
        let arguments = Vec::from_iter((-128..128).map(|integer| dequantize(integer).into()));
        let quantize = |&value: &f64| {
            f64::from((value as f32 * (1.0 / output_scale)).round())
                + output.get_zero_point() as f64
        };
        let entries = evaluate(input.node, &arguments, function)?;
        return Ok(look_up_byte(input.node, &Vec::from_iter(entries.iter().map(quantize))));
    }
    let (min, max) = (dequantize(i16::MIN.into()), dequantize(i16::MAX.into()));
    let step = (max - min) / INTERVAL_COUNT as f32;
    let get_argument =
        |index: i32| min + (index / 2) as f32 * step + (index % 2) as f32 * step / 2.0;
    let arguments =
        Vec::from_iter((0..2 * INTERVAL_COUNT).map(get_argument).chain([max]).map(f64::from));
    let factor = 65536.0 / (output_scale * 32767.0 + output_scale * 32768.0);
    let scale = |&value: &f64| f64::from(value as f32 * factor);
    let samples = Vec::from_iter(evaluate(input.node, &arguments, function)?.iter().map(scale));
    Ok(interpolate(input.node, &samples).saturate(Type::I16, output.get_zero_point()))
}

/// Evaluates `function` in `f32` for each of `arguments`.
fn evaluate(context: Node<'_>, arguments: &[f64], function: Function<'_>) -> Result<Vec<f64>> {
    let results = function(context.graph.create_floats(Type::F32, arguments)).get_constant();
    let results = results.and_then(|values| values.to_floats());
    results.ok_or_else(|| context.graph.fail(format_args!("its table cannot be computed")))
}

/// Looks up each `i8` of `x` in 256 `entries`, which are truncated and saturated to `i8`.
pub fn look_up_byte<'g>(x: Node<'g>, entries: &[f64]) -> Node<'g> {
    let entries = Vec::from_iter(entries.iter().map(|&entry| i64::from(entry as i8)));
    x.apply(OpKind::Table, &[x.graph.create_ints(Type::I8, &entries)], &[])
}

/// Applies `function` to an 8-bit `input` less its zero point, by a table. The function computes
/// in `i32`, and gives the integers of `output` less their zero point.
pub fn tabulate_integers<'g>(
    input: Input<'g>,
    output: &Tensor<'_>,
    function: Function<'_>,
) -> Node<'g> {
    let centered = input.node.graph.create_iota(256) - (128 + input.tensor.get_zero_point()) as f64;
    let entries = function(centered).saturate(Type::I8, output.get_zero_point());
    input.node.apply(OpKind::Table, &[entries], &[])
}

/// Interpolates a function of the `i16` tensor `x`, and returns `i32`. There are 1025 `samples`: at
/// the ends and in the middle of each interval.
pub fn interpolate<'g>(x: Node<'g>, samples: &[f64]) -> Node<'g> {
    // Each entry is moved by half of the error in the middle of its interval.
    let compute_entry = |interval: &[f64]| {
        let start = interval[0].round();
        let error = ((start + interval[2]) / 2.0).round() - interval[1].round();
        start - (error / 2.0).round()
    };
    let last = samples.last().map(|sample| sample.round());
    let entries = samples.windows(3).step_by(2).map(compute_entry).chain(last);
    let table = x
        .graph
        .create_ints(Type::I16, &Vec::from_iter(entries.map(|entry| i64::from(entry as i16))));
    x.apply_as(OpKind::Table, &[table], &[], Type::I32).shift_right_rounding(7)
}

/// Returns the element of `entries` at `index - first_index`, as `i32`. All indices lie within
/// -256..256, and all entries are positive or zero.
pub fn look_up_wide<'g>(index: Node<'g>, first_index: i64, entries: &[i64]) -> Node<'g> {
    // A table has 7 fraction bits, and the difference of two entries must fit `i16`.
    const PART_BITS: i32 = 15;
    let position = index.rescale(0, &[Multiplier::power_of_two(7)], Type::I16, 0);
    let look_up_part = |shift: i32| {
        let get_part = |index: i64| {
            let entry = entries.get((index - first_index) as usize).unwrap_or(&0);
            entry >> shift & ((1 << PART_BITS) - 1)
        };
        let table = index.graph.create_ints(Type::I16, &Vec::from_iter((-256..=256).map(get_part)));
        position.apply_as(OpKind::Table, &[table], &[], Type::I32)
    };
    let mut sum = look_up_part(0) >> 7;
    for shift in [PART_BITS, 2 * PART_BITS] {
        if entries.iter().any(|entry| entry >> shift != 0) {
            sum = sum + (look_up_part(shift) << (shift - 7));
        }
    }
    sum
}
