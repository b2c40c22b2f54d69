//! Writes kernels as Rust expressions.
//!
//! Each trait of a kernel or of a kernel's component extends [`ToRust`], and `impl_to_rust!` implements
//! it. Without the feature `to-rust`, and in emitted code, the trait has no methods and the macro
//! expands to nothing, so that no vtable references formatting code.

#[cfg(not(feature = "to-rust"))]
#[macro_use]
mod disabled;
#[cfg(feature = "to-rust")]
#[macro_use]
mod macros;
#[cfg(feature = "to-rust")]
mod writer;

#[cfg(not(feature = "to-rust"))]
pub use disabled::ToRust;
#[cfg(feature = "to-rust")]
pub use writer::{RustWriter, ToRust};
