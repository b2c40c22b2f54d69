//! Runtime errors.

use crate::types::violation::{CheckedQuantity, Violation};
use core::fmt;

/// The kind of a runtime error. [`FaultDetail`] has the values that caused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Fault {
    /// A `gather` or `scatter` index is out of bounds.
    IndexOutOfRange,
    /// An integer was divided by zero.
    DivisionByZero,
    /// A shift amount is negative, or too large for its operand.
    ShiftOutOfRange,
    /// A shape operand is inconsistent with the result's shape.
    ShapeMismatch,
    /// A shape value is outside the domain of its op.
    ShapeOutOfRange,
    /// The loops of one inference exceeded the iteration limit.
    LoopLimit,
    /// A user kernel failed.
    UserKernel,
    /// In a strict run, another `REQUIRE` condition of the specification failed, such as an overflow.
    Unpredictable,
}

impl Fault {
    /// The text that `Display` writes, which needs no formatting code.
    pub const fn description(self) -> &'static str {
        match self {
            Self::IndexOutOfRange => "an index is out of range",
            Self::DivisionByZero => "an integer is divided by zero",
            Self::ShiftOutOfRange => "a shift is out of range",
            Self::ShapeMismatch => "a shape operand does not agree with the result's shape",
            Self::ShapeOutOfRange => "a shape value is out of range",
            Self::LoopLimit => "a loop exceeds the limit on iterations",
            Self::UserKernel => "a user kernel failed",
            Self::Unpredictable => "a result is unpredictable",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.description())
    }
}

impl core::error::Error for Fault {}

/// A runtime error, with the values that caused it. The layout is fixed for the JIT's C interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum FaultDetail {
    /// `index` is not in `0..size`.
    IndexOutOfRange { index: i64, size: usize },
    /// An integer divisor is zero.
    DivisionByZero,
    /// A shift `amount` is beyond `limit`, which is its minimum or its maximum.
    ShiftOutOfRange { amount: i64, limit: i64 },
    /// The `length` elements from `start` on exceed a dimension of `size` elements.
    RangeOutOfBounds { start: i64, length: usize, size: usize },
    /// A `result_size` is not one that the op can produce from `input_size`.
    SizeMismatch { input_size: usize, result_size: usize },
    /// A shape `value` is beyond `limit`, which is its minimum or its maximum.
    ShapeOutOfRange { value: i64, limit: i64 },
    /// The `size` of a Fourier transform is not a power of two.
    NotPowerOfTwo { size: usize },
    /// The loops of one inference need more than `limit` iterations.
    LoopLimit { limit: u64 },
    /// A user kernel failed.
    UserKernel,
    /// A strict run found a `violation` at the row-major index `element` of the op's result, or of its indices.
    Unpredictable { element: usize, violation: Violation },
}

impl FaultDetail {
    /// The kind of error.
    pub const fn kind(&self) -> Fault {
        match self {
            Self::IndexOutOfRange { .. } => Fault::IndexOutOfRange,
            Self::DivisionByZero => Fault::DivisionByZero,
            Self::ShiftOutOfRange { .. } => Fault::ShiftOutOfRange,
            Self::RangeOutOfBounds { .. } | Self::SizeMismatch { .. } => Fault::ShapeMismatch,
            Self::ShapeOutOfRange { .. } | Self::NotPowerOfTwo { .. } => Fault::ShapeOutOfRange,
            Self::LoopLimit { .. } => Fault::LoopLimit,
            Self::UserKernel => Fault::UserKernel,
            Self::Unpredictable { violation, .. } => match violation {
                Violation::DivisionByZero { .. } => Fault::DivisionByZero,
                Violation::OutOfRange { quantity: CheckedQuantity::Index, .. } => {
                    Fault::IndexOutOfRange
                }
                Violation::OutOfRange { quantity: CheckedQuantity::Shift, .. } => {
                    Fault::ShiftOutOfRange
                }
                Violation::OutOfRange { quantity: CheckedQuantity::ShapeValue, .. } => {
                    Fault::ShapeOutOfRange
                }
                _ => Fault::Unpredictable,
            },
        }
    }

    /// The error for a shift `amount` that is not in `min..=max`.
    #[inline]
    pub(crate) fn invalid_shift(amount: i64, min: i64, max: i64) -> Self {
        Self::ShiftOutOfRange { amount, limit: if amount < min { min } else { max } }
    }

    /// Returns the shape `value`, or an error if it is not in `min..=max`.
    #[inline]
    pub(crate) fn check_shape_value(value: i64, min: i64, max: i64) -> Result<i64, Self> {
        let limit = value.max(min).min(max);
        if value == limit { Ok(value) } else { Err(Self::ShapeOutOfRange { value, limit }) }
    }
}

impl fmt::Display for FaultDetail {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut write_limit = |subject: &str, value: i64, limit: i64| {
            let relation =
                if value < limit { "is below the minimum" } else { "exceeds the maximum" };
            write!(formatter, "{subject} {value} {relation} of {limit}")
        };
        match *self {
            Self::ShiftOutOfRange { amount, limit } => write_limit("shift amount", amount, limit),
            Self::ShapeOutOfRange { value, limit } => write_limit("shape value", value, limit),
            Self::IndexOutOfRange { index, size } => {
                write!(formatter, "index {index} is out of bounds for a dimension of size {size}")
            }
            Self::DivisionByZero => formatter.write_str("division by zero"),
            Self::RangeOutOfBounds { start, length, size } => write!(
                formatter,
                "{length} elements from index {start} are out of bounds for a dimension of size {size}"
            ),
            Self::SizeMismatch { input_size, result_size } => write!(
                formatter,
                "result size {result_size} is incompatible with input size {input_size}"
            ),
            Self::NotPowerOfTwo { size } => write!(formatter, "size {size} is not a power of two"),
            Self::LoopLimit { limit } => {
                write!(formatter, "the loop limit of {limit} iterations is exceeded")
            }
            Self::UserKernel => fmt::Display::fmt(&Fault::UserKernel, formatter),
            Self::Unpredictable { element, violation } => {
                write!(formatter, "{violation}, at element {element}")
            }
        }
    }
}

impl core::error::Error for FaultDetail {}

/// The error of a step, which may compute several ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct KernelFault {
    /// The error and its values.
    pub detail: FaultDetail,
    /// The index of the failed op among the step's *checked ops*: those that can fail, in program order.
    pub op_index: usize,
}

impl From<FaultDetail> for KernelFault {
    /// The error of a step with one checked op.
    fn from(detail: FaultDetail) -> Self {
        Self { detail, op_index: 0 }
    }
}
