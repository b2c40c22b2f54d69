//! The inner loops with which the planner packs weights.
//!
//! The planner's crate is optimized for size, which rules out auto-vectorization. These functions are neither
//! generic nor inlined, so they are compiled here.

use crate::kernels::conv::winograd::transforms::{POINTS, SCALES, WEIGHT_FACTORS};
use crate::simd::vector::{LANES, VECTOR_BYTES};

/// The rows that are copied for one column before the next. Their cache lines fit L1 in either order.
const BLOCK_ROWS: usize = 16;

/// The number of 9-bit values whose sum always fits `i16`.
const I16_SUM_LENGTH: usize = 128;

/// Where the elements of a matrix are read and written. Offsets and the stride count elements.
#[derive(Clone, Copy)]
pub struct MatrixGather<'a> {
    /// 1, 2 or 4 bytes.
    pub element_size: usize,
    /// The source offset of each row.
    pub rows: &'a [usize],
    /// The source offset and the output offset of each column.
    pub columns: &'a [[usize; 2]],
    /// The distance between rows of the output.
    pub output_stride: usize,
}

impl MatrixGather<'_> {
    /// Copies each element of the matrix from `source` to `output`.
    ///
    /// # Panics
    ///
    /// If an element is outside either slice.
    #[inline(never)]
    pub fn run(self, source: &[u8], output: &mut [u8]) {
        match self.element_size {
            1 => self.copy_elements::<1>(source, output),
            2 => self.copy_elements::<2>(source, output),
            4 => self.copy_elements::<4>(source, output),
            size => panic!("element_size is {size}, but must be 1, 2 or 4"),
        }
    }

    fn copy_elements<const SIZE: usize>(self, source: &[u8], output: &mut [u8]) {
        let (source, output) = (source.as_chunks::<SIZE>().0, output.as_chunks_mut::<SIZE>().0);
        let stride = self.output_stride;
        for (block, rows) in self.rows.chunks(BLOCK_ROWS).enumerate() {
            let max_row = rows.iter().fold(0, |max, &row| row.max(max));
            let last_index = (rows.len() - 1).strict_mul(stride);
            for &[source_offset, output_offset] in self.columns {
                let source = &source[source_offset..][..=max_row];
                let output =
                    &mut output[block * BLOCK_ROWS * stride + output_offset..][..=last_index];
                for (index, &row) in rows.iter().enumerate() {
                    // SAFETY: `index * stride <= last_index`, and `row <= max_row`.
                    unsafe {
                        *output.get_unchecked_mut(index * stride) = *source.get_unchecked(row)
                    }
                }
            }
        }
    }
}

/// Replaces each of `bytes` by its xor with `mask`.
#[inline(never)]
pub fn xor_bytes(bytes: &mut [u8], mask: u8) {
    bytes.iter_mut().for_each(|byte| *byte ^= mask);
}

/// Returns the largest bit pattern, without its sign, of floats with an `element_size` of 1, 2 or 4 bytes.
#[inline(never)]
pub fn find_max_magnitude_bits(element_size: usize, bytes: &[u8]) -> u32 {
    match element_size {
        1 => bytes.iter().fold(0, |max, bits| (bits & 0x7f).max(max)).into(),
        2 => {
            let elements = bytes.as_chunks().0.iter();
            elements.fold(0, |max, &bits| (i16::from_le_bytes(bits) & i16::MAX).max(max)) as u32
        }
        _ => {
            let elements = bytes.as_chunks().0.iter();
            elements.fold(0, |max, &bits| (i32::from_le_bytes(bits) & i32::MAX).max(max)) as u32
        }
    }
}

/// Returns the sum of the positive and the sum of the negative values of `weight - zero_point`.
#[inline(never)]
pub fn sum_by_sign(weights: &[i8], zero_point: i8) -> [i64; 2] {
    weights.chunks(I16_SUM_LENGTH).fold([0, 0], |totals, chunk| {
        let (mut positive, mut negative) = (0_i16, 0_i16);
        for &weight in chunk {
            let difference = i16::from(weight) - i16::from(zero_point);
            positive += difference.max(0);
            negative += difference.min(0);
        }
        [totals[0] + i64::from(positive), totals[1] + i64::from(negative)]
    })
}

/// Raises each of `bounds` to the magnitude of the sum of its pair of `weights`, and to at least 1 unless
/// both are zero.
#[inline(never)]
pub fn bound_pair_sums(weights: &[u8], bounds: &mut [i16]) {
    for (bound, &pair) in bounds.iter_mut().zip(weights.as_chunks().0) {
        let pair = i16::from_le_bytes(pair);
        let magnitude = ((pair << 8 >> 8) + (pair >> 8)).abs();
        *bound = magnitude.max((pair != 0).into()).max(*bound);
    }
}

/// Converts the weights in the first vector of each of `steps` to the magnitudes and the masks of a flipped
/// step of `U8S8PairGemm`. Returns the value that cancels the constant which those steps add to each lane.
#[inline(never)]
pub fn flip_steps(steps: &mut [[[u8; VECTOR_BYTES]; 2]]) -> [i64; LANES] {
    let mut offsets = [0; LANES];
    for chunk in steps.chunks_mut(I16_SUM_LENGTH) {
        let (mut sums, mut negative_sums) = ([0_i16; VECTOR_BYTES], [0_i16; VECTOR_BYTES]);
        for [weights, masks] in chunk {
            for index in 0..VECTOR_BYTES {
                let weight = weights[index] as i8;
                sums[index] += i16::from(weight);
                negative_sums[index] += i16::from(weight).min(0);
                weights[index] = weight.unsigned_abs();
                masks[index] = if weight < 0 { 0x7f } else { 0x80 };
            }
        }
        for index in 0..VECTOR_BYTES {
            offsets[index / 4] += 128 * i64::from(sums[index]) - i64::from(negative_sums[index]);
        }
    }
    offsets
}

/// Returns three weights of 16 output channels at all of Winograd's interpolation points.
#[inline(never)]
pub fn transform_winograd_weights(weights: [&[f32; LANES]; 3]) -> [[f32; LANES]; POINTS] {
    let mut points = [[0.0; LANES]; POINTS];
    for (point, lanes) in points.iter_mut().enumerate() {
        let [a, b, c] = WEIGHT_FACTORS[point].map(|factor| factor * SCALES[point]);
        for (lane, result) in lanes.iter_mut().enumerate() {
            *result = a * weights[0][lane] + b * weights[1][lane] + c * weights[2][lane];
        }
    }
    points
}

/// Sets `result` to the linear combination of three `rows` with `factors`.
#[inline(never)]
pub fn combine_rows(factors: [i16; 3], rows: [&[i16]; 3], result: &mut [i16]) {
    for (((result, a), b), c) in result.iter_mut().zip(rows[0]).zip(rows[1]).zip(rows[2]) {
        *result = factors[0] * a + factors[1] * b + factors[2] * c;
    }
}
