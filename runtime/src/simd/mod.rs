//! The vector trait, and the choice of an instruction set at run time.
//!
//! Soft-float targets, which have neither `sse2` nor `neon`, may not use vector registers, whatever
//! the CPU supports. They get only the portable code.

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub(crate) mod arm;
#[cfg(any(
    all(target_arch = "aarch64", target_feature = "neon"),
    all(target_arch = "wasm32", target_feature = "simd128")
))]
mod block_shuffles;
pub(crate) mod bundle;
pub(crate) mod hints;
pub(crate) mod horizontal;
pub(crate) mod isa;
pub(crate) mod math;
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
mod portable;
#[cfg(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon"),
    all(target_arch = "wasm32", target_feature = "simd128")
))]
pub(crate) mod registers;
pub(crate) mod subvector;
pub mod vector;
mod vectorized;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod wasm;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

pub(crate) use hints::{opaque, prefetch, prefetch_l1, repeat_steps, unroll, unrolls_k_loops};
pub use isa::Level;
pub(crate) use vectorized::Vectorized;
