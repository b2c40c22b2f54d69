//! Compares the data of constants, while reading as little as possible of large ones.

use std::sync::Arc;

use super::element::load_bits;
use super::{DataError, HexSpan, Payload, RawSpan};

/// The number of bytes decoded at a time: a multiple of every element size.
const CHUNK_BYTES: usize = 4096;

/// Returns true if `test` holds for each chunk of `payload` and its offset. Stops at the first
/// failure.
pub(super) fn all_chunks(
    payload: &Payload,
    mut test: impl FnMut(usize, &[u8]) -> bool,
) -> Result<bool, DataError> {
    if let Payload::Bytes(bytes) = payload {
        return Ok(bytes
            .chunks(CHUNK_BYTES)
            .enumerate()
            .all(|(i, chunk)| test(i * CHUNK_BYTES, chunk)));
    }
    let mut scratch = [0; CHUNK_BYTES];
    for offset in (0..payload.size()).step_by(CHUNK_BYTES) {
        let chunk = &mut scratch[..CHUNK_BYTES.min(payload.size() - offset)];
        payload.read(offset, chunk)?;
        if !test(offset, chunk) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Returns the bits of the one element that `payload` repeats, if it is a splat.
pub(super) fn find_splat(payload: &Payload, element_size: usize) -> Result<Option<u64>, DataError> {
    let mut first = None;
    let is_splat = all_chunks(payload, |_, chunk| {
        let element_bytes = load_bits(&chunk[..element_size]);
        *first.get_or_insert(element_bytes) == element_bytes
            && chunk[element_size..] == chunk[..chunk.len() - element_size]
    })?;
    Ok(first.filter(|_| is_splat))
}

pub(super) fn payloads_are_equal(left: &Payload, right: &Payload) -> bool {
    match (left, right) {
        (Payload::Bytes(a), Payload::Bytes(b)) => Arc::ptr_eq(a, b) || a[..] == b[..],
        (
            Payload::Hex(HexSpan { source, range }),
            Payload::Hex(HexSpan { source: other_source, range: other_range }),
        )
        | (
            Payload::Raw(RawSpan { source, range }),
            Payload::Raw(RawSpan { source: other_source, range: other_range }),
        ) if Arc::ptr_eq(source, other_source) && range == other_range => true,
        _ => {
            let mut scratch = [0; CHUNK_BYTES];
            let same = all_chunks(left, |offset, chunk| {
                let other = &mut scratch[..chunk.len()];
                right.read(offset, other).is_ok() && chunk == other
            });
            same == Ok(true)
        }
    }
}
