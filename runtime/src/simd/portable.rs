//! The vector type for CPUs without a supported SIMD instruction set.

use crate::simd::vector::Vector;
use crate::simd::vectorized::Vectorized;

/// The only instruction set of an architecture that has no choice at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "AArch64 has its own list, and uses only the vector type")]
pub(crate) enum Isa {
    Portable,
}

#[allow(dead_code, reason = "as for the type")]
impl Isa {
    pub fn detect_support() -> [(Self, bool); 1] {
        [(Self::Portable, true)]
    }

    pub fn with_arm_dot_product(self) -> Self {
        self
    }

    pub fn name(self) -> &'static str {
        "portable"
    }

    #[inline(always)]
    pub(crate) fn run<C: Vectorized>(self, code: C) {
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        code.run::<crate::simd::wasm::Simd128>();
        #[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
        code.run::<Portable>();
    }
}

/// Uses the vector trait's default methods.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(dead_code, reason = "WebAssembly with SIMD uses only the instruction set")]
pub(super) struct Portable([i32; 16]);

// SAFETY: the type is 64 bytes of integers, and uses no special instruction.
unsafe impl Vector for Portable {
    const REGISTER_COUNT: usize = 4;
    const HAS_FMA: bool = false;

    #[inline(never)]
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R {
        code()
    }
}
