//! The lowered IR (LIR): a list of kernel calls on strided views of virtual buffers, as plain data.
//!
//! Lowering has made every choice of algorithm, layout and blocking. What remains is to give each
//! buffer an address, which `memory` does, and to build the kernels, which `codegen` does.

pub(crate) mod access;
pub(crate) mod attention;
pub(crate) mod builder;
pub(crate) mod byte_gemm;
pub(crate) mod function;
pub(crate) mod metadata;
pub(crate) mod op;
mod op_accesses;
pub(crate) mod print;
pub(crate) mod rows;
pub(crate) mod scalar;
pub(crate) mod verify;
pub(crate) mod view;
pub(crate) mod window;
