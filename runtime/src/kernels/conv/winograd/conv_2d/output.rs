//! The output transform and epilogue of F(4x4, 3x3), and its fallback to direct convolution.

use crate::kernels::conv::winograd::conv_2d::params::{Winograd, WinogradJob};
use crate::kernels::conv::winograd::epilogue::OutputRow;
use crate::kernels::conv::winograd::products::{FILTER_BYTES, PRODUCT_BYTES};
use crate::kernels::conv::winograd::transforms::{POINTS, TILE, transform_products};
use crate::microkernel::Activation;
use crate::simd::subvector::{load_subvector, store_subvector, subvector_bytes};
use crate::simd::vector::{VECTOR_BYTES, Vector, array_from_fn};
use crate::simd::{opaque, unroll};
use crate::step::strided::{increment_index, unravel_index};
use core::mem::MaybeUninit;
use core::ops::Range;

/// Computes and stores the channel `vectors` of `tiles`. `outlier_mask` selects direct convolution.
///
/// # Safety
///
/// `job` must be that of a valid step, the ranges must be within one of its tasks, and `products` must hold
/// their products.
#[inline(always)]
pub(super) unsafe fn store_output_tiles<V: Vector>(
    job: &WinogradJob<'_>,
    tiles: Range<usize>,
    vectors: Range<usize>,
    products: *const u8,
    outlier_mask: u64,
) {
    let Winograd { output_shape: [_, height, width], epilogue, output, .. } = *job.step;
    let (grid, tile_stride) = (job.step.tile_grid(), job.step.product_tile_stride());
    let (pixel_bytes, params) = (job.step.output_channels * 4, job.channel_params);
    let offsets = vectors.start * VECTOR_BYTES..pixel_bytes.min(vectors.end * VECTOR_BYTES);
    let residual_layout = job.step.residual.unwrap_or(output);
    let mut index = unravel_index(tiles.start, grid);
    // `[y][x]`: one subvector of a tile's products after the transform of their columns, or one vector of
    // the accumulators of direct convolution.
    let mut buffer = MaybeUninit::<[[V; POINTS]; TILE]>::uninit();
    let buffer = buffer.as_mut_ptr().cast::<V>();
    let locate_entry = |y: usize, x: usize| buffer.wrapping_add(y * POINTS + x).cast::<u8>();
    for tile in 0..tiles.len() {
        let origin = [index[0], index[1] * TILE, index[2] * TILE];
        let size = [TILE.min(height - origin[1]), TILE.min(width - origin[2])];
        let is_outlier = outlier_mask >> tile & 1 != 0;
        let destination = job.output.wrapping_add(output.offset_of(&origin));
        let residual =
            job.residual.map(|base| base.wrapping_add(residual_layout.offset_of(&origin)));
        let mut offset = offsets.start;
        // SAFETY: `size` clips the tile to the image, the stores end at each pixel's last channel, and each
        // load from `buffer` reads what was stored there for this subvector.
        unsafe {
            while offset < offsets.end {
                let (vector, vector_offset) = (offset / VECTOR_BYTES, offset % VECTOR_BYTES);
                if !is_outlier {
                    let products = products.add(
                        tile * tile_stride
                            + (vector - vectors.start) * PRODUCT_BYTES
                            + vector_offset,
                    );
                    unroll!(x < POINTS, {
                        let mut column = [V::splat_i32(0); POINTS];
                        unroll!(y < POINTS, {
                            column[y] =
                                load_subvector(products.add((y * POINTS + x) * VECTOR_BYTES))
                        });
                        let column = transform_products::<V, f32>(column);
                        unroll!(y < TILE, { store_subvector(column[y], locate_entry(y, x)) });
                    });
                } else if vector_offset == 0 {
                    (0..TILE).for_each(|y| {
                        let [image, top, left] = origin;
                        convolve_directly::<V>(
                            job,
                            [image, top + y, left],
                            vector,
                            locate_entry(y, 0),
                        )
                    });
                }
                let affine = Activation::load_affine_subvector::<V>(params, offset);
                let mut y = 0;
                while opaque(y) < size[0] {
                    let pixels: [V; TILE] = if is_outlier {
                        array_from_fn(|x| load_subvector(locate_entry(y, x).add(vector_offset)))
                    } else {
                        transform_products::<V, f32>(array_from_fn(|x| {
                            load_subvector(locate_entry(y, x))
                        }))
                    };
                    let row = OutputRow {
                        output: (
                            destination.add(y * output.strides[1] + offset),
                            output.strides[2],
                        ),
                        residual: residual.map(|residual| {
                            let [_, row_stride, pixel_stride] = residual_layout.strides;
                            (residual.add(y * row_stride + offset), pixel_stride)
                        }),
                        pixel_count: size[1],
                        remaining_bytes: pixel_bytes - offset,
                    };
                    row.store(pixels, affine, epilogue);
                    y += 1;
                }
                offset += const { subvector_bytes::<V>() };
            }
        }
        increment_index(&mut index, grid);
    }
}

/// Stores one vector of the accumulators of one row of a tile, computed from the untransformed weights.
///
/// # Safety
///
/// `job` must be that of a valid step, `[image, y, x]` the first pixel of a tile's row, and `vector` within
/// the output. `destination` must be valid for writes of four vectors.
#[inline(always)]
unsafe fn convolve_directly<V: Vector>(
    job: &WinogradJob<'_>,
    [image, y, x]: [usize; 3],
    vector: usize,
    destination: *mut u8,
) {
    let (input, channel_count) = (job.step.input, job.step.input_channels);
    V::with_target_features(
        #[inline(always)]
        // SAFETY: the input is padded to whole tiles, and `vector` has nine weights for each channel.
        move || unsafe {
            let mut acc = [V::splat_i32(0); TILE];
            let mut weights = job.weights.add(vector * channel_count * FILTER_BYTES);
            let origin = job.input.add(input.offset_of(&[image, y, x]));
            let [_, row_stride, pixel_stride] = input.strides;
            for channel in 0..channel_count {
                for row in 0..opaque(3) {
                    let source = origin.add(row * row_stride + 4 * channel);
                    unroll!(tap < 3, {
                        let weight = V::load(weights.add(tap * VECTOR_BYTES));
                        unroll!(pixel < TILE, {
                            let input = V::load_splat(source.add((pixel + tap) * pixel_stride));
                            acc[pixel] = input.mul_add(weight, acc[pixel]);
                        });
                    });
                    weights = weights.add(3 * VECTOR_BYTES);
                }
            }
            unroll!(pixel < TILE, { acc[pixel].store(destination.add(pixel * VECTOR_BYTES)) });
        },
    )
}
