//! Selects the algorithm of a convolution or a pool, and stores its weights.

use super::operands::LayerOperands;
use crate::collect::CollectVec;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::builder::Builder;
use crate::lir::scalar::LayerOp;
use crate::pack::filter::Filter;
use crate::pack::float::{Affine, FloatFilter};
use crate::pack::int8::Int8Filter;
use crate::pack::scalar::{Int8Channels, pack_float_groups};
use std::sync::Arc;
use tosa_dialect::{NanMode, OpKind};
use tosa_runtime::scalar_core::dsp::dwconv::{Dwconv3x3Row, DwconvRowParams};
use tosa_runtime::scalar_core::dsp::gemm::{GemmParams, GemmTile};
use tosa_runtime::scalar_core::dsp::packed::count_pairs;
use tosa_runtime::scalar_core::float::{ScalarF32Dwconv, ScalarF32Gemm};
use tosa_runtime::scalar_core::im2col::{Im2col, TILE_PIXELS};
use tosa_runtime::scalar_core::int8::{ScalarInt8Dwconv, ScalarInt8Dwconv3x3, ScalarInt8Gemm};
use tosa_runtime::scalar_core::pool::{ScalarF32Pool, ScalarInt8AvgPool, ScalarInt8MaxPool};
use tosa_runtime::scalar_core::requantize::Int8Range;
use tosa_runtime::scalar_core::window::{WindowAlgorithm, WindowAxis, WindowShape};

pub(super) fn build_pool_layer(group: &WindowGroup<'_>, operands: LayerOperands) -> LayerOp {
    let range = Int8Range { zero_point: group.zero_points.output, min: -128, max: 127 };
    let is_float = group.compute_type == ComputeType::F32;
    let (name, algorithm): (_, Arc<dyn WindowAlgorithm>) = match (group.op.kind(), is_float) {
        (OpKind::AvgPool2d, false) => {
            let input_zero_point = group.zero_points.input;
            ("scalar_s8_avgpool", Arc::new(ScalarInt8AvgPool { input_zero_point, range }))
        }
        (OpKind::AvgPool2d, true) => ("scalar_f32_avgpool", Arc::new(ScalarF32Pool::Average)),
        (_, false) => ("scalar_s8_maxpool", Arc::new(ScalarInt8MaxPool)),
        (_, true) => match group.op.nan_mode() {
            NanMode::Propagate => ("scalar_f32_maxpool", Arc::new(ScalarF32Pool::Max)),
            NanMode::Ignore => ("scalar_f32_maxpool", Arc::new(ScalarF32Pool::MaxNumber)),
        },
    };
    LayerOp { allows_in_place: false, ..operands.into_layer(name, algorithm, None) }
}

pub(super) fn build_float_layer(
    builder: &mut Builder<'_>,
    group: &WindowGroup<'_>,
    operands: LayerOperands,
    (filter, affines): (&FloatFilter, &[Affine]),
    is_depthwise: bool,
) -> LayerOp {
    let (weights, activation) =
        (list_channel_weights(&filter.weights, |weight| weight), group.epilogue.to_activation());
    let group_size = if is_depthwise { ScalarF32Dwconv::CHANNELS } else { ScalarF32Gemm::CHANNELS };
    let weights = Some(builder.store_constant(&pack_float_groups(&weights, affines, group_size)));
    if is_depthwise {
        return operands.into_layer(
            "scalar_f32_dwconv",
            Arc::new(ScalarF32Dwconv { activation }),
            weights,
        );
    }
    let im2col = configure_im2col(&operands, 0, |segment_bytes| segment_bytes);
    operands.into_layer("scalar_f32_gemm", Arc::new(ScalarF32Gemm { im2col, activation }), weights)
}

pub(super) fn build_int8_layer(
    builder: &mut Builder<'_>,
    group: &WindowGroup<'_>,
    operands: LayerOperands,
    filter: &Int8Filter,
    is_depthwise: bool,
) -> LayerOp {
    let zero_point = filter.input_zero_point;
    let weights = list_channel_weights(&filter.weights, |weight| {
        i32::from(weight) - filter.weight_zero_point
    });
    let fold_zero_point = |(weights, bias): (&Vec<i32>, &i64)| {
        bias - i64::from(zero_point) * weights.iter().copied().map(i64::from).sum::<i64>()
    };
    let channels = Int8Channels {
        biases: weights.iter().zip(&filter.bias).map(fold_zero_point).collect_vec(),
        weights,
        rescale: filter.rescale.as_ref().map(|rescale| {
            (rescale.scales.clone(), group.epilogue.to_int8_range(rescale.zero_point))
        }),
    };
    match is_depthwise {
        true => build_int8_dwconv(builder, operands, &channels, zero_point),
        false => build_int8_gemm(builder, operands, &channels, zero_point),
    }
}

