//! Elementwise ops of two or three tensors.

use crate::math;
use crate::reference::broadcast::{map, try_map};
use crate::reference::kernel::ReferenceKernel;
use crate::types::number::with_number;
use crate::types::{ElementType, FaultDetail, NanMode, Number, View, ViewMut};

/// An op with two operands and a result of one type. Integers wrap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RefBinary {
    /// `add` and `add_shape`.
    Add,
    /// `sub` and `sub_shape`.
    Sub,
    /// `pow`.
    Pow,
    /// `intdiv`, which rounds toward zero.
    IntDiv,
    /// `div_ceil_shape`.
    DivCeil,
    /// `div_floor_shape`.
    DivFloor,
    /// `mod_shape`.
    Mod,
    /// `bitwise_and` and `logical_and`.
    And,
    /// `bitwise_or` and `logical_or`.
    Or,
    /// `bitwise_xor` and `logical_xor`.
    Xor,
    /// `logical_left_shift`.
    LeftShift,
    /// `logical_right_shift`.
    LogicalRightShift,
    /// `arithmetic_right_shift` without `round`.
    ArithmeticRightShift,
    /// `arithmetic_right_shift` with `round`.
    RoundingRightShift,
}

impl_to_rust! {
    enum RefBinary {
        Add, Sub, Pow, IntDiv, DivCeil, DivFloor, Mod, And, Or, Xor, LeftShift, LogicalRightShift,
        ArithmeticRightShift, RoundingRightShift,
    }
}

impl ReferenceKernel for RefBinary {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.evaluate(operands, &mut results[0], (operands[0].element.bits() - 1).into())
    }

    fn run_lenient(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.evaluate(operands, &mut results[0], i128::MAX)
    }
}

impl RefBinary {
    fn evaluate(
        self,
        operands: &[View],
        result: &mut ViewMut,
        max_shift: i128,
    ) -> Result<(), FaultDetail> {
        let element = operands[0].element;
        match self {
            Self::Add if element.is_float() => map(operands, result, |[a, b]: [f64; 2]| a + b),
            Self::Sub if element.is_float() => map(operands, result, |[a, b]: [f64; 2]| a - b),
            Self::Pow => map(operands, result, |[a, b]| math::pow(a, b)),
            Self::Add => map(operands, result, |[a, b]| i64::wrapping_add(a, b)),
            Self::Sub => map(operands, result, |[a, b]| i64::wrapping_sub(a, b)),
            Self::And => map(operands, result, |[a, b]: [i64; 2]| a & b),
            Self::Or => map(operands, result, |[a, b]: [i64; 2]| a | b),
            Self::Xor => map(operands, result, |[a, b]: [i64; 2]| a ^ b),
            Self::IntDiv => divide(operands, result, |a, b| a / b),
            Self::DivCeil => divide(operands, result, |a, b| -floor_divide(-a, b)),
            Self::DivFloor => divide(operands, result, floor_divide),
            Self::Mod => divide(operands, result, |a, b| a % b),
            Self::LeftShift => {
                shift(operands, result, max_shift, |value, amount, _| value << amount)
            }
            Self::LogicalRightShift => shift(operands, result, max_shift, |value, amount, bits| {
                (value & ((1 << bits) - 1)) >> amount
            }),
            Self::ArithmeticRightShift => {
                shift(operands, result, max_shift, |value, amount, _| value >> amount)
            }
            Self::RoundingRightShift => shift(operands, result, max_shift, |value, amount, _| {
                shift_right_rounding(value, amount)
            }),
        }
    }
}

fn floor_divide(a: i128, b: i128) -> i128 {
    (a * b.signum()).div_euclid(b.abs())
}

/// Shifts right by `bits`, rounding half up.
pub(crate) fn shift_right_rounding(value: i128, bits: u32) -> i128 {
    (value + (1 << bits >> 1)) >> bits
}

fn divide(
    operands: &[View],
    result: &mut ViewMut,
    function: fn(i128, i128) -> i128,
) -> Result<(), FaultDetail> {
    let element = operands[0].element;
    try_map(operands, result, |[a, b]| match b {
        0 => Err(FaultDetail::DivisionByZero),
        _ => Ok(function(element.widen(a), element.widen(b)) as i64),
    })
}

