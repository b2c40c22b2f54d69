//! What each file of lowerings imports.

pub use crate::file::{Tensor, schema};
pub(super) use crate::graph::ensure;
pub use crate::graph::{Multiplier, Node, Result, Size, multiply_sizes};
pub use crate::operator::Input;
pub use crate::scope::{Binding, Operator};
pub use tosa_dialect::{OpKind, Type};
