//! Prints constant tensors, and the resources that hold their data.

use super::writer::Writer;
use crate::{Blob, DataError, DenseElements, Payload, Type};

/// The number of bytes that are hex-encoded at a time.
const CHUNK_BYTES: usize = 32 << 10;

impl Writer<'_> {
    pub fn write_dense(&mut self, dense: &DenseElements) {
        let is_over =
            |limit: Option<usize>| limit.is_some_and(|limit| dense.element_count() > limit);
        // MLIR can read a constant whose own type is quantized only from a string.
        let is_quantized = dense.ty().element() != dense.ty().storage();
        let is_elided = dense.splat_bits().is_none() && is_over(self.options.elide_elements_over);
        let is_typed = match dense.ty().element() {
            Type::MxInt8 => self.options.typed_mxint8,
            element => element.is_block_scaled(),
        };
        if let Some(resource) = dense.resource() {
            self.push("dense_resource<");
            self.write_name(&resource.name);
            self.resources.entry(resource.name.clone()).or_insert_with(|| resource.clone());
        } else if is_typed && !is_elided {
            return self.write_typed_dense(dense);
        } else if let Some(bits) = dense.splat_bits() {
            self.push("dense<");
            match dense.ty().bit_width().filter(|_| is_quantized) {
                Some(width) => {
                    let bytes = &bits.to_le_bytes()[..width.div_ceil(8) as usize];
                    write!(self, "\"0x{}\"", const_hex::encode_upper(bytes));
                }
                None => self.write_number(bits, dense.ty().element()),
            }
        } else if is_elided {
            self.push("dense_resource<__elided__");
        } else {
            self.push("dense<");
            let is_hex = is_quantized
                || (is_over(self.options.hex_over) && dense.ty().element() != Type::MxInt8);
            if let Err(error) =
                if is_hex { self.write_hex_string(dense) } else { self.write_lists(dense) }
            {
                self.fail(error);
            }
        }
        self.push("> : ");
        self.write_ty(dense.ty());
    }

    /// Prints LLVM 24's form for the elements of a dialect: `dense<type : [1 : i8, 2 : i8]>`.
    fn write_typed_dense(&mut self, dense: &DenseElements) {
        let element = match dense.ty().get_block_value_type() {
            Type::MxInt8 => Type::I8,
            element => element,
        };
        self.push("dense<");
        self.write_type_uncached(dense.ty());
        self.push(" : ");
        let is_splat = dense.splat_bits().is_some();
        let shape = dense.ty().shape().filter(|_| !is_splat).unwrap_or_default();
        match dense.bits() {
            Ok(mut items) => self.write_nested_list(shape, &mut |writer| {
                writer.write_typed_number(items.next().unwrap_or_default(), element);
            }),
            Err(error) => self.fail(error),
        }
        self.push(">");
    }

    /// Prints the elements as nested lists.
    fn write_lists(&mut self, dense: &DenseElements) -> Result<(), DataError> {
        if dense.element_count() > 0 {
            let shape = dense.ty().shape().unwrap_or_default();
            let (element, mut items) = (dense.ty().storage(), dense.bits()?);
            self.write_nested_list(shape, &mut |writer| {
                writer.write_number(items.next().unwrap_or_default(), element);
            });
        }
        Ok(())
    }

    fn write_nested_list(&mut self, shape: &[i64], write_item: &mut impl FnMut(&mut Self)) {
        let Some((&size, inner)) = shape.split_first() else {
            self.flush_if_full();
            return write_item(self);
        };
        self.push("[");
        self.write_list(0..size, |writer, _| writer.write_nested_list(inner, write_item));
        self.push("]");
    }

    fn write_hex_string(&mut self, dense: &DenseElements) -> Result<(), DataError> {
        let has_whole_bytes =
            dense.ty().bit_width().is_some_and(|width| width >= 8 && width.is_power_of_two());
        let payload = match dense.payload() {
            Some(payload @ Payload::Hex(_)) => payload.clone(),
            Some(payload @ Payload::Raw(_)) if has_whole_bytes => payload.clone(),
            _ if self.options.byte_per_bool && dense.ty().bit_width() == Some(1) => {
                Payload::Bytes(dense.load()?)
            }
            _ => Payload::Bytes(dense.to_packed()?),
        };
        self.push("\"0x");
        self.write_digits(&payload);
        self.push("\"");
        Ok(())
    }

    fn write_digits(&mut self, payload: &Payload) {
        // `Err(None)` stops early after an error that the writer has recorded.
        let mut write_chunk = |write: fn(&mut Self, &[u8]), chunk: &[u8]| {
            write(self, chunk);
            if self.has_failed() { Err(None::<DataError>) } else { Ok(()) }
        };
        let range = 0..payload.size();
        let result = match payload {
            Payload::Bytes(bytes) => write_chunk(Self::encode_bytes, bytes),
            Payload::Raw(span) => {
                span.for_each_chunk(range, |bytes| write_chunk(Self::encode_bytes, bytes))
            }
            Payload::Hex(span) => {
                span.for_each_chunk(range, |digits| write_chunk(Self::copy_digits, digits))
            }
        };
        if let Err(Some(error)) = result {
            self.fail(error);
        }
    }

    fn encode_bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.push_ascii(const_hex::encode_upper(chunk).as_bytes());
        }
    }

    fn copy_digits(&mut self, digits: &[u8]) {
        // Of the hex digits, only the lower-case letters have both of these bits.
        if digits.iter().fold(0, |seen, digit| seen | (digit & digit >> 1)) & 0x20 == 0 {
            self.push_ascii(digits);
        } else {
            self.push_ascii(&digits.to_ascii_uppercase());
        }
    }

    /// Prints the section after the module, with the data of each referenced resource.
    pub fn write_resource_section(&mut self) {
        let resources = std::mem::take(&mut self.resources);
        let limit = self.options.elide_resources_over.unwrap_or(usize::MAX);
        let blobs = resources.iter().filter_map(|(name, res)| Some((name, res.blob.get()?)));
        if blobs.clone().next().is_none() {
            return;
        }
        let length = |blob: &Blob| "\"0x00000000\"".len() + 2 * blob.payload.size();
        let mut blobs = blobs.filter(|(_, blob)| length(blob) <= limit).peekable();
        if blobs.peek().is_none() {
            return self.push("\n{-#\n\n#-}\n");
        }
        self.push("\n{-#\n  dialect_resources: {\n    builtin: {\n");
        while let Some((name, blob)) = blobs.next() {
            self.push("      ");
            self.write_name(name);
            write!(self, ": \"0x{:08X}", blob.alignment.swap_bytes());
            self.write_digits(&blob.payload);
            self.push(if blobs.peek().is_some() { "\",\n" } else { "\"\n" });
            self.flush_if_full();
        }
        self.push("    }\n  }\n#-}\n");
    }
}
