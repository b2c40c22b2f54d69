//! Lowers elementwise ops and reductions to fused programs.

pub(super) mod convert;
pub(super) mod group;
pub(super) mod lut;
pub(super) mod program;
mod quantized_add;
pub(super) mod quantized_binary;
mod short_rows;
pub(super) mod slp;
pub(super) mod space;
