//! The types and shapes of tensors.

use crate::collect::CollectVec;
use std::fmt;
use tosa_dialect::{Diagnostic, QuantType, Type};
use tosa_runtime::types::{ElementType, MAX_RANK, Quantization, View};

/// A tensor's element type and shape. It displays as `2x3xf32`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorSpec {
    /// The type of the elements.
    pub element: ElementType,
    /// The size of each dimension.
    pub shape: Vec<usize>,
}

impl TensorSpec {
    /// The run-time type of a value, if its shape is static and kernels support its elements.
    /// A `!tosa.shape` is a vector of `i64`, and a scalar has rank 0.
    pub fn of(ty: Type) -> Option<Self> {
        Some(Self { element: ty.runtime_element()?, shape: ty.runtime_shape()? })
    }

    /// The size of the elements in bytes, saturated at `usize::MAX`.
    pub fn bytes(&self) -> usize {
        self.shape.iter().fold(self.element.size(), |bytes, &size| bytes.saturating_mul(size))
    }

    /// The size in bytes without the dimensions of 0. It bounds the strides, also of an empty tensor.
    pub fn get_extent(&self) -> usize {
        self.shape
            .iter()
            .fold(self.element.size(), |bytes, &size| bytes.saturating_mul(size.max(1)))
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.bytes() / self.element.size()
    }
}

impl From<View<'_>> for TensorSpec {
    fn from(view: View<'_>) -> Self {
        Self { element: view.element, shape: view.shape.to_vec() }
    }
}

impl fmt::Display for TensorSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.iter().try_for_each(|size| write!(formatter, "{size}x"))?;
        Type::from(self.element).fmt(formatter)
    }
}

/// An input or an output of a model. It displays as its type, such as `?x3xf32`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TensorInfo {
    /// The name from `tf_saved_model.index_path`, `tf.entry_function` or a binary file. By
    /// default `input_N` or `output_N`.
    pub name: String,
    /// The type of the elements.
    pub element: ElementType,
    /// The size of each dimension, with `None` for a dynamic one. `None` if the tensor is unranked.
    pub shape: Option<Vec<Option<usize>>>,
    /// The source offset of the input's declaration, or else of the function.
    pub offset: Option<usize>,
    /// Its scale and zero point, if it is quantized per tensor.
    pub quantization: Option<Quantization>,
}

impl TensorInfo {
    pub(crate) fn new(
        name: String,
        ty: Type,
        quantized_type: Option<&QuantType>,
        offset: Option<usize>,
    ) -> Option<Self> {
        let convert_sizes =
            |shape: &[i64]| shape.iter().map(|&size| usize::try_from(size).ok()).collect_vec();
        let get_runtime_shape = || Some(ty.runtime_shape()?.into_iter().map(Some).collect_vec());
        let (element, shape) =
            (ty.runtime_element()?, ty.shape().map(convert_sizes).or_else(get_runtime_shape));
        let quantization = quantized_type.and_then(|quantized| {
            match (&quantized.scale_bits[..], &quantized.zero_points[..]) {
                (&[bits], &[zero_point]) => Some(Quantization {
                    scale: Some(f64::from_bits(bits) as f32).filter(|scale| scale.is_finite())?,
                    zero_point: zero_point.try_into().ok()?,
                }),
                _ => None,
            }
        });
        Some(Self { name, element, shape, offset, quantization })
    }

    /// The shape, if it is static.
    pub fn fixed_shape(&self) -> Option<Vec<usize>> {
        self.shape.as_ref()?.iter().copied().collect()
    }

    /// Returns the shape, with 1 for a dynamic batch size. Fails if any other size is dynamic.
    pub fn get_unit_batch_shape(&self) -> Result<Vec<usize>, Diagnostic> {
        let get_size = |(axis, size): (usize, &Option<usize>)| size.or((axis == 0).then_some(1));
        let shape =
            self.shape.as_ref().and_then(|sizes| sizes.iter().enumerate().map(get_size).collect());
        shape.ok_or_else(|| {
            let message =
                format!("the shape of input {:?} must be static, but is {self}", self.name);
            Diagnostic { offset: self.offset, ..Diagnostic::new(message) }
                .with_note(None, "give its shape, as in --tosa-input-shape=args=arg0:1x224x224x3")
        })
    }

    /// Whether `spec` is compatible with this type.
    pub fn accepts(&self, spec: &TensorSpec) -> bool {
        spec.element == self.element && self.accepts_shape(&spec.shape)
    }

    /// Whether `shape` is compatible with this type's.
    pub fn accepts_shape(&self, shape: &[usize]) -> bool {
        let matches_size = |(expected, actual): (&Option<usize>, &usize)| {
            expected.is_none_or(|expected| expected == *actual)
        };
        let matches_shape = |sizes: &Vec<_>| {
            sizes.len() == shape.len() && sizes.iter().zip(shape).all(matches_size)
        };
        shape.len() <= MAX_RANK && self.shape.as_ref().is_none_or(matches_shape)
    }
}

impl fmt::Display for TensorInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            None => formatter.write_str("*x")?,
            Some(sizes) => sizes.iter().try_for_each(|size| match size {
                Some(size) => write!(formatter, "{size}x"),
                None => formatter.write_str("?x"),
            })?,
        }
        Type::from(self.element).fmt(formatter)
    }
}

/// The type's name in MLIR.
pub fn element_name(element: ElementType) -> String {
    Type::from(element).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn c_type_names_match_mlir_type_names() {
        use ElementType::*;
        let integers = [Bool, I4, I8, I16, I32, I48, I64, U4, U8, U16, U32, U64];
        let floats = [F8E4M3, F8E5M2, F16, Bf16, F32, F64, F4E2M1, F6E2M3, F6E3M2, F8E8M0, MxInt8];
        for element in integers.into_iter().chain(floats) {
            assert_eq!(
                tosa_runtime::plugin::get_c_type_name(element).to_str(),
                Ok(&*element_name(element))
            );
        }
    }
}
