//! Instruction set detection and dispatch.

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
use crate::simd::arm::isa::Isa;
#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon")
)))]
use crate::simd::portable::Isa;
use crate::simd::vectorized::Vectorized;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use crate::simd::x86::isa::Isa;

/// An instruction set that this CPU is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(Isa);

impl Level {
    /// The instructions that every CPU of the architecture has, without a fused multiply-add.
    pub const PORTABLE: Self = Self(Isa::Portable);

    /// Returns the fastest instruction set that this CPU supports.
    pub fn detect() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    /// Returns every instruction set that this CPU supports, the slowest first.
    ///
    /// Arm's extensions are detected on Linux, Android, Apple's systems and Windows. Elsewhere they are
    /// listed only if the compile target enables them; see [`Level::with_arm_dot_product`].
    pub fn available() -> impl Iterator<Item = Self> {
        IntoIterator::into_iter(Isa::detect_support())
            .filter_map(|(isa, is_supported)| is_supported.then_some(Self(isa)))
    }

    /// Turns `neon` into `neon-dot`, and leaves other levels as they are.
    ///
    /// # Safety
    ///
    /// On Arm, the CPU must support the `dotprod` feature.
    pub unsafe fn with_arm_dot_product(self) -> Self {
        Self(self.0.with_arm_dot_product())
    }

    /// `portable`, `avx2`, `avx2-vnni`, `avx512-no-vnni`, `avx512`, `neon`, `neon-dot` or `neon-i8mm`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Runs `code` with this level's vector type. The vector types are private and are named only in
    /// `Isa::run`, so having one as a type parameter proves that the CPU supports its instructions.
    #[inline(always)]
    pub(crate) fn run<C: Vectorized>(self, code: C) {
        self.0.run(code)
    }
}
