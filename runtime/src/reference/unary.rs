//! Elementwise ops of one tensor.

use crate::math;
use crate::reference::broadcast::{map, try_map};
use crate::reference::kernel::ReferenceKernel;
use crate::types::number::with_number;
use crate::types::{ElementType, FaultDetail, NanMode, Number, View, ViewMut};

/// An op with one operand and no attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RefUnary {
    /// `abs`. The minimum integer wraps to itself.
    Abs,
    /// `ceil`.
    Ceil,
    /// `floor`.
    Floor,
    /// `exp`.
    Exp,
    /// `log`.
    Log,
    /// `sin`.
    Sin,
    /// `cos`.
    Cos,
    /// `reciprocal`.
    Reciprocal,
    /// `rsqrt`.
    Rsqrt,
    /// `sigmoid`.
    Sigmoid,
    /// `tanh`.
    Tanh,
    /// `erf`.
    Erf,
    /// `bitwise_not`.
    BitwiseNot,
    /// `logical_not`.
    LogicalNot,
    /// `clz`.
    Clz,
    /// `exp2_shape`.
    Exp2,
    /// `log2_ceil_shape`.
    Log2Ceil,
    /// `log2_floor_shape`.
    Log2Floor,
}

impl_to_rust! {
    enum RefUnary {
        Abs, Ceil, Floor, Exp, Log, Sin, Cos, Reciprocal, Rsqrt, Sigmoid, Tanh, Erf, BitwiseNot,
        LogicalNot, Clz, Exp2, Log2Ceil, Log2Floor,
    }
}

impl ReferenceKernel for RefUnary {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (element, result) = (operands[0].element, &mut results[0]);
        let mut map_integers = |function: fn(i64, ElementType) -> Result<i64, FaultDetail>| {
            try_map(operands, result, |[x]| function(x, element))
        };
        let function: fn(f64) -> f64 = match self {
            Self::Abs if element.is_float() => f64::abs,
            Self::Abs => return map_integers(|x, element| Ok(element.widen(x).abs() as i64)),
            Self::Ceil => math::ceil,
            Self::Floor => math::floor,
            Self::Exp => math::exp,
            Self::Log => math::log,
            Self::Sin => math::sin,
            Self::Cos => math::cos,
            Self::Reciprocal => f64::recip,
            Self::Rsqrt => |x| 1.0 / math::sqrt(x),
            Self::Sigmoid => math::sigmoid,
            Self::Tanh => math::tanh,
            Self::Erf => math::erf,
            Self::BitwiseNot | Self::LogicalNot => return map_integers(|x, _| Ok(!x)),
            Self::Clz => return map_integers(|x, element| Ok(leading_zeros(x, element.bits()))),
            Self::Exp2 => {
                return map_integers(|x, _| Ok(1 << FaultDetail::check_shape_value(x, 0, 62)?));
            }
            Self::Log2Ceil => {
                return map_integers(|x, _| Ok(64 - leading_zeros(check_positive(x)? - 1, 64)));
            }
            Self::Log2Floor => return map_integers(|x, _| Ok(check_positive(x)?.ilog2().into())),
        };
        map(operands, result, |[x]| function(x))
    }
}

fn check_positive(value: i64) -> Result<i64, FaultDetail> {
    FaultDetail::check_shape_value(value, 1, i64::MAX)
}

fn leading_zeros(value: i64, bits: u32) -> i64 {
    (value << (64 - bits)).leading_zeros().min(bits).into()
}

/// `negate`. Integers narrower than 32 bits saturate, and the others wrap.
#[derive(Clone, Copy)]
pub struct RefNegate;

impl_to_rust!(RefNegate);

impl ReferenceKernel for RefNegate {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, element) = (&operands[0], operands[0].element);
        if element.is_float() {
            return map(operands, &mut results[0], |[x]: [f64; 1]| -x);
        }
        let zero_point = |index: usize| element.widen(input.zero_point(&operands[index]));
        let offset = zero_point(1) + zero_point(2);
        map(operands, &mut results[0], |[x]| {
            let negated = offset - element.widen(x);
            if element.bits() < 32 { element.saturate(negated) } else { negated as i64 }
        })
    }
}

/// `clamp`.
#[derive(Clone, Copy)]
pub struct RefClamp {
    /// The bits of the lower bound, in the operand's type.
    pub min: u64,
    /// The bits of the upper bound, in the operand's type.
    pub max: u64,
    /// Whether NaN propagates, or becomes the lower bound.
    pub nan_mode: NanMode,
}

impl_to_rust! { RefClamp { min, max, nan_mode } }

impl ReferenceKernel for RefClamp {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(operands[0].element, clamp(self, operands, &mut results[0]))
    }
}

fn clamp<N: Number>(
    op: &RefClamp,
    operands: &[View],
    result: &mut ViewMut,
) -> Result<(), FaultDetail> {
    let (element, nan_mode) = (operands[0].element, op.nan_mode);
    let [min, max] = [op.min, op.max]
        .map(|bits| View { element, shape: &[], bytes: &bits.to_le_bytes() }.get(0));
    map(operands, result, |[x]: [N; 1]| {
        x.maximum(min, element, nan_mode).minimum(max, element, nan_mode)
    })
}

/// `cast`, between any two types. Integers wrap into narrower ones; floats saturate into integers.
#[derive(Clone, Copy)]
pub struct RefCast;

impl_to_rust!(RefCast);

impl ReferenceKernel for RefCast {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input_type, result_type, result) =
            (operands[0].element, results[0].element, &mut results[0]);
        if !input_type.is_float() && !result_type.is_float() && result_type != ElementType::Bool {
            map(operands, result, |[x]: [i64; 1]| x)
        } else if !input_type.is_float()
            && input_type.bits() == 64
            && result_type != ElementType::F64
        {
            map(operands, result, |[x]| round_to_odd(input_type.widen(x)))
        } else {
            map(operands, result, |[x]: [f64; 1]| x)
        }
    }
}

/// Converts `value` to `f64` with a sticky bit, so that rounding it again to a narrower float gives
/// the correctly rounded result.
fn round_to_odd(value: i128) -> f64 {
    let magnitude = value.unsigned_abs() as u64;
    let dropped_bits = if magnitude >> 53 == 0 { 0 } else { magnitude & 0x7ff };
    let rounded = ((magnitude - dropped_bits) | u64::from(dropped_bits != 0) << 11) as f64;
    if value < 0 { -rounded } else { rounded }
}
