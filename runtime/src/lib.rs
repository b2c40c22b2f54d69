//! TOSA kernels on slices, with no dependency and no allocation.
//!
//! The crate knows no IR. Emitted models carry a copy of the modules that they use, so every module
//! needs only `core` and builds in every edition from 2015 on. That rules out `into_iter` on an
//! array, `use` inside a function, `c""` literals and a lone format string in `assert!`.

#![no_std]

// First, so that `impl_to_rust!` is in scope in all other modules.
#[macro_use]
pub mod to_rust;

pub mod kernels;
pub mod math;
pub mod microkernel;
#[cfg(feature = "to-rust")]
pub mod packing;
pub mod plugin;
pub mod reference;
pub mod scalar_core;
pub mod simd;
#[cfg(feature = "to-rust")]
pub mod source;
pub mod standalone;
pub mod step;
pub mod threads;
pub mod types;
