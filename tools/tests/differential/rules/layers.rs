//! Adds convolutions, matrix products and pools.

use super::activations::{add_clamp, add_epilogue, add_gated_activation, requantize};
use super::operands::add_pad_value;
use super::weights::{WeightSpec, add_weights};
use crate::graph::{Data, Graph, SMALL_FLOATS, Value, join};
use tosa_opt::ElementType::{self, F32, I4, I8, I16, I32, I48};

/// The attributes of a 3x3 convolution that preserves the image size.
pub const SAME_PADDING: &str =
    "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>";
pub const NO_PADDING: &str =
    "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>";

const MAX_WEIGHT_COUNT: usize = 250_000;

#[derive(Clone, Copy, PartialEq)]
pub enum LayerKind {
    Convolution,
    Depthwise,
    Transposed,
    MaxPool,
    AveragePool,
}

impl LayerKind {
    pub const ALL: [Self; 5] =
        [Self::Convolution, Self::Depthwise, Self::Transposed, Self::MaxPool, Self::AveragePool];
}

struct Window {
    kernel: Vec<usize>,
    output_sizes: Vec<usize>,
    attributes: String,
}

/// Most windows are square and centered, as the specialized kernels require.
fn sample_window(graph: &mut Graph, sizes: &[usize], is_pool: bool) -> Window {
    let regular_length = graph.choose(&[1, 1, 3, 3, 3, 3, 2, 5, 7]);
    let (regular_stride, is_regular) = (graph.choose(&[1, 1, 1, 2, 2, 3]), graph.sample_bool(0.6));
    let mut sample_axis = |size: usize, attempt: usize| {
        let (length, stride, dilation) = if is_regular && attempt < 10 {
            (regular_length, regular_stride, 1)
        } else {
            let dilation = if is_pool { 1 } else { graph.choose(&[1, 1, 2, 3]) };
            (graph.choose(&[1, 1, 2, 3, 3, 4, 5, 9]), graph.choose(&[1, 1, 2, 3]), dilation)
        };
        let span = (length - 1) * dilation + 1;
        let [before, after] = match attempt {
            _ if graph.config.avoids_padding => [0, 0],
            0 if is_regular && graph.sample_bool(0.75) => [(span - 1) / 2, span / 2],
            _ => [(); 2].map(|()| graph.random.usize(..=span - usize::from(is_pool))),
        };
        let extent = (size + before + after).checked_sub(span)?;
        (extent % stride == 0).then_some([
            length,
            stride,
            dilation,
            before,
            after,
            extent / stride + 1,
        ])
    };
    let axes = sizes.iter().flat_map(|&size| (0..).find_map(|attempt| sample_axis(size, attempt)));
    let axes = Vec::from_iter(axes);
    let [kernel, strides, dilations, output_sizes] =
        [0, 1, 2, 5].map(|field| Vec::from_iter(axes.iter().map(|axis| axis[field])));
    let (name, values) = if is_pool { ("kernel", &kernel) } else { ("dilation", &dilations) };
    let attributes = format!(
        "{name} = array<i64: {}>, stride = array<i64: {}>, pad = array<i64: {}>",
        join(values),
        join(strides),
        join(axes.iter().flat_map(|axis| &axis[3..5]))
    );
    Window { kernel, output_sizes, attributes }
}

fn sample_transposed_window(graph: &mut Graph, sizes: &[usize]) -> Option<Window> {
    let kernel = [(); 2].map(|()| graph.random.usize(1..6));
    let strides = [(); 2].map(|()| graph.random.usize(1..4));
    let pads = [0, 0, 1, 1].map(|axis| graph.random.isize(1 - kernel[axis] as isize..3));
    let compute_size = |axis: usize| {
        let size = (sizes[axis] - 1) * strides[axis] + kernel[axis];
        size.checked_add_signed(pads[2 * axis] + pads[2 * axis + 1]).filter(|&size| size > 0)
    };
    let output_sizes = vec![compute_size(0)?, compute_size(1)?];
    let attributes =
        format!("stride = array<i64: {}>, out_pad = array<i64: {}>", join(strides), join(pads));
    Some(Window { kernel: kernel.to_vec(), output_sizes, attributes })
}

