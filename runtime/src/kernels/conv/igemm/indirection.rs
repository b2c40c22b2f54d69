//! The indirection buffer: the offset of each pixel of a task in each tensor.

use crate::kernels::conv::igemm::blocking::MAX_BLOCK_PIXELS;
use crate::simd::unroll;
use crate::simd::vector::{LANE_INDICES, LANES, Vector};
use crate::step::StridedRef;
use crate::step::strided::{increment_index, unravel_index};
use core::mem::MaybeUninit;

/// The entries of one tensor's table, with one vector of padding.
const TABLE_LENGTH: usize = MAX_BLOCK_PIXELS + LANES;

/// The tensors that have a table.
#[derive(Clone, Copy)]
pub(crate) enum Table {
    Input,
    Output,
    Residual,
}

/// A `u32` byte offset for each pixel in each [`Table`].
pub(crate) struct IndirectionBuffer(MaybeUninit<[[u32; TABLE_LENGTH]; 3]>);

impl IndirectionBuffer {
    #[inline(always)]
    pub fn uninit() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// Fills a table for each of `tensors`, with `pixel_count` pixels of an image of `shape`. The last
    /// offset is repeated, so a tile that extends past it stores that pixel's outputs again.
    #[inline(always)]
    pub fn fill<V: Vector>(
        &mut self,
        tensors: &[&StridedRef<4>],
        shape: [usize; 3],
        first_pixel: usize,
        pixel_count: usize,
    ) {
        // A function of its own, which all microkernels share.
        V::with_target_features(
            #[inline(always)]
            move || {
                assert!(tensors.len() <= 3 && pixel_count <= MAX_BLOCK_PIXELS);
                let [depth, height, width] = shape;
                let lane_indices = V::from_lanes(LANE_INDICES);
                let [first_z, first_y, first_x] = unravel_index(first_pixel, shape);
                for (index, tensor) in tensors.iter().enumerate() {
                    let [_, plane_stride, row_stride, pixel_stride] = tensor.strides;
                    let table =
                        self.0.as_mut_ptr().cast::<u32>().wrapping_add(index * TABLE_LENGTH);
                    let lane_offsets = lane_indices.mul_i32(V::splat_i32(pixel_stride as i32));
                    let (mut zy, mut x, mut filled, mut last_offset) =
                        ([first_z, first_y], first_x, 0, 0);
                    while filled < pixel_count {
                        let offset = zy[0] * plane_stride + zy[1] * row_stride + x * pixel_stride;
                        let count = (width - x).min(pixel_count - filled).min(LANES);
                        let offsets = lane_offsets.add_i32(V::splat_i32(offset as i32));
                        // SAFETY: `filled < MAX_BLOCK_PIXELS`, so the vector ends within the table.
                        unsafe { offsets.store(table.add(filled).cast()) };
                        (x, filled, last_offset) =
                            (x + count, filled + count, offset + (count - 1) * pixel_stride);
                        if x == width {
                            increment_index(&mut zy, [depth, height]);
                            x = 0;
                        }
                    }
                    // SAFETY: `pixel_count <= MAX_BLOCK_PIXELS`, so the vector ends within the table.
                    unsafe {
                        V::splat_i32(last_offset as i32).store(table.add(pixel_count).cast())
                    };
                }
            },
        );
    }

    /// Returns `base` plus the offsets of `MR` pixels from `first_row` on.
    ///
    /// # Safety
    ///
    /// `table` must have been filled with more than `first_row` pixels.
    #[inline(always)]
    pub unsafe fn get_rows<const MR: usize>(
        &self,
        table: Table,
        base: *const u8,
        first_row: usize,
    ) -> [*const u8; MR] {
        let offsets =
            self.0.as_ptr().cast::<u32>().wrapping_add(table as usize * TABLE_LENGTH + first_row);
        let mut rows = [base; MR];
        unroll!(row < MR, {
            // SAFETY: `MR <= LANES`, and `LANES` initialized entries follow the last pixel.
            rows[row] = base.wrapping_add(unsafe { offsets.add(row).read() } as usize);
        });
        rows
    }
}
