//! Elements as `i64` or `f64`, the two types that reference kernels compute in.

use crate::types::element::ElementType;
use crate::types::encoding::FP8_VALUES;
use crate::types::modes::NanMode;
use crate::types::view::{View, ViewMut};

/// The number of elements that a reference kernel converts at a time.
pub(crate) const BLOCK_LENGTH: usize = 128;

/// The start and length of each block of `count` values.
pub(crate) fn split_into_blocks(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).step_by(BLOCK_LENGTH).map(move |start| (start, BLOCK_LENGTH.min(count - start)))
}

/// Adds `factor` times each value to its sum.
#[inline]
pub(crate) fn add_multiple<N: Number>(sums: &mut [N], values: &[N], factor: N) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.add(value.mul(factor)));
}

/// A compute type. `i64` wraps, and holds floats as their bits. `f64` rounds and saturates on
/// stores.
pub trait Number: Copy + Default + PartialEq {
    /// The multiplicative identity.
    const ONE: Self;

    /// Converts the first elements of `bytes`.
    fn load(element: ElementType, bytes: &[u8], values: &mut [Self]);

    /// Overwrites the first elements of `bytes`.
    fn store(element: ElementType, bytes: &mut [u8], values: &[Self]);

    /// The sum.
    fn add(self, other: Self) -> Self;

    /// The difference.
    fn sub(self, other: Self) -> Self;

    /// The product.
    fn mul(self, other: Self) -> Self;

    /// Whether `self > other`, as values of type `element`.
    fn is_greater(self, other: Self, element: ElementType) -> bool;

    /// Whether this is a NaN.
    fn is_nan(self) -> bool {
        false
    }

    /// As [`Self::is_greater`], but with +0 above -0, so that a maximum is commutative.
    #[inline]
    fn is_greater_total(self, other: Self, element: ElementType) -> bool {
        self.is_greater(other, element)
    }

    /// Whether exactly one operand is NaN, and `nan_mode` selects `self`.
    #[inline]
    fn is_selected_by_nan_mode(self, other: Self, nan_mode: NanMode) -> bool {
        self.is_nan() != other.is_nan() && self.is_nan() == (nan_mode == NanMode::Propagate)
    }

    /// The maximum, as `tosa.maximum` defines it.
    #[inline]
    fn maximum(self, other: Self, element: ElementType, nan_mode: NanMode) -> Self {
        if other.is_greater_total(self, element) | other.is_selected_by_nan_mode(self, nan_mode) {
            other
        } else {
            self
        }
    }

    /// The minimum, as `tosa.minimum` defines it.
    #[inline]
    fn minimum(self, other: Self, element: ElementType, nan_mode: NanMode) -> Self {
        if self.is_greater_total(other, element) | other.is_selected_by_nan_mode(self, nan_mode) {
            other
        } else {
            self
        }
    }
}

#[inline]
fn decode_elements<T, const SIZE: usize>(
    bytes: &[u8],
    values: &mut [T],
    convert: impl Fn([u8; SIZE]) -> T,
) {
    let elements = &bytes.as_chunks().0[..values.len()];
    values
        .iter_mut()
        .zip(elements)
        .for_each(|(value, element_bytes)| *value = convert(*element_bytes));
}

#[inline]
fn encode_elements<T: Copy, const SIZE: usize>(
    bytes: &mut [u8],
    values: &[T],
    convert: impl Fn(T) -> [u8; SIZE],
) {
    let elements = &mut bytes.as_chunks_mut().0[..values.len()];
    elements
        .iter_mut()
        .zip(values)
        .for_each(|(element_bytes, value)| *element_bytes = convert(*value));
}

impl Number for i64 {
    const ONE: Self = 1;

    fn load(element: ElementType, bytes: &[u8], values: &mut [Self]) {
        let width = element.width();
        match (element, element.size()) {
            (ElementType::Bool, _) => decode_elements(bytes, values, |[byte]| (byte != 0).into()),
            (ElementType::I8, _) => decode_elements(bytes, values, |element_bytes| {
                i8::from_le_bytes(element_bytes).into()
            }),
            (ElementType::U16, _) => decode_elements(bytes, values, |element_bytes| {
                u16::from_le_bytes(element_bytes).into()
            }),
            (ElementType::I32, _) => decode_elements(bytes, values, |element_bytes| {
                i32::from_le_bytes(element_bytes).into()
            }),
            (_, 1) => decode_elements(bytes, values, |element_bytes| {
                width.wrap(i8::from_le_bytes(element_bytes).into())
            }),
            (_, 2) => decode_elements(bytes, values, |element_bytes| {
                i16::from_le_bytes(element_bytes).into()
            }),
            (_, 4) => decode_elements(bytes, values, |element_bytes| {
                u32::from_le_bytes(element_bytes).into()
            }),
            _ => decode_elements(bytes, values, |element_bytes| {
                width.wrap(Self::from_le_bytes(element_bytes))
            }),
        }
    }

    fn store(element: ElementType, bytes: &mut [u8], values: &[Self]) {
        let width = element.width();
        match element.size() {
            1 => encode_elements(bytes, values, |value| [width.wrap(value) as u8]),
            2 => encode_elements(bytes, values, |value| (value as i16).to_le_bytes()),
            4 => encode_elements(bytes, values, |value| (value as i32).to_le_bytes()),
            _ => encode_elements(bytes, values, |value| width.wrap(value).to_le_bytes()),
        }
    }

