//! Conversion between an element's bits and `f64`.

use crate::math::{power_of_two, round_even};
use crate::types::element::ElementType;

/// Overflows every [`Format`].
const OVERFLOW_MAGNITUDE: f64 = power_of_two(128);

/// The value of each bit pattern of `F8E4M3`, and of `F8E5M2`.
pub(crate) static FP8_VALUES: [[f32; 256]; 2] = {
    let (mut values, mut byte) = ([[0.0; 256]; 2], 0);
    while byte < 256 {
        values[0][byte] = ElementType::F8E4M3.decode(byte as u64) as f32;
        values[1][byte] = ElementType::F8E5M2.decode(byte as u64) as f32;
        byte += 1;
    }
    values
};

/// A float format that Rust has no type for.
#[derive(Clone, Copy)]
struct Format {
    fraction_bits: u32,
    sign: u32,
    /// The exponent of the smallest normal number.
    min_exponent: i32,
    /// The bit pattern after the largest finite one: infinity if the format has one, otherwise NaN.
    /// A format with neither saturates, so this is its largest pattern.
    overflow: u32,
    /// 0 if the format has no NaN.
    nan: u32,
}

impl Format {
    #[inline]
    const fn from_element(element: ElementType) -> Option<Self> {
        let (fraction_bits, min_exponent, overflow, nan) = match element {
            ElementType::F4E2M1 => (1, 0, 0x7, 0),
            ElementType::F6E2M3 => (3, 0, 0x1f, 0),
            ElementType::F6E3M2 => (2, -2, 0x1f, 0),
            ElementType::F8E4M3 => (3, -6, 0x7f, 0x7f),
            ElementType::F8E5M2 => (2, -14, 0x7c, 0x7e),
            ElementType::F16 => (10, -14, 0x7c00, 0x7e00),
            ElementType::Bf16 => (7, -126, 0x7f80, 0x7fc0),
            _ => return None,
        };
        Some(Self { fraction_bits, sign: 1 << (element.bits() - 1), min_exponent, overflow, nan })
    }

    /// The smallest normal number.
    #[inline]
    const fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent)
    }

    /// The difference between the exponent biases of `f64` and this format, in the exponent field
    /// of an `f64`.
    #[inline]
    const fn rebias(self) -> u64 {
        self.min_normal().to_bits() - (1 << 52)
    }

    #[inline]
    const fn decode(self, bits: u64) -> f64 {
        let pattern = bits as u32 & (self.sign - 1);
        let as_normal =
            f64::from_bits(((pattern as u64) << (52 - self.fraction_bits)) + self.rebias());
        let magnitude = match pattern {
            _ if pattern >> self.fraction_bits == 0 => 2.0 * as_normal - self.min_normal(),
            _ if pattern < self.overflow || self.nan == 0 => as_normal,
            _ if pattern == self.overflow && pattern != self.nan => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits as u32 & self.sign == 0 { magnitude } else { -magnitude }
    }

    #[inline]
    fn encode(self, value: f64) -> u64 {
        let dropped_bits = 52 - self.fraction_bits;
        let magnitude =
            if value.abs() < OVERFLOW_MAGNITUDE { value.abs() } else { OVERFLOW_MAGNITUDE };
        let normal = if magnitude < self.min_normal() { self.min_normal() } else { magnitude };
        let binade = normal.to_bits() >> 52 << 52;
        // The addition rounds to this format's ulp, and leaves the number of ulps in the low bits.
        let magic_bias = f64::from_bits(binade + (u64::from(dropped_bits) << 52));
        let ulp_count = (magnitude + magic_bias).to_bits() as u32;
        let pattern = (((binade - self.min_normal().to_bits()) >> dropped_bits) as u32 + ulp_count)
            .min(self.overflow);
        let sign = if value.is_sign_negative() { self.sign } else { 0 };
        (sign | if value.is_nan() { self.nan } else { pattern }).into()
    }
}

impl ElementType {
    /// Encodes each of `values` into a byte of `bytes`. This type must be a float of one byte.
    pub(crate) fn encode_bytes(self, bytes: &mut [u8], values: &[f64]) {
        let pairs = bytes[..values.len()].iter_mut().zip(values);
        match Format::from_element(self) {
            Some(format) => pairs.for_each(|(byte, value)| *byte = format.encode(*value) as u8),
            None => pairs.for_each(|(byte, value)| *byte = self.encode(*value) as u8),
        }
    }

    /// Decodes the low bits of `bits` as a value of this type.
    #[inline(always)]
    pub const fn decode(self, bits: u64) -> f64 {
        match (self, Format::from_element(self)) {
            (_, Some(format)) => format.decode(bits),
            (Self::F32, _) => f32::from_bits(bits as u32) as f64,
            (Self::F64, _) => f64::from_bits(bits),
            (Self::F8E8M0, _) if bits as u8 == u8::MAX => f64::NAN,
            (Self::F8E8M0, _) => power_of_two(bits as u8 as i32 - 127),
            (Self::MxInt8, _) => bits as i8 as f64 / 64.0,
            (Self::U64, _) => bits as f64,
            _ => self.wrap(bits as i64) as f64,
        }
    }

    /// Encodes `value` as `cast` does, rounding to nearest even. Integers saturate, map NaN to 0,
    /// and are extended to 64 bits.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        match (self, Format::from_element(self)) {
            (_, Some(format)) => format.encode(value),
            (Self::F32, _) => (value as f32).to_bits().into(),
            (Self::F64, _) => value.to_bits(),
            (Self::F8E8M0, _) => {
                let exponent = (value.abs().to_bits() + (1 << 51)) >> 52;
                exponent.saturating_sub(1023 - 127).min(u8::MAX.into())
            }
            (Self::MxInt8, _) => (round_even(value * 64.0) as i8 as u8).into(),
            (Self::Bool, _) => (value != 0.0).into(),
            (Self::U64, _) => round_even(value) as u64,
            _ => self.saturate((round_even(value) as i64).into()) as u64,
        }
    }
}
