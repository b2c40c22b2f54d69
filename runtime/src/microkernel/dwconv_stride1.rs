//! Depthwise convolution microkernels whose window advances by one tap along the output row, so that
//! adjacent outputs share their input loads.

use crate::microkernel::PANEL_BYTES;
use crate::microkernel::epilogue::Activation;
use crate::simd::subvector::{load_subvector, store_subvectors, subvector_bytes};
use crate::simd::vector::{VECTOR_BYTES, Vector};
use crate::simd::{unroll, unrolls_k_loops};
use crate::to_rust::ToRust;

/// The `f32` output pixels of a tile, and so the minimum width of an `f32` output row.
pub const DWCONV_TILE_WIDTH: usize = 7;

/// The same for a grouped convolution.
pub const GROUPED_TILE_WIDTH: usize = 8;

/// A microkernel for one window width, with its epilogue.
pub trait DwconvMicrokernel: Copy + ToRust + Send + Sync + 'static {
    /// Whether [`Vector::dot_u8i8`] is used.
    const USES_INT8_DOT: bool;
    /// The bytes of each pixel that a task computes for all its rows before the next channel block, so
    /// that the input rows that windows share stay in L1.
    const CHANNEL_BLOCK_BYTES: usize;

    /// Computes one channel block of an output row.
    ///
    /// # Safety
    ///
    /// The block, rounded up to whole vectors, must be readable at every tap of the row's windows, and
    /// so must its weights and parameters. The block must be writable in each output pixel. An `f32`
    /// row must have at least the pixels of a tile.
    unsafe fn compute_row<V: Vector>(&self, row: DwconvRow);
}

/// The arguments of [`DwconvMicrokernel::compute_row`]. Addresses are those of channel 0.
#[derive(Clone, Copy)]
pub struct DwconvRow {
    /// The origin of the first window.
    pub(crate) input: *const u8,
    pub(crate) input_pixel_stride: usize,
    pub(crate) output: *mut u8,
    pub(crate) output_pixel_stride: usize,
    pub(crate) pixel_count: usize,
    pub(crate) window_rows: usize,
    pub(crate) window_row_stride: usize,
    pub(crate) weights: *const u8,
    pub(crate) channel_params: *const u8,
    /// The channel block, as byte offsets in a pixel.
    pub(crate) block_start: usize,
    pub(crate) block_end: usize,
}

macro_rules! f32_dwconv {
    (struct $name:ident = $width:literal) => {
        #[doc = concat!("`f32` windows that are ", $width, " taps wide. The weights are packed as")]
        /// `[channel / 16][window row][window column][channel % 16]`.
        #[derive(Clone, Copy)]
        pub struct $name(pub Activation);
        impl_to_rust!($name(epilogue));

        impl DwconvMicrokernel for $name {
            const USES_INT8_DOT: bool = false;
            const CHANNEL_BLOCK_BYTES: usize = PANEL_BYTES;

            #[inline(always)]
            unsafe fn compute_row<V: Vector>(&self, row: DwconvRow) {
                // SAFETY: the callee has this method's contract, and gets the same row.
                unsafe {
                    // In the line buffer of a depth-first fusion, these constants replace most address arithmetic.
                    if const { $width == 3 && unrolls_k_loops::<V>() }
                        && [row.input_pixel_stride, row.window_rows] == [PANEL_BYTES, 3]
                    {
                        let row =
                            DwconvRow { input_pixel_stride: PANEL_BYTES, window_rows: 3, ..row };
                        return compute_f32_row::<V, DWCONV_TILE_WIDTH, 3, 1>(row, self.0, 1);
                    }
                    compute_f32_row::<V, DWCONV_TILE_WIDTH, $width, 1>(row, self.0, 1)
                }
            }
        }
    };
}

f32_dwconv!(struct F32Dwconv3 = 3);
f32_dwconv!(struct F32Dwconv5 = 5);
f32_dwconv!(struct F32Dwconv7 = 7);

/// An `f32` grouped convolution whose windows are 3 taps wide. Output channel `c` sums the input channels
/// `c ^ distance` of its group, which shuffles within a block provide. The weights are packed as
/// `[channel / 16][window row][distance][window column][channel % 16]`.
#[derive(Clone, Copy)]
pub struct F32GroupedConv3 {
    /// The input channels of a group, and also its output channels: 2 or 4.
    pub group_size: usize,
    /// The fused operations.
    pub epilogue: Activation,
}

