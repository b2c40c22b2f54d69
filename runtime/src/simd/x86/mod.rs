//! The x86-64 vector types and feature detection.

mod avx2;
mod avx512;
mod cpuid;
pub mod isa;
mod sse2;
