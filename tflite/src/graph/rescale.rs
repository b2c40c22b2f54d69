//! `tosa.rescale`, with the fixed-point multipliers that TFLite derives from a scale.

use tosa_dialect::{Attr, Name, OpKind, RoundingMode, Type};

use super::Node;

/// The scale `mantissa * 2^(exponent - 31)`.
#[derive(Clone, Copy)]
pub struct Multiplier {
    /// 0, or at least 2^30 unless it was divided.
    pub mantissa: i64,
    pub exponent: i32,
}

impl Multiplier {
    pub const ONE: Self = Self::power_of_two(0);

    pub const fn power_of_two(exponent: i32) -> Self {
        Self { mantissa: 1 << 30, exponent: exponent + 1 }
    }

    /// Rounds the magnitude of `scale` to 31 bits. One below 2^-32 becomes 0.
    pub fn new(scale: f64) -> Self {
        let bits = scale.abs().to_bits() as i64;
        let (significand, exponent) =
            (bits & ((1 << 52) - 1) | 1 << 52, (bits >> 52) as i32 - 1022);
        match (significand + (1 << 21)) >> 22 {
            mantissa if mantissa == 1 << 31 => Self::power_of_two(exponent),
            _ if exponent < -31 => Self { mantissa: 0, exponent: 0 },
            mantissa => Self { mantissa, exponent },
        }
    }

    /// The mantissa, rounded to 15 bits.
    pub fn get_short_mantissa(self) -> i64 {
        ((self.mantissa + (1 << 15)) >> 16).min(i16::MAX.into())
    }
}

impl Node<'_> {
    /// Subtracts `input_zero_point`, scales by one of `multipliers` for each channel or by one for
    /// all, adds `output_zero_point`, and saturates to `element`.
    ///
    /// As in TFLite, a 32-bit input is rounded twice, and a 48-bit input has 15-bit multipliers.
    pub fn rescale(
        self,
        input_zero_point: i64,
        multipliers: &[Multiplier],
        element: Type,
        output_zero_point: i64,
    ) -> Self {
        // In TOSA, only 8-bit tensors have zero points.
        if input_zero_point != 0 && self.element() != Type::I8 {
            let centered = self.widen() - input_zero_point as f64;
            return centered.rescale(0, multipliers, element, output_zero_point);
        } else if output_zero_point != 0 && element != Type::I8 {
            let scaled = self.rescale(input_zero_point, multipliers, Type::I32, 0);
            return (scaled + output_zero_point as f64).saturate(element, 0);
        }
        let is_short = self.element() == Type::I48;
        let (mut mantissas, mut shifts) = (Vec::new(), Vec::new());
        for multiplier in multipliers {
            let (mantissa, bits) = match is_short {
                true => (multiplier.get_short_mantissa(), 15),
                false => (multiplier.mantissa, 31),
            };
            mantissas.push(mantissa);
            shifts.push(i64::from(bits - multiplier.exponent).clamp(2, 62));
        }
        let rounds_twice = !is_short && shifts.iter().any(|&shift| shift > 31);
        let rounding = if rounds_twice { RoundingMode::Double } else { RoundingMode::Single };
        // TOSA limits the input to `shift` bits, even if the multiplier is 0, as that of a dead channel is.
        let dead_channels =
            shifts.iter_mut().zip(&mantissas).filter(|(_, mantissa)| **mantissa == 0);
        dead_channels.for_each(|(shift, _)| *shift = 62);
        let graph = self.graph;
        let operands = [
            graph.create_ints(if is_short { Type::I16 } else { Type::I32 }, &mantissas),
            graph.create_ints(Type::I8, &shifts),
            graph.create_ints(self.element(), &[input_zero_point]),
            graph.create_ints(element, &[output_zero_point]),
        ];
        let attrs = create_attrs(!is_short, rounding, multipliers.len() > 1, [false; 2]);
        self.apply_as(OpKind::Rescale, &operands, &attrs, element)
    }

    /// Scales to `i32`.
    pub fn scale(self, multiplier: Multiplier) -> Self {
        self.rescale(0, &[multiplier], Type::I32, 0)
    }

    /// Subtracts `zero_point`, and converts to `i32`.
    pub fn center(self, zero_point: i64) -> Self {
        self.rescale(zero_point, &[Multiplier::ONE], Type::I32, 0)
    }

    /// Adds `zero_point`, and saturates to `element`.
    pub fn saturate(self, element: Type, zero_point: i64) -> Self {
        self.rescale(0, &[Multiplier::ONE], element, zero_point)
    }

    /// Converts `ui8` to `i8` by subtracting 128, or `i8` to `ui8` by adding it.
    pub fn toggle_unsigned(self) -> Self {
        let (graph, is_unsigned) = (self.graph, self.element() == Type::U8);
        let zero_points = if is_unsigned { [128, 0] } else { [0, 128] };
        let operands = [
            graph.create_ints(Type::I32, &[1 << 30]),
            graph.create_ints(Type::I8, &[30]),
            graph.create_ints(Type::I8, &zero_points[..1]),
            graph.create_ints(Type::I8, &zero_points[1..]),
        ];
        let attrs = create_attrs(true, RoundingMode::Single, false, [is_unsigned, !is_unsigned]);
        let element = if is_unsigned { Type::I8 } else { Type::U8 };
        self.apply_as(OpKind::Rescale, &operands, &attrs, element)
    }
}

fn create_attrs(
    scale32: bool,
    rounding: RoundingMode,
    per_channel: bool,
    [input_unsigned, output_unsigned]: [bool; 2],
) -> [(Name, Attr); 5] {
    [
        (Name::Scale32, scale32.into()),
        (Name::RoundingMode, rounding.into()),
        (Name::PerChannel, per_channel.into()),
        (Name::InputUnsigned, input_unsigned.into()),
        (Name::OutputUnsigned, output_unsigned.into()),
    ]
}
