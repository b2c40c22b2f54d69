//! Lowers two window groups to one step, in which the image between them passes through a line buffer.

use super::operands::{get_input_encoding, get_padding_bits, prepare_input, prepare_output};
use super::step::{WindowOperands, build_step};
use super::weights::Weights;
use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::fusion::depth_first::{Connection, DepthFirstGroup};
use crate::lir::function::Storage;
use crate::lir::metadata::make_label;
use crate::lir::op::LirKind;
use crate::lir::view::{View, make_fill_pattern};
use crate::lir::window::DepthFirstOp;
use crate::lower::context::Context;
use tosa_dialect::Name;
use tosa_runtime::kernels::conv::depth_first::{LineBufferFunction, LineBufferLayout};
use tosa_runtime::kernels::elementwise::instruction::Op;

pub(in crate::lower) fn lower_depth_first<'m>(
    cx: &mut Context<'m>,
    DepthFirstGroup { producer, connection, consumer }: &DepthFirstGroup<'m>,
    producer_weights: &Weights,
    consumer_weights: &Weights,
) {
    let Connection { function, block_channels, .. } = connection;
    let (image, padding) = (get_spec(consumer.op.operand(0)), consumer.window.padding());
    let mut shape = padding.pad_shape(&image.shape);
    shape[3] = *block_channels;
    let mut layout = Layout::dense(&shape, image.element.size());
    // Every image of the batch, and every block of channels, passes through the same rows.
    (layout.strides[0], layout.shape[3]) = (0, image.shape[3]);
    let buffer = cx.builder.add_buffer(Storage::LineBuffer, layout.extent());
    let padded = View { buffer, layout, encoding: get_input_encoding(consumer) };
    let interior = padded.with_layout(padding.slice_interior(&padded.layout));

    let (row_bytes, pixel_bytes) = (padded.layout.strides[1], padded.layout.strides[2]);
    let (top, left) = (padding.axes[1].before, padding.axes[2].before);
    let line_buffer = LineBufferLayout {
        row_bytes,
        interior_rows: top..top + image.shape[1],
        interior_bytes: left * pixel_bytes..(left + image.shape[2]) * pixel_bytes,
        padding_bits: make_fill_pattern(
            get_padding_bits(consumer),
            image.element.size(),
            padded.encoding,
        ),
    };
    let taps = consumer.window.list_regions()[0].list_taps(&padded.layout);
    let window_height = taps.iter().map(|tap| tap.offset).max().unwrap_or(0) / row_bytes + 1;
    let window_stride = consumer.op.ints_attr(Name::Stride)[0] as usize;

    let (input, output) = (prepare_input(cx, producer), prepare_output(cx, consumer));
    let rows_per_band = (cx.builder.target.line_buffer_bytes() / (window_stride * row_bytes))
        .clamp(1, output.layout.shape[1]);
    let stages = [
        (producer, producer_weights, input, interior),
        (consumer, consumer_weights, padded, output),
    ];
    let [producer, consumer] = stages.map(|(group, weights, input, output)| {
        let operands =
            WindowOperands { input, output, residual: None, stage_channels: Some(*block_channels) };
        build_step(cx, group, weights, &operands, &group.window.list_regions()[0])
    });
    let op = DepthFirstOp {
        producer: producer.op,
        consumer: consumer.op,
        line_buffer,
        activation: function.as_ref().map(|function| LineBufferFunction {
            function: Op(function.operation),
            pixel_stride: pixel_bytes,
            pixel_bytes: image.shape[3] * image.element.size(),
        }),
        window_height,
        window_stride,
        rows_per_band,
        block_count: image.shape[3].div_ceil(*block_channels),
    };
    let (cycles, mut metadata) = (producer.cycles + consumer.cycles, producer.metadata);
    if let Some(function) = function {
        metadata.label += &format!(", {}", make_label(function.group.ops.iter().copied()));
    }
    let metadata = metadata.merge(consumer.metadata);
    cx.builder.push_parallel(LirKind::DepthFirst(Box::new(op)), cycles, metadata);
}
