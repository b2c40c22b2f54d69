//! The elements of a constant tensor. They stay in the file, and are decoded when they are read.

use std::ops::Range;
use std::sync::Arc;

use tosa_dialect::{DataError, DenseElements, Diagnostic, RawSpan, SourceText, Type};
use tosa_flatbuffer::Result;

use super::schema::tensor;
use super::sparse::densify;
use super::tensor::Tensor;

/// How a file stores the elements of a tensor that has one byte for each in memory.
#[derive(Clone, Copy)]
enum Encoding {
    /// Unsigned bytes.
    Uint8,
    /// Bytes that are true unless they are 0.
    Bool,
    /// Signed integers of this bit width, with the first in the low bits of a byte.
    Packed(usize),
}

/// A source whose offsets are the element indices of an encoded tensor.
struct DecodedBytes {
    span: RawSpan,
    encoding: Encoding,
}

impl Encoding {
    fn count_elements_per_byte(self) -> usize {
        if let Self::Packed(width) = self { 8 / width } else { 1 }
    }
}

impl SourceText for DecodedBytes {
    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> std::result::Result<&'a [u8], DataError> {
        let (per_byte, start) = (self.encoding.count_elements_per_byte(), self.span.range.start);
        let stored = start + range.start / per_byte..start + range.end.div_ceil(per_byte);
        let mut scratch = Vec::new();
        let bytes = self.span.source.read(stored, &mut scratch)?.iter();
        buffer.clear();
        match self.encoding {
            Encoding::Uint8 => buffer.extend(bytes.map(|byte| byte ^ 0x80)),
            Encoding::Bool => buffer.extend(bytes.map(|&byte| u8::from(byte != 0))),
            Encoding::Packed(width) => {
                for &byte in bytes {
                    let extract = |index| (byte as i8) << (8 - width * (index + 1)) >> (8 - width);
                    buffer.extend((0..per_byte).map(|index| extract(index) as u8));
                }
            }
        }
        Ok(&buffer[range.start % per_byte..][..range.len()])
    }
}

impl Tensor<'_> {
    pub fn has_data(&self) -> bool {
        !self.data.is_empty() || self.table.has(tensor::EXTERNAL_BUFFER)
    }

    /// Returns the tensor's data, as elements of the type `element`, if it has any.
    pub fn read_constant(&self, element: Type) -> Result<Option<DenseElements>> {
        let (file, ty) = (self.table.file, Type::tensor(&self.shape, element));
        let data_error = |error: DataError| {
            file.malformed_file_error(format_args!("in the tensor '{}', {error}", self.name))
        };
        if self.table.read_u32(tensor::EXTERNAL_BUFFER)? != 0 {
            let name = self.name;
            return Err(Diagnostic::new(format!("the data of '{name}' is in a separate file")));
        } else if self.data.is_empty() {
            return Ok(None);
        }
        let mut span = file.source.get_raw_span(self.data.clone());
        let encoding = match self.type_name {
            "UINT8" => Some(Encoding::Uint8),
            "BOOL" => Some(Encoding::Bool),
            "INT4" => Some(Encoding::Packed(4)),
            "INT2" => Some(Encoding::Packed(2)),
            _ => None,
        };
        if let Some(encoding) = encoding {
            let range = 0..span.range.len() * encoding.count_elements_per_byte();
            span = RawSpan { source: Arc::new(DecodedBytes { span, encoding }), range };
        }
        // Creating a constant may read all of it, to find out whether it is a splat.
        file.charge(span.range.len())?;
        let values = if self.table.has(tensor::SPARSITY) {
            let mut buffer = Vec::new();
            let stored = span.source.read(span.range, &mut buffer).map_err(data_error)?;
            DenseElements::from_buffer(ty, densify(self, ty, stored)?)
        } else {
            // A buffer may be padded.
            let (expected, actual) = (ty.byte_size().unwrap_or(usize::MAX), span.range.len());
            if actual < expected {
                return Err(data_error(DataError::WrongSize { expected, actual }));
            }
            span.range.end = span.range.start + expected;
            // `from_raw` would take a bit for each `i1`.
            let stored_type = if element == Type::I1 { ty.with_element(Type::I8) } else { ty };
            DenseElements::from_raw(stored_type, span).map(|values| values.with_type(ty))
        };
        values.map(Some).map_err(data_error)
    }
}
