//! Kernels for the common types, written once against the vector trait.
//!
//! Sizes, offsets and strides are in bytes unless they say otherwise. Every kernel vectorizes
//! across its results and adds in a fixed order, so the bits depend neither on the instruction set nor
//! on the threads.
//!
//! Kernels load whole vectors, and discard the lanes past a row's end. Those may hold anything, even what
//! another task is writing. Each step documents this *over-read*, in bytes past the last one that it uses.

pub mod argmax;
pub mod attention;
#[cfg(feature = "to-rust")]
pub mod boxed;
pub mod bucketize;
pub mod conv;
pub mod elementwise;
pub mod fft;
pub mod movement;
