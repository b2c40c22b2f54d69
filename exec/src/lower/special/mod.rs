//! Lowers the ops that have a kernel of their own.

pub(super) mod argmax;
pub(super) mod attention;
pub(super) mod byte_gemm;
pub(super) mod f64_gemm;
pub(super) mod fft;
