//! Products and gathers whose constant weights stay in a type of 4 to 16 bits, and are widened to `f32`
//! as they are used.

mod decode;
mod format;
mod gather;
mod gemv;
mod igemm;

pub use format::{Column, MatrixFormat};
pub use gather::PackedGather;
pub use gemv::CompressedGemv;
pub use igemm::CompressedIgemm;
