//! Typed slices of tensors, for user code.

use crate::types::element::ElementType;
use crate::types::view::{View, ViewMut};

/// A Rust number that stores tensor elements.
///
/// # Safety
///
/// The type must have no padding, and every bit pattern must be a valid value.
pub unsafe trait Scalar: Copy + 'static {
    /// The element type with the same values.
    const ELEMENT: ElementType;
}

macro_rules! impl_scalar {
    ($($number:ty: $element:ident),*) => {$(
        // SAFETY: primitive numbers have no padding and no invalid bit patterns.
        unsafe impl Scalar for $number {
            const ELEMENT: ElementType = ElementType::$element;
        }
    )*};
}
impl_scalar!(i8: I8, i16: I16, i32: I32, i64: I64, f32: F32, f64: F64);
impl_scalar!(u8: U8, u16: U16, u32: U32, u64: U64);

/// The [`Scalar::ELEMENT`] of the number that stores `element`. Booleans and the floats that Rust
/// lacks are their bits, in an unsigned integer.
pub const fn storage(element: ElementType) -> ElementType {
    match element {
        ElementType::I4 | ElementType::MxInt8 => ElementType::I8,
        ElementType::I48 => ElementType::I64,
        ElementType::Bool | ElementType::U4 => ElementType::U8,
        float if float.is_float() && float.size() == 1 => ElementType::U8,
        ElementType::F16 | ElementType::Bf16 => ElementType::U16,
        native => native,
    }
}

impl<'a> View<'a> {
    /// Returns the elements, or `None` if `T` is not their [`storage`] type or they are misaligned.
    /// The tensors of a plan are always aligned.
    pub fn values<T: Scalar>(&self) -> Option<&'a [T]> {
        // SAFETY: every bit pattern is a valid `Scalar`.
        let (unaligned_prefix, values, _) = unsafe { self.bytes.align_to() };
        (storage(self.element) == T::ELEMENT && unaligned_prefix.is_empty()).then_some(values)
    }
}

impl ViewMut<'_> {
    /// Returns the elements, or `None` if `T` is not their [`storage`] type or they are misaligned.
    /// The tensors of a plan are always aligned.
    pub fn values_mut<T: Scalar>(&mut self) -> Option<&mut [T]> {
        // SAFETY: a `Scalar` has no invalid bit patterns and no padding.
        let (unaligned_prefix, values, _) = unsafe { self.bytes.align_to_mut() };
        (storage(self.element) == T::ELEMENT && unaligned_prefix.is_empty()).then_some(values)
    }
}

/// The arguments of a user kernel, from a `tosa.custom` op or a call to a declared function.
#[derive(Debug)]
pub struct Call<'a, 'b> {
    /// The op's `domain_name`. Empty for a function.
    pub domain: &'a str,
    /// The op's `implementation_attrs`. Empty for a function.
    pub attributes: &'a [u8],
    /// The operands, in order.
    pub operands: &'a [View<'a>],
    /// The results, of which the kernel writes every element.
    pub results: &'a mut [ViewMut<'b>],
}
