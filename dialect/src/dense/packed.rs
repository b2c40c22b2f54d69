//! MLIR's packed layout: each element is rounded up to whole bytes, with zeros in the unused bits.
//! In a hex string, but not in a resource, an `i1` takes one bit.

use std::sync::Arc;

use super::element::{checked_byte_size, get_packed_layout, load_bits};
use super::sub_byte::extend_elements;
use super::{Buffer, DataError, DenseElements, HexSpan, Payload, RawSpan};
use crate::Type;

/// A constant with fewer bytes than this is read into memory at once.
const MIN_LAZY_BYTES: usize = 1 << 14;

impl DenseElements {
    /// Creates the tensor `dense<"0x..."> : ty`. A large one stays in the source text, so an
    /// invalid digit is reported only when it is read.
    pub fn from_hex(ty: Type, digits: HexSpan) -> Result<Self, DataError> {
        if !digits.range.len().is_multiple_of(2) {
            return Err(DataError::NotHex);
        }
        Self::from_packed_payload(ty, Payload::Hex(digits))
    }

    /// Creates a tensor from the packed bytes of `span`. A large one stays in the source file.
    pub fn from_raw(ty: Type, span: RawSpan) -> Result<Self, DataError> {
        Self::from_packed_payload(ty, Payload::Raw(span))
    }

    /// Creates a tensor of 4- or 6-bit elements from `span`, which packs them from the lowest bit
    /// on. A large one stays in the source file.
    pub fn from_raw_bits(ty: Type, span: RawSpan) -> Result<Self, DataError> {
        let count = checked_byte_size(ty)?;
        let payload = extend_elements(ty, Payload::Raw(span), ty.bit_width().unwrap_or(8), count);
        match count >= MIN_LAZY_BYTES {
            true => Self::from_payload(ty, payload),
            false => Self::from_buffer(ty, payload.load()?),
        }
    }

    fn from_packed_payload(ty: Type, payload: Payload) -> Result<Self, DataError> {
        let byte_count = payload.size();
        if byte_count >= MIN_LAZY_BYTES && get_packed_layout(ty)?.1 {
            return Self::from_payload(ty, payload);
        } else if byte_count >= MIN_LAZY_BYTES && matches!(ty.bit_width(), Some(4 | 6)) {
            return Self::from_payload(ty, extend_elements(ty, payload, 8, byte_count));
        }
        Self::from_packed(ty, payload.load()?)
    }

    /// Creates a tensor from packed bytes: either all its elements, or the one element of a splat.
    pub fn from_packed(ty: Type, bytes: Arc<Buffer>) -> Result<Self, DataError> {
        let (packed_size, same_layout) = get_packed_layout(ty)?;
        let is_bit = ty.bit_width() == Some(1);
        if bytes.len() == packed_size && (!is_bit || matches!(bytes[0], 0 | 0xFF)) && ty.is_static()
        {
            return Ok(Self::splat(ty, load_bits(&bytes)));
        }
        if same_layout {
            return Self::from_buffer(ty, bytes);
        }
        checked_byte_size(ty)?;
        let count = ty.element_count().unwrap_or_default();
        let expected = if is_bit { count.div_ceil(8) } else { count * packed_size };
        if bytes.len() != expected {
            Err(DataError::WrongSize { expected, actual: bytes.len() })
        } else if is_bit {
            Self::from_bits(ty, (0..count).map(|i| (bytes[i / 8] >> (i % 8)).into()))
        } else {
            Self::from_bits(ty, bytes.chunks_exact(packed_size).map(load_bits))
        }
    }

    /// Returns all elements in the packed layout of a hex string.
    pub fn to_packed(&self) -> Result<Arc<Buffer>, DataError> {
        let (packed_size, same_layout) = get_packed_layout(self.ty)?;
        if same_layout {
            return self.load();
        }
        let (elements, width) = (self.bits()?, self.ty.bit_width().unwrap_or(1));
        let mut bytes;
        if width == 1 {
            bytes = Buffer::zeroed(elements.len().div_ceil(8));
            elements.enumerate().for_each(|(i, bit)| bytes[i / 8] |= (bit as u8 & 1) << (i % 8));
        } else {
            bytes = Buffer::zeroed(elements.len() * packed_size);
            for (element_bytes, bits) in bytes.chunks_exact_mut(packed_size).zip(elements) {
                element_bytes
                    .copy_from_slice(&(bits & ((1 << width) - 1)).to_le_bytes()[..packed_size]);
            }
        }
        Ok(Arc::new(bytes))
    }
}
