//! The vector trait on AVX2 with FMA, and with AVX-VNNI where the CPU has it.

use crate::simd::registers::{cast, registerwise, zip_blocks};
use crate::simd::unroll;
use crate::simd::vector::{Int8Dot, Vector};
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Avx2<const VNNI: bool>([__m256i; 2]);

// SAFETY: the type is two registers, and `Level` dispatches to it only if CPUID reports its
// features.
unsafe impl<const VNNI: bool> Vector for Avx2<VNNI> {
    const REGISTER_COUNT: usize = 8;
    const HAS_MEMORY_OPERANDS: bool = true;
    const INT8_DOT: Int8Dot = if VNNI { Int8Dot::Unsigned } else { Int8Dot::Magnitude };

    #[inline(never)]
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c,bmi1,popcnt")]
        fn with_avx2<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        #[target_feature(enable = "avx2,fma,f16c,bmi1,popcnt,avxvnni")]
        fn with_avx2_vnni<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        // SAFETY: `Self` proves that the CPU supports the features of the selected function.
        unsafe { if const { VNNI } { with_avx2_vnni(code) } else { with_avx2(code) } }
    }

    #[inline(always)]
    fn keep_order(self) -> Self {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn keep_registers([mut low, mut high]: [__m256i; 2]) -> [__m256i; 2] {
            // SAFETY: the template is only a comment, so it has no effect.
            unsafe {
                core::arch::asm!("/* {} {} */", inout(ymm_reg) low, inout(ymm_reg) high, options(nomem, nostack, preserves_flags))
            };
            [low, high]
        }
        // SAFETY: `Self` proves AVX2 support.
        Self(unsafe { keep_registers(self.0) })
    }

    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        Self([unsafe { _mm256_set1_epi32(value) }; 2])
    }

    #[inline(always)]
    fn splat_i64(value: i64) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        Self([unsafe { _mm256_set1_epi64x(value) }; 2])
    }

    registerwise! {
        features: "avx2,fma", Avx2<VNNI>, [0, 1]
        add(a, b) = _mm256_add_ps(a, b);
        sub(a, b) = _mm256_sub_ps(a, b);
        mul(a, b) = _mm256_mul_ps(a, b);
        div(a, b) = _mm256_div_ps(a, b);
        mul_add(a, b, c) = _mm256_fmadd_ps(a, b, c);
        sqrt(a) = _mm256_sqrt_ps(a);
        max(a, b) = _mm256_max_ps(a, b);
        min(a, b) = _mm256_min_ps(a, b);
        less_than(a, b) = _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        nan_mask(a) = _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a);
        to_f32(a) = _mm256_cvtepi32_ps(a);
        to_i32(a) = _mm256_cvtps_epi32(a);
        add_f64(a, b) = _mm256_add_pd(a, b);
        mul_f64(a, b) = _mm256_mul_pd(a, b);
        sqrt_f64(a) = _mm256_sqrt_pd(a);
        less_than_i32(a, b) = _mm256_cmpgt_epi32(b, a);
        max_i32(a, b) = _mm256_max_epi32(a, b);
        min_i32(a, b) = _mm256_min_epi32(a, b);
        select(a, b, c) = _mm256_blendv_ps(c, b, a);
        and(a, b) = _mm256_and_si256(a, b);
        or(a, b) = _mm256_or_si256(a, b);
        xor(a, b) = _mm256_xor_si256(a, b);
        add_i32(a, b) = _mm256_add_epi32(a, b);
        sub_i32(a, b) = _mm256_sub_epi32(a, b);
        mul_i32(a, b) = _mm256_mullo_epi32(a, b);
        shift_left(a, bits) = _mm256_sllv_epi32(a, bits);
        shift_right(a, bits) = _mm256_srav_epi32(a, bits);
        mul_shift(a, b, addend, shift) = {
            let operands = [a, b, addend, shift];
            let odd_operands = [swap_adjacent_lanes(a), swap_adjacent_lanes(b), swap_adjacent_lanes(addend), swap_adjacent_lanes(shift)];
            let high_shift = _mm256_sub_epi32(shift, _mm256_set1_epi32(33));
            // A shift above 32 drops the low word of each sum, and rounds within the high word.
            if _mm256_movemask_ps(cast(high_shift)) == 0 {
                let even = swap_adjacent_lanes(mul_add_even(operands));
                let doubled = _mm256_srav_epi32(_mm256_blend_epi32::<0xaa>(even, mul_add_even(odd_operands)), high_shift);
                _mm256_srai_epi32::<1>(_mm256_add_epi32(doubled, _mm256_set1_epi32(1)))
            } else {
                _mm256_blend_epi32::<0xaa>(mul_shift_even(operands), swap_adjacent_lanes(mul_shift_even(odd_operands)))
            }
        };
        mul_high(a, b) = {
            let odd = _mm256_mul_epi32(swap_adjacent_lanes(a), swap_adjacent_lanes(b));
            _mm256_blend_epi32::<0xaa>(swap_adjacent_lanes(_mm256_mul_epi32(a, b)), odd)
        };
        mul_signum(a, b) = _mm256_sign_epi32(a, b);
        add_i16(a, b) = _mm256_add_epi16(a, b);
        sub_i16(a, b) = _mm256_sub_epi16(a, b);
        mul_i16(a, b) = _mm256_mullo_epi16(a, b);
        saturating_add_i16(a, b) = _mm256_adds_epi16(a, b);
        halve_i16(a) = _mm256_srai_epi16::<1>(a);
        max_i16(a, b) = _mm256_max_epi16(a, b);
        max_u8(a, b) = _mm256_max_epu8(a, b);
        min_u8(a, b) = _mm256_min_epu8(a, b);
        dot_u8i8(sum, unsigned, signed) = if const { VNNI } {
            _mm256_dpbusd_avx_epi32(sum, unsigned, signed)
        } else {
            // Both factors are at most 128 in magnitude, so `vpmaddubsw` cannot saturate.
            let is_negative = _mm256_cmpgt_epi8(_mm256_setzero_si256(), signed);
            let flips = _mm256_add_epi8(is_negative, _mm256_set1_epi8(i8::MIN));
            add_byte_products(sum, _mm256_abs_epi8(signed), _mm256_xor_si256(unsigned, flips))
        };
        dot_magnitudes(sum, a, b) = {
            let is_negative = _mm256_cmpgt_epi8(_mm256_setzero_si256(), a);
            add_byte_products(sum, _mm256_abs_epi8(a), _mm256_xor_si256(b, is_negative))
        };
        dot_u8i8_small(sum, unsigned, signed) = add_byte_products(sum, unsigned, signed);
        dot_i16(sum, a, b) = if const { VNNI } {
            _mm256_dpwssd_avx_epi32(sum, a, b)
        } else {
            _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
        };
        lookup_in_block(a, table) = _mm256_permutevar_ps(table, a);
        transpose_bytes(a) = {
            let order = _mm_set_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400);
            _mm256_shuffle_epi8(a, _mm256_broadcastsi128_si256(order))
        };
        shuffle_bytes(a, indices) = _mm256_shuffle_epi8(a, indices);
        pack_i16(a, b) = _mm256_packs_epi32(a, b);
        pack_u8(a, b) = _mm256_packus_epi16(a, b);
    }

    zip_blocks! {
        "avx2", Avx2<VNNI>;
        1 => _mm256_unpacklo_epi8, _mm256_unpackhi_epi8;
        2 => _mm256_unpacklo_epi16, _mm256_unpackhi_epi16;
        4 => _mm256_unpacklo_epi32, _mm256_unpackhi_epi32;
        _ => _mm256_unpacklo_epi64, _mm256_unpackhi_epi64;
    }

    #[inline(always)]
    unsafe fn load_blocks([a, b, c, d]: [*const u8; 4]) -> Self {
        // SAFETY: `Self` proves AVX2 support, and a block is readable at each address.
        unsafe {
            Self([_mm256_loadu2_m128i(b.cast(), a.cast()), _mm256_loadu2_m128i(d.cast(), c.cast())])
        }
    }

    #[inline(always)]
    unsafe fn load_widened_bytes(source: *const u8) -> Self {
        // SAFETY: `Self` proves AVX2 support, and the 16 bytes are readable.
        unsafe {
            let (low, high) =
                (_mm_loadl_epi64(source.cast()), _mm_loadl_epi64(source.add(8).cast()));
            Self([_mm256_cvtepu8_epi32(low), _mm256_cvtepu8_epi32(high)])
        }
    }

    #[inline(always)]
    fn widen_f16(self) -> Self {
        // SAFETY: `Self` proves F16C support, and casts are between registers.
        unsafe {
            let [low, high]: [__m128i; 2] = cast(self.0[0]);
            Self([cast(_mm256_cvtph_ps(low)), cast(_mm256_cvtph_ps(high))])
        }
    }

    #[inline(always)]
    fn narrow_f16(self) -> Self {
        // SAFETY: `Self` proves F16C support, and casts are between registers.
        unsafe {
            let low = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(self.0[0]));
            let high = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(self.0[1]));
            Self([_mm256_set_m128i(high, low); 2])
        }
    }

    #[inline(always)]
    fn shuffle_xor<const DISTANCE: usize>(self) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            let order = _mm256_xor_si256(
                _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                _mm256_set1_epi32(DISTANCE as i32),
            );
            let (low, high) = (self.0[DISTANCE / 8], self.0[1 - DISTANCE / 8]);
            Self([
                _mm256_permutevar8x32_epi32(low, order),
                _mm256_permutevar8x32_epi32(high, order),
            ])
        }
    }

    #[inline(always)]
    fn zip(self, b: Self) -> [Self; 2] {
        let mut zipped = [self; 2];
        for (half, zipped) in zipped.iter_mut().enumerate() {
            // SAFETY: `Self` proves AVX2 support.
            zipped.0 = unsafe {
                let (low, high) = (
                    _mm256_unpacklo_epi32(self.0[half], b.0[half]),
                    _mm256_unpackhi_epi32(self.0[half], b.0[half]),
                );
                [
                    _mm256_permute2x128_si256::<0x20>(low, high),
                    _mm256_permute2x128_si256::<0x31>(low, high),
                ]
            };
        }
        zipped
    }

    #[inline(always)]
    fn unzip(self, b: Self) -> [Self; 2] {
        let mut parts = [self; 2];
        for (half, Self([low, high])) in [(0, self), (1, b)] {
            // SAFETY: `Self` proves AVX2 support.
            unsafe {
                let even = _mm256_shuffle_ps::<0b1000_1000>(cast(low), cast(high));
                let odd = _mm256_shuffle_ps::<0b1101_1101>(cast(low), cast(high));
                parts[0].0[half] = _mm256_permute4x64_epi64::<0b1101_1000>(cast(even));
                parts[1].0[half] = _mm256_permute4x64_epi64::<0b1101_1000>(cast(odd));
            }
        }
        parts
    }

    #[inline(always)]
    fn widen<const SIZE: usize>(self) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            let first = _mm256_castsi256_si128(self.0[0]);
            match SIZE {
                1 => Self([
                    _mm256_cvtepu8_epi32(first),
                    _mm256_cvtepu8_epi32(_mm_srli_si128::<8>(first)),
                ]),
                2 => Self([
                    _mm256_cvtepu16_epi32(first),
                    _mm256_cvtepu16_epi32(_mm256_extracti128_si256::<1>(self.0[0])),
                ]),
                _ => self,
            }
        }
    }

    #[inline(always)]
    fn widen_u8_to_i16(self) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            Self([
                _mm256_cvtepu8_epi16(_mm256_castsi256_si128(self.0[0])),
                _mm256_cvtepu8_epi16(_mm256_extracti128_si256::<1>(self.0[0])),
            ])
        }
    }

    #[inline(always)]
    fn zip_u8_to_i16(self, b: Self) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            // A broadcast costs only the load, and no shuffle then crosses a block.
            let a = _mm256_broadcastsi128_si256(_mm256_castsi256_si128(self.0[0]));
            let b = _mm256_broadcastsi128_si256(_mm256_castsi256_si128(b.0[0]));
            let pairs = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            let order = opaque_register(_mm256_or_si256(pairs, _mm256_set1_epi16(i16::MIN)));
            Self([
                _mm256_shuffle_epi8(_mm256_unpacklo_epi8(a, b), order),
                _mm256_shuffle_epi8(_mm256_unpackhi_epi8(a, b), order),
            ])
        }
    }

    #[inline(always)]
    fn narrow<const SIZE: usize>(self) -> Self {
        let Self([low, high]) = self.and(Self::splat_i32(if SIZE == 1 { 0xff } else { 0xffff }));
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            let words = _mm256_permute4x64_epi64::<0b1101_1000>(_mm256_packus_epi32(low, high));
            match SIZE {
                1 => Self(
                    [_mm256_permute4x64_epi64::<0b1101_1000>(_mm256_packus_epi16(words, words)); 2],
                ),
                2 => Self([words; 2]),
                _ => self,
            }
        }
    }

    #[inline(always)]
    fn permute_lanes(self, Self([low, high]): Self) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        let [low, high] = unsafe {
            [
                Self([
                    _mm256_permutevar8x32_epi32(low, self.0[0]),
                    _mm256_permutevar8x32_epi32(low, self.0[1]),
                ]),
                Self([
                    _mm256_permutevar8x32_epi32(high, self.0[0]),
                    _mm256_permutevar8x32_epi32(high, self.0[1]),
                ]),
            ]
        };
        // Here `select` reads only the top bit.
        self.shift_left(Self::splat_i32(28)).select(high, low)
    }

    #[inline(always)]
    fn lookup_u8(self, table: &[u8; 256]) -> Self {
        // Each half of the table has 8 rows of 16 entries. `vpshufb` gives zero for a negative index, so an
        // index accumulates the XOR differences of all rows up to its own.
        let mut indices = self.and(Self::splat_i32(0x7f7f_7f7f));
        let mut halves = [Self::splat_i32(0); 2];
        unroll!(row < 8, {
            // SAFETY: `Self` proves AVX2 support, and each load is a row of the table.
            unsafe {
                unroll!(half < 2, {
                    let entries = table.as_ptr().add(128 * half + 16 * row);
                    let mut difference = Self::load_blocks([entries; 4]);
                    if row > 0 {
                        difference = difference.xor(Self::load_blocks([entries.sub(16); 4]));
                    }
                    halves[half] = halves[half].xor(difference.shuffle_bytes(indices));
                });
                unroll!(part < 2, {
                    indices.0[part] = _mm256_sub_epi8(indices.0[part], _mm256_set1_epi8(16))
                });
            }
        });
        let [Self(low), Self(high)] = halves;
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            Self([
                _mm256_blendv_epi8(low[0], high[0], self.0[0]),
                _mm256_blendv_epi8(low[1], high[1], self.0[1]),
            ])
        }
    }

    #[inline(always)]
    fn nonzero_mask(self) -> u16 {
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            let zero = _mm256_setzero_si256();
            let low = _mm256_movemask_ps(cast(_mm256_cmpeq_epi32(self.0[0], zero)));
            let high = _mm256_movemask_ps(cast(_mm256_cmpeq_epi32(self.0[1], zero)));
            !(low | high << 8) as u16
        }
    }

    #[inline(always)]
    fn interleave_bytes(mut sources: [Self; 4]) -> [Self; 4] {
        for half in 0..2 {
            let [a, b, c, d] =
                [sources[0].0[half], sources[1].0[half], sources[2].0[half], sources[3].0[half]];
            // SAFETY: `Self` proves AVX2 support.
            unsafe {
                let (ab_low, ab_high) = (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_epi8(c, d), _mm256_unpackhi_epi8(c, d));
                sources[0].0[half] = _mm256_unpacklo_epi16(ab_low, cd_low);
                sources[1].0[half] = _mm256_unpackhi_epi16(ab_low, cd_low);
                sources[2].0[half] = _mm256_unpacklo_epi16(ab_high, cd_high);
                sources[3].0[half] = _mm256_unpackhi_epi16(ab_high, cd_high);
            }
        }
        sources
    }

    #[inline(always)]
    fn transpose_lanes(self) -> Self {
        // SAFETY: `Self` proves AVX2 support.
        unsafe {
            let order = _mm256_setr_epi32(0, 4, 2, 6, 1, 5, 3, 7);
            let low = _mm256_permutevar8x32_epi32(self.0[0], order);
            let high = _mm256_permutevar8x32_epi32(self.0[1], order);
            Self([_mm256_unpacklo_epi64(low, high), _mm256_unpackhi_epi64(low, high)])
        }
    }
}

