//! Interleaves and deinterleaves the `SIZE`-byte elements of two NEON registers.

use crate::simd::registers::cast;
use core::arch::aarch64::*;

#[inline(always)]
pub fn zip_registers<const SIZE: usize>(a: int32x4_t, b: int32x4_t) -> [int32x4_t; 2] {
    // SAFETY: the target has NEON, and every cast is between registers.
    unsafe {
        match SIZE {
            1 => [cast(vzip1q_s8(cast(a), cast(b))), cast(vzip2q_s8(cast(a), cast(b)))],
            2 => [cast(vzip1q_s16(cast(a), cast(b))), cast(vzip2q_s16(cast(a), cast(b)))],
            4 => [vzip1q_s32(a, b), vzip2q_s32(a, b)],
            _ => [cast(vzip1q_s64(cast(a), cast(b))), cast(vzip2q_s64(cast(a), cast(b)))],
        }
    }
}

#[inline(always)]
pub fn unzip_registers<const SIZE: usize>(a: int32x4_t, b: int32x4_t) -> [int32x4_t; 2] {
    // SAFETY: the target has NEON, and every cast is between registers.
    unsafe {
        match SIZE {
            1 => [cast(vuzp1q_s8(cast(a), cast(b))), cast(vuzp2q_s8(cast(a), cast(b)))],
            2 => [cast(vuzp1q_s16(cast(a), cast(b))), cast(vuzp2q_s16(cast(a), cast(b)))],
            _ => [vuzp1q_s32(a, b), vuzp2q_s32(a, b)],
        }
    }
}
