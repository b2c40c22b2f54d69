//! The typed builder: a method for each op, with verification and result type inference.

mod base;
mod constants;
mod control;
mod elementwise;
mod function;
mod layers;
mod layout;

pub use base::{Builder, InPlace, NewFunction};
pub use constants::Scalar;
pub use layers::{Conv, Pool};
