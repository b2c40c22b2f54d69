//! The int8 depthwise microkernel for 3x3 windows with stride 1.

use crate::microkernel::config::PANEL_BYTES;
use crate::microkernel::dwconv::U8S8Dwconv;
use crate::microkernel::dwconv_stride1::{DwconvMicrokernel, DwconvRow};
use crate::microkernel::epilogue::{Epilogue, OutputTile};
use crate::microkernel::requantize::Requantize;
use crate::microkernel::tile::load_vectors;
use crate::simd::unroll;
use crate::simd::vector::{BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn};

/// 3x3 windows of `u8` inputs and `i8` weights. Each column of three taps is interleaved once, and then
/// serves three outputs.
///
/// The weights are packed as `[channel / 64][window column][interleaved channel]` words, each with the
/// column's three taps and a zero. The channel parameters are interleaved and padded likewise.
#[derive(Clone, Copy)]
pub struct U8S8Dwconv3x3(pub Requantize);

impl_to_rust!(U8S8Dwconv3x3(epilogue));

impl DwconvMicrokernel for U8S8Dwconv3x3 {
    const USES_INT8_DOT: bool = true;
    const CHANNEL_BLOCK_BYTES: usize = VECTOR_BYTES;

    #[inline(always)]
    unsafe fn compute_row<V: Vector>(&self, row: DwconvRow) {
        if const { V::IS_NEON } {
            // SAFETY: the callee has this method's contract.
            return unsafe { self.compute_row_by_blocks::<V>(row) };
        }
        let DwconvRow { input_pixel_stride: pixel_stride, window_row_stride: row_stride, .. } = row;
        let (epilogue, params_stride) = (self.0, Requantize::CHANNEL_VECTORS * VECTOR_BYTES);
        // SAFETY: the block is one panel, the windows span input columns `0..pixel_count + 2`, and the
        // stores end at `block_end`.
        unsafe {
            let (input, panel) = (row.input.add(row.block_start), row.block_start / VECTOR_BYTES);
            let params = row.channel_params.add(panel * 4 * params_stride);
            let initial = params.add(V::INT8_DOT as usize * VECTOR_BYTES);
            let mut weights = [[V::splat_i32(0); 4]; 3];
            unroll!(x < 3, {
                weights[x] = load_vectors(row.weights.add((3 * panel + x) * PANEL_BYTES))
            });
            let mut columns = [
                load_column::<V>(input, row_stride),
                load_column(input.add(pixel_stride), row_stride),
            ];
            for pixel in 0..row.pixel_count {
                let next = load_column(input.add((pixel + 2) * pixel_stride), row_stride);
                let mut acc = [V::splat_i32(0); 4];
                unroll!(vector < 4, {
                    acc[vector] = V::load(initial.add(vector * params_stride))
                        .dot_u8i8(columns[0][vector], weights[0][vector])
                        .dot_u8i8(columns[1][vector], weights[1][vector])
                        .dot_u8i8(next[vector], weights[2][vector]);
                });
                columns = [columns[1], next];
                let output = OutputTile {
                    rows: [row.output.add(pixel * row.output_pixel_stride + row.block_start)],
                    residual_rows: None,
                    row_bytes: row.block_end - row.block_start,
                };
                epilogue.store::<V, U8S8Dwconv, 1, 4>([acc], params, output);
            }
        }
    }
}

