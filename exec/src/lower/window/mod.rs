//! Lowers convolutions, matrix products and pools.

pub(super) mod depth_first;
mod dynamic_weights;
pub(super) mod group;
mod kernel;
pub(super) mod matrix;
mod narrow_pixels;
pub(super) mod operands;
pub(super) mod step;
pub(super) mod weights;
