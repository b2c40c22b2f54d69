//! One reference kernel for each op, which follows the specification for every type.
//!
//! A kernel is a small struct of its op's attributes.

pub mod adapter;
pub mod binary;
pub mod block_scaled;
mod broadcast;
pub mod conv;
mod dot;
pub mod fft;
pub mod gather_scatter;
pub mod kernel;
pub mod layout;
pub mod matmul;
pub mod pool;
pub mod quantized;
pub mod reduce;
pub mod requirements;
pub mod resize;
pub mod strided;
pub mod unary;
mod window;

pub use binary::{RefBinary, RefCompare, RefMaximum, RefMinimum, RefMul, RefSelect};
pub use block_scaled::{RefCastFromBlockScaled, RefCastToBlockScaled};
pub use conv::{RefConv, RefDepthwiseConv2d, RefTransposeConv2d};
pub use fft::{RefFft2d, RefRfft2d};
pub use gather_scatter::{RefGather, RefRowGather, RefScatter};
pub use kernel::{Lenient, ReferenceKernel};
pub use layout::{RefConcat, RefCopy, RefDim, RefPad, RefReverse, RefSlice, RefTile, RefTranspose};
pub use matmul::RefMatMul;
pub use pool::{RefAvgPool2d, RefMaxPool2d};
pub use quantized::{RefApplyScale, RefRescale, RefTable};
pub use reduce::{RefArgMax, RefArgMin, RefReduce, RefReduction};
pub use resize::RefResize;
pub use unary::{RefCast, RefClamp, RefNegate, RefUnary};
