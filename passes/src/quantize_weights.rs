//! `--tosa-quantize-weights`: stores the weights of a float model as `i8` or `bf16`.

use std::io::{self, Write};

use foldhash::HashSet;
use tosa_dialect::{
    DataError, DenseElements, FloatType, Module, Name, Op, OpId, OpKind, Type, Use, Value, ValueId,
};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult};
use crate::rewrite::{Rewriter, erase_with_dead_producers};
use crate::weight_ops::{MAX_CHAIN_LENGTH, is_view, is_weight_use};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-quantize-weights",
    display_name: "TosaQuantizeWeights",
    summary: "Store float weights in a smaller type, and report the largest error",
    anchor: Anchor::Module,
    options: &[OptionDef::new(
        "type",
        OptionKind::Choice(&["int8", "bf16"]),
        "int8 (the default) with a scale for each output channel, or bf16. `type=` may be omitted",
    )],
    run: run_pass,
};

/// A smaller constant is left as it is.
const MIN_ELEMENTS: usize = 1024;

/// With fewer weights in a channel, its scale would take much of the bytes that `i8` saves.
const MIN_CHANNEL_LENGTH: usize = 16;

/// The magnitude to which the largest weight of a channel is scaled.
const MAX_INT8: f64 = 127.0;

/// The output channels of a tensor: the element at the row-major `index` is in channel
/// `index / stride % count`.
#[derive(Clone, Copy)]
struct Channels {
    count: usize,
    stride: usize,
}

impl Channels {
    fn of_axis(shape: &[i64], axis: usize) -> Self {
        let stride = shape[axis + 1..].iter().product::<i64>();
        Self { count: shape[axis] as usize, stride: stride as usize }
    }

    fn find_axis(self, shape: &[i64]) -> Option<usize> {
        (0..shape.len()).rfind(|&axis| {
            let Self { count, stride } = Self::of_axis(shape, axis);
            (count, stride) == (self.count, self.stride)
        })
    }

    /// Iterates over the channel of each element.
    fn iter_indices(self) -> impl Iterator<Item = usize> {
        (0..self.count).flat_map(move |channel| std::iter::repeat_n(channel, self.stride)).cycle()
    }
}

/// The stored form of one constant.
struct Quantized {
    elements: DenseElements,
    /// The bits of each channel's scale, in the constant's type.
    scales: Option<Vec<u64>>,
    /// The largest difference between a weight and its dequantized value.
    max_error: f64,
    max_magnitude: f64,
}

#[derive(Default)]
struct Report {
    constant_count: usize,
    bytes_before: usize,
    bytes_after: usize,
    max_error: f64,
    /// The largest ratio of a constant's error to its largest weight.
    max_relative_error: f64,
}

fn run_pass(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let (is_int8, mut report) = (options.text("type") != Some("bf16"), Report::default());
    for (constant, channels) in find_weights(module.op(root)) {
        let value = module.value(constant);
        let (Some(weights), Type::Float(float)) = (value.constant(), value.element()) else {
            continue;
        };
        let quantized = match float {
            FloatType::F32 | FloatType::F16 | FloatType::BF16 if is_int8 => {
                quantize_to_int8(weights, float, channels)
            }
            FloatType::F32 => round_to_bf16(weights),
            _ => continue,
        };
        let op = value.producer().expect("a constant has a producer");
        let Some(quantized) = quantized.map_err(|error| op.error(error))? else { continue };
        report.add_constant(weights, &quantized);
        let op = op.id();
        let dequantized = insert_dequantization(module, op, quantized, channels);
        module.replace_all_uses(constant, dequantized);
        erase_with_dead_producers(module, op);
    }
    // The report is no result, so a closed stream does not fail the pass.
    _ = writeln!(io::stderr(), "{}: {report}", PASS.flag);
    Ok(())
}

/// Returns the constants within `root` that are weights, with the channels that their first user gives them.
fn find_weights(root: Op<'_>) -> Vec<(ValueId, Channels)> {
    let (mut weights, mut listed) = (Vec::new(), HashSet::default());
    for op in root.walk() {
        let (operand, channel_axis) = match op.kind() {
            OpKind::Conv2d | OpKind::Conv3d | OpKind::TransposeConv2d => (1, 0),
            OpKind::MatMul => (1, 2),
            OpKind::Gather => (0, 1),
            _ => continue,
        };
        if is_weight_use(Use { op, operand })
            && let Some((constant, channels)) = trace_channels(op.operand(operand), channel_axis)
            && listed.insert(constant)
        {
            weights.push((constant, channels));
        }
    }
    weights
}

/// Follows `axis` of `value` back through views to a constant that is worth quantizing.
fn trace_channels(mut value: Value<'_>, axis: usize) -> Option<(ValueId, Channels)> {
    let get_shape = |value: Value<'_>| {
        value.ty().static_shape().filter(|_| value.ty().element_count() >= Some(MIN_ELEMENTS))
    };
    let mut channels = Channels::of_axis(get_shape(value)?, axis);
    for _ in 0..MAX_CHAIN_LENGTH {
        let Some(op) = value.producer().filter(|&op| is_view(op)) else { break };
        let input_shape = get_shape(op.operand(0))?;
        if op.kind() != OpKind::Reshape {
            let mut axis = channels.find_axis(get_shape(value)?)?;
            if op.kind() == OpKind::Transpose {
                axis = op.ints_attr(Name::Perms)[axis] as usize;
            }
            channels = Channels::of_axis(input_shape, axis);
        }
        value = op.operand(0);
    }
    let weights = value.constant()?;
    (weights.is_available() && weights.splat_bits().is_none()).then_some((value.id(), channels))
}

