//! The x86-64 instruction sets, and the vector type of each.

use crate::simd::vectorized::Vectorized;
use crate::simd::x86::avx2::Avx2;
use crate::simd::x86::avx512::Avx512;
use crate::simd::x86::cpuid::Features;
use crate::simd::x86::sse2::Sse2;

/// False in code that is emitted for a target without AVX-512.
const WITH_AVX512: bool = true;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Portable,
    Avx2,
    Avx2Vnni,
    Avx512,
    Avx512Vnni,
}

impl Isa {
    pub fn detect_support() -> [(Self, bool); 5] {
        let features = Features::read();
        [
            (Self::Portable, true),
            (Self::Avx2, features.avx2),
            (Self::Avx2Vnni, features.avx2_vnni),
            (Self::Avx512, WITH_AVX512 && features.avx512),
            (Self::Avx512Vnni, WITH_AVX512 && features.avx512_vnni),
        ]
    }

    pub fn with_arm_dot_product(self) -> Self {
        self
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx2Vnni => "avx2-vnni",
            Self::Avx512 => "avx512-no-vnni",
            Self::Avx512Vnni => "avx512",
        }
    }

    /// A constant selects each function. A call in a dead branch would generate no code either, but the compiler
    /// would still instantiate its callees to evaluate their constants.
    #[inline(always)]
    pub(crate) fn run<C: Vectorized>(self, code: C) {
        match self {
            Self::Portable => code.run::<Sse2>(),
            Self::Avx2Vnni if const { C::USES_INT8_DOT } => {
                (const { Self::Avx2Vnni.select_function() })(code)
            }
            Self::Avx512Vnni if const { C::USES_INT8_DOT } => {
                (const { Self::Avx512Vnni.select_function() })(code)
            }
            Self::Avx512 | Self::Avx512Vnni => (const { Self::Avx512.select_function() })(code),
            Self::Avx2 | Self::Avx2Vnni => (const { Self::Avx2.select_function() })(code),
        }
    }

    const fn select_function<C: Vectorized>(self) -> fn(C) {
        match self {
            _ if C::IS_FOR_ARM => C::run::<Sse2>,
            Self::Portable => C::run::<Sse2>,
            Self::Avx2Vnni if C::USES_INT8_DOT => C::run::<Avx2<true>>,
            Self::Avx512Vnni if WITH_AVX512 && C::USES_INT8_DOT => C::run::<Avx512<true>>,
            Self::Avx512 | Self::Avx512Vnni
                if WITH_AVX512 && !C::USES_INT8_DOT && !C::REPLACES_INT8_DOT =>
            {
                C::run::<Avx512<false>>
            }
            _ => C::run::<Avx2<false>>,
        }
    }
}
