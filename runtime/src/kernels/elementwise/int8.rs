//! Elementwise operations on 64 int8 lanes at a time. Most replace a sequence of quantized ops,
//! with bit-identical results.

use crate::kernels::elementwise::block::operation;
use crate::kernels::elementwise::instruction::{Block, Operation};
use crate::microkernel::Requantize;
use crate::simd::vector::{
    LANES, VECTOR_BYTES, Vector, array_from_fn, make_sign_mask, mask_nonzero_bytes, store_up_to,
};
use crate::simd::{Level, Vectorized, unroll};

/// Fills the result with a `function` of the first `N` operands.
///
/// # Safety
///
/// The result must be writable, with 1-byte lanes. Each operand row must be readable in whole
/// vectors of 64 lanes, or, if it has one value, for four copies of it.
#[inline(always)]
unsafe fn map_bytes<V: Vector, const N: usize>(block: &Block<'_>, function: impl Fn([V; N]) -> V) {
    let (operands, result) = (array_from_fn::<_, N>(|index| block.operand(index)), block.result());
    let row_bytes =
        block.result_column_count().next_multiple_of(if result.is_register { LANES } else { 1 });
    for row in 0..block.row_count {
        let mut buffers = [V::splat_i32(0); N];
        // SAFETY: a row with one value has four readable copies of it.
        let sources = array_from_fn::<_, N>(
            #[inline(always)]
            |index| unsafe { operands[index].open_byte_row(row, &mut buffers[index]) },
        );
        let mut offset = 0;
        while offset < row_bytes {
            let mut vectors = [V::splat_i32(0); N];
            // SAFETY: `row < row_count` and `offset < row_bytes`, so the loads are among the
            // readable vectors, and the store ends at `row_bytes`.
            unsafe {
                unroll!(index < N, { vectors[index] = sources[index].read(offset) });
                store_up_to(
                    function(vectors),
                    result.address(row, 0).add(offset),
                    row_bytes - offset,
                );
            }
            offset += VECTOR_BYTES;
        }
    }
}

/// The XOR masks that convert the two operands to `u8`, and the `u8` result to its encoding.
pub type SignMasks = [i32; 3];

/// Fills the result with a `function` of the first two operands. It receives four interleaved
/// vectors, in which each lane holds both operands as 16-bit integers.
///
/// # Safety
///
/// As for [`map_bytes`] with two operands, and the third must be [`SignMasks`].
#[inline(always)]
unsafe fn map_byte_pairs<V: Vector>(block: &Block<'_>, function: impl Fn([V; 4]) -> V) {
    // SAFETY: operand 2 holds the masks, and operands 0 and 1 meet the contract of `map_bytes`.
    unsafe {
        let sign_masks: SignMasks = block.operand(2).read(0, 0);
        map_bytes::<V, 2>(
            block,
            #[inline(always)]
            |[a, b]| {
                let (a, b) =
                    (a.xor(V::splat_i32(sign_masks[0])), b.xor(V::splat_i32(sign_masks[1])));
                function(V::interleave_bytes([a, V::splat_i32(0), b, V::splat_i32(0)]))
                    .xor(V::splat_i32(sign_masks[2]))
            },
        );
    }
}

