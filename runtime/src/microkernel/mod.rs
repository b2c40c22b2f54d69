//! Register tiles: the inner loops of convolutions and matrix products, and their epilogues.
//!
//! A tile is `MR` rows (output pixels) by `NR_VECTORS` vectors of accumulators (output channels). K, the
//! reduction dimension, is counted in *words* of four bytes: one `f32` or `i32`, two `i16` or four int8.
//!
//! # Packed weights
//!
//! Output channels are divided into *panels* of [`PANEL_VECTORS`] vectors, stored as
//! `[panel][row][lane]` with one word in each lane. The last panel has only the vectors that it needs.
//! A microkernel reads one row for each step along K; each microkernel documents what its rows hold.

mod byte_pairs;
pub(crate) mod config;
mod dwconv;
mod dwconv_3x3;
pub(crate) mod dwconv_stride1;
pub(crate) mod epilogue;
pub(crate) mod gemm;
mod matrix_gemm;
mod maxpool;
pub(crate) mod narrow_gemm;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon_gemm;
pub(crate) mod requantize;
pub(crate) mod tile;

pub use byte_pairs::{U8S8PairGemm, U8S16Dwconv};
pub use config::{MAX_SPLIT_K_VECTORS, PANEL_BYTES, PANEL_CHANNELS, PANEL_VECTORS};
pub use dwconv::{F32Dwconv, S32Dwconv, U8S8Dwconv};
pub use dwconv_3x3::U8S8Dwconv3x3;
pub use dwconv_stride1::{
    DWCONV_TILE_WIDTH, DwconvMicrokernel, F32Dwconv3, F32Dwconv5, F32Dwconv7, F32GroupedConv3,
    GROUPED_TILE_WIDTH,
};
pub use epilogue::{Activation, Epilogue, HardSwishParams, NoEpilogue};
pub use gemm::{
    F32Gemm, F32GemmKr2, F32GemmKr16, GemmMicrokernel, S16Gemm, S32Gemm, U8S8Gemm, U8S8GemmKr2,
    U8S8GemmKr8,
};
pub use matrix_gemm::U8S8MatrixGemm;
pub use maxpool::{F32MaxPool, F32MaxPoolIgnoreNan, S16MaxPool, U8MaxPool};
pub use narrow_gemm::MAX_NARROW_COLUMNS;
pub use requantize::{MAGIC_BIAS, RequantizationScheme, Requantize};
pub use tile::{KSegment, Microkernel, Product};
