//! Convolutions.

use tosa_dialect::{Attr, Name};
use tosa_flatbuffer::Field;

use super::prelude::*;
use super::quantization::{bind_activated, convert_bias};
use super::window::{Window, fit_windows};
use schema::{conv_2d, conv_3d, depthwise};

/// The operands of a convolution, or of a matrix product that is lowered as one.
#[derive(Clone, Copy)]
pub struct Layer<'g> {
    pub input: Input<'g>,
    /// Dequantized if the input is a float.
    pub weights: Input<'g>,
    pub bias: Option<Input<'g>>,
}

impl<'g> Layer<'g> {
    pub fn new(
        op: &Operator<'g>,
        input: Input<'g>,
        weights: Input<'g>,
        bias: Option<Input<'g>>,
    ) -> Result<Self> {
        Ok(Self {
            input,
            weights: Input { node: weights.to_weights(op, input.node)?, ..weights },
            bias,
        })
    }

    /// Reads the inputs at the positions `input`, 1 for the weights, and `bias`.
    pub fn read(op: &Operator<'g>, input: usize, bias: usize) -> Result<Self> {
        Self::new(op, op.get_input(input)?, op.get_input(1)?, op.get_optional_input(bias)?)
    }

    /// Returns the type of the accumulators, and of the result.
    fn get_sum_types(&self) -> [Type; 2] {
        match self.input.node.element() {
            Type::I8 => [Type::I32; 2],
            Type::I16 => [Type::I48; 2],
            float => [Type::F32, float],
        }
    }

    /// Returns the bias, or zeros for `channel_count` channels.
    fn get_bias(&self, channel_count: i64) -> Node<'g> {
        let [_, element] = self.get_sum_types();
        let zeros = || self.input.node.graph.create_splat(&[channel_count], element, 0.0);
        self.bias.map_or_else(zeros, |bias| {
            convert_bias(bias.node.reshape_static(&[channel_count]), element)
        })
    }

    /// Applies the op `kind` to these operands in place of the layer's own.
    fn apply(
        &self,
        kind: OpKind,
        [x, weights, bias]: [Node<'g>; 3],
        attrs: &[(Name, Attr)],
    ) -> Node<'g> {
        let create_zero_point = |Input { node, tensor }: Input<'g>| {
            let zero_point = if node.element().is_float() { 0 } else { tensor.get_zero_point() };
            x.graph.create_ints(node.element(), &[zero_point])
        };
        let others =
            [weights, bias, create_zero_point(self.input), create_zero_point(self.weights)];
        let [accumulator, result] = self.get_sum_types();
        x.apply_as(kind, &others, &[attrs, &[(Name::AccType, accumulator.into())]].concat(), result)
    }

    /// Multiplies each row of the input by the transposed weights, and adds the bias. The result has
    /// the shape `[rows, 1, 1, outputs]`.
    pub fn multiply_rows(&self) -> Result<Node<'g>> {
        let (x, weights) = (self.input.node, self.weights.node);
        let ([outputs, depth], one) = (weights.unpack_sizes()?, Size::Static(1));
        let operands = [
            x.reshape(&[multiply_sizes(&x.get_sizes()) / depth, one, one, depth]),
            weights.reshape(&[outputs, one, one, depth]),
            self.get_bias(weights.get_static_size(0)?),
        ];
        let attrs = [
            (Name::Pad, Attr::i64s(&[0; 4])),
            (Name::Stride, Attr::i64s(&[1; 2])),
            (Name::Dilation, Attr::i64s(&[1; 2])),
        ];
        Ok(self.apply(OpKind::Conv2d, operands, &attrs))
    }

    /// Converts the layer's `sums` to the type of `output`.
    pub fn requantize(&self, mut sums: Node<'g>, output: &Tensor<'_>) -> Node<'g> {
        let Some(element) = output.element.filter(|element| element.is_int()) else { return sums };
        if output.scales.is_empty() && element == sums.element() {
            return sums;
        }
        // With a 32-bit bias, TFLite accumulates 16-bit inputs in 32 bits, and scales them as such.
        if sums.element() == Type::I48
            && self.bias.is_some_and(|bias| bias.node.element() == Type::I32)
        {
            sums = sums.saturate(Type::I32, 0);
        }
        let create_multiplier = |&scale: &f32| {
            Multiplier::new(self.input.tensor.get_scale() * f64::from(scale) / output.get_scale())
        };
        let multipliers = Vec::from_iter(self.weights.tensor.scales.iter().map(create_multiplier));
        let multipliers =
            if multipliers.is_empty() { vec![create_multiplier(&1.0)] } else { multipliers };
        sums.rescale(0, &multipliers, element, output.get_zero_point())
    }

    /// Returns the input and the attributes for the windows that the weights have from
    /// `first_axis` on. `fields` are the stride and dilation options of each.
    fn fit(
        &self,
        op: &Operator<'g>,
        first_axis: usize,
        fields: &[[Field; 2]],
    ) -> Result<(Node<'g>, Vec<(Name, Attr)>)> {
        self.weights.node.check_rank(fields.len() + 2)?;
        let (mut windows, mut dilations) = (Vec::new(), Vec::new());
        for (axis, &[stride, dilation]) in (first_axis..).zip(fields) {
            let dilation = if op.record.options.has(dilation) { op.read_int(dilation) } else { 1 };
            windows.push(Window::new(
                op,
                self.weights.node.get_static_size(axis)?,
                op.read_int(stride),
                dilation,
            )?);
            dilations.push(dilation);
        }
        let zero = self.input.tensor.get_zero_point() as f64;
        let (x, mut attrs) = fit_windows(self.input.node, &windows, Some(zero))?;
        attrs.push((Name::Dilation, Attr::i64s(&dilations)));
        Ok((x, attrs))
    }

    fn bind(&self, op: &Operator<'g>, activation: Field, sums: Node<'g>) -> Result {
        bind_activated(op, activation, self.requantize(sums, op.get_output()?))
    }
}

