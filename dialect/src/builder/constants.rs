//! Constant tensors, shapes and zero points.

use super::base::{Builder, Result};
use crate::{Attr, DenseElements, Diagnostic, Name, NewOp, OpKind, Type, ValueId};

/// A Rust type that can supply the elements of a constant.
pub trait Scalar: Copy {
    /// The element type.
    const TYPE: Type;

    /// Returns the bit pattern of the element.
    fn bits(self) -> u64;
}

macro_rules! scalars {
    ($($scalar:ty: $ty:ident $(by $to_bits:ident)?),*) => {$(
        impl Scalar for $scalar {
            const TYPE: Type = Type::$ty;

            fn bits(self) -> u64 {
                self$(.$to_bits())? as u64
            }
        }
    )*};
}
scalars!(
    bool: I1, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16,
    f32: F32 by to_bits, f64: F64 by to_bits
);

/// Converts `value` to an attribute of type `element`. A float is rounded to nearest; an integer
/// must be exactly representable.
pub(super) fn make_scalar_attr(value: f64, element: Type) -> Result<Attr> {
    match element.storage() {
        Type::Float(float) => Ok(Attr::float(value, float)),
        storage => Some(Attr::int(value as i64, storage))
            .filter(|attr| storage.is_int() && attr.as_int().map(|int| int as f64) == Some(value))
            .ok_or_else(|| Diagnostic::new(format!("{value} is not a value of type {storage}"))),
    }
}

/// Returns the zero point of `ty`, which is 0 unless `ty` is quantized.
pub(super) fn get_zero_point(ty: Type) -> Result<f64> {
    match ty.element().as_quant().map(|quant| &quant.zero_points[..]) {
        None | Some([]) => Ok(0.0),
        Some([first, rest @ ..]) if rest.iter().all(|other| other == first) => Ok(*first as f64),
        Some(_) => {
            Err(Diagnostic::new(format!("TOSA requires a per-tensor zero point, but got {ty}")))
        }
    }
}

impl<Mode> Builder<'_, Mode> {
    /// A constant with the elements `values`, in row-major order.
    pub fn constant<T: Scalar>(&mut self, shape: impl AsRef<[i64]>, values: &[T]) -> Result {
        self.typed_constant(Type::tensor(shape.as_ref(), T::TYPE), values)
    }

    /// A constant of type `ty`. For a quantized type, `values` are the storage integers. For a
    /// float type, they are rounded to it.
    pub fn typed_constant<T: Scalar>(&mut self, ty: Type, values: &[T]) -> Result {
        let convert = |value: &T| match (T::TYPE, ty.storage()) {
            (from, to) if from == to => Ok(value.bits()),
            (Type::Float(from), Type::Float(to)) => Ok(to.round(from.to_f64(value.bits()))),
            (Type::Int(from), Type::Int(to))
                if to.wrap(value.bits()) == from.wrap(value.bits()) =>
            {
                Ok(value.bits())
            }
            (from, to) => Err(Diagnostic::new(format!("a value of type {from} does not fit {to}"))),
        };
        let bits = values.iter().map(convert).collect::<Result<Vec<_>>>()?;
        let values = DenseElements::from_bits(ty.constant_type(), bits.into_iter());
        self.insert_constant(ty, values.map_err(|error| Diagnostic::new(error.to_string()))?)
    }

    /// A constant of the static type `ty`, whose every element is `value`.
    pub fn splat(&mut self, ty: Type, value: f64) -> Result {
        if !ty.is_static() {
            return Err(Diagnostic::new(format!("a constant needs a static shape, not {ty}")));
        }
        let bits = match make_scalar_attr(value, ty)? {
            Attr::Float(bits, _) => bits,
            int => int.as_int().unwrap_or_default() as u64,
        };
        self.insert_constant(ty, DenseElements::splat(ty.constant_type(), bits))
    }

    /// A constant `!tosa.shape`.
    pub fn const_shape(&mut self, sizes: impl AsRef<[i64]>) -> Result {
        Ok(self.insert(NewOp::const_shape(sizes.as_ref()))?[0])
    }

    fn insert_constant(&mut self, ty: Type, values: DenseElements) -> Result {
        Ok(self.insert(NewOp::new(OpKind::Const).attr(Name::Values, values).result(ty))?[0])
    }

    pub(super) fn insert_zero_point(&mut self, ty: Type) -> Result {
        self.splat(Type::tensor(&[1], ty.storage()), get_zero_point(ty)?)
    }

    pub(super) fn insert_zero_point_of(&mut self, value: ValueId) -> Result {
        self.insert_zero_point(self.ty(value))
    }
}
