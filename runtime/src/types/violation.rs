//! The failed `REQUIRE` conditions that a strict run reports.

use core::fmt;

/// A failed `REQUIRE` condition of the specification, with its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum Violation {
    /// The result of `operation` on `left` and `right` does not fit a signed integer of `bits`.
    Overflow { operation: CheckedOperation, bits: u32, left: i64, right: i64 },
    /// The `value` of `quantity` is not in `min..=max`.
    OutOfRange { quantity: CheckedQuantity, value: i64, min: i64, max: i64 },
    /// `dividend` is divided by zero.
    DivisionByZero { dividend: i64 },
    /// A `scatter` writes the row `index` twice in one batch.
    RepeatedIndex { index: i64 },
    /// The operands of `pow` are outside its domain. Both are the bits of an `f64`.
    PowerDomain { base_bits: u64, exponent_bits: u64 },
    /// A variable without an initial value is read before its first write.
    UninitializedVariable,
}

/// The operation of a [`Violation::Overflow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum CheckedOperation {
    /// `left + right`.
    Add,
    /// `left - right`.
    Subtract,
    /// `left / right`.
    Divide,
    /// `left * right`, shifted right by `shift` with rounding.
    Scale { shift: u8 },
    /// `left + right`, where `left` is a partial sum and `right` the next term or the bias.
    Accumulate,
}

/// The quantity of a [`Violation::OutOfRange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CheckedQuantity {
    /// The amount of a shift op, or the `shift` of `mul`, `rescale` or `apply_scale`.
    Shift,
    /// The multiplier of `rescale` or `apply_scale`.
    Multiplier,
    /// The input of a 32-bit scale, minus its zero point. The shift determines its range.
    ScaleInput,
    /// The number of entries of a table.
    TableLength,
    /// The difference of the two table entries that are interpolated.
    TableSlope,
    /// An index of `gather` or `scatter`.
    Index,
    /// An operand of a shape op.
    ShapeValue,
}

impl CheckedQuantity {
    const fn description(self) -> &'static str {
        match self {
            Self::Shift => "shift amount",
            Self::Multiplier => "multiplier",
            Self::ScaleInput => "zero-point-adjusted input",
            Self::TableLength => "table length",
            Self::TableSlope => "table slope",
            Self::Index => "index",
            Self::ShapeValue => "shape value",
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Overflow { operation, bits, left, right } => {
                match operation {
                    CheckedOperation::Add => write!(formatter, "{left} + {right}"),
                    CheckedOperation::Subtract => write!(formatter, "{left} - {right}"),
                    CheckedOperation::Divide => write!(formatter, "{left} / {right}"),
                    CheckedOperation::Scale { shift } => {
                        write!(formatter, "{left} * {right} >> {shift}")
                    }
                    CheckedOperation::Accumulate => {
                        write!(formatter, "accumulator {left} + {right}")
                    }
                }?;
                write!(formatter, " overflows i{bits}")
            }
            Self::OutOfRange { quantity, value, min, max } => {
                let quantity = quantity.description();
                write!(formatter, "{quantity} {value} is outside the range [{min}, {max}]")
            }
            Self::DivisionByZero { dividend } => {
                write!(formatter, "division by zero of the dividend {dividend}")
            }
            Self::RepeatedIndex { index } => write!(formatter, "index {index} is repeated"),
            // Printing the operands would link float formatting into each emitted model.
            Self::PowerDomain { .. } => formatter.write_str(
                "the operands must be finite, and the base positive, or zero with a positive exponent",
            ),
            Self::UninitializedVariable => {
                formatter.write_str("the variable has no initial value, and has not been written")
            }
        }
    }
}
