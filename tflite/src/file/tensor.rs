//! The declaration of a tensor: its type, shape and quantization.

use std::ops::Range;

use tosa_dialect::limits::MAX_RANK;
use tosa_dialect::{DYNAMIC, Type};
use tosa_flatbuffer::{Result, Table};

use super::index::check_index;
use super::schema::{self, quantization, tensor};

/// The maximum product of the static sizes of a shape. Arithmetic on sizes then fits `i64`.
const MAX_ELEMENTS: i64 = 1 << 40;

/// Returns true if the rank, each size and the element count are within the importer's limits.
pub fn has_supported_size(shape: &[i64]) -> bool {
    let count = shape.iter().fold(1_i64, |count, &size| count.saturating_mul(size.max(1)));
    shape.len() <= MAX_RANK
        && count <= MAX_ELEMENTS
        && shape.iter().all(|size| (DYNAMIC..=i32::MAX.into()).contains(size))
}

/// TOSA computes on signed integers, so a `UINT8` tensor is stored as `i8`, less this offset.
const UINT8_OFFSET: i64 = 128;

pub struct Tensor<'b> {
    pub name: &'b str,
    /// The schema's name of the element type.
    pub type_name: &'static str,
    /// The element type that the tensor is computed in, if there is one. A `COMPLEX64` tensor is
    /// `f32`, with an additional last axis for the real and the imaginary part.
    pub element: Option<Type>,
    /// The shape with which the model runs by default.
    pub shape: Vec<i64>,
    /// The shape with its dynamic sizes.
    pub signature: Vec<i64>,
    pub is_variable: bool,
    /// One for the tensor, one for each index along `channel_axis`, or none.
    pub scales: Vec<f32>,
    /// One for each scale, in terms of `element`.
    pub zero_points: Vec<i64>,
    pub channel_axis: usize,
    /// The table that refines the quantization, with its tag.
    pub details: Option<(u8, Table<'b>)>,
    /// The byte range of the constant data; empty if there is none.
    pub(super) data: Range<usize>,
    pub(super) table: Table<'b>,
}

fn find_element(type_name: &str) -> Option<Type> {
    Some(match type_name {
        "FLOAT32" | "COMPLEX64" => Type::F32,
        "FLOAT16" => Type::F16,
        "BFLOAT16" => Type::BF16,
        "FLOAT64" => Type::F64,
        "FLOAT8_E4M3FN" => Type::F8E4M3,
        "FLOAT8_E5M2" => Type::F8E5M2,
        "BOOL" => Type::I1,
        "INT8" | "UINT8" | "INT4" | "INT2" => Type::I8,
        "INT16" => Type::I16,
        "INT32" => Type::I32,
        "INT64" => Type::I64,
        "UINT16" => Type::U16,
        "UINT32" => Type::unsigned(32),
        "UINT64" => Type::unsigned(64),
        _ => return None,
    })
}

impl<'b> Tensor<'b> {
    pub(super) fn read(table: Table<'b>, buffers: &[Range<usize>]) -> Result<Self> {
        let type_number = table.read_u8(tensor::TYPE)?.into();
        let type_name = schema::TYPE_NAMES.split(' ').nth(type_number).unwrap_or("unknown");
        let parameters = table.read_table(tensor::QUANTIZATION)?;
        let mut tensor = Self {
            name: table.read_string(tensor::NAME)?,
            type_name,
            element: find_element(type_name),
            shape: table.read_ints(tensor::SHAPE)?,
            signature: table.read_ints(tensor::SHAPE_SIGNATURE)?,
            is_variable: table.read_bool(tensor::IS_VARIABLE)?,
            scales: parameters.read_floats(quantization::SCALES)?,
            zero_points: Vec::new(),
            channel_axis: parameters.read_u32(quantization::AXIS)? as usize,
            details: match parameters.read_u8(quantization::DETAILS_TAG)? {
                0 => None,
                tag => Some((tag, parameters.read_table(quantization::DETAILS)?)),
            },
            data: match table.read_u32(tensor::BUFFER)? {
                0 => 0..0,
                index => {
                    buffers[check_index(table, "buffer", index.into(), buffers.len())?].clone()
                }
            },
            table,
        };
        if tensor.signature.len() != tensor.shape.len() {
            tensor.signature = tensor.shape.clone();
        }
        for shape in [&mut tensor.shape, &mut tensor.signature] {
            shape.extend((type_name == "COMPLEX64").then_some(2));
            if !has_supported_size(shape) {
                let reason = format_args!("the tensor '{}' has the shape {shape:?}", tensor.name);
                return Err(table.file.malformed_file_error(reason));
            }
        }
        tensor.read_zero_points(parameters)?;
        Ok(tensor)
    }

    fn read_zero_points(&mut self, parameters: Table<'b>) -> Result<()> {
        // Converters write a scale of 0 for a tensor that is not quantized.
        if self.scales == [0.0] || !self.element.is_some_and(Type::is_int) {
            self.scales.clear();
        }
        let range = parameters.find_vector(quantization::ZERO_POINTS, 8)?;
        let stored = parameters.file.read_bytes(range)?.as_chunks().0;
        let offset = self.get_offset();
        self.zero_points.reserve(self.scales.len());
        for (index, &scale) in self.scales.iter().enumerate() {
            let bytes = stored.get(index).or(stored.first());
            let zero_point = bytes.map_or(0, |&bytes| i64::from_le_bytes(bytes));
            if !(0.0..=f32::MAX).contains(&scale) || i32::try_from(zero_point).is_err() {
                return Err(parameters.file.malformed_file_error(format_args!(
                    "the tensor '{}' has the scale {scale} and the zero point {zero_point}",
                    self.name
                )));
            }
            self.zero_points.push(zero_point - offset);
        }
        Ok(())
    }

    /// What is subtracted from the tensor's integers to store them in [`Tensor::element`].
    pub fn get_offset(&self) -> i64 {
        if self.type_name == "UINT8" { UINT8_OFFSET } else { 0 }
    }

    pub fn is_complex(&self) -> bool {
        self.type_name == "COMPLEX64"
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the tensor has integers of up to 16 bits that represent real values.
    pub fn is_quantized(&self) -> bool {
        let has_parameters = !self.scales.is_empty() || self.get_offset() != 0;
        has_parameters && matches!(self.element, Some(Type::I8 | Type::I16))
    }

    /// The first scale, or 1.
    pub fn get_scale(&self) -> f64 {
        self.scales.first().map_or(1.0, |&scale| scale.into())
    }

    /// The first zero point, or the stored form of 0.
    pub fn get_zero_point(&self) -> i64 {
        self.zero_points.first().copied().unwrap_or(-self.get_offset())
    }
}
