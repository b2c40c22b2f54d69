//! The name, type and quantization of an input or an output.

use crate::array::{DenseArray, Expected, create_array};
use crate::dtype::get_dtype;
use crate::error::convert_error;
use numpy::{PyArrayDescr, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tosa_opt::exec::element_name;
use tosa_opt::{ElementType, QuantizedInteger, Tensor, TensorElement, TensorSpec};

/// The integer `q` of a quantized tensor represents `scale * (q - zero_point)`.
#[pyclass(module = "tosa_opt", frozen, eq)]
#[derive(PartialEq)]
pub struct Quantization(tosa_opt::Quantization);

#[pymethods]
impl Quantization {
    /// The difference between the real values of two consecutive integers.
    #[getter]
    fn scale(&self) -> f32 {
        self.0.scale
    }

    /// The integer that represents zero.
    #[getter]
    fn zero_point(&self) -> i32 {
        self.0.zero_point
    }

    fn __repr__(&self) -> String {
        format!("Quantization(scale={:?}, zero_point={})", self.0.scale, self.0.zero_point)
    }
}

/// An input or an output of a model.
#[pyclass(module = "tosa_opt", frozen, eq)]
#[derive(PartialEq)]
pub struct TensorInfo(pub tosa_opt::TensorInfo);

#[pymethods]
impl TensorInfo {
    /// The name in the model, or else `input_N` or `output_N`.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// The size of each dimension, with None for a dynamic one. None if the tensor is unranked.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.0.shape.as_ref().map(|sizes| PyTuple::new(py, sizes)).transpose()
    }

    /// The NumPy type of the elements. That of bf16 and fp8 needs `ml_dtypes`.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        get_dtype(py, self.0.element).cloned()
    }

    /// The MLIR type of the elements, such as `f32` or `i48`.
    #[getter]
    fn element_type(&self) -> String {
        element_name(self.0.element)
    }

    /// The scale and the zero point, or None unless the tensor is quantized per tensor.
    #[getter]
    fn quantization(&self) -> Option<Quantization> {
        self.0.quantization.map(Quantization)
    }

    /// Return the nearest integers to float32 `values`. As in TFLite, a tie rounds away from zero.
    fn quantize<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
        self.convert(values, ElementType::F32, self.0.element)
    }

    /// Return the float32 values that the integers `values` represent.
    fn dequantize<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
        self.convert(values, self.0.element, ElementType::F32)
    }

    fn __repr__(&self) -> String {
        let quantization =
            self.quantization().map(|quantization| format!(", {}", quantization.__repr__()));
        format!("<TensorInfo {:?}: {}{}>", self.0.name, self.0, quantization.unwrap_or_default())
    }
}

impl TensorInfo {
    fn convert<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        input_element: ElementType,
        output_element: ElementType,
    ) -> PyResult<Bound<'py, PyUntypedArray>> {
        let (py, tosa_opt::TensorInfo { name, element, quantization, .. }) = (values.py(), &self.0);
        let Some(quantization) = *quantization else {
            return Err(PyValueError::new_err(format!(
                "tensor {name:?} has no per-tensor quantization"
            )));
        };
        let convert = match element {
            ElementType::I8 => convert_elements::<i8>,
            ElementType::U8 => convert_elements::<u8>,
            ElementType::I16 => convert_elements::<i16>,
            ElementType::U16 => convert_elements::<u16>,
            ElementType::I32 => convert_elements::<i32>,
            _ => {
                return Err(PyValueError::new_err(format!(
                    "cannot convert to or from {}",
                    self.element_type()
                )));
            }
        };
        let expected = Expected {
            element: input_element,
            max_bytes: tosa_opt::Options::MEMORY_LIMIT,
            accepts_shape: &|_| true,
            describe: &|| ("values".to_owned(), format!("*x{}", element_name(input_element))),
        };
        let array = DenseArray::extract(values, &expected)?;
        // The copy aligns the elements.
        let input = Tensor::from_view(array.view(input_element))
            .map_err(|error| convert_error(py, error))?;
        let spec = TensorSpec { element: output_element, shape: array.shape().to_vec() };
        let mut output = Tensor::zeroed(spec).map_err(|error| convert_error(py, error))?;
        convert(quantization, &input, &mut output)
            .expect("one tensor is f32, and the other is quantized");
        create_array(py, output.view())
    }
}

fn convert_elements<T: QuantizedInteger + TensorElement>(
    quantization: tosa_opt::Quantization,
    input: &Tensor,
    output: &mut Tensor,
) -> Option<()> {
    match input.values::<f32>() {
        Some(values) => quantization.quantize_slice(values, output.values_mut::<T>()?),
        None => quantization.dequantize_slice(input.values::<T>()?, output.values_mut()?),
    }
    Some(())
}
