//! The instructions of AArch64 for which stable Rust has no intrinsic.

use core::arch::aarch64::int32x4_t;

/// Prefetches the cache line at `base + offset` into the cache of `LEVEL`.
#[inline(always)]
pub fn prefetch<const LEVEL: u8>(base: *const u8, offset: usize) {
    // SAFETY: a prefetch never faults, and has no visible effect.
    unsafe {
        core::arch::asm!(
            "prfm pldl{}keep, [{}, {}]",
            const LEVEL,
            in(reg) base.addr(),
            in(reg) offset,
            options(nomem, nostack, preserves_flags),
        );
    }
}

/// Defines a function that adds products of the bytes of `a` and `b` to the four integers of `sum`.
///
/// Without the option `pure`, calls and loads stay in program order. A tile that uses nearly all registers
/// would spill in another order.
macro_rules! instruction {
    (
        $(#[$doc:meta])* $name:ident$(<$lane:ident>)?, $feature:literal, $template:literal
        $(, $option:ident)?
    ) => {
        $(#[$doc])*
        #[inline]
        #[target_feature(enable = $feature)]
        pub fn $name$(<const $lane: i32>)?(mut sum: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
            // SAFETY: the instruction only computes on these registers.
            unsafe {
                core::arch::asm!(
                    $template,
                    inout(vreg) sum,
                    in(vreg) a,
                    in(vreg) b,
                    $(const $lane,)?
                    options($($option,)? nomem, nostack, preserves_flags),
                );
            }
            sum
        }
    };
}

instruction! {
    /// The dot product of each lane's signed bytes.
    sdot, "dotprod", "sdot {:v}.4s, {:v}.16b, {:v}.16b", pure
}
instruction! {
    /// [`sdot`] with lane `LANE` of `b` in every lane.
    sdot_lane<LANE>, "dotprod", "sdot {:v}.4s, {:v}.16b, {:v}.4b[{}]", pure
}
instruction! {
    /// The dot product of each lane's unsigned bytes in `a` and signed bytes in `b`.
    usdot, "i8mm", "usdot {:v}.4s, {:v}.16b, {:v}.16b", pure
}
instruction! {
    /// The 2x2 matrix of the dot products of the unsigned halves of `a` and the signed halves of `b`.
    usmmla, "i8mm", "usmmla {:v}.4s, {:v}.16b, {:v}.16b"
}
