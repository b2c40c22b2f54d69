//! The vector trait on AVX-512, and with VNNI where the CPU has it.

use crate::simd::hints::unroll;
use crate::simd::registers::{registerwise, zip_blocks};
use crate::simd::vector::Vector;
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Avx512<const VNNI: bool>([__m512i; 1]);

const ROUND_DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;

// SAFETY: the type is one register, and `Level` dispatches to it only if CPUID reports its
// features.
unsafe impl<const VNNI: bool> Vector for Avx512<VNNI> {
    const REGISTER_COUNT: usize = 32;
    const HAS_MEMORY_OPERANDS: bool = true;
    const HAS_ROUND_DOWN: bool = true;

    #[inline(never)]
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,bmi1,popcnt")]
        fn with_avx512<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,avx512vnni,bmi1,popcnt")]
        fn with_avx512_vnni<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        // SAFETY: `Self` proves that the CPU supports the features of the selected function.
        unsafe { if const { VNNI } { with_avx512_vnni(code) } else { with_avx512(code) } }
    }

    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        // SAFETY: `Self` proves AVX-512 support.
        Self([unsafe { _mm512_set1_epi32(value) }])
    }

    #[inline(always)]
    fn splat_i64(value: i64) -> Self {
        // SAFETY: `Self` proves AVX-512 support.
        Self([unsafe { _mm512_set1_epi64(value) }])
    }

    #[inline(always)]
    unsafe fn store_partial<const WIDTH: usize>(
        self,
        destination: *mut u8,
        start: usize,
        count: usize,
    ) {
        let (register, mask) = (self.0[0], u64::MAX >> (64 - count));
        // A narrow store crosses fewer cache lines and pages, which costs time even if masked.
        // SAFETY: the mask enables only the `count` writable bytes.
        unsafe {
            let part = match start / 16 {
                0 => register,
                1 => _mm512_alignr_epi32::<4>(register, register),
                2 => _mm512_alignr_epi32::<8>(register, register),
                _ => _mm512_alignr_epi32::<12>(register, register),
            };
            match WIDTH {
                ..=16 => _mm_mask_storeu_epi8(
                    destination.cast(),
                    mask as u16,
                    _mm512_castsi512_si128(part),
                ),
                17..=32 => _mm256_mask_storeu_epi8(
                    destination.cast(),
                    mask as u32,
                    _mm512_castsi512_si256(part),
                ),
                _ => _mm512_mask_storeu_epi8(destination.cast(), mask, part),
            }
        }
    }

    registerwise! {
        features: "avx512f,avx512dq,avx512bw,avx512vl", Avx512<VNNI>, [0]
        add(a, b) = _mm512_add_ps(a, b);
        sub(a, b) = _mm512_sub_ps(a, b);
        mul(a, b) = _mm512_mul_ps(a, b);
        div(a, b) = _mm512_div_ps(a, b);
        mul_add(a, b, c) = _mm512_fmadd_ps(a, b, c);
        sqrt(a) = _mm512_sqrt_ps(a);
        max(a, b) = _mm512_max_ps(a, b);
        min(a, b) = _mm512_min_ps(a, b);
        less_than(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b));
        nan_mask(a) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_UNORD_Q>(a, a));
        to_f32(a) = _mm512_cvtepi32_ps(a);
        to_i32(a) = _mm512_cvtps_epi32(a);
        add_f64(a, b) = _mm512_add_pd(a, b);
        mul_f64(a, b) = _mm512_mul_pd(a, b);
        sqrt_f64(a) = _mm512_sqrt_pd(a);
        less_than_i32(a, b) = _mm512_movm_epi32(_mm512_cmplt_epi32_mask(a, b));
        max_i32(a, b) = _mm512_max_epi32(a, b);
        min_i32(a, b) = _mm512_min_epi32(a, b);
        widen_f16(a) = _mm512_cvtph_ps(_mm512_castsi512_si256(a));
        narrow_f16(a) = _mm512_castsi256_si512(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a));
        select(a, b, c) = _mm512_mask_blend_epi32(_mm512_movepi32_mask(a), c, b);
        and(a, b) = _mm512_and_si512(a, b);
        or(a, b) = _mm512_or_si512(a, b);
        xor(a, b) = _mm512_xor_si512(a, b);
        add_i32(a, b) = _mm512_add_epi32(a, b);
        sub_i32(a, b) = _mm512_sub_epi32(a, b);
        mul_i32(a, b) = _mm512_mullo_epi32(a, b);
        shift_left(a, bits) = _mm512_sllv_epi32(a, bits);
        shift_right(a, bits) = _mm512_srav_epi32(a, bits);
        mul_shift(a, b, addend, shift) = {
            let even = mul_shift_even([a, b, addend, shift]);
            let odd = mul_shift_even([swap_adjacent_lanes(a), swap_adjacent_lanes(b), swap_adjacent_lanes(addend), swap_adjacent_lanes(shift)]);
            _mm512_mask_shuffle_epi32::<0b1011_0001>(even, 0xaaaa, odd)
        };
        saturating_add_i16(a, b) = _mm512_adds_epi16(a, b);
        halve_i16(a) = _mm512_srai_epi16::<1>(a);
        max_i16(a, b) = _mm512_max_epi16(a, b);
        max_u8(a, b) = _mm512_max_epu8(a, b);
        min_u8(a, b) = _mm512_min_epu8(a, b);
        scale_round_down(x, high, low, offset) = {
            let x = _mm512_cvtepi32_ps(x);
            let small = _mm512_fmadd_round_ps::<ROUND_DOWN>(x, low, offset);
            _mm512_cvt_roundps_epi32::<ROUND_DOWN>(_mm512_fmadd_round_ps::<ROUND_DOWN>(x, high, small))
        };
        dot_u8i8(sum, unsigned, signed) = {
            assert!(VNNI, "without VNNI, int8 kernels run on AVX2");
            _mm512_dpbusd_epi32(sum, unsigned, signed)
        };
        dot_i16(sum, a, b) = if const { VNNI } {
            _mm512_dpwssd_epi32(sum, a, b)
        } else {
            _mm512_add_epi32(sum, _mm512_madd_epi16(a, b))
        };
        transpose_bytes(a) = _mm512_shuffle_epi8(a, _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400));
        permute_lanes(a, table) = _mm512_permutexvar_epi32(a, table);
        shuffle_bytes(a, indices) = _mm512_shuffle_epi8(a, indices);
        pack_i16(a, b) = _mm512_packs_epi32(a, b);
        pack_u8(a, b) = _mm512_packus_epi16(a, b);
        transpose_lanes(a) = {
            let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            _mm512_permutexvar_epi32(order, a)
        };
    }

    zip_blocks! {
        "avx512f,avx512bw", Avx512<VNNI>;
        1 => _mm512_unpacklo_epi8, _mm512_unpackhi_epi8;
        2 => _mm512_unpacklo_epi16, _mm512_unpackhi_epi16;
        4 => _mm512_unpacklo_epi32, _mm512_unpackhi_epi32;
        _ => _mm512_unpacklo_epi64, _mm512_unpackhi_epi64;
    }

    #[inline(always)]
    unsafe fn load_blocks([a, b, c, d]: [*const u8; 4]) -> Self {
        // SAFETY: `Self` proves AVX-512 support, and a block is readable at each address.
        unsafe {
            let low = _mm512_castsi256_si512(_mm256_loadu2_m128i(b.cast(), a.cast()));
            Self([_mm512_inserti64x4::<1>(low, _mm256_loadu2_m128i(d.cast(), c.cast()))])
        }
    }

    #[inline(always)]
    fn shuffle_xor<const DISTANCE: usize>(self) -> Self {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe {
            let order = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            Self([_mm512_permutexvar_epi32(
                _mm512_xor_si512(order, _mm512_set1_epi32(DISTANCE as i32)),
                self.0[0],
            )])
        }
    }

    #[inline(always)]
    fn nonzero_mask(self) -> u16 {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe { _mm512_test_epi32_mask(self.0[0], self.0[0]) }
    }

    #[inline(always)]
    fn interleave_bytes([Self([a]), Self([b]), Self([c]), Self([d])]: [Self; 4]) -> [Self; 4] {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe {
            let (ab_low, ab_high) = (_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b));
            let (cd_low, cd_high) = (_mm512_unpacklo_epi8(c, d), _mm512_unpackhi_epi8(c, d));
            [
                Self([_mm512_unpacklo_epi16(ab_low, cd_low)]),
                Self([_mm512_unpackhi_epi16(ab_low, cd_low)]),
                Self([_mm512_unpacklo_epi16(ab_high, cd_high)]),
                Self([_mm512_unpackhi_epi16(ab_high, cd_high)]),
            ]
        }
    }

    #[inline(always)]
    fn zip(self, b: Self) -> [Self; 2] {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            [
                Self([_mm512_permutex2var_epi32(self.0[0], low, b.0[0])]),
                Self([_mm512_permutex2var_epi32(self.0[0], high, b.0[0])]),
            ]
        }
    }

    #[inline(always)]
    fn unzip(self, b: Self) -> [Self; 2] {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe {
            let even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
            let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
            [
                Self([_mm512_permutex2var_epi32(self.0[0], even, b.0[0])]),
                Self([_mm512_permutex2var_epi32(self.0[0], odd, b.0[0])]),
            ]
        }
    }

    #[inline(always)]
    fn widen<const SIZE: usize>(self) -> Self {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe {
            match SIZE {
                1 => Self([_mm512_cvtepu8_epi32(_mm512_castsi512_si128(self.0[0]))]),
                2 => Self([_mm512_cvtepu16_epi32(_mm512_castsi512_si256(self.0[0]))]),
                _ => self,
            }
        }
    }

    #[inline(always)]
    fn narrow<const SIZE: usize>(self) -> Self {
        // SAFETY: `Self` proves AVX-512 support.
        unsafe {
            match SIZE {
                1 => Self([_mm512_castsi128_si512(_mm512_cvtepi32_epi8(self.0[0]))]),
                2 => Self([_mm512_castsi256_si512(_mm512_cvtepi32_epi16(self.0[0]))]),
                _ => self,
            }
        }
    }

    #[inline(always)]
    fn lookup_i32(self, table: &[i32; 256]) -> Self {
        let indices = self.0[0];
        // SAFETY: `Self` proves AVX-512 support, and the table is 16 registers long.
        unsafe {
            let mut candidates = [indices; 8];
            unroll!(index < 8, {
                let [low, high] = table.as_ptr().cast::<[__m512i; 2]>().add(index).read_unaligned();
                candidates[index] = _mm512_permutex2var_epi32(low, indices, high);
            });
            unroll!(bit < 3, {
                let is_odd = _mm512_test_epi32_mask(indices, _mm512_set1_epi32(32 << bit));
                unroll!(index < 4, {
                    candidates[index] = _mm512_mask_blend_epi32(
                        is_odd,
                        candidates[2 * index],
                        candidates[2 * index + 1],
                    )
                });
            });
            Self([candidates[0]])
        }
    }

    /// `vpermb` needs VBMI, so this permutes 16-bit pairs of entries and then selects one byte.
    #[inline(always)]
    fn lookup_u8(self, table: &[u8; 256]) -> Self {
        const ODD_BYTES: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let indices = self.0[0];
        // SAFETY: `Self` proves AVX-512 support, and the table is four registers long.
        unsafe {
            let [a, b, c, d] = table.as_ptr().cast::<[__m512i; 4]>().read_unaligned();
            let mut pairs = [_mm512_srli_epi16::<1>(indices), _mm512_srli_epi16::<9>(indices)];
            for pair in &mut pairs {
                *pair = _mm512_mask_blend_epi16(
                    _mm512_test_epi16_mask(*pair, _mm512_set1_epi16(64)),
                    _mm512_permutex2var_epi16(a, *pair, b),
                    _mm512_permutex2var_epi16(c, *pair, d),
                );
            }
            Self([_mm512_mask_blend_epi8(
                _mm512_test_epi8_mask(indices, _mm512_set1_epi8(1)),
                _mm512_mask_blend_epi8(ODD_BYTES, pairs[0], _mm512_slli_epi16::<8>(pairs[1])),
                _mm512_mask_blend_epi8(ODD_BYTES, _mm512_srli_epi16::<8>(pairs[0]), pairs[1]),
            )])
        }
    }
}

/// Exchanges even and odd lanes.
///
/// # Safety
///
/// The CPU must support AVX-512F.
#[inline(always)]
unsafe fn swap_adjacent_lanes(lanes: __m512i) -> __m512i {
    // SAFETY: the intrinsics access no memory, and need only AVX-512F.
    unsafe { _mm512_shuffle_epi32::<0b1011_0001>(lanes) }
}

/// [`Vector::mul_shift`] on the even lanes.
///
/// # Safety
///
/// The CPU must support AVX-512F.
#[inline(always)]
unsafe fn mul_shift_even([a, b, addend, shift]: [__m512i; 4]) -> __m512i {
    // SAFETY: the intrinsics access no memory, and need only AVX-512F.
    unsafe {
        let one = _mm512_set1_epi64(1);
        let shift = _mm512_and_si512(shift, _mm512_set1_epi64(63));
        let half = _mm512_srli_epi64::<1>(_mm512_sllv_epi64(one, shift));
        let addend = _mm512_add_epi64(_mm512_mul_epi32(addend, one), half);
        _mm512_srav_epi64(_mm512_add_epi64(_mm512_mul_epi32(a, b), addend), shift)
    }
}
