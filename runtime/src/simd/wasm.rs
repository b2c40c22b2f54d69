//! The vector trait on WebAssembly's 128-bit SIMD. It gives the bits of the portable type.

use crate::simd::block_shuffles::block_shuffles;
use crate::simd::registers::registerwise;
use crate::simd::vector::Vector;
use core::arch::wasm32::*;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Simd128([v128; 4]);

/// 1.5 · 2^23. From 2^23 to 2^24, the bits of an `f32` are linear in its integer value.
const F32_BIAS: f32 = 12_582_912.0;

/// 1.5 · 2^52. An `f64` sum with it is rounded to an integer, which the low word then holds.
const F64_BIAS: f64 = 6_755_399_441_055_744.0;

// SAFETY: the type is four registers. An engine without SIMD rejects the module, and runs none of it.
unsafe impl Vector for Simd128 {
    // Engines keep them in 15 registers on x86-64.
    const REGISTER_COUNT: usize = 4;
    const HAS_FMA: bool = false;
    const HAS_FAST_RESCALE: bool = true;
    const WIDENS_INT8: bool = true;

    #[inline(always)]
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "simd128")]
        #[inline(never)]
        fn with_simd128<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        with_simd128(code)
    }

    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        Self([i32x4_splat(value); 4])
    }

    #[inline(always)]
    fn splat_i64(value: i64) -> Self {
        Self([i64x2_splat(value); 4])
    }

    #[inline(always)]
    fn nonzero_mask(self) -> u16 {
        let Self([a, b, c, d]) = self;
        // Saturation keeps a nonzero lane nonzero.
        let bytes = i8x16_narrow_i16x8(i16x8_narrow_i32x4(a, b), i16x8_narrow_i32x4(c, d));
        !i8x16_bitmask(i8x16_eq(bytes, i8x16_splat(0)))
    }

    registerwise! {
        #[inline(always)] [0, 1, 2, 3]
        add(a, b) = f32x4_add(a, b);
        sub(a, b) = f32x4_sub(a, b);
        mul(a, b) = f32x4_mul(a, b);
        div(a, b) = f32x4_div(a, b);
        mul_add(a, b, c) = f32x4_add(f32x4_mul(a, b), c);
        mul_add_integral(a, b, c) = {
            // The product is exact in `f64`, so only the sum rounds.
            let a = i32x4_min(a, f32x4_splat((1 << 30) as f32));
            let bias = f64x2_splat(F64_BIAS + f64::from(F32_BIAS.to_bits() - F32_BIAS as u32));
            let ([a_low, a_high], [b_low, b_high], [c_low, c_high]) = (promote(a), promote(b), promote(c));
            i32x4_shuffle::<0, 2, 4, 6>(
                f64x2_add(f64x2_mul(a_low, b_low), f64x2_add(c_low, bias)),
                f64x2_add(f64x2_mul(a_high, b_high), f64x2_add(c_high, bias)),
            )
        };
        sqrt(a) = f32x4_sqrt(a);
        max(a, b) = f32x4_pmax(b, a);
        min(a, b) = f32x4_pmin(b, a);
        less_than(a, b) = f32x4_lt(a, b);
        nan_mask(a) = f32x4_ne(a, a);
        to_f32(a) = f32x4_convert_i32x4(a);
        to_i32(a) = i32x4_trunc_sat_f32x4(f32x4_nearest(a));
        add_f64(a, b) = f64x2_add(a, b);
        mul_f64(a, b) = f64x2_mul(a, b);
        sqrt_f64(a) = f64x2_sqrt(a);
        less_than_i32(a, b) = i32x4_lt(a, b);
        max_i32(a, b) = i32x4_max(a, b);
        min_i32(a, b) = i32x4_min(a, b);
        select(a, b, c) = v128_bitselect(b, c, a);
        and(a, b) = v128_and(a, b);
        or(a, b) = v128_or(a, b);
        xor(a, b) = v128_xor(a, b);
        add_i32(a, b) = i32x4_add(a, b);
        sub_i32(a, b) = i32x4_sub(a, b);
        mul_i32(a, b) = i32x4_mul(a, b);
        shift_left(a, bits) = i32x4_mul(a, i32x4_neg(compute_high_mask(bits)));
        shift_right(a, bits) = shift_right(a, bits);
        mul_high(a, b) = mul_high(a, b);
        mul_shift_high(a, b, offset, shift) = {
            let mask = compute_high_mask(shift);
            let rounding = i32x4_add(offset, u32x4_shr(i32x4_neg(mask), 1));
            let negative_offset = v128_and(i32x4_shr(a, 31), i32x4_add(offset, offset));
            let sum = i32x4_add(mul_high(i32x4_shl(a, 2), b), i32x4_sub(rounding, negative_offset));
            // There is no shift by lanes. A multiple of 2^shift lands in the low bits of this bias.
            let bias = i32x4_add(f32x4_splat(F32_BIAS), i32x4_shl(shift, 23));
            let biased = f32x4_add(f32x4_convert_i32x4(v128_and(sum, mask)), bias);
            i32x4_sub(i32x4_max(biased, i32x4_splat(0)), bias)
        };
        mul_signum(a, b) = i32x4_mul(a, i32x4_min(i32x4_max(b, i32x4_splat(-1)), i32x4_splat(1)));
        lookup_in_block(a, table) = {
            let starts = i32x4_mul(v128_and(a, i32x4_splat(3)), i32x4_splat(0x0404_0404));
            u8x16_swizzle(table, i32x4_add(starts, i32x4_splat(0x0302_0100)))
        };
        add_i16(a, b) = i16x8_add(a, b);
        sub_i16(a, b) = i16x8_sub(a, b);
        mul_i16(a, b) = i16x8_mul(a, b);
        saturating_add_i16(a, b) = i16x8_add_sat(a, b);
        halve_i16(a) = i16x8_shr(a, 1);
        max_i16(a, b) = i16x8_max(a, b);
        max_u8(a, b) = u8x16_max(a, b);
        min_u8(a, b) = u8x16_min(a, b);
        dot_u8i8_small(sum, unsigned, signed) = {
            let even_weights = i16x8_shr(i16x8_shl(signed, 8), 8);
            let even = i32x4_dot_i16x8(v128_and(unsigned, i16x8_splat(255)), even_weights);
            let odd = i32x4_dot_i16x8(u16x8_shr(unsigned, 8), i16x8_shr(signed, 8));
            i32x4_add(i32x4_add(sum, even), odd)
        };
        dot_i16(sum, a, b) = i32x4_add(sum, i32x4_dot_i16x8(a, b));
        transpose_bytes(a) = i8x16_shuffle::<0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15>(a, a);
        shuffle_bytes(a, indices) = u8x16_swizzle(a, indices);
        pack_i16(a, b) = i16x8_narrow_i32x4(a, b);
        pack_u8(a, b) = u8x16_narrow_i16x8(a, b);
    }

    block_shuffles!(zip_registers, unzip_registers);
}