    #[inline]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline]
    fn mul(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    #[inline]
    fn is_greater(self, other: Self, element: ElementType) -> bool {
        element.widen(self) > element.widen(other)
    }
}

impl Number for f64 {
    const ONE: Self = 1.0;

    fn load(element: ElementType, bytes: &[u8], values: &mut [Self]) {
        match element {
            ElementType::F32 => decode_elements(bytes, values, |element_bytes| {
                f32::from_le_bytes(element_bytes).into()
            }),
            ElementType::F64 => decode_elements(bytes, values, Self::from_le_bytes),
            ElementType::F16 => decode_elements(bytes, values, |element_bytes| {
                ElementType::F16.decode(u16::from_le_bytes(element_bytes).into())
            }),
            ElementType::Bf16 => decode_elements(bytes, values, |[low, high]| {
                f32::from_le_bytes([0, 0, low, high]).into()
            }),
            ElementType::F8E4M3 | ElementType::F8E5M2 => {
                let table = &FP8_VALUES[usize::from(element == ElementType::F8E5M2)];
                decode_elements(bytes, values, |[byte]| table[usize::from(byte)].into())
            }
            _ => {
                let mut bits = [0; 16];
                for (values, bytes) in values.chunks_mut(16).zip(bytes.chunks(16 * element.size()))
                {
                    i64::load(element, bytes, &mut bits[..values.len()]);
                    for (value, bits) in values.iter_mut().zip(bits) {
                        *value = element.decode(bits as u64);
                    }
                }
            }
        }
    }

    fn store(element: ElementType, bytes: &mut [u8], values: &[Self]) {
        match element {
            ElementType::F32 => {
                encode_elements(bytes, values, |value| (value as f32).to_le_bytes())
            }
            ElementType::F64 => encode_elements(bytes, values, Self::to_le_bytes),
            ElementType::F16 => encode_elements(bytes, values, |value| {
                (ElementType::F16.encode(value) as u16).to_le_bytes()
            }),
            ElementType::Bf16 => encode_elements(bytes, values, |value| {
                (ElementType::Bf16.encode(value) as u16).to_le_bytes()
            }),
            _ if element.is_float() => element.encode_bytes(bytes, values),
            _ => {
                for (values, bytes) in values.chunks(16).zip(bytes.chunks_mut(16 * element.size()))
                {
                    let mut bits = [0; 16];
                    for (bits, value) in bits.iter_mut().zip(values) {
                        *bits = element.encode(*value) as i64;
                    }
                    i64::store(element, bytes, &bits[..values.len()]);
                }
            }
        }
    }

    #[inline]
    fn add(self, other: Self) -> Self {
        self + other
    }

    #[inline]
    fn sub(self, other: Self) -> Self {
        self - other
    }

    #[inline]
    fn mul(self, other: Self) -> Self {
        self * other
    }

    #[inline]
    fn is_greater(self, other: Self, _: ElementType) -> bool {
        self > other
    }

    #[inline]
    fn is_greater_total(self, other: Self, _: ElementType) -> bool {
        (self > other) | ((self == other) & (self.to_bits() < other.to_bits()))
    }

    #[inline]
    fn is_nan(self) -> bool {
        Self::is_nan(self)
    }
}

impl View<'_> {
    /// Converts the elements from `start` on.
    pub fn load<N: Number>(&self, start: usize, values: &mut [N]) {
        N::load(self.element, &self.bytes[start * self.element.size()..], values);
    }

    /// Returns the element at the row-major `index`.
    pub fn get<N: Number>(&self, index: usize) -> N {
        let mut value = [N::default()];
        self.load(index, &mut value);
        value[0]
    }

    /// The value of `zero_point`, read with this tensor's signedness.
    pub(crate) fn zero_point<N: Number>(&self, zero_point: &View) -> N {
        zero_point.unsigned_if(self.element.is_unsigned()).get(0)
    }

    /// Converts the elements from `start` on, and subtracts `zero_point`.
    pub(crate) fn load_centered<N: Number>(&self, start: usize, zero_point: N, values: &mut [N]) {
        self.load(start, values);
        if zero_point != N::default() {
            values.iter_mut().for_each(|value| *value = value.sub(zero_point));
        }
    }
}

impl ViewMut<'_> {
    /// Overwrites the elements from `start` on.
    pub fn store<N: Number>(&mut self, start: usize, values: &[N]) {
        N::store(self.element, &mut self.bytes[start * self.element.size()..], values);
    }

    /// Overwrites the element at the row-major `index`.
    pub fn set<N: Number>(&mut self, index: usize, value: N) {
        self.store(index, &[value]);
    }
}

/// Calls a function that is generic over [`Number`] with the compute type of `element`.
macro_rules! with_number {
    ($element:expr, $function:ident($($argument:expr),*)) => {
        if $element.is_float() {
            $function::<f64>($($argument),*)
        } else {
            $function::<i64>($($argument),*)
        }
    };
}
pub(crate) use with_number;