fn sample_channel_count(graph: &mut Graph, input_count: usize) -> usize {
    if graph.sample_bool(0.3) { input_count } else { graph.choose(graph.config.channel_counts) }
}

fn fits_limits(graph: &Graph, shape: &[usize], term_count: usize) -> bool {
    let element_count: usize = shape.iter().product();
    element_count <= graph.config.max_elements
        && element_count * term_count <= graph.config.max_macs
        && shape[shape.len() - 1] * term_count <= MAX_WEIGHT_COUNT
}

/// The op, the shapes and the window attributes of a convolution.
pub struct Convolution<'a> {
    pub name: &'a str,
    pub weight_shape: &'a [usize],
    pub attributes: &'a str,
    pub output_shape: &'a [usize],
    /// Whether the weights and the bias must be dense constants, as the fastest kernels require.
    pub is_constant: bool,
}

pub fn add_convolution(graph: &mut Graph, x: &Value, convolution: Convolution<'_>) -> Value {
    let Convolution { name, weight_shape, attributes, output_shape, is_constant } = convolution;
    let (weight_type, result_type, accumulator_type) = match x.element {
        I8 => (if !is_constant && graph.sample_bool(0.08) { I4 } else { I8 }, I32, "i32"),
        I16 => (I8, I48, "i48"),
        float => (float, float, "f32"),
    };
    let channel_count = output_shape[output_shape.len() - 1];
    let term_count = weight_shape.iter().product::<usize>() / channel_count;
    let zero_point = if graph.sample_bool(0.25) { graph.sample_zero_point(weight_type) } else { 0 };
    let input_axis = weight_shape.len() - 1;
    let spec = WeightSpec {
        element: weight_type,
        shape: weight_shape,
        input_axis,
        term_count,
        zero_point,
    };
    let weights = match is_constant {
        true => graph.add_constant(weight_type, weight_shape, spec.get_data()),
        false => add_weights(graph, &spec),
    };
    let max_bias = match result_type {
        I48 => graph.choose(&[9000, 9000, 1 << 30, 1 << 40]),
        _ if graph.config.has_extreme_scales => graph.choose(&[9000, 1 << 22, 1 << 30]),
        _ => 9000,
    };
    let bias_data =
        if x.element.is_float() { SMALL_FLOATS } else { Data::Multiples(-max_bias, max_bias, 1.0) };
    let bias_shape = [graph.choose(&[1, channel_count, channel_count, channel_count])];
    let is_dynamic = !is_constant && graph.sample_bool(0.08);
    let add_bias = if is_dynamic { Graph::add_input } else { Graph::add_constant };
    let bias = add_bias(graph, result_type, &bias_shape, bias_data);
    let (input_zero, weight_zero) =
        (graph.add_zero_point(x.element), graph.add_scalar(weight_type, zero_point));
    let local_bound = !is_constant && graph.sample_bool(0.1);
    let attributes =
        format!("acc_type = {accumulator_type}, local_bound = {local_bound}, {attributes}");
    let operands = [x, &weights, &bias, &input_zero, &weight_zero];
    let mut result = graph.add_op(name, &operands, &attributes, result_type, output_shape);
    result.term_count = term_count;
    result
}

/// A stride-1 convolution with constant 1x1 or 3x3 weights, which preserves the image size.
pub fn add_same_convolution(
    graph: &mut Graph,
    name: &str,
    x: &Value,
    weight_shape: &[usize],
) -> Value {
    let channel_count = if name == "conv2d" { weight_shape[0] } else { weight_shape[2] };
    let attributes = if weight_shape[1] == 1 { NO_PADDING } else { SAME_PADDING };
    let output_shape = &[&x.shape[..3], &[channel_count]].concat();
    let convolution =
        Convolution { name, weight_shape, attributes, output_shape, is_constant: true };
    add_convolution(graph, x, convolution)
}

