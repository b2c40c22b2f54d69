//! Converts between real values and the integers of a quantized tensor.

/// The parameters of a quantized tensor, in which the integer `q` represents
/// `scale * (q - zero_point)`.
#[derive(Clone, Copy, Debug)]
pub struct Quantization {
    /// The difference between the real values of two consecutive integers.
    pub scale: f32,
    /// The integer that represents zero.
    pub zero_point: i32,
}

/// Scales are compared by their bits, which makes the relation reflexive.
impl PartialEq for Quantization {
    fn eq(&self, other: &Self) -> bool {
        (self.scale.to_bits(), self.zero_point) == (other.scale.to_bits(), other.zero_point)
    }
}

impl Eq for Quantization {}

/// An integer type that stores quantized values.
pub trait QuantizedInteger: Copy + Into<f64> {
    /// Truncates `value` toward zero, and saturates it to the range of the type.
    fn saturate_from(value: f64) -> Self;
}

macro_rules! impl_quantized_integer {
    ($($integer:ty),*) => {$(
        impl QuantizedInteger for $integer {
            #[inline]
            fn saturate_from(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}
impl_quantized_integer!(i8, u8, i16, u16, i32);

impl Quantization {
    /// Returns the integer nearest to `value`, saturated to `T`. As in TFLite, a tie rounds away
    /// from zero. NaN gives the zero point.
    pub fn quantize<T: QuantizedInteger>(self, value: f32) -> T {
        let quotient = f64::from(value / self.scale);
        let rounded = (quotient + 0.5_f64.copysign(quotient)) as i64;
        T::saturate_from(rounded as f64 + f64::from(self.zero_point))
    }

    /// Returns the real value that `integer` represents.
    pub fn dequantize<T: QuantizedInteger>(self, integer: T) -> f32 {
        (f64::from(self.scale) * (integer.into() - f64::from(self.zero_point))) as f32
    }

    /// Quantizes each of `values` into `integers`.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length.
    pub fn quantize_slice<T: QuantizedInteger>(self, values: &[f32], integers: &mut [T]) {
        assert_eq!(values.len(), integers.len(), "`values` and `integers` differ in length");
        for (integer, &value) in integers.iter_mut().zip(values) {
            *integer = self.quantize(value);
        }
    }

    /// Dequantizes each of `integers` into `values`.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length.
    pub fn dequantize_slice<T: QuantizedInteger>(self, integers: &[T], values: &mut [f32]) {
        assert_eq!(values.len(), integers.len(), "`values` and `integers` differ in length");
        for (value, &integer) in values.iter_mut().zip(integers) {
            *value = self.dequantize(integer);
        }
    }
}
