//! The operations of a scalar program, on 32-bit lanes. A float is its bits, and a `bool` is 0 or 1.

use crate::scalar_core::loops::for_each_rolled;
use crate::scalar_core::requantize::apply_scale;
use crate::simd::math::{EXP_COEFFICIENTS, LN_2, MAGIC_BIAS, MAX_EXP_INPUT, MIN_NORMAL_EXP_INPUT};

/// The lanes of an operand or a result: `step` is 1, or 0 if one word stands for all lanes.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    pub start: *mut i32,
    pub step: usize,
}

impl Lanes {
    #[inline(always)]
    pub fn get_address(self, lane: usize) -> *mut i32 {
        self.start.wrapping_add(lane * self.step)
    }
}

/// Declares the operations as functions of the operands `a`, `b` and `c`.
macro_rules! scalar_ops {
    (enum $name:ident($a:ident, $b:ident, $c:ident) { $($variant:ident = $body:expr,)+ }) => {
        /// An operation without side effects.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = concat!("`", stringify!($body), "`")] $variant,)+
        }

        impl_to_rust! { @keep_debug enum $name { $($variant),+ } }

        impl $name {
            /// Computes `count` lanes in order, so a result that is also an operand accumulates.
            ///
            /// # Safety
            ///
            /// Each of the lanes of `operands` must be readable, and each of `result` writable.
            #[inline(never)]
            #[allow(unused_variables, reason = "most operations have fewer than three operands")]
            pub(crate) unsafe fn apply(self, operands: &[Lanes; 3], result: Lanes, count: usize) {
                let [a, b, c] = *operands;
                match self {
                    $(Self::$variant => for_each_rolled(0..count, #[inline(always)] |lane| {
                        // SAFETY: `lane < count`.
                        unsafe {
                            let ($a, $b, $c) = (*a.get_address(lane), *b.get_address(lane), *c.get_address(lane));
                            *result.get_address(lane) = $body;
                        }
                    }),)+
                }
            }
        }
    };
}

scalar_ops! {
    enum ScalarOp(a, b, c) {
        Move = a,
        ExtendI8 = i32::from(a as i8),
        ExtendI16 = i32::from(a as i16),
        Add = a.wrapping_add(b),
        Sub = a.wrapping_sub(b),
        Mul = a.wrapping_mul(b),
        Div = a.checked_div(b).unwrap_or(a),
        Abs = a.wrapping_abs(),
        Clz = a.leading_zeros() as i32,
        And = a & b,
        Or = a | b,
        Xor = a ^ b,
        ShiftLeft = a.checked_shl(b as u32).unwrap_or(0),
        ShiftRight = a.checked_shr(b as u32).unwrap_or(a >> 31),
        LogicalShiftRight = (a as u32).checked_shr(b as u32).unwrap_or(0) as i32,
        RoundingShiftRight = a.checked_shr(b as u32).map_or(0, |x| x + ((a << 1) >> b & 1)),
        Scale = scale(a, b, c, false) as i32,
        ScaleDouble = scale(a, b, c, true) as i32,
        ScaleSaturating = scale(a, b, c, false).clamp(i32::MIN.into(), i32::MAX.into()) as i32,
        Max = a.max(b),
        Min = a.min(b),
        Clamp = a.max(b).min(c),
        Equal = i32::from(a == b),
        Greater = i32::from(a > b),
        GreaterEqual = i32::from(a >= b),
        Select = if a != 0 { b } else { c },
        IntToFloat = to_bits(a as f32),
        FloatToInt = round_to_i32(to_f32(a)),
        FloatAdd = to_bits(to_f32(a) + to_f32(b)),
        FloatSub = to_bits(to_f32(a) - to_f32(b)),
        FloatMul = to_bits(to_f32(a) * to_f32(b)),
        FloatDiv = to_bits(to_f32(a) / to_f32(b)),
        FloatExp = to_bits(exp(to_f32(a))),
        FloatMax = to_bits(max_f32(to_f32(a), to_f32(b), true)),
        FloatMin = to_bits(-max_f32(-to_f32(a), -to_f32(b), true)),
    }
}

#[inline(always)]
fn to_f32(bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}

#[inline(always)]
fn to_bits(x: f32) -> i32 {
    x.to_bits() as i32
}

#[inline(never)]
fn scale(value: i32, multiplier: i32, shift: i32, double_round: bool) -> i64 {
    apply_scale(value, multiplier, shift as u32, double_round)
}

/// Rounds to even and saturates. NaN gives zero.
fn round_to_i32(x: f32) -> i32 {
    // From 2^23 on, every `f32` is an integer.
    const THRESHOLD: f32 = 8_388_608.0;
    (if x.abs() < THRESHOLD { (x.abs() + THRESHOLD - THRESHOLD).copysign(x) } else { x }) as i32
}

/// The counterpart of the vector function, which flushes subnormal results to zero.
#[inline(never)]
fn exp(x: f32) -> f32 {
    if x < MIN_NORMAL_EXP_INPUT {
        return 0.0;
    }
    if x.is_nan() || x >= MAX_EXP_INPUT {
        return x + f32::INFINITY;
    }
    let rounded = x * core::f32::consts::LOG2_E + MAGIC_BIAS;
    let exponent = rounded - MAGIC_BIAS;
    let remainder = x - exponent * LN_2[0] - exponent * LN_2[1];
    let power = EXP_COEFFICIENTS.iter().fold(0.0, |sum, coefficient| sum * remainder + coefficient);
    to_f32(to_bits(power).wrapping_add(to_bits(rounded) << 23))
}

/// Returns the greater of `a` and `b`, with -0 below +0.
#[inline(never)]
pub(crate) fn max_f32(a: f32, b: f32, propagates_nan: bool) -> f32 {
    let is_first = match (a.is_nan(), b.is_nan()) {
        (false, false) => a.total_cmp(&b).is_gt(),
        (is_first_nan, _) => is_first_nan == propagates_nan,
    };
    if is_first { a } else { b }
}
