//! Prints floats with the digits that MLIR gives them.
//!
//! MLIR tries six significant digits, then full precision, then the bit pattern in hex. Its digits
//! are not always correctly rounded: it truncates the exact expansion to an estimated length, and
//! then rounds half up. The standard library's formatting would therefore differ. `rustc_apfloat`
//! gives the same digits, but divides the whole expansion once per digit instead of once per nine.

use smallvec::{SmallVec, smallvec};

use super::writer::Writer;
use crate::FloatType;

const SHORT_DIGITS: u32 = 6;
/// The maximum number of zeros after the decimal point in a number without an exponent.
const MAX_PADDING: i32 = 3;

/// How a float was printed.
#[derive(PartialEq)]
pub(super) enum Notation {
    Decimal,
    Hex,
}

impl Notation {
    pub fn is_hex(&self) -> bool {
        *self == Self::Hex
    }
}

impl Writer<'_> {
    pub fn write_float(&mut self, bits: u64, ty: FloatType) -> Notation {
        let (value, start) = (ty.to_f64(bits), self.text.len());
        if value.is_finite() {
            self.push(if value.is_sign_negative() { "-" } else { "" });
            let digits_start = self.text.len();
            self.write_scientific(&Decimal::new(value.abs(), SHORT_DIGITS));
            if round_trips(&self.text[start..], value, ty) {
                return Notation::Decimal;
            }
            self.text.truncate(digits_start);
            let precision = 2 + ty.precision() * 59 / 196;
            if self.write_full_precision(&Decimal::new(value.abs(), precision), precision) {
                return Notation::Decimal;
            }
            self.text.truncate(start);
        }
        write!(self, "0x{bits:X}");
        Notation::Hex
    }

    /// Prints as `1.500000e+00`.
    fn write_scientific(&mut self, decimal: &Decimal) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(decimal.digits);
        let exponent = decimal.exponent + digits.len() as i32 - 1;
        for piece in [&digits[..1], ".", &digits[1..], &"0000000"[digits.len()..]] {
            self.push(piece);
        }
        self.push(if exponent < 0 { "e-" } else { "e+" });
        self.push(if exponent.abs() < 10 { "0" } else { "" });
        self.write_int(exponent.abs());
    }

    /// Prints as `0.0123456789` or `1.23456789E+20`. Returns false if the text would parse as an
    /// integer.
    fn write_full_precision(&mut self, decimal: &Decimal, precision: u32) -> bool {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(decimal.digits);
        let integer_digit_count = decimal.exponent + digits.len() as i32;
        if decimal.exponent > MAX_PADDING
            || integer_digit_count > precision as i32
            || integer_digit_count <= -MAX_PADDING
        {
            let fraction = if digits.len() > 1 { &digits[1..] } else { "0" };
            write!(self, "{}.{fraction}E{:+}", &digits[..1], integer_digit_count - 1);
        } else if decimal.exponent >= 0 {
            return false;
        } else {
            let (before, after) = digits.split_at(integer_digit_count.max(0) as usize);
            let padding = &"00"[..(-integer_digit_count).max(0) as usize];
            for piece in [if before.is_empty() { "0" } else { before }, ".", padding, after] {
                self.push(piece);
            }
        }
        true
    }
}

fn round_trips(text: &str, value: f64, ty: FloatType) -> bool {
    match ty {
        FloatType::F64 => text.parse() == Ok(value),
        FloatType::F32 => text.parse() == Ok(value as f32),
        // Six digits distinguish all values of a narrower type.
        _ => true,
    }
}

/// `digits * 10^exponent`, where `digits` has no trailing zero unless it is 0.
struct Decimal {
    digits: u64,
    exponent: i32,
}

impl Decimal {
    /// At most `precision` digits of `value`, which is finite and not negative.
    fn new(value: f64, precision: u32) -> Self {
        if value == 0.0 {
            return Self { digits: 0, exponent: 0 };
        }
        let (field, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
        let significand = fraction | u64::from(field > 0) << 52;
        let binary_exponent = field.max(1) - 1075 + significand.trailing_zeros() as i32;
        let mut exact = BigUint::new(significand >> significand.trailing_zeros());
        // n / 2^k is n * 5^k / 10^k.
        exact.multiply(if binary_exponent < 0 { 5 } else { 2 }, binary_exponent.unsigned_abs());
        // 59/196 is slightly less than log10(2).
        let dropped_digit_count =
            exact.bits().saturating_sub((precision * 196).div_ceil(59)) * 59 / 196;
        let (mut digits, mut exponent) = (
            exact.divide_by_power_of_ten(dropped_digit_count),
            binary_exponent.min(0) + dropped_digit_count as i32,
        );

        let excess = (digits.ilog10() + 1).saturating_sub(precision);
        if excess > 0 {
            digits = (digits / 10u64.pow(excess - 1) + 5) / 10;
            exponent += excess as i32;
        }
        while digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { digits, exponent }
    }
}

/// An arbitrary-precision positive integer, in little-endian 32-bit limbs.
struct BigUint(SmallVec<[u32; 8]>);

impl BigUint {
    /// The largest exponent for which a power of 10 fits a limb.
    const STEP: u32 = 9;

    fn new(value: u64) -> Self {
        let (low, high) = (value as u32, (value >> 32) as u32);
        Self(if high == 0 { smallvec![low] } else { smallvec![low, high] })
    }

    /// `base` to the `power`, as factors that each fit a limb.
    fn factors(base: u64, power: u32) -> impl Iterator<Item = u64> {
        let starts = (0..power).step_by(Self::STEP as usize);
        starts.map(move |done| base.pow(Self::STEP.min(power - done)))
    }

    fn bits(&self) -> u32 {
        32 * self.0.len() as u32 - self.0.last().map_or(0, |top| top.leading_zeros())
    }

    fn multiply(&mut self, base: u64, power: u32) {
        for factor in Self::factors(base, power) {
            let mut carry = 0;
            for limb in &mut self.0 {
                carry += u64::from(*limb) * factor;
                (*limb, carry) = (carry as u32, carry >> 32);
            }
            if carry > 0 {
                self.0.push(carry as u32);
            }
        }
    }

    /// The quotient by ten to the `power`, which must fit 64 bits.
    fn divide_by_power_of_ten(mut self, power: u32) -> u64 {
        for divisor in Self::factors(10, power) {
            let mut remainder = 0;
            for limb in self.0.iter_mut().rev() {
                remainder = remainder << 32 | u64::from(*limb);
                (*limb, remainder) = ((remainder / divisor) as u32, remainder % divisor);
            }
            // A leading zero would cost a division for each later factor.
            if self.0.last() == Some(&0) {
                self.0.pop();
            }
        }
        self.0.iter().take(2).rev().fold(0, |high, &limb| high << 32 | u64::from(limb))
    }
}
