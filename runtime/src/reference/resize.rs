//! Image scaling.

use crate::reference::kernel::ReferenceKernel;
use crate::types::number::{BLOCK_LENGTH, add_multiple, split_into_blocks};
use crate::types::{FaultDetail, Number, ResizeMode, View, ViewMut};

/// `resize`. A bilinear result in integers is scaled by the two numerators.
#[derive(Clone, Copy)]
pub struct RefResize {
    /// How the input is sampled.
    pub mode: ResizeMode,
}

impl_to_rust! { RefResize { mode } }

impl ReferenceKernel for RefResize {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let axes = [Axis::new(operands, 0)?, Axis::new(operands, 1)?];
        if self.mode == ResizeMode::NearestNeighbor {
            resize_nearest(axes, input, result);
        } else if result.element.is_float() {
            resize_bilinear(axes, input, result, |weight, total_weight| {
                weight as f64 / total_weight as f64
            });
        } else {
            resize_bilinear(axes, input, result, |weight, _| weight);
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Axis {
    numerator: i64,
    denominator: i64,
    offset: i64,
    max_index: i64,
}

#[derive(Clone, Copy)]
struct Neighbor {
    index: usize,
    weight: i64,
}

/// The input indices on both sides of an output index. The weights sum to the scale's numerator.
type Neighbors = [Neighbor; 2];

impl Axis {
    fn new(operands: &[View], index: usize) -> Result<Self, FaultDetail> {
        let check = |value, min| FaultDetail::check_shape_value(value, min, i32::MAX.into());
        let numerator = check(operands[1].get(2 * index), 1)?;
        let denominator = check(operands[1].get(2 * index + 1), 1)?;
        let offset = check(operands[2].get(index), i32::MIN.into())?;
        let size =
            FaultDetail::check_shape_value(operands[0].shape[index + 1] as i64, 1, i64::MAX)?;
        Ok(Self { numerator, denominator, offset, max_index: size - 1 })
    }

    fn get_neighbors(self, position: usize) -> Neighbors {
        let scaled = (position as i64).saturating_mul(self.denominator).saturating_add(self.offset);
        let (before, fraction) =
            (scaled.div_euclid(self.numerator), scaled.rem_euclid(self.numerator));
        [(before, self.numerator - fraction), (before.saturating_add(1), fraction)].map(
            |(index, weight)| Neighbor { index: index.clamp(0, self.max_index) as usize, weight },
        )
    }
}

/// Calls `visit(output_offset, rows, columns)` for each output pixel. Row indices include the
/// batch.
fn for_each_pixel(
    axes: [Axis; 2],
    shape: &[usize],
    visit: &mut dyn FnMut(usize, Neighbors, Neighbors),
) {
    for output_row in 0..shape[0] * shape[1] {
        let image_start_row = output_row / shape[1] * (axes[0].max_index + 1) as usize;
        let rows = axes[0]
            .get_neighbors(output_row % shape[1])
            .map(|row| Neighbor { index: image_start_row + row.index, ..row });
        for x in 0..shape[2] {
            visit((output_row * shape[2] + x) * shape[3], rows, axes[1].get_neighbors(x));
        }
    }
}

fn resize_nearest(axes: [Axis; 2], input: &View, result: &mut ViewMut) {
    let (width, channels, size) = (input.shape[2], input.shape[3], input.element.size());
    let select_nearest = |[before, after]: Neighbors| {
        if after.weight >= before.weight { after.index } else { before.index }
    };
    for_each_pixel(axes, result.shape, &mut |output_offset, rows, columns| {
        let input_offset = (select_nearest(rows) * width + select_nearest(columns)) * channels;
        if input.element == result.element {
            let pixel = &input.bytes[input_offset * size..][..channels * size];
            result.bytes[output_offset * size..][..pixel.len()].copy_from_slice(pixel);
        } else {
            (0..channels).for_each(|channel| {
                result.set(output_offset + channel, input.get::<f64>(input_offset + channel))
            });
        }
    });
}

/// `normalize_weight(weight, total_weight)` returns the factor of one input pixel.
fn resize_bilinear<N: Number>(
    axes: [Axis; 2],
    input: &View,
    result: &mut ViewMut,
    normalize_weight: fn(i64, i64) -> N,
) {
    let (width, channels) = (input.shape[2], input.shape[3]);
    let total_weight = axes[0].numerator * axes[1].numerator;
    let (mut sums, mut values) = ([N::default(); BLOCK_LENGTH], [N::default(); BLOCK_LENGTH]);
    for_each_pixel(axes, result.shape, &mut |output_offset, rows, columns| {
        for (first, count) in split_into_blocks(channels) {
            let (sums, values) = (&mut sums[..count], &mut values[..count]);
            sums.fill(N::default());
            for row in rows {
                for column in columns {
                    input.load((row.index * width + column.index) * channels + first, values);
                    add_multiple(
                        sums,
                        values,
                        normalize_weight(row.weight * column.weight, total_weight),
                    );
                }
            }
            result.store(output_offset + first, sums);
        }
    });
}