/// Converts the low and the high half of `floats` to `f64`.
#[inline(always)]
fn promote(floats: v128) -> [v128; 2] {
    [
        f64x2_promote_low_f32x4(floats),
        f64x2_promote_low_f32x4(i64x2_shuffle::<1, 1>(floats, floats)),
    ]
}

/// Returns `-1 << bits` in each lane, by way of the float -2^bits.
#[inline(always)]
fn compute_high_mask(bits: v128) -> v128 {
    i32x4_trunc_sat_f32x4(i32x4_add(f32x4_splat(-1.0), i32x4_shl(bits, 23)))
}

#[inline(always)]
fn mul_high(a: v128, b: v128) -> v128 {
    i32x4_shuffle::<1, 3, 5, 7>(i64x2_extmul_low_i32x4(a, b), i64x2_extmul_high_i32x4(a, b))
}

/// The instruction shifts all lanes by one amount. Most amounts are broadcast, so the test folds.
#[inline(always)]
fn shift_right(values: v128, bits: v128) -> v128 {
    let (first, second) = (u32x4_extract_lane::<0>(bits), u32x4_extract_lane::<1>(bits));
    let (third, fourth) = (u32x4_extract_lane::<2>(bits), u32x4_extract_lane::<3>(bits));
    if first == second && first == third && first == fourth {
        return i32x4_shr(values, first);
    }
    i32x4(
        i32x4_extract_lane::<0>(values).wrapping_shr(first),
        i32x4_extract_lane::<1>(values).wrapping_shr(second),
        i32x4_extract_lane::<2>(values).wrapping_shr(third),
        i32x4_extract_lane::<3>(values).wrapping_shr(fourth),
    )
}

#[inline(always)]
#[rustfmt::skip]
fn zip_registers<const SIZE: usize>(a: v128, b: v128) -> [v128; 2] {
    match SIZE {
        1 => [
            i8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
            i8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
        ],
        2 => [
            i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b),
            i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b),
        ],
        4 => [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)],
        _ => [i64x2_shuffle::<0, 2>(a, b), i64x2_shuffle::<1, 3>(a, b)],
    }
}

#[inline(always)]
#[rustfmt::skip]
fn unzip_registers<const SIZE: usize>(a: v128, b: v128) -> [v128; 2] {
    match SIZE {
        1 => [
            i8x16_shuffle::<0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30>(a, b),
            i8x16_shuffle::<1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31>(a, b),
        ],
        2 => [
            i16x8_shuffle::<0, 2, 4, 6, 8, 10, 12, 14>(a, b),
            i16x8_shuffle::<1, 3, 5, 7, 9, 11, 13, 15>(a, b),
        ],
        _ => [i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<1, 3, 5, 7>(a, b)],
    }
}
