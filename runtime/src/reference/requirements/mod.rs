//! The `REQUIRE` conditions of the specification, without which an op's result is unpredictable.
//!
//! Each condition is written once, on intervals. The intervals of range analysis prove it before a run,
//! the minima and maxima of the operands prove it during one, and single elements decide it exactly.

pub mod accumulation;
pub mod bounds;
pub mod elementwise;
pub mod interval;
pub mod requirement;
mod scan;
pub mod terms;

pub use accumulation::AccumulationRequirement;
pub use bounds::OperandBounds;
pub use elementwise::{ElementwiseRequirement, ElementwiseRule};
pub use interval::Interval;
pub use requirement::Requirement;
pub use terms::{SummedTerms, WindowGeometry};
