//! The inner loops of the int8 kernels. Each is assembly for Arm's DSP extension, followed by a portable
//! twin that reads the same data and gives the same bits.
//!
//! Assembly keeps all 14 registers busy, and its speed depends on no compiler flag. Emitted code
//! specializes it to the sizes of each layer through const generics. The interpreter runs only the twins.

pub(crate) mod assembly;
pub mod dwconv;
pub mod gemm;
pub mod packed;
