//! Caches byte ranges read from a file, so that callers can borrow them.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use super::verified_file::{BLOCK_BYTES, VerifiedFile};

type Segment = OnceLock<Box<[u8]>>;

/// Segments of size class `k` start at each multiple of `BLOCK_BYTES << k` and are twice that long.
/// Any range of at most `BLOCK_BYTES << k` bytes therefore lies within one of them.
pub(super) struct RangeCache {
    size_classes: [OnceLock<Box<[Segment]>>; usize::BITS as usize],
}

impl RangeCache {
    pub fn new() -> Self {
        Self { size_classes: std::array::from_fn(|_| OnceLock::new()) }
    }

    /// The bytes of `range`, which must lie within `file`.
    pub fn get(&self, file: &VerifiedFile, range: Range<usize>) -> io::Result<&[u8]> {
        let stride = range.len().max(BLOCK_BYTES).next_power_of_two();
        let segments = self.size_classes[(stride / BLOCK_BYTES).ilog2() as usize]
            .get_or_init(|| (0..=file.byte_count() / stride).map(|_| Segment::new()).collect());
        let (segment, start) = (&segments[range.start / stride], range.start / stride * stride);
        let bytes = match segment.get() {
            Some(bytes) => bytes,
            None => {
                let mut bytes = vec![0; (file.byte_count() - start).min(stride.saturating_mul(2))];
                file.read_blocks(start / BLOCK_BYTES, &mut bytes)?;
                segment.get_or_init(|| bytes.into())
            }
        };
        Ok(&bytes[range.start - start..range.end - start])
    }
}
