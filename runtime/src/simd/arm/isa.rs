//! The AArch64 instruction sets, and the vector type of each.

use crate::simd::arm::features::ArmFeatures;
use crate::simd::arm::neon::Neon;
use crate::simd::portable::Portable;
use crate::simd::vectorized::Vectorized;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Portable,
    Neon,
    NeonDot,
    NeonI8mm,
}

impl Isa {
    pub fn detect_support() -> [(Self, bool); 4] {
        let features = ArmFeatures::read();
        let (dot, i8mm) = ((Self::NeonDot, features.dotprod), (Self::NeonI8mm, features.i8mm));
        let (slower, faster) = if features.has_fast_i8mm { (dot, i8mm) } else { (i8mm, dot) };
        [(Self::Portable, true), (Self::Neon, true), slower, faster]
    }

    pub fn with_arm_dot_product(self) -> Self {
        if self == Self::Neon { Self::NeonDot } else { self }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Neon => "neon",
            Self::NeonDot => "neon-dot",
            Self::NeonI8mm => "neon-i8mm",
        }
    }

    /// Only the arms whose constant conditions hold are instantiated.
    #[inline(always)]
    pub(crate) fn run<C: Vectorized>(self, code: C) {
        match self {
            Self::Portable => code.run::<Portable>(),
            Self::NeonDot if const { C::USES_INT8_DOT } => code.run::<Neon<true, false>>(),
            Self::NeonI8mm if const { C::USES_INT8_DOT } => code.run::<Neon<true, true>>(),
            _ => code.run::<Neon<false, false>>(),
        }
    }
}
