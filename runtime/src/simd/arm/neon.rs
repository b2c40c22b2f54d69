//! The vector trait on Arm's NEON, and with its int8 extensions where the CPU has them.

use crate::simd::arm::instructions::{sdot, usdot};
use crate::simd::arm::shuffles::{unzip_registers, zip_registers};
use crate::simd::block_shuffles::block_shuffles;
use crate::simd::hints::unroll;
use crate::simd::registers::{cast, registerwise};
use crate::simd::vector::{Int8Dot, LANES, Vector, array_from_fn};
use core::arch::aarch64::*;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Neon<const DOT: bool, const I8MM: bool>([int32x4_t; 4]);

// SAFETY: the type is four registers. The compile target has NEON, and `Level` sets `DOT` only with
// `dotprod`, and `I8MM` only with `i8mm` too.
unsafe impl<const DOT: bool, const I8MM: bool> Vector for Neon<DOT, I8MM> {
    const REGISTER_COUNT: usize = 8;
    const INT8_DOT: Int8Dot = if I8MM { Int8Dot::Unsigned } else { Int8Dot::Signed };
    const WIDENS_INT8: bool = !DOT;
    const IS_NEON: bool = true;
    const HAS_MATRIX_PRODUCT: bool = I8MM;

    #[inline(never)]
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "dotprod")]
        fn with_dotprod<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        #[target_feature(enable = "dotprod,i8mm")]
        fn with_i8mm<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        // SAFETY: `Self` proves that the CPU supports the features of the selected function.
        unsafe {
            if const { I8MM } {
                with_i8mm(code)
            } else if const { DOT } {
                with_dotprod(code)
            } else {
                code()
            }
        }
    }

    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        // SAFETY: the target has NEON.
        Self([unsafe { vdupq_n_s32(value) }; 4])
    }

    #[inline(always)]
    fn nonzero_mask(self) -> u16 {
        let bits = Self::from_lanes::<i32, LANES>(array_from_fn(|lane| 1 << lane));
        // SAFETY: the target has NEON.
        unsafe {
            let part = |index: usize| {
                vandq_s32(cast(vtstq_s32(self.0[index], self.0[index])), bits.0[index])
            };
            vaddvq_s32(vorrq_s32(vorrq_s32(part(0), part(1)), vorrq_s32(part(2), part(3)))) as u16
        }
    }

    registerwise! {
        #[inline(always)] [0, 1, 2, 3]
        add(a, b) = vaddq_f32(a, b);
        sub(a, b) = vsubq_f32(a, b);
        mul(a, b) = vmulq_f32(a, b);
        div(a, b) = vdivq_f32(a, b);
        mul_add(a, b, c) = vfmaq_f32(c, a, b);
        sqrt(a) = vsqrtq_f32(a);
        max(a, b) = vbslq_f32(vcgtq_f32(a, b), a, b);
        min(a, b) = vbslq_f32(vcltq_f32(a, b), a, b);
        less_than(a, b) = vcltq_f32(a, b);
        nan_mask(a) = vmvnq_u32(vceqq_f32(a, a));
        to_f32(a) = vcvtq_f32_s32(a);
        to_i32(a) = vcvtnq_s32_f32(a);
        add_f64(a, b) = vaddq_f64(a, b);
        mul_f64(a, b) = vmulq_f64(a, b);
        sqrt_f64(a) = vsqrtq_f64(a);
        less_than_i32(a, b) = vcltq_s32(a, b);
        max_i32(a, b) = vmaxq_s32(a, b);
        min_i32(a, b) = vminq_s32(a, b);
        select(a, b, c) = vbslq_s32(a, b, c);
        and(a, b) = vandq_s32(a, b);
        or(a, b) = vorrq_s32(a, b);
        xor(a, b) = veorq_s32(a, b);
        add_i32(a, b) = vaddq_s32(a, b);
        sub_i32(a, b) = vsubq_s32(a, b);
        mul_i32(a, b) = vmulq_s32(a, b);
        shift_left(a, bits) = vshlq_s32(a, bits);
        shift_right(a, bits) = vshlq_s32(a, vnegq_s32(bits));
        mul_shift(a, b, addend, shift) = {
            let right = vnegq_s32(shift);
            let low = vmlal_s32(vmovl_s32(vget_low_s32(addend)), vget_low_s32(a), vget_low_s32(b));
            let high = vmlal_high_s32(vmovl_high_s32(addend), a, b);
            let low = vrshlq_s64(low, vmovl_s32(vget_low_s32(right)));
            vmovn_high_s64(vmovn_s64(low), vrshlq_s64(high, vmovl_high_s32(right)))
        };
        lookup_in_block(a, table) = {
            let starts = vmulq_n_u32(vandq_u32(a, vdupq_n_u32(3)), 0x0404_0404);
            vqtbl1q_u8(table, vreinterpretq_u8_u32(vaddq_u32(starts, vdupq_n_u32(0x0302_0100))))
        };
        mul_high(a, b) = {
            let low = vmull_s32(vget_low_s32(a), vget_low_s32(b));
            vuzp2q_s32(cast(low), cast(vmull_high_s32(a, b)))
        };
        mul_shift_high(a, b, offset, shift) = {
            let product = vqdmulhq_s32(vshlq_n_s32::<1>(a), b);
            let sign = vorrq_s32(vshrq_n_s32::<31>(a), vdupq_n_s32(1));
            vrshlq_s32(vmlaq_s32(product, sign, offset), vnegq_s32(shift))
        };
        mul_signum(a, b) = vmulq_s32(a, vminq_s32(vmaxq_s32(b, vdupq_n_s32(-1)), vdupq_n_s32(1)));
        add_i16(a, b) = vaddq_s16(a, b);
        sub_i16(a, b) = vsubq_s16(a, b);
        mul_i16(a, b) = vmulq_s16(a, b);
        saturating_add_i16(a, b) = vqaddq_s16(a, b);
        halve_i16(a) = vshrq_n_s16::<1>(a);
        max_i16(a, b) = vmaxq_s16(a, b);
        max_u8(a, b) = vmaxq_u8(a, b);
        min_u8(a, b) = vminq_u8(a, b);
        dot_u8i8_small(sum, unsigned, signed) = {
            let (even, odd) = (vandq_u16(unsigned, vdupq_n_u16(255)), vshrq_n_u16::<8>(unsigned));
            let even = vmulq_s16(cast(even), vshrq_n_s16::<8>(vshlq_n_s16::<8>(signed)));
            vpadalq_s16(sum, vmlaq_s16(even, cast(odd), vshrq_n_s16::<8>(signed)))
        };
        transpose_bytes(a) = vqtbl1q_u8(a, cast([0x0c080400, 0x0d090501, 0x0e0a0602, 0x0f0b0703]));
        shuffle_bytes(a, indices) = vqtbl1q_u8(a, indices);
        pack_i16(a, b) = vqmovn_high_s32(vqmovn_s32(a), b);
        pack_u8(a, b) = vqmovun_high_s16(vqmovun_s16(a), b);
    }

    block_shuffles!(zip_registers, unzip_registers);

    #[inline(always)]
    fn dot_u8i8(mut self, unsigned: Self, signed: Self) -> Self {
        let centered = unsigned.xor(Self::from_lanes([128_u8; 64]));
        // SAFETY: `Self` proves that the CPU has the selected instructions, and casts are between registers.
        unsafe {
            if const { !DOT } {
                return self.accumulate_halves(
                    centered,
                    signed,
                    #[inline(always)]
                    |[low, high], a, b| {
                        let products = vmull_s8(vget_low_s8(cast(a)), vget_low_s8(cast(b)));
                        [
                            vpadalq_s16(low, products),
                            vpadalq_s16(high, vmull_high_s8(cast(a), cast(b))),
                        ]
                    },
                );
            }
            unroll!(index < 4, {
                self.0[index] = if const { I8MM } {
                    usdot(self.0[index], unsigned.0[index], signed.0[index])
                } else {
                    sdot(self.0[index], centered.0[index], signed.0[index])
                }
            });
        }
        self
    }

    #[inline(always)]
    fn dot_i16(self, a: Self, b: Self) -> Self {
        self.accumulate_halves(
            a,
            b,
            #[inline(always)]
            // SAFETY: the target has NEON, and every cast is between registers.
            |[low, high], a, b| unsafe {
                let low = vmlal_s16(low, vget_low_s16(cast(a)), vget_low_s16(cast(b)));
                [low, vmlal_high_s16(high, cast(a), cast(b))]
            },
        )
    }

    #[inline(always)]
    fn widen_f16(mut self) -> Self {
        for index in [1, 0] {
            // SAFETY: the instructions only compute on these registers.
            unsafe {
                core::arch::asm!(
                    "fcvtl {low:v}.4s, {halves:v}.4h",
                    "fcvtl2 {high:v}.4s, {halves:v}.8h",
                    halves = in(vreg) self.0[index],
                    low = out(vreg) self.0[2 * index],
                    high = lateout(vreg) self.0[2 * index + 1],
                    options(pure, nomem, nostack),
                );
            }
        }
        self
    }

    #[inline(always)]
    fn narrow_f16(mut self) -> Self {
        for index in [0, 1] {
            // SAFETY: the instructions only compute on these registers.
            unsafe {
                core::arch::asm!(
                    "fcvtn {halves:v}.4h, {low:v}.4s",
                    "fcvtn2 {halves:v}.8h, {high:v}.4s",
                    low = in(vreg) self.0[2 * index],
                    high = in(vreg) self.0[2 * index + 1],
                    halves = out(vreg) self.0[index],
                    options(pure, nomem, nostack),
                );
            }
        }
        self
    }

    #[inline(always)]
    fn permute_lanes(self, Self([a, b, c, d]): Self) -> Self {
        let mut bytes = self
            .and(Self::splat_i32(15))
            .mul_i32(Self::splat_i32(0x0404_0404))
            .add_i32(Self::splat_i32(0x0302_0100));
        for register in &mut bytes.0 {
            // SAFETY: the target has NEON, and every cast is between registers.
            *register = unsafe {
                cast(vqtbl4q_u8(uint8x16x4_t(cast(a), cast(b), cast(c), cast(d)), cast(*register)))
            };
        }
        bytes
    }

    #[inline(always)]
    fn lookup_u8(self, table: &[u8; 256]) -> Self {
        let mut result = self;
        for (quarter, entries) in (0..).zip(table.as_chunks::<64>().0) {
            for (&indices, result) in self.0.iter().zip(&mut result.0) {
                // SAFETY: the target has NEON, 64 entries are readable, and every cast is
                // between registers.
                *result = unsafe {
                    let local_indices = vsubq_u8(cast(indices), vdupq_n_u8(64 * quarter));
                    cast(vqtbx4q_u8(cast(*result), vld1q_u8_x4(entries.as_ptr()), local_indices))
                };
            }
        }
        result
    }
}

impl<const DOT: bool, const I8MM: bool> Neon<DOT, I8MM> {
    /// Calls `accumulate` on eight lanes of `self` at a time, with the low and then the high halves of those
    /// lanes in `a` and `b`. A tile's products share these shuffles.
    #[inline(always)]
    fn accumulate_halves(
        mut self,
        a: Self,
        b: Self,
        accumulate: impl Fn([int32x4_t; 2], int32x4_t, int32x4_t) -> [int32x4_t; 2],
    ) -> Self {
        unroll!(pair < 2, {
            let (low, high) = (2 * pair, 2 * pair + 1);
            let (a, b) = (
                unzip_registers::<2>(a.0[low], a.0[high]),
                unzip_registers::<2>(b.0[low], b.0[high]),
            );
            let sums = accumulate([self.0[low], self.0[high]], a[0], b[0]);
            [self.0[low], self.0[high]] = accumulate(sums, a[1], b[1]);
        });
        self
    }
}
