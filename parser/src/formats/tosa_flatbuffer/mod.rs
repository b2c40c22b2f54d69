//! Arm's `.tosa` format: one graph, serialized as a flatbuffer.
//!
//! A file has named regions of one block each; `main` is the entry point. A block lists its tensors
//! and its operators, which refer to tensors by name. A constant's data is stored in its tensor. A
//! variable is a tensor with the `variable` flag, which operators read and write by name.

mod attrs;
mod data;
mod encode;
mod read;
mod schema;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use read::read;

pub use write::to_flatbuffer;