impl_to_rust! { F32GroupedConv3 { group_size, epilogue } }

impl DwconvMicrokernel for F32GroupedConv3 {
    const USES_INT8_DOT: bool = false;
    const CHANNEL_BLOCK_BYTES: usize = 2 * VECTOR_BYTES;

    #[inline(always)]
    unsafe fn compute_row<V: Vector>(&self, row: DwconvRow) {
        // SAFETY: the callee has this method's contract, and the weights are packed for `group_size`.
        unsafe {
            compute_f32_row::<V, GROUPED_TILE_WIDTH, 3, 4>(row, self.epilogue, self.group_size)
        }
    }
}

/// # Safety
///
/// As for [`DwconvMicrokernel::compute_row`], with `group_size` rows of weights for each window row.
#[inline(always)]
unsafe fn compute_f32_row<
    V: Vector,
    const MR: usize,
    const WIDTH: usize,
    const MAX_GROUP_SIZE: usize,
>(
    row: DwconvRow,
    epilogue: Activation,
    group_size: usize,
) {
    let DwconvRow { input_pixel_stride, output_pixel_stride, pixel_count, window_rows, .. } = row;
    for tile in 0..pixel_count.div_ceil(MR) {
        // The last tile overlaps the previous one.
        let first_pixel = (tile * MR).min(pixel_count - MR);
        let mut offset = row.block_start;
        while offset < row.block_end {
            let vector_offset = offset % VECTOR_BYTES;
            // SAFETY: the tile's pixels are in the row, `offset` is in the block, and the stores end at
            // `block_end`.
            unsafe {
                let mut weights = row.weights.add(
                    (offset - vector_offset) * window_rows * group_size * WIDTH + vector_offset,
                );
                let mut input = row.input.add(first_pixel * input_pixel_stride + offset);
                let mut acc = [V::splat_f32(-0.0); MR];
                for _ in 0..window_rows {
                    unroll!(distance < MAX_GROUP_SIZE, {
                        if distance < group_size {
                            accumulate_window_row::<V, MR, WIDTH>(
                                &mut acc,
                                input,
                                input_pixel_stride,
                                weights,
                                distance,
                            );
                            weights = weights.wrapping_add(WIDTH * VECTOR_BYTES);
                        }
                    });
                    input = input.wrapping_add(row.window_row_stride);
                }
                let [scale, bias] = Activation::load_affine_subvector(row.channel_params, offset);
                unroll!(pixel < MR, { acc[pixel] = acc[pixel].mul_add(scale, bias) });
                epilogue.apply(core::array::from_mut(&mut acc));
                let output = row.output.add(first_pixel * output_pixel_stride + offset);
                store_subvectors(acc, MR, output, output_pixel_stride, row.block_end - offset);
            }
            offset += const { subvector_bytes::<V>() };
        }
    }
}

/// Accumulates one subvector of one row of a tile's windows, loading each input once. Lane `i` takes the
/// input of lane `i ^ distance`.
///
/// # Safety
///
/// A subvector must be readable at each of `MR + WIDTH - 1` input pixels, and in each of
/// `WIDTH` vectors from `weights` on.
#[inline(always)]
unsafe fn accumulate_window_row<V: Vector, const MR: usize, const WIDTH: usize>(
    acc: &mut [V; MR],
    input: *const u8,
    pixel_stride: usize,
    weights: *const u8,
    distance: usize,
) {
    // SAFETY: `pixel + tap < MR + WIDTH - 1`.
    unsafe {
        let (mut window, mut taps) = ([V::splat_i32(0); WIDTH], [V::splat_i32(0); WIDTH]);
        unroll!(tap < WIDTH, { taps[tap] = load_subvector(weights.add(tap * VECTOR_BYTES)) });
        unroll!(pixel < MR, {
            unroll!(tap < WIDTH, {
                if pixel > 0 && tap + 1 < WIDTH {
                    window[tap] = window[tap + 1];
                } else {
                    let mut lanes: V = load_subvector(input.add((pixel + tap) * pixel_stride));
                    if distance & 1 != 0 {
                        lanes = lanes.shuffle_xor::<1>();
                    }
                    if distance & 2 != 0 {
                        lanes = lanes.shuffle_xor::<2>();
                    }
                    window[tap] = lanes;
                }
                acc[pixel] = window[tap].mul_add(taps[tap], acc[pixel]);
            });
        });
    }
}
