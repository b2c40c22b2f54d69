//! Elementwise ops and type conversions.

use super::base::{Builder, Result};
use super::constants::make_scalar_attr;
use crate::{Attr, Diagnostic, Name, OpKind, RoundingMode, Type, ValueId};

macro_rules! unary_ops {
    ($($method:ident $kind:ident),*) => {$(
        #[doc = concat!("`tosa.", stringify!($method), "`.")]
        pub fn $method(&mut self, x: ValueId) -> Result {
            self.insert_same_element_op(OpKind::$kind, &[x], [])
        }
    )*};
}

macro_rules! binary_ops {
    ($($method:ident $kind:ident $(-> $element:ident)?),*) => {$(
        #[doc = concat!("`tosa.", stringify!($method), "`, with broadcasting.")]
        pub fn $method(&mut self, x: ValueId, y: ValueId) -> Result {
            let operands = self.equalize_ranks([x, y])?;
            let element = [$(Type::$element,)? self.ty(x).element()][0];
            self.insert_tensor_op(OpKind::$kind, &operands, [], element)
        }
    )*};
}

impl<Mode> Builder<'_, Mode> {
    unary_ops!(
        abs Abs, bitwise_not BitwiseNot, ceil Ceil, clz Clz, cos Cos, erf Erf, exp Exp, floor Floor,
        identity Identity, log Log, logical_not LogicalNot, reciprocal Reciprocal, rsqrt Rsqrt,
        sigmoid Sigmoid, sin Sin, tanh Tanh
    );

    binary_ops!(
        add Add, sub Sub, intdiv IntDiv, pow Pow, maximum Maximum, minimum Minimum,
        bitwise_and BitwiseAnd, bitwise_or BitwiseOr, bitwise_xor BitwiseXor,
        logical_and LogicalAnd, logical_or LogicalOr, logical_xor LogicalXor,
        logical_left_shift LogicalLeftShift, logical_right_shift LogicalRightShift,
        equal Equal -> I1, greater Greater -> I1, greater_equal GreaterEqual -> I1
    );

    /// `tosa.arithmetic_right_shift`, with broadcasting.
    pub fn arithmetic_right_shift(&mut self, x: ValueId, y: ValueId, round: bool) -> Result {
        let operands = self.equalize_ranks([x, y])?;
        self.insert_same_element_op(
            OpKind::ArithmeticRightShift,
            &operands,
            [(Name::Round, round.into())],
        )
    }

    /// `tosa.mul`, with broadcasting. `i8` and `i16` operands produce `i32`.
    pub fn mul(&mut self, x: ValueId, y: ValueId) -> Result {
        self.mul_shifted(x, y, 0)
    }

    /// `tosa.mul` of `i32`, with the product shifted right and rounded.
    pub fn mul_shifted(&mut self, x: ValueId, y: ValueId, shift: i8) -> Result {
        let [x, y] = self.equalize_ranks([x, y])?;
        let shift = self.constant([1], &[shift])?;
        let element = match self.ty(x).element() {
            Type::I8 | Type::I16 => Type::I32,
            element => element,
        };
        self.insert_tensor_op(OpKind::Mul, &[x, y, shift], [], element)
    }

    /// `tosa.select`, with broadcasting.
    pub fn select(&mut self, condition: ValueId, if_true: ValueId, if_false: ValueId) -> Result {
        let operands = self.equalize_ranks([condition, if_true, if_false])?;
        self.insert_tensor_op(OpKind::Select, &operands, [], self.ty(if_true).element())
    }

    /// `tosa.negate`, around the zero point of `x`.
    pub fn negate(&mut self, x: ValueId) -> Result {
        let zero = self.insert_zero_point_of(x)?;
        self.insert_same_element_op(OpKind::Negate, &[x, zero, zero], [])
    }

    /// `tosa.clamp`. For a quantized tensor, `min` and `max` are storage integers.
    pub fn clamp(&mut self, x: ValueId, min: f64, max: f64) -> Result {
        let ty = self.ty(x);
        let bounds = [
            (Name::MinVal, make_scalar_attr(min, ty)?),
            (Name::MaxVal, make_scalar_attr(max, ty)?),
        ];
        self.insert_same_element_op(OpKind::Clamp, &[x], bounds)
    }

    /// `tosa.table`. An `i8` table produces its own element type, and an `i16` table produces
    /// `i32`.
    pub fn table(&mut self, x: ValueId, table: ValueId) -> Result {
        let entry = self.ty(table).element();
        let element = if entry.bit_width() == Some(16) { Type::I32 } else { entry };
        self.insert_tensor_op(OpKind::Table, &[x, table], [], element)
    }

    /// `tosa.cast` to elements of the type `to`.
    pub fn cast(&mut self, x: ValueId, to: Type) -> Result {
        self.insert_tensor_op(OpKind::Cast, &[x], [], to)
    }

    /// `tosa.rescale` to elements of the type `to`, by one scale or by one for each channel.
    pub fn rescale(
        &mut self,
        x: ValueId,
        scales: &[f64],
        to: Type,
        rounding: RoundingMode,
    ) -> Result {
        let from = self.ty(x).storage();
        // With a 48-bit input, only a 16-bit multiplier keeps the product within 64 bits.
        let multiplier_type = if from == Type::I48 { Type::I16 } else { Type::I32 };
        let parts = scales.iter().map(|&scale| quantize_scale(scale, multiplier_type));
        let (multipliers, shifts): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        let shape = [scales.len() as i64];
        let operands = [
            x,
            self.typed_constant(Type::tensor(&shape, multiplier_type), &multipliers)?,
            self.constant(shape, &shifts)?,
            self.insert_zero_point_of(x)?,
            self.insert_zero_point(to)?,
        ];
        let is_unsigned = |ty: Type| matches!(ty.storage(), Type::Int(int) if int.is_unsigned());
        let attrs = [
            (Name::Scale32, Attr::Bool(multiplier_type == Type::I32)),
            (Name::RoundingMode, rounding.into()),
            (Name::PerChannel, Attr::Bool(scales.len() > 1)),
            (Name::InputUnsigned, is_unsigned(from).into()),
            (Name::OutputUnsigned, is_unsigned(to).into()),
        ];
        self.insert_tensor_op(OpKind::Rescale, &operands, attrs, to)
    }

    /// Prepends dimensions of size 1 to the operands of lower rank.
    fn equalize_ranks<const N: usize>(
        &mut self,
        mut operands: [ValueId; N],
    ) -> Result<[ValueId; N]> {
        let rank =
            operands.iter().filter_map(|&operand| self.ty(operand).rank()).max().unwrap_or(0);
        for operand in &mut operands {
            if let Some(shape) = self.ty(*operand).shape().filter(|shape| shape.len() < rank) {
                *operand =
                    self.reshape(*operand, [&vec![1; rank - shape.len()], shape].concat())?;
            }
        }
        Ok(operands)
    }
}

/// Returns the multiplier of type `ty` and the right shift that best approximate `scale`.
fn quantize_scale(scale: f64, ty: Type) -> Result<(i32, i8)> {
    let limit = if ty == Type::I16 { i16::MAX.into() } else { f64::from(i32::MAX) };
    let scaled = |shift: i8| ((scale * (1u64 << shift) as f64).round(), shift);
    let most_precise =
        (2..=62).rev().map(scaled).find(|(multiplier, _)| (0.0..=limit).contains(multiplier));
    let (multiplier, shift) =
        most_precise.ok_or_else(|| Diagnostic::new(format!("cannot rescale by {scale}")))?;
    Ok((multiplier as i32, shift))
}
