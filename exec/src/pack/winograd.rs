//! Transforms and packs the weights of Winograd's F(4x4, 3x3) and F(4, 3).

use super::filter::Filter;
use super::int8::Int8Filter;
use crate::algorithm::winograd::Winograd2dSize;
use crate::lir::builder::Builder;
use crate::lir::view::View;
use crate::lir::window::count_winograd_1d_products;
use std::array::from_fn;
use tosa_runtime::kernels::conv::winograd::int8::INTEGER_SCALES;
use tosa_runtime::kernels::conv::winograd::transforms::{
    POINTS, SINGLE_TAP_FACTORS, WEIGHT_FACTORS,
};
use tosa_runtime::kernels::conv::winograd::{TapGroup, list_point_ranges};
use tosa_runtime::microkernel::PANEL_VECTORS;
use tosa_runtime::packing::{combine_rows, transform_winograd_weights};
use tosa_runtime::simd::vector::LANES;

/// One weight of each of 16 output channels.
type Lanes = [f32; LANES];

/// Returns the raw weights of a 3x3 convolution, and the transformed ones if `size` stores them.
pub(crate) fn pack_winograd_2d(
    builder: &mut Builder<'_>,
    weights: &Filter<f32>,
    size: Winograd2dSize,
) -> (View, Option<View>) {
    let mut raw_copy = Vec::new();
    let raw = builder.add_constant(size.output_vectors * size.input_channels, |raw| {
        pack_raw_2d(raw, weights);
        if size.stores_transformed_weights() {
            raw_copy = raw.to_vec();
        }
    });
    let transformed = size.stores_transformed_weights().then(|| {
        builder.add_constant(size.transformed_weight_bytes() / size_of::<Lanes>(), |transformed| {
            pack_transformed_2d(transformed, &raw_copy, size.input_channels)
        })
    });
    (raw, transformed)
}

/// Fills `[outputs / 16][inputs][3][3][16]`.
fn pack_raw_2d(raw: &mut [[Lanes; 9]], weights: &Filter<f32>) {
    let indices = 0..9 * weights.input_channels;
    let offsets = Vec::from_iter(indices.map(|index| weights.get_offset(index % 9, index / 9)));
    weights.gather_vectors(weights.output_channels, &offsets, bytemuck::cast_slice_mut(raw));
}

/// Fills `[outputs / 64][6][6][inputs][up to 64]`, or `[6][6][inputs / 2][2][16]` for up to 16 outputs.
fn pack_transformed_2d(transformed: &mut [Lanes], raw: &[[Lanes; 9]], input_channels: usize) {
    let (filters_per_panel, uses_kr2) =
        (PANEL_VECTORS * input_channels, raw.len() == input_channels);
    let panels = transformed.chunks_mut(POINTS * POINTS * filters_per_panel);
    for (panel, raw) in panels.zip(raw.chunks(filters_per_panel)) {
        let vector_count = raw.len() / input_channels;
        for index in 0..raw.len() {
            let (input, vector) = (index / vector_count, index % vector_count);
            let [a, b, c, d, e, f, g, h, i] = &raw[vector * input_channels + input];
            let top = transform_winograd_weights([a, b, c]);
            let middle = transform_winograd_weights([d, e, f]);
            let bottom = transform_winograd_weights([g, h, i]);
            for x in 0..POINTS {
                let column = transform_winograd_weights([&top[x], &middle[x], &bottom[x]]);
                for (y, lanes) in column.iter().enumerate() {
                    let point = y * POINTS + x;
                    if uses_kr2 {
                        let start = point * input_channels.next_multiple_of(2) + input / 2 * 2;
                        for (output, &weight) in lanes.iter().enumerate() {
                            let is_swapped = (output ^ input) % 2;
                            panel[start + is_swapped][output ^ is_swapped] = weight;
                        }
                    } else {
                        panel[point * raw.len() + index] = *lanes;
                    }
                }
            }
        }
    }
}

