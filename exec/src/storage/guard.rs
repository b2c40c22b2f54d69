//! A testing mode in which an inaccessible page adjoins each buffer, so that an out-of-bounds
//! access stops the process.

use tosa_runtime::step::{ALIGNMENT, OVERREAD_BYTES};

/// The size and alignment of a guard page: a multiple of the page size of each supported system.
pub(crate) const GUARD_BYTES: usize = 64 << 10;

/// The end of each buffer that adjoins its guard page. Sizes are rarely multiples of the page
/// size, so one run cannot guard both ends exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuardPages {
    /// Each buffer starts directly after a guard page.
    Before,
    /// A guard page follows each buffer's alignment padding and permitted over-read.
    After,
}

/// Assigns each buffer its own pages, between two guard pages.
pub(crate) struct GuardedLayout {
    side: GuardPages,
    /// The offset of each guard page, in ascending order.
    pub guard_offsets: Vec<usize>,
}

impl GuardedLayout {
    pub fn new(side: GuardPages) -> Self {
        Self { side, guard_offsets: vec![0] }
    }

    /// Appends a buffer of `bytes` bytes, and returns its offset.
    pub fn append(&mut self, bytes: usize) -> usize {
        let (start, readable_bytes) =
            (self.bytes(), bytes.next_multiple_of(ALIGNMENT) + OVERREAD_BYTES);
        let end = start + readable_bytes.next_multiple_of(GUARD_BYTES);
        self.guard_offsets.push(end);
        match self.side {
            GuardPages::Before => start,
            GuardPages::After => end - readable_bytes,
        }
    }

    /// The total size, including the last guard page.
    pub fn bytes(&self) -> usize {
        self.guard_offsets[self.guard_offsets.len() - 1] + GUARD_BYTES
    }
}
