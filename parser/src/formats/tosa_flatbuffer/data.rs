//! The encoding of constant data. Elements of 4 and 6 bits are packed from the lowest bit on; other
//! elements are rounded up to whole bytes. Zero padding may follow the last element.

use tosa_dialect::{Buffer, DataError, DenseElements, Payload, RawSpan, Type, pack_bits};

/// Returns the encoded size of a constant of type `ty`.
pub(super) fn compute_byte_size(ty: Type) -> Result<usize, DataError> {
    let count = ty.element_count().ok_or(DataError::UnsupportedType(ty))?;
    match ty.bit_width() {
        Some(bits @ (4 | 6)) => count
            .checked_mul(bits as usize)
            .map(|bits| bits.div_ceil(8))
            .ok_or(DataError::TooLarge(ty)),
        width => count.checked_mul(compute_element_size(width)).ok_or(DataError::TooLarge(ty)),
    }
}

fn compute_element_size(width: Option<u32>) -> usize {
    width.unwrap_or(8).div_ceil(8) as usize
}

/// Decodes a little-endian integer of at most 8 bytes.
pub(super) fn decode_u64(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Returns the constant that starts at `span`. A large one stays in the file.
pub(super) fn decode(ty: Type, mut span: RawSpan) -> Result<DenseElements, DataError> {
    let (expected, actual) = (compute_byte_size(ty)?, span.range.len());
    if actual < expected {
        return Err(DataError::WrongSize { expected, actual });
    }
    span.range.end = span.range.start + expected;
    match ty.bit_width() {
        Some(1) => {
            let bytes = Payload::Raw(span).load()?;
            DenseElements::from_bits(ty, bytes.iter().map(|&byte| u64::from(byte != 0)))
        }
        Some(4 | 6) => DenseElements::from_raw_bits(ty, span),
        _ => DenseElements::from_raw(ty, span),
    }
}

pub(super) fn encode(values: &DenseElements) -> Result<std::sync::Arc<Buffer>, DataError> {
    match values.ty().bit_width() {
        Some(1) => values.load(),
        Some(bits @ (4 | 6)) => Ok(Buffer::from_slice(&pack_bits(&values.load()?, bits)).into()),
        _ => values.to_packed(),
    }
}
