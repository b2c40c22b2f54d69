//! Elements of 4 and 6 bits. Files pack them from the lowest bit on, and the runtime layout has a byte for
//! each.

use std::ops::Range;
use std::sync::Arc;

use super::element::normalize_bits;
use super::{DataError, Payload, RawSpan, SourceText};
use crate::Type;

/// This many elements fill whole bytes, whatever their width.
const GROUP_LENGTH: usize = 8;

/// Packs the low `bits` bits of each of `elements`.
pub fn pack_bits(elements: &[u8], bits: u32) -> Vec<u8> {
    let pack_group = |group: &[u8]| {
        let append =
            |word: u64, &element: &u8| word << bits | u64::from(element) & ((1 << bits) - 1);
        let byte_count = (group.len() * bits as usize).div_ceil(8);
        group.iter().rfold(0, append).to_le_bytes().into_iter().take(byte_count)
    };
    elements.chunks(GROUP_LENGTH).flat_map(pack_group).collect()
}

/// Fills `elements` with the first fields of `bits` bits in `packed`, each zero-extended.
pub fn unpack_bits(packed: &[u8], bits: u32, elements: &mut [u8]) {
    if bits == 4 && elements.len() == 2 * packed.len() {
        // Fast path: this loop vectorizes, and large models have 4-bit weights.
        for (pair, byte) in elements.as_chunks_mut().0.iter_mut().zip(packed) {
            *pair = [byte & 15, byte >> 4];
        }
        return;
    }
    for (group, bytes) in elements.chunks_mut(GROUP_LENGTH).zip(packed.chunks(bits as usize)) {
        let word = super::element::load_bits(bytes);
        for (element, index) in group.iter_mut().zip(0..) {
            *element = (word >> (index * bits) & ((1 << bits) - 1)) as u8;
        }
    }
}

/// Reads elements from a source file in the runtime layout.
struct ExtendedElements {
    packed: Payload,
    /// The bits that each element takes in `packed`: its width, or 8.
    stride: u32,
    /// The byte for each bit pattern.
    extended: [u8; 256],
}

impl SourceText for ExtendedElements {
    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], DataError> {
        let (skipped_count, stride) = (range.start % GROUP_LENGTH, self.stride as usize);
        let (first, count) = (range.start - skipped_count, skipped_count + range.len());
        let mut bytes = vec![0; (count * stride).div_ceil(8)];
        self.packed.read(first / GROUP_LENGTH * stride, &mut bytes)?;
        if stride == 8 {
            *buffer = bytes;
        } else {
            buffer.resize(count, 0);
            unpack_bits(&bytes, self.stride, buffer);
        }
        buffer.iter_mut().for_each(|byte| *byte = self.extended[usize::from(*byte)]);
        Ok(&buffer[skipped_count..])
    }
}

/// Returns the first `count` elements of `packed`, which are those of `ty` and take `stride` bits each,
/// extended to bytes.
pub(super) fn extend_elements(ty: Type, packed: Payload, stride: u32, count: usize) -> Payload {
    let mask = (1 << ty.bit_width().unwrap_or(8)) - 1;
    let extended = std::array::from_fn(|bits| normalize_bits(ty, bits as u64 & mask) as u8);
    let source = Arc::new(ExtendedElements { packed, stride, extended });
    Payload::Raw(RawSpan { source, range: 0..count })
}
