//! Reductions along short rows. Each row takes one block of a vector, so that 16 rows share the shuffles
//! that a [long row](crate::kernels::elementwise::reductions) needs for itself.
//!
//! The operands are those of the reduction without `Short` in its name. The first must have a value for each
//! column, and the result one for each row.

use crate::kernels::elementwise::block::{locate_byte_mask, operation};
use crate::kernels::elementwise::byte_extremum::ByteOrder;
use crate::kernels::elementwise::extrema::{min_f32, negate};
use crate::kernels::elementwise::instruction::{Block, Operation};
use crate::simd::horizontal::reduce_blocks;
use crate::simd::vector::{BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn};
use crate::simd::{Level, Vectorized, opaque, unroll};

/// Reduces each row of the first operand, which has lanes of `lane_bytes`. `encode` converts loaded values to
/// the representation that `combine` works on, and `decode` converts each lane of that to a result.
///
/// # Safety
///
/// The operand's rows must be readable in whole blocks. The result must be writable, with one 4-byte value
/// for each row, and must not overlap the operand.
#[inline(always)]
unsafe fn reduce_short_rows<V: Vector>(
    block: &Block<'_>,
    lane_bytes: usize,
    initial: V,
    combine: impl Fn(V, V) -> V,
    encode: impl Fn(V) -> V,
    decode: impl Fn(V) -> V,
) {
    let (input, result) = (block.operand(0), block.result());
    let (tile_rows, row_bytes) = (block.row_count.min(LANES), block.column_count * lane_bytes);
    // Excess rows of a tile repeat the last one.
    let row_offsets: [usize; LANES] =
        array_from_fn(|row| row.min(tile_rows - 1) * input.row_stride);
    let tail_offset = (row_bytes - 1) / BLOCK_BYTES * BLOCK_BYTES;
    let has_dense_tiles = tile_rows == LANES && result.row_stride == size_of::<i32>();
    let is_pairs = has_dense_tiles && lane_bytes == 4 && [row_bytes, input.row_stride] == [8; 2];
    // SAFETY: each load starts within one of the block's rows, at a multiple of `BLOCK_BYTES`, or covers eight
    // adjacent pairs. Each store is for rows below `row_count`.
    unsafe {
        let tail_mask = V::load_blocks([locate_byte_mask(row_bytes - tail_offset); 4]);
        let tail_padding = initial.xor(initial.and(tail_mask));
        for first in (0..block.row_count).step_by(LANES) {
            // The last tile overlaps the previous one.
            let first = first.min(block.row_count - tile_rows);
            if is_pairs {
                let pairs = input.address(first, 0);
                let [a, b] = V::load(pairs).unzip(V::load(pairs.add(VECTOR_BYTES)));
                decode(combine(encode(a), encode(b))).store(result.address(first, 0));
                continue;
            }
            let locate_blocks = |index: usize, offset: usize| {
                let start = input.address(first, 0).wrapping_add(offset).cast_const();
                array_from_fn(|part| start.wrapping_add(row_offsets[4 * part + index]))
            };
            let (mut acc, mut offset) = ([initial; 4], 0);
            unroll!(index < 4, {
                let values = encode(V::load_blocks(locate_blocks(index, opaque(tail_offset))));
                acc[index] = values.and(tail_mask).or(tail_padding);
            });
            while offset < tail_offset {
                unroll!(index < 4, {
                    let values = encode(V::load_blocks(locate_blocks(index, opaque(offset))));
                    acc[index] = combine(acc[index], values);
                });
                offset += BLOCK_BYTES;
            }
            let totals = decode(reduce_blocks(acc, &combine));
            if has_dense_tiles {
                totals.store(result.address(first, 0));
                continue;
            }
            let (totals, mut row) = (totals.to_lanes::<i32, LANES>(), 0);
            while opaque(row) < tile_rows {
                let total = V::splat_i32(totals[row % LANES]);
                result.write::<V, V>(first + row, 0, total, VECTOR_BYTES, 1);
                row += 1;
            }
        }
    }
}

macro_rules! short_reduction {
    (struct $name:ident = $initial:expr, $combine:path $(, $encode:ident, $decode:ident)?) => {
        operation! {
            #[doc = concat!("Combines values with `", stringify!($combine $(of $encode)?), "`.")]
            struct $name, |block| reduce_short_rows::<V>(
                block,
                size_of::<i32>(),
                $initial,
                #[inline(always)] |a, b| $combine(a, b),
                #[inline(always)] |x| { $(let x = $encode(x);)? x },
                #[inline(always)] |x| { $(let x = $decode(x);)? x },
            )
        }
    };
}

short_reduction!(struct ShortSumOfF32 = V::splat_f32(-0.0), V::add);
short_reduction!(struct ShortSumOfI32 = V::splat_i32(0), V::add_i32);
short_reduction!(struct ShortMaxOfI32 = V::splat_i32(i32::MIN), V::max_i32);
short_reduction!(struct ShortMinOfI32 = V::splat_i32(i32::MAX), V::min_i32);
short_reduction!(struct ShortMaxOfF32 = V::splat_f32(f32::INFINITY), min_f32, negate, negate);
short_reduction!(struct ShortMinOfF32 = V::splat_f32(f32::INFINITY), min_f32);

operation! {
    /// The maximum or the minimum of bytes.
    struct ShortExtremumOfInt8, |block| {
        let order = ByteOrder::<V>::read(block);
        let (input, result) = (block.operand(0), block.result());
        if input.row_stride.max(block.column_count) <= 4 && block.row_count >= LANES && result.row_stride == 4 {
            // A lane holds a whole row, whose last byte is repeated to fill it.
            let indices: [u8; BLOCK_BYTES] = array_from_fn(|byte| {
                (byte / 4 * input.row_stride + (byte % 4).min(block.column_count - 1)) as u8
            });
            let indices = V::load_blocks([indices.as_ptr(); 4]);
            for first in (0..block.row_count).step_by(LANES) {
                let first = opaque(first.min(block.row_count - LANES));
                let bytes = V::load_blocks(array_from_fn(|part| input.address(first + 4 * part, 0).cast_const()));
                let keys = ByteOrder::fold_bytes(order.to_keys(bytes.shuffle_bytes(indices)));
                order.to_results(keys).store(result.address(first, 0));
            }
            return;
        }
        reduce_short_rows::<V>(
            block,
            1,
            V::splat_i32(0),
            #[inline(always)] |a, b| a.max_u8(b),
            #[inline(always)] |bytes| order.to_keys(bytes),
            #[inline(always)] |keys| order.to_results(ByteOrder::fold_bytes(keys)),
        )
    }
}