/// `function` takes the value, the shift amount and the type's bit width.
fn shift(
    operands: &[View],
    result: &mut ViewMut,
    max_shift: i128,
    function: fn(i128, u32, u32) -> i128,
) -> Result<(), FaultDetail> {
    let (element, bits) = (operands[0].element, operands[0].element.bits());
    let reported_max = max_shift.min(i64::MAX.into()) as i64;
    try_map(operands, result, |[value, amount]| match element.widen(amount) {
        // Every amount above `bits` gives the same result.
        amount if (0..=max_shift).contains(&amount) => {
            Ok(function(element.widen(value), amount.min(i128::from(bits) + 1) as u32, bits) as i64)
        }
        _ => Err(FaultDetail::invalid_shift(amount, 0, reported_max)),
    })
}

/// `mul`, and `mul_shape`, which has no shift operand. Integers wrap.
#[derive(Clone, Copy)]
pub struct RefMul;

impl_to_rust!(RefMul);

impl ReferenceKernel for RefMul {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let result = &mut results[0];
        match (operands.get(2).map_or(0, |shift| shift.get::<i64>(0)), result.element.is_float()) {
            (0, true) => map(operands, result, |[a, b]: [f64; 2]| a * b),
            (0, false) => map(operands, result, |[a, b]| i64::wrapping_mul(a, b)),
            (amount @ 1..64, false) => map(operands, result, |[a, b]: [i64; 2]| {
                shift_right_rounding(i128::from(a) * i128::from(b), amount as u32) as i64
            }),
            (amount, is_float) => {
                Err(FaultDetail::invalid_shift(amount, 0, if is_float { 0 } else { 63 }))
            }
        }
    }
}

/// `maximum` and `max_shape`.
#[derive(Clone, Copy)]
pub struct RefMaximum {
    /// How NaN operands are treated.
    pub nan_mode: NanMode,
}

impl_to_rust! { RefMaximum { nan_mode } }

impl ReferenceKernel for RefMaximum {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(
            operands[0].element,
            compute_extremum(Number::maximum, self.nan_mode, operands, &mut results[0])
        )
    }
}

/// `minimum` and `min_shape`.
#[derive(Clone, Copy)]
pub struct RefMinimum {
    /// How NaN operands are treated.
    pub nan_mode: NanMode,
}

impl_to_rust! { RefMinimum { nan_mode } }

impl ReferenceKernel for RefMinimum {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(
            operands[0].element,
            compute_extremum(Number::minimum, self.nan_mode, operands, &mut results[0])
        )
    }
}

fn compute_extremum<N: Number>(
    select: fn(N, N, ElementType, NanMode) -> N,
    nan_mode: NanMode,
    operands: &[View],
    result: &mut ViewMut,
) -> Result<(), FaultDetail> {
    let element = operands[0].element;
    map(operands, result, |[a, b]| select(a, b, element, nan_mode))
}

/// A comparison. Each is false if an operand is a NaN.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RefCompare {
    /// `equal`.
    Equal,
    /// `greater`.
    Greater,
    /// `greater_equal`.
    GreaterEqual,
}

impl_to_rust! { enum RefCompare { Equal, Greater, GreaterEqual } }

impl ReferenceKernel for RefCompare {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(operands[0].element, compare(*self, operands, &mut results[0]))
    }
}

fn compare<N: Number>(
    op: RefCompare,
    operands: &[View],
    result: &mut ViewMut,
) -> Result<(), FaultDetail> {
    let element = operands[0].element;
    let (accepts_greater, accepts_equal) = (op != RefCompare::Equal, op != RefCompare::Greater);
    map(operands, result, |[a, b]: [N; 2]| {
        i64::from((accepts_greater & a.is_greater(b, element)) | (accepts_equal & (a == b)))
    })
}

/// `select`.
#[derive(Clone, Copy)]
pub struct RefSelect;

impl_to_rust!(RefSelect);

impl ReferenceKernel for RefSelect {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        map(
            operands,
            &mut results[0],
            |[condition, a, b]: [i64; 3]| if condition != 0 { a } else { b },
        )
    }
}
