//! The AArch64 vector types and feature detection.

mod features;
pub mod instructions;
pub mod isa;
mod neon;
mod shuffles;