/// Returns `None` if the channels are too short, or a weight is not finite.
fn quantize_to_int8(
    weights: &DenseElements,
    float: FloatType,
    channels: Channels,
) -> Result<Option<Quantized>, DataError> {
    if weights.element_count() / channels.count < MIN_CHANNEL_LENGTH {
        return Ok(None);
    }
    let read_weights = || Ok(weights.bits()?.map(|bits| float.to_f64(bits)));
    let mut magnitudes = vec![0.0_f64; channels.count];
    for (weight, channel) in read_weights()?.zip(channels.iter_indices()) {
        if !weight.is_finite() {
            return Ok(None);
        }
        magnitudes[channel] = magnitudes[channel].max(weight.abs());
    }
    let round = |value: f64| float.to_f64(float.round(value));
    // The bits of positive floats are in their order. A scale is never 0, and its products never overflow.
    let choose_scale = |&magnitude: &f64| {
        let bits = float.round(magnitude / MAX_INT8).max(1);
        bits - u64::from(round(float.to_f64(bits) * MAX_INT8).is_infinite())
    };
    let scale_bits = Vec::from_iter(magnitudes.iter().map(choose_scale));
    let scales = Vec::from_iter(scale_bits.iter().map(|&bits| float.to_f64(bits)));
    let (mut max_error, mut indices) = (0.0_f64, channels.iter_indices());
    let integers = read_weights()?.map(|weight: f64| {
        let scale = scales[indices.next().unwrap_or_default()];
        let integer = (weight / scale).round_ties_even().clamp(-MAX_INT8, MAX_INT8);
        max_error = max_error.max((round(integer * scale) - weight).abs());
        integer as i64 as u64
    });
    let elements = DenseElements::from_bits(weights.ty().with_element(Type::I8), integers)?;
    let max_magnitude = magnitudes.into_iter().fold(0.0, f64::max);
    Ok(Some(Quantized { elements, scales: Some(scale_bits), max_error, max_magnitude }))
}

/// Returns `None` if a finite weight would overflow.
fn round_to_bf16(weights: &DenseElements) -> Result<Option<Quantized>, DataError> {
    let (mut max_error, mut max_magnitude) = (0.0_f64, 0.0_f64);
    let rounded = weights.bits()?.map(|bits| {
        let weight = FloatType::F32.to_f64(bits);
        let rounded = FloatType::BF16.round(weight);
        if weight.is_finite() {
            max_error = max_error.max((FloatType::BF16.to_f64(rounded) - weight).abs());
            max_magnitude = max_magnitude.max(weight.abs());
        }
        rounded
    });
    let ty = weights.ty().with_element(Type::Float(FloatType::BF16));
    let elements = DenseElements::from_bits(ty, rounded)?;
    let quantized = Quantized { elements, scales: None, max_error, max_magnitude };
    Ok(max_error.is_finite().then_some(quantized))
}

/// Inserts `cast(elements) * scales` before the constant `op`, and returns it with the constant's type.
fn insert_dequantization(
    module: &mut Module,
    op: OpId,
    Quantized { elements, scales, .. }: Quantized,
    channels: Channels,
) -> ValueId {
    let mut rewriter = Rewriter::before(module, op);
    let (ty, stored_type) = (rewriter.op(op).result(0).ty(), elements.ty());
    let stored = rewriter.constant(elements, stored_type);
    let mut value = rewriter.cast(stored, ty.element());
    if let Some(scales) = scales {
        let shape = stored_type.shape().unwrap_or_default();
        // Channels that are no axis of the constant get one through a reshape.
        let split_shape = [
            ty.element_count().unwrap_or_default() / channels.count / channels.stride,
            channels.count,
            channels.stride,
        ]
        .map(|size| size as i64);
        let found_axis = channels.find_axis(shape);
        if found_axis.is_none() {
            value = rewriter.reshape(value, &split_shape);
        }
        let mut scale_shape = vec![1; found_axis.map_or(split_shape.len(), |_| shape.len())];
        scale_shape[found_axis.unwrap_or(1)] = channels.count as i64;
        let scales = DenseElements::from_bits(ty.with_shape(&scale_shape), scales.into_iter());
        let scales = rewriter.constant(scales.expect("each channel has a scale"), ty);
        let shift = rewriter.scalar(1, Type::I8, 0);
        value = rewriter.insert_same_type(OpKind::Mul, &[value, scales, shift]);
        if found_axis.is_none() {
            value = rewriter.reshape(value, shape);
        }
    }
    value
}

impl Report {
    fn add_constant(&mut self, weights: &DenseElements, quantized: &Quantized) {
        let count_bytes = |elements: &DenseElements| elements.ty().byte_size().unwrap_or_default();
        let scale_count = quantized.scales.as_ref().map_or(0, Vec::len);
        self.constant_count += 1;
        self.bytes_before += count_bytes(weights);
        self.bytes_after += count_bytes(&quantized.elements)
            + scale_count * weights.ty().element_size().unwrap_or_default();
        self.max_error = self.max_error.max(quantized.max_error);
        // `max` ignores the NaN of a constant that is all zeros.
        self.max_relative_error =
            self.max_relative_error.max(quantized.max_error / quantized.max_magnitude);
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { constant_count, bytes_before, bytes_after, max_error, max_relative_error } =
            self;
        write!(
            f,
            "quantized {constant_count} constant{} from {bytes_before} to {bytes_after} bytes; \
             largest error {max_error:.3e}, at most {:.3}% of a constant's largest weight",
            if *constant_count == 1 { "" } else { "s" },
            100.0 * max_relative_error
        )
    }
}
