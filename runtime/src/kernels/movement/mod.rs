//! Copies, transposes and resize.

pub mod copy;
pub mod fill;
pub mod interpolation;
pub mod permute;
pub mod resize;
pub mod reverse;
pub mod rows;
pub mod shuffle;
pub mod zip;
