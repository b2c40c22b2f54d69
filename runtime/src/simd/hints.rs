//! Code generation hints: loop unrolling, optimization barriers and prefetch.

use crate::simd::vector::Vector;

/// Prefetches the cache line at `address` into L2.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    prefetch_into::<2>(address)
}

/// Prefetches the cache line at `address` into L1.
#[inline(always)]
pub(crate) fn prefetch_l1(address: *const u8) {
    prefetch_into::<1>(address)
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn prefetch_into<const LEVEL: u8>(address: *const u8) {
    // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
    unsafe {
        match LEVEL {
            1 => core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(
                address.cast(),
            ),
            _ => core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T1 }>(
                address.cast(),
            ),
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
#[inline(always)]
fn prefetch_into<const LEVEL: u8>(_address: *const u8) {
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    crate::simd::arm::instructions::prefetch::<LEVEL>(_address, 0);
}

/// Returns `index` through an optimization barrier. This prevents strength reduction from giving
/// each row of a tile its own pointer, which would spill or take an addition in each step.
#[inline(always)]
#[allow(unused_mut, reason = "other architectures have no barrier")]
pub(crate) fn opaque(mut index: usize) -> usize {
    #[cfg(any(
        all(target_arch = "x86_64", target_feature = "sse2"),
        all(target_arch = "aarch64", target_feature = "neon")
    ))]
    // SAFETY: the template is only a comment, so it has no effect.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) index, options(pure, nomem, nostack, preserves_flags))
    };
    index
}

/// The outcome of `INDEX < N`. Unlike a `const` block, it is evaluated once, and not for each closure.
struct IsBelow<const INDEX: usize, const N: usize>;

impl<const INDEX: usize, const N: usize> IsBelow<INDEX, N> {
    const VALUE: bool = {
        assert!(N <= 16);
        INDEX < N
    };
}

/// Calls `body` for each index below `N`, which is at most 16.
#[inline(always)]
pub(crate) fn for_each_unrolled<const N: usize>(mut body: impl FnMut(usize)) {
    macro_rules! calls {
        ($($index:literal)+) => { $(if IsBelow::<$index, N>::VALUE { body($index) })+ };
    }
    calls!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

/// As [`for_each_unrolled`], for an outer loop whose live values need 32 vector registers. With
/// fewer it stays a loop, which compiles much faster.
#[inline(always)]
pub(crate) fn for_each_unrolled_if_many_registers<V: Vector, const N: usize>(
    mut body: impl FnMut(usize),
) {
    if const { V::REGISTER_COUNT >= 32 } {
        return for_each_unrolled::<N>(body);
    }
    let mut index = 0;
    while opaque(index) < N {
        body(index);
        index += 1;
    }
}

/// Returns true if the loops along K are unrolled on `V`. A core that runs two threads is bound by its front end, where
/// the overhead of each iteration costs AVX2's small tiles up to a fifth of their speed.
pub(crate) const fn unrolls_k_loops<V: Vector>() -> bool {
    V::REGISTER_COUNT == 8 && !V::IS_NEON
}

/// Calls `step` `count` times, with `N` steps in each iteration if [`unrolls_k_loops`].
#[inline(always)]
pub(crate) fn repeat_steps<V: Vector, const N: usize>(mut count: usize, mut step: impl FnMut()) {
    if const { unrolls_k_loops::<V>() } {
        let mut iteration_count = count / N;
        while iteration_count != 0 {
            for_each_unrolled::<N>(
                #[inline(always)]
                |_| step(),
            );
            iteration_count = opaque(iteration_count) - 1;
        }
        count %= N;
    }
    while count != 0 {
        step();
        count = opaque(count) - 1;
    }
}

/// Unrolls a block for each index below a constant of at most 16, or 8 if it is an expression. The
/// optimizer does not always unroll a loop, and the accumulators that it indexes would then spill.
/// The block is a closure, so that it is type-checked once, not 64 times when nested.
macro_rules! unroll {
    ($index:ident < $count:ident on $vector:ident, $body:block) => {
        crate::simd::hints::for_each_unrolled_if_many_registers::<$vector, $count>(#[inline(always)] |$index| $body)
    };
    ($index:ident < $count:tt, $body:block) => {
        crate::simd::hints::for_each_unrolled::<$count>(#[inline(always)] |$index| $body)
    };
    ($index:ident < $count:expr, $body:block) => {
        unroll!(@call 0 1 2 3 4 5 6 7, $count, core::convert::identity(#[inline(always)] |$index: usize| $body))
    };
    // A condition outside the closure, so that the copies that are not called are not inlined either.
    (@call $($index:literal)+, $count:expr, $closure:expr) => {{
        #[allow(unused_mut, reason = "some blocks assign to no variable")]
        let mut body = $closure;
        $(if const { $index < $count } { body($index) })+
    }};
}
pub(crate) use unroll;
