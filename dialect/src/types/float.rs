//! MLIR's floating-point formats of up to 64 bits, and conversions to and from `f64`.

/// How a format encodes infinities and NaNs.
#[derive(Clone, Copy, PartialEq)]
enum NonFiniteEncoding {
    /// The maximum exponent encodes the infinities and NaNs.
    Ieee,
    /// No infinity; NaN has all exponent and mantissa bits set.
    NanAllOnes,
    /// No infinity; NaN has the encoding of -0.
    NanNegativeZero,
    /// Every pattern is finite.
    None,
}

struct Format {
    name: &'static str,
    exponent: u32,
    mantissa: u32,
    bias: i32,
    non_finite: NonFiniteEncoding,
}

macro_rules! float_types {
    ($($variant:ident $name:literal $exponent:literal $mantissa:literal $bias:literal $non_finite:ident;)*) => {
        /// A floating-point type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FloatType {
            $(#[doc = concat!("`", $name, "`.")] $variant,)*
        }

        impl FloatType {
            /// The type that MLIR spells `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            const fn format(self) -> Format {
                match self {$(
                    Self::$variant => Format {
                        name: $name,
                        exponent: $exponent,
                        mantissa: $mantissa,
                        bias: $bias,
                        non_finite: NonFiniteEncoding::$non_finite,
                    },
                )*}
            }
        }
    };
}
float_types! {
    F64 "f64" 11 52 1023 Ieee;
    F32 "f32" 8 23 127 Ieee;
    TF32 "tf32" 8 10 127 Ieee;
    F16 "f16" 5 10 15 Ieee;
    BF16 "bf16" 8 7 127 Ieee;
    F8E5M2 "f8E5M2" 5 2 15 Ieee;
    F8E4M3 "f8E4M3" 4 3 7 Ieee;
    F8E3M4 "f8E3M4" 3 4 3 Ieee;
    F8E4M3FN "f8E4M3FN" 4 3 7 NanAllOnes;
    F8E5M2FNUZ "f8E5M2FNUZ" 5 2 16 NanNegativeZero;
    F8E4M3FNUZ "f8E4M3FNUZ" 4 3 8 NanNegativeZero;
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 4 3 11 NanNegativeZero;
    F8E8M0FNU "f8E8M0FNU" 8 0 127 NanAllOnes;
    F6E2M3FN "f6E2M3FN" 2 3 1 None;
    F6E3M2FN "f6E3M2FN" 3 2 3 None;
    F4E2M1FN "f4E2M1FN" 2 1 1 None;
}

/// Returns `2^exponent`, which must be a normal `f64`.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl FloatType {
    /// MLIR's spelling.
    pub const fn name(self) -> &'static str {
        self.format().name
    }

    /// The number of bits.
    pub const fn width(self) -> u32 {
        self.format().exponent + self.format().mantissa + !self.is_scale() as u32
    }

    /// The number of significand bits, including the implicit bit.
    pub const fn precision(self) -> u32 {
        self.format().mantissa + 1
    }

    /// Returns true for `f8E8M0FNU`, which holds only powers of two: no sign, zero or subnormals.
    const fn is_scale(self) -> bool {
        matches!(self, Self::F8E8M0FNU)
    }

    /// The exact value of `bits`.
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F64 => return f64::from_bits(bits),
            Self::F32 => return f32::from_bits(bits as u32).into(),
            _ => {}
        }
        let Format { exponent, mantissa, bias, non_finite, .. } = self.format();
        let sign_bit = 1 << (exponent + mantissa);
        let (negative, magnitude) = (bits & sign_bit != 0, bits & (sign_bit - 1));
        let infinity = sign_bit - (1 << mantissa);
        let (biased_exponent, fraction) =
            ((magnitude >> mantissa) as i32, magnitude & ((1 << mantissa) - 1));
        let ulp = |biased_exponent| power_of_two(biased_exponent - bias - mantissa as i32);
        let value = match non_finite {
            NonFiniteEncoding::Ieee if magnitude == infinity => f64::INFINITY,
            NonFiniteEncoding::Ieee if magnitude > infinity => f64::NAN,
            NonFiniteEncoding::NanAllOnes if magnitude == sign_bit - 1 => f64::NAN,
            NonFiniteEncoding::NanNegativeZero if negative && magnitude == 0 => f64::NAN,
            _ if biased_exponent == 0 && !self.is_scale() => fraction as f64 * ulp(1),
            _ => (fraction | 1 << mantissa) as f64 * ulp(biased_exponent),
        };
        if negative { -value } else { value }
    }

    /// Rounds `value` to nearest, with ties to even, and returns the bits. Overflow produces
    /// infinity if the format has one, else NaN if it has one, else the largest finite value.
    pub fn round(self, value: f64) -> u64 {
        match self {
            Self::F64 => return value.to_bits(),
            Self::F32 => return (value as f32).to_bits().into(),
            _ => {}
        }
        let Format { exponent, mantissa, bias, non_finite, .. } = self.format();
        let sign_bit = 1u64 << (exponent + mantissa);
        let sign = if value.is_sign_negative() && !self.is_scale() { sign_bit } else { 0 };
        let infinity = sign_bit - (1 << mantissa);
        let (max_finite, overflow) = match non_finite {
            NonFiniteEncoding::Ieee => (infinity - 1, infinity),
            NonFiniteEncoding::NanAllOnes => (sign_bit - 2, sign_bit - 1),
            NonFiniteEncoding::NanNegativeZero => (sign_bit - 1, sign_bit),
            NonFiniteEncoding::None => (sign_bit - 1, sign_bit - 1),
        };
        if !value.is_finite() {
            let quiet = value.is_nan() && non_finite == NonFiniteEncoding::Ieee;
            return sign | overflow | if quiet { 1 << (mantissa - 1) } else { 0 };
        }
        let binade = (value.abs().to_bits() >> 52) as i32 - 1023;
        let biased_exponent = (binade + bias).max(i32::from(!self.is_scale()));
        let significand = (value.abs() / power_of_two(biased_exponent - bias - mantissa as i32))
            .round_ties_even();
        // A carry out of the significand increments the exponent field.
        let magnitude = (((biased_exponent as u64) << mantissa) + significand as u64)
            .saturating_sub(1 << mantissa);
        match magnitude {
            0 if non_finite == NonFiniteEncoding::NanNegativeZero => 0,
            _ if magnitude > max_finite => sign | overflow,
            _ => sign | magnitude,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FloatType::*;

    #[test]
    fn every_small_float_survives_a_round_trip() {
        for float in [F16, BF16, F8E5M2, F8E4M3FN, F8E4M3FNUZ, F8E8M0FNU, F6E3M2FN, F4E2M1FN] {
            for bits in (0..1 << float.width()).filter(|&bits| !float.to_f64(bits).is_nan()) {
                assert_eq!(float.round(float.to_f64(bits)), bits, "{float:?}");
            }
        }
    }

    #[test]
    fn ties_go_to_even_and_overflow_follows_the_format() {
        assert_eq!(F16.to_f64(F16.round(2049.0)), 2048.0);
        assert_eq!(F16.to_f64(F16.round(2051.0)), 2052.0);
        assert_eq!(F16.round(65520.0), 0x7C00);
        assert_eq!(F8E4M3FN.to_f64(F8E4M3FN.round(464.0)), 448.0);
        assert_eq!(F8E4M3FN.round(465.0), 0x7F);
        assert_eq!(F4E2M1FN.to_f64(F4E2M1FN.round(-100.0)), -6.0);
    }
}