operation! {
    /// Maps bytes through a table of 256, the second operand.
    struct LookupU8, |block| {
        let table: [u8; 256] = block.operand(1).read(0, 0);
        map_bytes::<V, 1>(block, #[inline(always)] |[indices]| indices.lookup_u8(&table))
    }
}

/// Declares an operation on the bits of bytes.
macro_rules! on_bytes {
    (struct $name:ident($($operand:ident),+) = $body:expr) => {
        operation! {
            #[doc = concat!("`", stringify!($body), "`")]
            struct $name, |block| map_bytes::<V, _>(block, #[inline(always)] |[$($operand),+]| $body)
        }
    };
}

on_bytes!(struct AndU8(a, b) = a.and(b));
on_bytes!(struct OrU8(a, b) = a.or(b));
on_bytes!(struct XorU8(a, b) = a.xor(b));
on_bytes!(struct MaxU8(a, b) = a.max_u8(b));
on_bytes!(struct MinU8(a, b) = a.min_u8(b));
on_bytes!(struct MaxI8(a, b) = flip_signs(flip_signs(a).max_u8(flip_signs(b))));
on_bytes!(struct MinI8(a, b) = flip_signs(flip_signs(a).min_u8(flip_signs(b))));
on_bytes!(struct SelectU8(condition, a, b) = b.xor(a.xor(b).and(mask_nonzero_bytes(condition))));
on_bytes!(struct AbsI8(a) = negate_negative_bytes(a));

#[inline(always)]
fn flip_signs<V: Vector>(bytes: V) -> V {
    bytes.xor(make_sign_mask(true))
}

/// The wrapping absolute value of signed bytes.
#[inline(always)]
fn negate_negative_bytes<V: Vector>(bytes: V) -> V {
    let signs = bytes.shift_right(V::splat_i32(7)).and(V::splat_i32(0x0101_0101));
    // An inverted negative byte is at most 127, so the sum carries into no other byte.
    bytes.xor(signs.shift_left(V::splat_i32(8)).sub_i32(signs)).add_i32(signs)
}

/// The constants of `(a * factor_a + b * factor_b + offset) / 2^(16 + shift)` for two `u8`, rounded
/// down and clamped to a `u8`. Each factor and the offset are split as `[low, high]`, for `low +
/// high * 2^16`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct QuantizedAddParams {
    /// In each word, the low 16 bits belong to `factor_a`, and the high 16 bits to `factor_b`.
    pub factors: [i32; 2],
    /// The offset, including the rounding term.
    pub offset: [i32; 2],
    /// The number of fraction bits in the high parts.
    pub shift: i32,
    /// The minimum and maximum result, each broadcast to four bytes.
    pub bounds: [i32; 2],
}

impl QuantizedAddParams {
    /// The struct's in-memory representation.
    pub fn words(&self) -> [i32; 7] {
        let Self { factors: [a, b], offset: [c, d], shift, bounds: [e, f] } = *self;
        [a, b, c, d, shift, e, f]
    }

    #[inline(always)]
    fn apply<V: Vector>(&self, mut acc: [V; 4]) -> V {
        unroll!(index < 4, {
            let low =
                V::splat_i32(self.offset[0]).dot_i16(acc[index], V::splat_i32(self.factors[0]));
            let high = low.shift_right(V::splat_i32(16)).add_i32(V::splat_i32(self.offset[1]));
            acc[index] = high
                .dot_i16(acc[index], V::splat_i32(self.factors[1]))
                .shift_right(V::splat_i32(self.shift));
        });
        let bytes = acc[0].pack_i16(acc[1]).pack_u8(acc[2].pack_i16(acc[3]));
        bytes.max_u8(V::splat_i32(self.bounds[0])).min_u8(V::splat_i32(self.bounds[1]))
    }
}

operation! {
    /// A quantized `add` or `sub`: two operands, their [`SignMasks`], and a [`QuantizedAddParams`].
    struct QuantizedAdd, |block| {
        let params: QuantizedAddParams = block.operand(3).read(0, 0);
        map_byte_pairs::<V>(block, #[inline(always)] |pairs| params.apply(pairs))
    }
}

operation! {
    /// A quantized `mul`: two operands and their [`SignMasks`], two `i16` to add to them, the result's zero
    /// point and bounds as three `u8`, and the constants of [`Requantize`] for 16 channels.
    struct QuantizedMul, |block| {
        let (offsets, channel_params) = (V::splat_i32(block.operand(3).read(0, 0)), block.operand(5).address(0, 0));
        let [zero_point, min, max] = block.operand(4).read(0, 0);
        let epilogue = Requantize { zero_point, min, max, is_signed: false };
        let start = V::load(channel_params);
        map_byte_pairs::<V>(block, #[inline(always)] |pairs| {
            let mut products = [[start]; 4];
            unroll!(index < 4, {
                let factors = pairs[index].saturating_add_i16(offsets);
                products[index][0] = start.dot_i16(factors, factors.shift_left(V::splat_i32(16)));
            });
            epilogue.apply(products, channel_params)[0]
        })
    }
}
