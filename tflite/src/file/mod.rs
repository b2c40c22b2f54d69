//! Reads the tables of a `.tflite` file, and checks the indices by which they refer to each other.

mod data;
mod index;
mod model;
pub mod schema;
mod sparse;
mod tensor;

pub use model::{Model, OperatorRecord, Signature, Subgraph};
pub use tensor::{Tensor, has_supported_size};