pub fn lower_conv_2d(op: &Operator<'_>) -> Result {
    use conv_2d::*;
    let layer = Layer::read(op, 0, 2)?;
    let (x, attrs) = layer.fit(op, 1, &[[STRIDE_H, DILATION_H], [STRIDE_W, DILATION_W]])?;
    let weights = layer.weights.node;
    let (outputs, depth) = (weights.get_static_size(0)?, weights.get_static_size(3)?);
    let (channels, bias) = (x.get_size(3).get_static().unwrap_or(depth), layer.get_bias(outputs));
    let group_count = channels / depth;
    ensure!(
        op.graph,
        channels % depth == 0 && outputs % group_count == 0,
        "weights of type {} do not fit {channels} input channels",
        weights.ty()
    );
    let group_size = Size::Static(outputs / group_count);
    if depth == 1 && group_count > 1 {
        let weights = weights.transpose(&[1, 2, 0, 3]);
        let sizes = [weights.get_size(0), weights.get_size(1), channels.into(), group_size];
        let sums = layer.apply(OpKind::DepthwiseConv2d, [x, weights.reshape(&sizes), bias], &attrs);
        return layer.bind(op, ACTIVATION, sums);
    }
    let mut groups = Vec::new();
    for group in 0..group_count {
        op.graph.check_status()?;
        let x = if group_count == 1 { x } else { x.slice(3, (group * depth).into(), depth.into()) };
        let [weights, bias] =
            [weights, bias].map(|node| node.slice(0, group_size * group, group_size));
        groups.push(layer.apply(OpKind::Conv2d, [x, weights, bias], &attrs));
    }
    layer.bind(op, ACTIVATION, op.graph.concat(&groups, 3))
}

pub fn lower_depthwise_conv_2d(op: &Operator<'_>) -> Result {
    use conv_2d::{STRIDE_H, STRIDE_W};
    let layer = Layer::read(op, 0, 2)?;
    let (x, attrs) = layer.fit(
        op,
        1,
        &[[STRIDE_H, depthwise::DILATION_H], [STRIDE_W, depthwise::DILATION_W]],
    )?;
    let (weights, channels) = (layer.weights.node, x.get_static_size(3)?);
    let [_, height, width, outputs] = weights.unpack_sizes()?;
    let weights = weights.reshape(&[height, width, channels.into(), outputs / channels]);
    let operands = [x, weights, layer.get_bias(op.graph.require_static(outputs)?)];
    layer.bind(op, depthwise::ACTIVATION, layer.apply(OpKind::DepthwiseConv2d, operands, &attrs))
}

pub fn lower_conv_3d(op: &Operator<'_>) -> Result {
    use conv_3d::*;
    let layer = Layer::read(op, 0, 2)?;
    let (x, attrs) = layer.fit(
        op,
        0,
        &[[STRIDE_D, DILATION_D], [STRIDE_H, DILATION_H], [STRIDE_W, DILATION_W]],
    )?;
    let weights = layer.weights.node.transpose(&[4, 0, 1, 2, 3]);
    let operands = [x, weights, layer.get_bias(weights.get_static_size(0)?)];
    layer.bind(op, ACTIVATION, layer.apply(OpKind::Conv3d, operands, &attrs))
}

pub fn lower_transpose_conv(op: &Operator<'_>) -> Result {
    use conv_2d::{ACTIVATION, STRIDE_H, STRIDE_W};
    let (layer, output_sizes) = (Layer::read(op, 2, 3)?, op.get_sizes(0)?);
    let (x, weights) = (layer.input.node, layer.weights.node);
    ensure!(op.graph, output_sizes.len() == 4, "the output shape must have 4 sizes");
    let (strides, mut out_pad) = ([op.read_int(STRIDE_H), op.read_int(STRIDE_W)], Vec::new());
    for (axis, stride) in (1..).zip(strides) {
        // The padding is that of the convolution from the output to the input.
        let window = Window::new(op, weights.get_static_size(axis)?, stride, 1)?;
        let [before, _] = window.compute_padding(output_sizes[axis]);
        let full_size = (x.get_size(axis) - 1) * stride + window.tap_count;
        let after = op.graph.require_static(output_sizes[axis] - full_size + before)?;
        out_pad.extend([-op.graph.require_static(before)?, after]);
    }
    let attrs = [(Name::OutPad, Attr::i64s(&out_pad)), (Name::Stride, Attr::i64s(&strides))];
    let operands = [x, weights, layer.get_bias(weights.get_static_size(0)?)];
    layer.bind(op, ACTIVATION, layer.apply(OpKind::TransposeConv2d, operands, &attrs))
}
