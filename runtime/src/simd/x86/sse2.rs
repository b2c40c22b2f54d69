//! The vector trait on SSE2, which every x86-64 CPU has. It gives the bits of the portable type.

use crate::simd::registers::{registerwise, zip_blocks};
use crate::simd::vector::{VECTOR_BYTES, Vector};
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Sse2([__m128i; 4]);

// SAFETY: the type is four registers, and the compile target has SSE2.
unsafe impl Vector for Sse2 {
    const REGISTER_COUNT: usize = 4;
    const HAS_FMA: bool = false;

    #[inline(never)]
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R {
        code()
    }

    /// A call of `memcpy` is slower than the default method, but compiles much faster.
    #[inline]
    unsafe fn store_partial<const WIDTH: usize>(
        self,
        destination: *mut u8,
        start: usize,
        count: usize,
    ) {
        let bytes = self.to_lanes::<u8, VECTOR_BYTES>();
        // SAFETY: the source has `WIDTH >= count` bytes, and `count` bytes are writable.
        unsafe { bytes[start..][..WIDTH].as_ptr().copy_to_nonoverlapping(destination, count) }
    }

    #[inline]
    fn splat_i32(value: i32) -> Self {
        // SAFETY: the target has SSE2.
        Self([unsafe { _mm_set1_epi32(value) }; 4])
    }

    zip_blocks! {
        "sse2", Sse2;
        1 => _mm_unpacklo_epi8, _mm_unpackhi_epi8;
        2 => _mm_unpacklo_epi16, _mm_unpackhi_epi16;
        4 => _mm_unpacklo_epi32, _mm_unpackhi_epi32;
        _ => _mm_unpacklo_epi64, _mm_unpackhi_epi64;
    }

    registerwise! {
        #[inline] [0, 1, 2, 3]
        add(a, b) = _mm_add_ps(a, b);
        sub(a, b) = _mm_sub_ps(a, b);
        mul(a, b) = _mm_mul_ps(a, b);
        div(a, b) = _mm_div_ps(a, b);
        mul_add(a, b, c) = _mm_add_ps(_mm_mul_ps(a, b), c);
        sqrt(a) = _mm_sqrt_ps(a);
        max(a, b) = _mm_max_ps(a, b);
        min(a, b) = _mm_min_ps(a, b);
        less_than(a, b) = _mm_cmplt_ps(a, b);
        nan_mask(a) = _mm_cmpunord_ps(a, a);
        to_f32(a) = _mm_cvtepi32_ps(a);
        to_i32(a) = _mm_cvtps_epi32(a);
        add_f64(a, b) = _mm_add_pd(a, b);
        mul_f64(a, b) = _mm_mul_pd(a, b);
        sqrt_f64(a) = _mm_sqrt_pd(a);
        less_than_i32(a, b) = _mm_cmplt_epi32(a, b);
        max_i32(a, b) = select(_mm_cmpgt_epi32(a, b), a, b);
        min_i32(a, b) = select(_mm_cmplt_epi32(a, b), a, b);
        select(a, b, c) = select(a, b, c);
        and(a, b) = _mm_and_si128(a, b);
        or(a, b) = _mm_or_si128(a, b);
        xor(a, b) = _mm_xor_si128(a, b);
        add_i32(a, b) = _mm_add_epi32(a, b);
        sub_i32(a, b) = _mm_sub_epi32(a, b);
        add_i16(a, b) = _mm_add_epi16(a, b);
        sub_i16(a, b) = _mm_sub_epi16(a, b);
        mul_i16(a, b) = _mm_mullo_epi16(a, b);
        saturating_add_i16(a, b) = _mm_adds_epi16(a, b);
        halve_i16(a) = _mm_srai_epi16::<1>(a);
        max_i16(a, b) = _mm_max_epi16(a, b);
        max_u8(a, b) = _mm_max_epu8(a, b);
        min_u8(a, b) = _mm_min_epu8(a, b);
        dot_u8i8_small(sum, unsigned, signed) = {
            let even = _mm_madd_epi16(
                _mm_and_si128(unsigned, _mm_set1_epi16(255)),
                _mm_srai_epi16::<8>(_mm_slli_epi16::<8>(signed)),
            );
            let odd = _mm_madd_epi16(_mm_srli_epi16::<8>(unsigned), _mm_srai_epi16::<8>(signed));
            _mm_add_epi32(sum, _mm_add_epi32(even, odd))
        };
        dot_i16(sum, a, b) = _mm_add_epi32(sum, _mm_madd_epi16(a, b));
        pack_i16(a, b) = _mm_packs_epi32(a, b);
        pack_u8(a, b) = _mm_packus_epi16(a, b);
    }
}

#[inline(always)]
fn select(mask: __m128i, if_true: __m128i, if_false: __m128i) -> __m128i {
    // SAFETY: the target has SSE2.
    unsafe { _mm_or_si128(_mm_and_si128(mask, if_true), _mm_andnot_si128(mask, if_false)) }
}