/// Returns `None` if the sampled layer exceeds the size limits.
fn try_add_layer(graph: &mut Graph, x: &Value, kind: LayerKind) -> Option<Value> {
    let (&input_count, sizes) = x.shape[1..].split_last()?;
    let is_pool = matches!(kind, LayerKind::MaxPool | LayerKind::AveragePool);
    let Window { kernel, output_sizes, attributes } = match kind {
        LayerKind::Transposed => sample_transposed_window(graph, sizes)?,
        _ => sample_window(graph, sizes, is_pool),
    };
    let (channel_count, depth) = match kind {
        _ if is_pool => (input_count, 1),
        LayerKind::Depthwise => (input_count * graph.choose(&[1, 1, 1, 1, 2, 3]), 1),
        _ => (sample_channel_count(graph, input_count), input_count),
    };
    let output_shape = &[&x.shape[..1], &output_sizes, &[channel_count]].concat();
    fits_limits(graph, output_shape, kernel.iter().product::<usize>() * depth).then_some(())?;
    let dense_shape = [&[channel_count], &kernel[..], &[input_count]].concat();
    let (name, weight_shape) = match kind {
        LayerKind::Convolution if kernel.len() == 3 => ("conv3d", dense_shape),
        LayerKind::Convolution => ("conv2d", dense_shape),
        LayerKind::Transposed => ("transpose_conv2d", dense_shape),
        LayerKind::Depthwise => (
            "depthwise_conv2d",
            [&kernel[..], &[input_count, channel_count / input_count]].concat(),
        ),
        LayerKind::MaxPool => {
            let attributes = format!("{}{attributes}", graph.sample_nan_mode(x.element));
            return Some(graph.add_op("max_pool2d", &[x], &attributes, x.element, output_shape));
        }
        LayerKind::AveragePool => {
            let [input_zero, output_zero] = [(); 2].map(|()| graph.add_zero_point(x.element));
            let accumulator_type = if x.element.is_float() { "f32" } else { "i32" };
            let attributes = format!("acc_type = {accumulator_type}, {attributes}");
            let operands = [x, &input_zero, &output_zero];
            return Some(graph.add_op(
                "avg_pool2d",
                &operands,
                &attributes,
                x.element,
                output_shape,
            ));
        }
    };
    let (weight_shape, attributes) = (&weight_shape[..], &attributes[..]);
    let convolution =
        Convolution { name, weight_shape, attributes, output_shape, is_constant: false };
    Some(add_convolution(graph, x, convolution))
}

/// Adds a random layer on the image `x`, without an epilogue.
pub fn add_layer(graph: &mut Graph, x: &Value, kind: LayerKind) -> Value {
    (0..1000).find_map(|_| try_add_layer(graph, x, kind)).expect("a layer fits the size limits")
}

pub fn add_layer_with_epilogue(graph: &mut Graph, x: &Value, kind: LayerKind) -> Option<Value> {
    let result = (0..3).find_map(|_| try_add_layer(graph, x, kind))?;
    Some(add_epilogue(graph, result))
}

pub fn add_conv3d(graph: &mut Graph, x: &Value) -> Option<Value> {
    let volume = graph.reshape(x, &[&[1], &x.shape[..]].concat());
    let result = try_add_layer(graph, &volume, LayerKind::Convolution)?;
    let result = graph.reshape(&result, &result.shape[1..]);
    Some(add_epilogue(graph, result))
}

pub fn add_matmul(graph: &mut Graph, x: &Value) -> Option<Value> {
    let [batch, mut height, mut width, mut depth] = x.shape[..].try_into().ok()?;
    let mut image_count = graph.choose(&[1, 1, batch, batch * height]);
    if graph.sample_bool(0.15) {
        (image_count, height, width, depth) = (1, 1, 1, height * width * depth);
    }
    let channel_count = sample_channel_count(graph, x.shape[3]);
    let (output_shape, shape) =
        ([batch, height, width, channel_count], &[image_count, depth, channel_count]);
    if !fits_limits(graph, &output_shape, depth)
        || image_count * depth * channel_count > MAX_WEIGHT_COUNT
    {
        return None;
    }
    let left = graph.reshape(x, &[image_count, batch * height * width / image_count, depth]);
    let spec =
        WeightSpec { element: x.element, shape, input_axis: 1, term_count: depth, zero_point: 0 };
    let right = add_weights(graph, &spec);
    let mut product = graph.multiply_matrices(&left, &right);
    if x.element.is_float() {
        product = graph.cast(&product, x.element);
    } else if x.element == I16 {
        // `requantize` assumes 8-bit weights.
        product.term_count <<= 16;
    }
    let product = graph.reshape(&product, &output_shape);
    Some(add_epilogue(graph, product))
}