/// Adds each lane's four byte products to `sum`. The sum of each pair saturates to 16 bits.
///
/// # Safety
///
/// The CPU must support AVX2.
#[inline(always)]
unsafe fn add_byte_products(sum: __m256i, unsigned: __m256i, signed: __m256i) -> __m256i {
    // SAFETY: the intrinsics access no memory, and need only AVX2.
    unsafe {
        let pairs = _mm256_maddubs_epi16(unsigned, signed);
        _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
    }
}

/// Hides a shuffle's indices, so that the optimizer does not replace it by slower ones.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque_register(mut register: __m256i) -> __m256i {
    // SAFETY: the template is only a comment, so it has no effect.
    unsafe {
        core::arch::asm!("/* {} */", inout(ymm_reg) register, options(pure, nomem, nostack, preserves_flags))
    };
    register
}

/// Exchanges even and odd lanes.
///
/// # Safety
///
/// The CPU must support AVX2.
#[inline(always)]
unsafe fn swap_adjacent_lanes(lanes: __m256i) -> __m256i {
    // SAFETY: the intrinsics access no memory, and need only AVX2.
    unsafe { _mm256_shuffle_epi32::<0b1011_0001>(lanes) }
}

/// The 64-bit `a * b + addend` of the even lanes.
///
/// # Safety
///
/// The CPU must support AVX2.
#[inline(always)]
unsafe fn mul_add_even([a, b, addend, _]: [__m256i; 4]) -> __m256i {
    // SAFETY: the intrinsics access no memory, and need only AVX2.
    unsafe {
        _mm256_add_epi64(_mm256_mul_epi32(a, b), _mm256_mul_epi32(addend, _mm256_set1_epi64x(1)))
    }
}

/// [`Vector::mul_shift`] on the even lanes.
///
/// # Safety
///
/// The CPU must support AVX2.
#[inline(always)]
unsafe fn mul_shift_even(operands @ [.., shift]: [__m256i; 4]) -> __m256i {
    // SAFETY: the intrinsics access no memory, and need only AVX2.
    unsafe {
        let (one, sign) = (_mm256_set1_epi64x(1), _mm256_set1_epi64x(i64::MIN));
        let shift = _mm256_and_si256(shift, _mm256_set1_epi64x(63));
        let half = _mm256_srli_epi64::<1>(_mm256_sllv_epi64(one, shift));
        // AVX2 has no arithmetic 64-bit shift: bias by 2^63, shift, and subtract the shifted bias.
        let sum = _mm256_add_epi64(mul_add_even(operands), _mm256_add_epi64(half, sign));
        let biased = _mm256_srlv_epi64(sum, shift);
        _mm256_sub_epi64(biased, _mm256_srlv_epi64(sign, shift))
    }
}
