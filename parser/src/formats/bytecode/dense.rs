//! Decodes constant tensors and arrays.

use tosa_dialect::{Attr, Buffer, DenseElements, Diagnostic, Type};

use super::cursor::Cursor;
use super::decoder::{Decoder, undecodable_error};
use crate::formats::text;
use crate::result::Result;

/// A constant of up to this size is copied from the cache of the file, which saves a system call.
const MAX_COPIED_BYTES: usize = 1 << 10;

impl Decoder<'_, '_> {
    fn read_tensor_type(&mut self, cursor: &mut Cursor<'_>) -> Result<Type> {
        match self.read_type(cursor)? {
            ty if ty.is_tensor() => Ok(ty),
            ty => Err(undecodable_error(format_args!("a constant of type {ty}"))),
        }
    }

    pub(super) fn decode_dense_resource(
        &mut self,
        cursor: &mut Cursor<'_>,
    ) -> Result<DenseElements> {
        let (ty, index) = (self.read_tensor_type(cursor)?, cursor.read_index()?);
        let resource = cursor.look_up(&self.resources, index, "resource")?.clone();
        let resource = resource.ok_or_else(|| cursor.error("expected a builtin resource"))?;
        Ok(DenseElements::from_resource(ty, resource))
    }

    /// Decodes a constant that ends by the file offset `limit`. A large one stays in the file.
    pub(super) fn decode_dense(
        &mut self,
        header: &mut Cursor<'_>,
        limit: usize,
    ) -> Result<DenseElements> {
        let (ty, size) = (self.read_tensor_type(header)?, header.read_index()?);
        let range = header.locate_data(size, 1, limit)?;
        let dense = if !ty.is_static() || ty.is_quantized() {
            return Err(header.error(format_args!("a constant cannot have the type {ty}")));
        } else if size <= MAX_COPIED_BYTES {
            DenseElements::from_packed(
                ty,
                Buffer::from_slice(self.source.read_cached(range)?).into(),
            )
        } else {
            DenseElements::from_raw(ty, self.source.get_raw_span(range))
        };
        dense.map_err(|error| Diagnostic::new(format!("cannot read a constant of {ty}: {error}")))
    }

    /// MLIR stores a constant of `!tosa.mxint8` as the strings of its text, such as `"0x7F"`.
    pub(super) fn decode_dense_strings(
        &mut self,
        cursor: &mut Cursor<'_>,
    ) -> Result<DenseElements> {
        let ty = self.read_tensor_type(cursor)?;
        let Some(count) = ty.element_count().filter(|_| ty.element() == Type::MxInt8) else {
            return Err(undecodable_error(format_args!("a constant of strings of type {ty}")));
        };
        let (is_splat, mut strings) = (cursor.read_unsigned()? != 0, Vec::new());
        for _ in 0..if is_splat { 1 } else { count } {
            let string = self.tables.read_string(cursor)?;
            self.count_copy(string)?;
            strings.push(Attr::String(string.into()).to_string());
        }
        let elements = if is_splat { strings.concat() } else { format!("[{}]", strings.join(",")) };
        let text = format!("dense<{elements}> : {}", ty.with_shape(&[count as i64]));
        let attr = text::parse_attribute(text.as_bytes()).map_err(|error| cursor.error(error))?;
        let dense = attr.as_dense().ok_or_else(|| cursor.error("expected a constant"))?;
        Ok(dense.with_type(ty))
    }

    pub(super) fn decode_dense_array(&mut self, cursor: &mut Cursor<'_>) -> Result<Attr> {
        let (element, count) = (self.read_type(cursor)?, cursor.read_index()?);
        let (size, element_size) = (cursor.read_index()?, element.element_size().unwrap_or(1));
        if count.checked_mul(element_size) != Some(size) {
            return Err(cursor.error(format_args!("{size} bytes are not {count} of {element}")));
        }
        let bits = cursor.read_bytes(size)?.chunks_exact(element_size);
        let bits =
            bits.map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        match element {
            Type::Float(float) => Ok(Attr::Floats(bits.collect(), float)),
            Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 => {
                let values = bits.filter_map(|bits| Attr::int(bits as i64, element).as_int());
                Ok(Attr::Ints(values.collect(), element.bit_width().unwrap_or(1)))
            }
            _ => Err(undecodable_error(format_args!("an array of {element}"))),
        }
    }
}
