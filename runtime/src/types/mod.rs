//! Element types, tensor views, run-time errors and attribute enums.

pub mod element;
mod encoding;
pub mod fault;
pub mod modes;
pub mod number;
pub mod quantization;
pub mod scalar;
pub mod view;
pub mod violation;

pub use element::ElementType;
pub use fault::{Fault, FaultDetail, KernelFault};
pub use modes::{NanMode, ResizeMode, RoundingMode};
pub use number::Number;
pub use quantization::{Quantization, QuantizedInteger};
pub use scalar::{Call, Scalar};
pub use view::{MAX_RANK, View, ViewMut};
pub use violation::{CheckedOperation, CheckedQuantity, Violation};