/// Pads or upsamples an image with its channels first, as PyTorch does, before a layer reads it.
pub fn add_channels_first_movement(graph: &mut Graph, x: &Value) -> Option<Value> {
    let [batch, height, width, channels] = x.shape[..].try_into().ok()?;
    (4 * x.count_elements() <= graph.config.max_elements).then_some(())?;
    let planes = graph.transpose(x, &[0, 3, 1, 2]);
    let (moved, size) = if graph.random.bool() {
        let rows = graph.reshape(&planes, &[batch, channels, height * width]);
        let ([before, after], pad_value) =
            ([(); 2].map(|()| graph.random.usize(..3)), add_pad_value(graph, x.element));
        (
            graph.pad(&rows, &[0, 0, 0, 0, before, after], &pad_value),
            [1, before + height * width + after],
        )
    } else {
        let pixels = graph.reshape(&planes, &[batch, channels, height, 1, width, 1]);
        (graph.tile(&pixels, &[1, 1, 1, 2, 1, 2]), [2 * height, 2 * width])
    };
    let planes = graph.reshape(&moved, &[batch, channels, size[0], size[1]]);
    let (image, kind) = (
        graph.transpose(&planes, &[0, 2, 3, 1]),
        graph.choose(&[LayerKind::Convolution, LayerKind::MaxPool]),
    );
    add_layer_with_epilogue(graph, &image, kind)
}

/// A convolution whose only user is a channelwise layer, and then another convolution: the pattern
/// of depth-first fusion and of channel pruning.
pub fn add_inverted_block(graph: &mut Graph, x: &Value) -> Option<Value> {
    let mut channel_count = graph.choose(graph.config.channel_counts).max(16);
    if graph.config.is_large {
        let channel_bytes = x.shape[..3].iter().product::<usize>() * x.element.size();
        channel_count = (1_usize << 20).div_ceil(channel_bytes) + graph.random.usize(..9);
        // Above 64 channels, an `f32` image passes through the line buffer in blocks.
        channel_count = channel_count.max(graph.choose(&[1, 65]));
    }
    let length = graph.choose(&[1, 1, 3]);
    let output_shape = [&x.shape[..3], &[channel_count]].concat();
    fits_limits(graph, &output_shape, length * length * x.shape[3]).then_some(())?;
    let weight_shape = [channel_count, length, length, x.shape[3]];
    let accumulators = add_same_convolution(graph, "conv2d", x, &weight_shape);
    let mut result = requantize(graph, accumulators);
    if graph.sample_bool(0.6) {
        result = add_clamp(graph, &result);
    }
    if result.element == F32 && graph.random.bool() {
        result = add_gated_activation(graph, &result);
    }
    let pool = graph.choose(&[LayerKind::MaxPool, LayerKind::AveragePool]);
    for kind in [graph.choose(&[LayerKind::Depthwise, pool]), LayerKind::Convolution] {
        result = add_layer_with_epilogue(graph, &result, kind).unwrap_or(result);
    }
    Some(result)
}

/// An input with a batch axis, `spatial_rank` spatial axes and a channel axis.
pub fn add_image_input(
    graph: &mut Graph,
    element: ElementType,
    spatial_rank: usize,
    data: Data,
) -> Value {
    let mut shape = vec![graph.choose(&[1, 1, 2])];
    shape.extend((0..spatial_rank).map(|_| graph.random.usize(1..24 / spatial_rank)));
    shape.push(graph.choose(graph.config.channel_counts));
    graph.add_input(element, &shape, data)
}
