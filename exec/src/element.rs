//! The Rust types of tensor elements, and casts between their slices and bytes.

use tosa_runtime::types::scalar::storage;
use tosa_runtime::types::{ElementType, View, ViewMut};

/// A Rust type for tensor elements: a primitive number, `bool`, and with the feature `half`,
/// `half::f16` and `half::bf16`.
///
/// A tensor can also be accessed through the integer type that stores its elements: `u8` for `i1`
/// and fp8, `u16` for `f16` and `bf16`, `i8` for `i4`, and `i64` for `i48`.
pub trait TensorElement: ByteCast {
    /// The element type of a tensor that is created from values of this type.
    const ELEMENT: ElementType;

    /// Returns the elements of `view`, such as a user kernel's operand, or `None` if they have
    /// another type or are misaligned. For `bool`, also `None` if a byte is neither 0 nor 1.
    fn cast_view(view: View<'_>) -> Option<&[Self]> {
        is_accessible_as::<Self>(view.element).then(|| Self::from_bytes(view.bytes))?
    }

    /// Returns the elements of `view`, such as a user kernel's result, or `None` if they have
    /// another type or are misaligned. For `bool`, each nonzero byte is first set to 1.
    fn cast_view_mut<'a>(view: &'a mut ViewMut<'_>) -> Option<&'a mut [Self]> {
        is_accessible_as::<Self>(view.element).then(|| Self::from_bytes_mut(view.bytes))?
    }
}

/// Whether a tensor of type `element` can be read and written as a slice of `T`.
pub(crate) fn is_accessible_as<T: TensorElement>(element: ElementType) -> bool {
    T::ELEMENT == element || T::ELEMENT == storage(element)
}

/// Casts that ignore the element type. The crate does not export this trait, which seals
/// [`TensorElement`].
pub trait ByteCast: Copy + 'static {
    fn to_bytes(values: &[Self]) -> &[u8];
    fn from_bytes(bytes: &[u8]) -> Option<&[Self]>;
    fn from_bytes_mut(bytes: &mut [u8]) -> Option<&mut [Self]>;
}

macro_rules! impl_for_numbers {
    ($($number:ty),*) => {$(
        impl TensorElement for $number {
            const ELEMENT: ElementType = <Self as tosa_runtime::types::Scalar>::ELEMENT;
        }

        impl ByteCast for $number {
            fn to_bytes(values: &[Self]) -> &[u8] {
                bytemuck::cast_slice(values)
            }

            fn from_bytes(bytes: &[u8]) -> Option<&[Self]> {
                bytemuck::try_cast_slice(bytes).ok()
            }

            fn from_bytes_mut(bytes: &mut [u8]) -> Option<&mut [Self]> {
                bytemuck::try_cast_slice_mut(bytes).ok()
            }
        }
    )*};
}
impl_for_numbers!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

impl TensorElement for bool {
    const ELEMENT: ElementType = ElementType::Bool;
}

// An `i1` tensor can hold any byte, but only 0 and 1 are valid for `bool`, so these casts are checked.
impl ByteCast for bool {
    fn to_bytes(values: &[Self]) -> &[u8] {
        bytemuck::cast_slice(values)
    }

    fn from_bytes(bytes: &[u8]) -> Option<&[Self]> {
        bytemuck::checked::try_cast_slice(bytes).ok()
    }

    fn from_bytes_mut(bytes: &mut [u8]) -> Option<&mut [Self]> {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        bytemuck::checked::try_cast_slice_mut(bytes).ok()
    }
}

#[cfg(feature = "half")]
mod half_floats {
    use super::{ByteCast, ElementType, TensorElement};
    use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

    macro_rules! impl_for_half_floats {
        ($($float:ty: $element:ident),*) => {$(
            impl TensorElement for $float {
                const ELEMENT: ElementType = ElementType::$element;
            }

            impl ByteCast for $float {
                fn to_bytes(values: &[Self]) -> &[u8] {
                    u16::to_bytes(values.reinterpret_cast())
                }

                fn from_bytes(bytes: &[u8]) -> Option<&[Self]> {
                    Some(u16::from_bytes(bytes)?.reinterpret_cast())
                }

                fn from_bytes_mut(bytes: &mut [u8]) -> Option<&mut [Self]> {
                    Some(u16::from_bytes_mut(bytes)?.reinterpret_cast_mut())
                }
            }
        )*};
    }
    impl_for_half_floats!(half::f16: F16, half::bf16: Bf16);
}