impl U8S8Dwconv3x3 {
    /// [`DwconvMicrokernel::compute_row`] for 16 channels at a time, whose weights fit 12 registers of 16
    /// bytes. Only the first block of each vector is used, so the optimizer removes the other three.
    ///
    /// # Safety
    ///
    /// As for [`DwconvMicrokernel::compute_row`].
    #[inline(always)]
    unsafe fn compute_row_by_blocks<V: Vector>(&self, row: DwconvRow) {
        let (epilogue, params_stride) = (self.0, Requantize::CHANNEL_VECTORS * VECTOR_BYTES);
        let mut channel = row.block_start;
        // SAFETY: `channel` is in the panel, and a vector is readable at each channel of a tap. The epilogue
        // loads no whole vector from the last one of the parameters. The stores end at `block_end`.
        unsafe {
            while channel < row.block_end {
                let (panel, offset) = (channel / VECTOR_BYTES, channel % VECTOR_BYTES);
                let params = row.channel_params.add(panel * 4 * params_stride + offset);
                let load_initial = |vector: usize| {
                    Requantize::load_initial::<V, U8S8Dwconv>(params.add(vector * params_stride))
                };
                let [mut left, mut middle, mut right] = [[V::splat_i32(0); 4]; 3];
                unroll!(vector < 4, {
                    let weights =
                        row.weights.add(3 * panel * PANEL_BYTES + vector * VECTOR_BYTES + offset);
                    left[vector] = V::load_blocks([weights; 4]);
                    middle[vector] = V::load_blocks([weights.add(PANEL_BYTES); 4]);
                    right[vector] = V::load_blocks([weights.add(2 * PANEL_BYTES); 4]);
                });
                let (input, pixel_stride) = (row.input.add(channel), row.input_pixel_stride);
                let first = load_column::<V>(input, row.window_row_stride);
                let second = load_column::<V>(input.add(pixel_stride), row.window_row_stride);
                // Output `pixel` accumulates in `acc[pixel % 3]`, while three columns pass.
                let mut acc = [[V::splat_i32(0); 4]; 3];
                unroll!(vector < 4, {
                    acc[0][vector] = load_initial(vector)
                        .dot_u8i8(first[vector], left[vector])
                        .dot_u8i8(second[vector], middle[vector]);
                    acc[1][vector] = load_initial(vector).dot_u8i8(second[vector], left[vector]);
                });
                let byte_count = BLOCK_BYTES.min(row.block_end - channel);
                for triple in 0..row.pixel_count.div_ceil(3) {
                    unroll!(phase < 3, {
                        let (pixel, next, last) =
                            (3 * triple + phase, (phase + 1) % 3, (phase + 2) % 3);
                        if pixel >= row.pixel_count {
                            return;
                        }
                        let column = load_column::<V>(
                            input.add((pixel + 2) * pixel_stride),
                            row.window_row_stride,
                        );
                        unroll!(vector < 4, {
                            let sum = acc[phase][vector].dot_u8i8(column[vector], right[vector]);
                            acc[phase][vector] = broadcast_first_block(sum);
                            acc[next][vector] =
                                acc[next][vector].dot_u8i8(column[vector], middle[vector]);
                            acc[last][vector] =
                                load_initial(vector).dot_u8i8(column[vector], left[vector]);
                        });
                        let [bytes] = epilogue.apply([acc[phase]], params);
                        let output = row.output.add(pixel * row.output_pixel_stride + channel);
                        bytes.store_partial::<BLOCK_BYTES>(output, 0, byte_count);
                    });
                }
                channel += BLOCK_BYTES;
            }
        }
    }
}

#[inline(always)]
fn broadcast_first_block<V: Vector>(vector: V) -> V {
    let lanes: [i32; LANES] = vector.to_lanes();
    V::from_lanes::<i32, LANES>(array_from_fn(|lane| lanes[lane % 4]))
}

/// Loads and interleaves a column of three taps.
///
/// # Safety
///
/// A vector must be readable at `input` and in the two rows after it.
#[inline(always)]
unsafe fn load_column<V: Vector>(input: *const u8, row_stride: usize) -> [V; 4] {
    // SAFETY: these are the contract's three vectors.
    unsafe {
        V::interleave_bytes([
            V::load(input),
            V::load(input.add(row_stride)),
            V::load(input.add(2 * row_stride)),
            V::splat_i32(0),
        ])
    }
}
