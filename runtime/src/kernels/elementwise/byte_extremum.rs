//! The maximum or the minimum of bytes, 64 at a time. Only the results are widened.

use crate::kernels::elementwise::block::{locate_byte_mask, operation};
use crate::kernels::elementwise::instruction::{Block, Operation};
use crate::simd::horizontal::reduce_lanes;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, array_from_fn, pad_to_vector};
use crate::simd::{Level, Vectorized, opaque};

/// Maps bytes to *keys*, of which the result has the largest, and those to `i32` results.
#[derive(Clone, Copy)]
pub(crate) struct ByteOrder<V> {
    key_masks: V,
    result_mask: V,
    offset: V,
}

impl<V: Vector> ByteOrder<V> {
    /// # Safety
    ///
    /// `block` must have the operands of [`ExtremumOfInt8`].
    #[inline(always)]
    pub unsafe fn read(block: &Block<'_>) -> Self {
        // SAFETY: operands 1 to 3 are `i32` literals.
        let [key_mask, result_mask, offset] =
            array_from_fn(|index| unsafe { block.operand(1 + index).read::<i32>(0, 0) });
        Self {
            key_masks: V::splat_i32(i32::from_ne_bytes([key_mask as u8; 4])),
            result_mask: V::splat_i32(result_mask),
            offset: V::splat_i32(offset),
        }
    }

    #[inline(always)]
    pub fn to_keys(self, bytes: V) -> V {
        bytes.xor(self.key_masks)
    }

    /// Converts one key in each lane.
    #[inline(always)]
    pub fn to_results(self, keys: V) -> V {
        keys.xor(self.result_mask).add_i32(self.offset)
    }

    /// Returns the largest of the four keys in each lane.
    #[inline(always)]
    pub fn fold_bytes(keys: V) -> V {
        let pairs = keys.max_u8(keys.shift_right(V::splat_i32(16)));
        pairs.max_u8(pairs.shift_right(V::splat_i32(8))).and(V::splat_i32(0xff))
    }
}

operation! {
    /// `(max(byte ^ key_mask) ^ result_mask) + offset`, whose operands are in that order. The masks make it
    /// the maximum or the minimum of bytes in any encoding. Rows are read in whole vectors of 64 bytes.
    struct ExtremumOfInt8, |block| {
        let (input, result, order) = (block.operand(0), block.result(), ByteOrder::<V>::read(block));
        let (row_count, column_count) = (block.row_count, block.column_count);
        let mut buffer = V::splat_i32(0);
        if result.vector_stride == 0 {
            let tail_offset = (column_count - 1) / VECTOR_BYTES * VECTOR_BYTES;
            let tail_mask = V::load(locate_byte_mask(column_count - tail_offset));
            for row in 0..row_count {
                let source = input.open_byte_row(row, &mut buffer);
                let (mut keys, mut offset) = (order.to_keys(source.read(tail_offset)).and(tail_mask), 0);
                while opaque(offset) < tail_offset {
                    keys = keys.max_u8(order.to_keys(source.read(offset)));
                    offset += VECTOR_BYTES;
                }
                keys = reduce_lanes(keys, #[inline(always)] |a, b| a.max_u8(b));
                result.write::<V, V>(row, 0, order.to_results(ByteOrder::fold_bytes(keys)), VECTOR_BYTES, 1);
            }
            return;
        }
        for offset in (0..column_count).step_by(VECTOR_BYTES) {
            let (mut keys, mut row) = (V::splat_i32(0), 0);
            while opaque(row) < row_count {
                keys = keys.max_u8(order.to_keys(input.open_byte_row(row, &mut buffer).read(offset)));
                row += 1;
            }
            let keys = keys.to_lanes::<u8, VECTOR_BYTES>();
            for (&keys, column) in keys.as_chunks::<LANES>().0.iter().zip((offset..column_count).step_by(LANES)) {
                let (vector, lane_count) = (column / LANES, LANES.min(column_count - column));
                let mut keys = pad_to_vector::<V, u8>(keys).widen::<1>();
                if !block.is_first {
                    // Another task may be writing the lanes past the last column.
                    let [totals]: [V; 1] = match lane_count {
                        LANES => result.read(0, vector),
                        _ => result.read_partial(0, vector, lane_count),
                    };
                    keys = keys.max_i32(totals.sub_i32(order.offset).xor(order.result_mask));
                }
                result.write::<V, V>(0, vector, order.to_results(keys), VECTOR_BYTES, lane_count);
            }
        }
    }
}