/// Returns the raw weights, `[outputs / 16][tap group][inputs][3][16]`, and the transformed ones,
/// `[outputs / 64][6][tap group][inputs][up to 64]`. `tap_indices` has the kernel indices of each group.
pub(crate) fn pack_winograd_1d(
    builder: &mut Builder<'_>,
    weights: &Filter<f32>,
    tap_groups: &[TapGroup],
    tap_indices: &[Vec<usize>],
) -> (View, View) {
    let depth = tap_groups.len() * weights.input_channels;
    let mut raw = vec![[Lanes::default(); 3]; weights.output_channels.div_ceil(LANES) * depth];
    for channel in 0..weights.output_channels {
        let values = &weights.values[weights.get_channel_start(0, channel)..];
        let groups = raw[channel / LANES * depth..].chunks_mut(weights.input_channels);
        for (rows, taps) in groups.zip(tap_indices) {
            for (position, &tap) in taps.iter().enumerate() {
                for (row, offset) in rows.iter_mut().zip(weights.list_tap_offsets(tap)) {
                    row[position][channel % LANES] = values[offset];
                }
            }
        }
    }
    let (inputs, point_ranges) = (weights.input_channels, list_point_ranges(tap_groups));
    let row_count = count_winograd_1d_products(tap_groups) * inputs;
    let transformed =
        builder.add_constant(raw.len() / depth * row_count, |packed: &mut [Lanes]| {
            let panels = packed.chunks_mut(row_count * PANEL_VECTORS);
            for (panel, raw) in panels.zip(raw.chunks(depth * PANEL_VECTORS)) {
                let vector_count = raw.len() / depth;
                for (index, [a, b, c]) in raw.iter().enumerate() {
                    let (vector, group, input) =
                        (index / depth, index % depth / inputs, index % inputs);
                    let lanes = match tap_groups[group].tap_count {
                        1 => SINGLE_TAP_FACTORS.map(|factor| a.map(|weight| factor * weight)),
                        _ => transform_winograd_weights([a, b, c]),
                    };
                    let mut first_product = 0;
                    for (points, groups) in &point_ranges {
                        for point in points.clone() {
                            if groups.contains(&group) {
                                let row = (first_product + group - groups.start) * inputs + input;
                                panel[row * vector_count + vector] = lanes[point];
                            }
                            first_product += groups.len();
                        }
                    }
                }
            }
        });
    (builder.store_constant(&raw), transformed)
}

/// Returns the transformed `i16` weights of a 3x3 int8 convolution, as
/// `[outputs / 16][6][6][inputs / 2][16][2]`.
pub(crate) fn pack_int8_winograd(builder: &mut Builder<'_>, filter: &Int8Filter) -> View {
    let Filter { input_channels, output_channels, .. } = filter.weights;
    let pair_count = input_channels.div_ceil(2);
    let factors: [[i16; 3]; POINTS] = from_fn(|point| {
        WEIGHT_FACTORS[point].map(|factor| (factor as i32 * INTEGER_SCALES[point]) as i16)
    });
    let point_length = pair_count * 2 * LANES;
    let vector_length = POINTS * POINTS * point_length;
    builder.add_constant(output_channels.div_ceil(LANES) * vector_length, |packed: &mut [i16]| {
        for (vector, packed) in packed.chunks_mut(vector_length).enumerate() {
            let mut taps: [Vec<i16>; 9] = from_fn(|_| vec![0; point_length]);
            for lane in 0..LANES.min(output_channels - vector * LANES) {
                let weights = filter.get_channel(vector * LANES + lane).chunks(input_channels);
                for (tap, weights) in taps.iter_mut().zip(weights) {
                    for (input, &weight) in weights.iter().enumerate() {
                        tap[(input / 2 * LANES + lane) * 2 + input % 2] =
                            i16::from(weight) - filter.weight_zero_point as i16;
                    }
                }
            }
            let mut columns: [Vec<i16>; 3] = from_fn(|_| vec![0; point_length]);
            for (y, row) in packed.chunks_mut(POINTS * point_length).enumerate() {
                for (x, column) in columns.iter_mut().enumerate() {
                    combine_rows(factors[y], [&taps[x], &taps[3 + x], &taps[6 + x]], column);
                }
                for (x, point) in row.chunks_mut(point_length).enumerate() {
                    combine_rows(factors[x], [&columns[0], &columns[1], &columns[2]], point);
                }
            }
        }
    })
}