fn build_int8_gemm(
    builder: &mut Builder<'_>,
    operands: LayerOperands,
    channels: &Int8Channels,
    zero_point: i32,
) -> LayerOp {
    let WindowShape { rows, columns, output_channels, .. } = operands.shape;
    let im2col = configure_im2col(&operands, zero_point as u8, |bytes| 4 * count_pairs(bytes));
    let has_tiles = rows.output_size * columns.output_size >= TILE_PIXELS;
    let output_stride = if has_tiles { operands.output.layout.strides[2] } else { 0 };
    let fused = (output_stride <= GemmParams::MAX_OUTPUT_STRIDE)
        .then(|| channels.fit_requantize())
        .flatten();
    let params = GemmParams {
        pair_count: im2col.packed_bytes / 4,
        format: channels.select_gemm_format(fused.is_some()),
        requantize: fused.as_ref().map(|fused| fused.requantize),
        output_stride: if fused.is_some() { output_stride } else { 0 },
        has_odd_channels: output_channels % 2 == 1,
    };
    let segment_bytes = im2col.segment_taps * im2col.pixel_bytes;
    let mut words = channels.pack_gemm(segment_bytes, params.format, fused.as_ref());
    let conversion = fused.is_none().then(|| channels.append_conversion(&mut words));
    let algorithm = ScalarInt8Gemm { im2col, tile: GemmTile::new(params), conversion };
    operands.into_layer("scalar_s8_gemm", Arc::new(algorithm), Some(builder.store_constant(&words)))
}

fn build_int8_dwconv(
    builder: &mut Builder<'_>,
    operands: LayerOperands,
    channels: &Int8Channels,
    zero_point: i32,
) -> LayerOp {
    let WindowShape { rows, columns, .. } = operands.shape;
    let [input_step, output_step] =
        [&operands.input, &operands.output].map(|view| view.layout.strides[2]);
    let is_3x3 = (rows.kernel_size, columns.kernel_size, columns.dilation) == (3, 3, 1)
        && columns.stride <= 2
        && columns.pad_before.max(columns.pad_after()) <= 1
        && input_step.max(output_step) <= DwconvRowParams::MAX_STEP
        && channels.has_int8_weights();
    let Some(fused) = is_3x3.then(|| channels.fit_requantize()).flatten() else {
        let mut words = channels.pack_dwconv();
        let conversion = channels.append_conversion(&mut words);
        let algorithm = ScalarInt8Dwconv { padding_byte: zero_point as u8, conversion };
        return operands.into_layer(
            "scalar_s8_dwconv",
            Arc::new(algorithm),
            Some(builder.store_constant(&words)),
        );
    };
    let microkernel = Dwconv3x3Row::new(DwconvRowParams {
        input_width: columns.input_size,
        output_width: columns.output_size,
        stride: columns.stride,
        pad_before: columns.pad_before,
        input_step,
        output_step,
        zero_point,
        requantize: fused.requantize,
    });
    let keeps_size = |axis: WindowAxis| {
        axis == WindowAxis {
            kernel_size: 3,
            pad_before: 1,
            ..WindowAxis::pointwise(axis.input_size)
        }
    };
    let allows_in_place = keeps_size(rows) && keeps_size(columns);
    let weights = Some(builder.store_constant(&channels.pack_dwconv_3x3(&fused)));
    let algorithm = Arc::new(ScalarInt8Dwconv3x3 { microkernel, allows_in_place });
    LayerOp {
        allows_in_place,
        pipelined_algorithm: Some(Arc::new(ScalarInt8Dwconv3x3 {
            microkernel,
            allows_in_place: false,
        })),
        ..operands.into_layer("scalar_s8_dwconv_3x3", algorithm, weights)
    }
}

/// Returns the weights of each output channel, by tap and then by input channel.
fn list_channel_weights<T: bytemuck::Pod, U>(
    filter: &Filter<T>,
    convert: impl Fn(T) -> U,
) -> Vec<Vec<U>> {
    let list = |channel| {
        filter
            .list_channel_indices(channel)
            .map(|index| convert(filter.values[index]))
            .collect_vec()
    };
    (0..filter.output_channels).map(list).collect_vec()
}

/// `get_packed_bytes` maps the size of a segment to its size when packed.
fn configure_im2col(
    operands: &LayerOperands,
    padding_byte: u8,
    get_packed_bytes: fn(usize) -> usize,
) -> Im2col {
    let (shape, layout) = (operands.shape, &operands.input.layout);
    let pixel_bytes = shape.input_channels * layout.element_size;
    let is_contiguous = shape.columns.dilation == 1 && layout.strides[2] == pixel_bytes;
    let segment_taps = if is_contiguous { shape.columns.kernel_size } else { 1 };
    let packed_bytes =
        shape.tap_count() / segment_taps * get_packed_bytes(segment_taps * pixel_bytes);
    Im2col { segment_taps, pixel_bytes, packed_bytes, padding_byte }
}
