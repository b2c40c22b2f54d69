//! The size and bit pattern of elements, in the runtime layout and in MLIR's packed layout.

use super::DataError;
use crate::Type;
use crate::limits::MAX_CONSTANT_BYTES;

/// Loads one element from its little-endian bytes.
#[inline]
pub(super) fn load_bits(element_bytes: &[u8]) -> u64 {
    match element_bytes.try_into() {
        Ok(word) => u64::from_le_bytes(word),
        Err(_) => element_bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)),
    }
}

/// Returns the integer value of the element `bits`, if `ty` has integer elements.
#[inline]
pub(super) fn bits_to_int(ty: Type, bits: u64) -> Option<i64> {
    match ty.storage() {
        Type::Int(int) => Some(int.wrap(bits)),
        Type::Index => Some(bits as i64),
        Type::MxInt8 => Some((bits as i8).into()),
        _ => None,
    }
}

/// Truncates `bits` to the element width of `ty`, and extends them to the element's size in memory.
#[inline]
pub(super) fn normalize_bits(ty: Type, bits: u64) -> u64 {
    let extended = bits_to_int(ty, bits).map_or(bits, |value| value as u64);
    extended & (u64::MAX >> (64 - 8 * ty.element_size().unwrap_or(8)))
}

/// Returns the byte size of a tensor of type `ty`, if it may be materialized.
pub(super) fn checked_byte_size(ty: Type) -> Result<usize, DataError> {
    if !ty.is_static() || ty.element_size().is_none() {
        return Err(DataError::UnsupportedType(ty));
    }
    ty.byte_size().filter(|&size| size <= MAX_CONSTANT_BYTES).ok_or(DataError::TooLarge(ty))
}

/// Returns the element size in MLIR's packed layout, and whether the runtime layout is the same.
pub(super) fn get_packed_layout(ty: Type) -> Result<(usize, bool), DataError> {
    let (width, element_size) =
        ty.bit_width().zip(ty.element_size()).ok_or(DataError::UnsupportedType(ty))?;
    Ok((width.div_ceil(8).max(1) as usize, width as usize == 8 * element_size))
}
