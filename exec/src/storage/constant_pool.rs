//! The constants of a model's plans, each kept once.

use crate::error::Error;
use crate::storage::constant_cache::ConstantCache;
use crate::storage::guard::{GuardPages, GuardedLayout};
use crate::storage::mmap::{MIN_HUGE_PAGE_BYTES, MappedBuffer};
use foldhash::HashMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;
use tosa_runtime::step::{ALIGNMENT, OVERREAD_BYTES};

/// Read-only bytes, aligned to 64 and followed by [`OVERREAD_BYTES`] readable bytes.
#[derive(Clone, Debug)]
pub struct Constant {
    chunk: Arc<MappedBuffer>,
    range: Range<usize>,
}

impl Constant {
    /// The contents.
    pub fn bytes(&self) -> &[u8] {
        &self.chunk[self.range.clone()]
    }

    /// The contents, and the padding that kernels may over-read.
    pub fn padded_bytes(&self) -> &[u8] {
        &self.chunk[self.range.start..self.range.end + OVERREAD_BYTES]
    }

    /// Returns a copy between two guard pages.
    pub(crate) fn copy_guarded(&self, side: GuardPages) -> Result<Self, Error> {
        let mut layout = GuardedLayout::new(side);
        let start = layout.append(self.range.len());
        let (mut chunk, range) =
            (MappedBuffer::zeroed(layout.bytes())?, start..start + self.range.len());
        chunk.set_guarded(layout.guard_offsets, true);
        chunk[range.clone()].copy_from_slice(self.bytes());
        Ok(Self { chunk: Arc::new(chunk), range })
    }
}

/// Stores each distinct constant once, contiguously in large chunks. A chunk is writable until a plan shares it.
#[derive(Default)]
pub(crate) struct ConstantPool {
    chunks: Vec<Arc<MappedBuffer>>,
    /// The bytes in use of the last chunk.
    used_bytes: usize,
    /// The bytes of the last chunk that have been written, including duplicates that were discarded.
    written_bytes: usize,
    /// Each constant's chunk and range.
    entries: Vec<(usize, Range<usize>)>,
    by_hash: HashMap<u64, usize>,
    total_bytes: usize,
    pub cache: ConstantCache,
}

impl ConstantPool {
    /// The bytes of all constants.
    pub fn total_bytes(&self) -> usize {
        self.total_bytes
    }

    /// Returns the index of the constant that `fill` writes into zeroed bytes.
    pub fn add(&mut self, bytes: usize, fill: impl FnOnce(&mut [u8])) -> Result<usize, Error> {
        let range = self.reserve(bytes)?;
        fill(&mut self.get_writable_chunk()[range.clone()]);
        self.written_bytes = self.written_bytes.max(range.end);
        let chunk = self.chunks.len() - 1;
        let contents = &self.chunks[chunk][range.clone()];
        let hash = self.by_hash.hasher().hash_one(contents);
        if let Some(&existing) = self.by_hash.get(&hash)
            && self.bytes(existing) == contents
        {
            self.get_writable_chunk()[range].fill(0);
            return Ok(existing);
        }
        self.used_bytes = range.end;
        self.total_bytes += bytes;
        self.entries.push((chunk, range));
        self.by_hash.insert(hash, self.entries.len() - 1);
        Ok(self.entries.len() - 1)
    }

    pub fn bytes(&self, constant: usize) -> &[u8] {
        let (chunk, range) = self.entries[constant].clone();
        &self.chunks[chunk][range]
    }

    pub fn share(&mut self, constant: usize) -> Constant {
        self.trim();
        let (chunk, range) = self.entries[constant].clone();
        Constant { chunk: Arc::clone(&self.chunks[chunk]), range }
    }

    /// Frees the chunks that no plan shares. The other constants get new indices.
    pub fn release_unshared(&mut self) {
        let chunks = retain_and_reindex(&mut self.chunks, |chunk| Arc::strong_count(chunk) > 1);
        let entries = retain_and_reindex(&mut self.entries, |(chunk, _)| {
            chunks[*chunk].map(|index| *chunk = index).is_some()
        });
        self.by_hash.retain(|_, entry| entries[*entry].map(|index| *entry = index).is_some());
        self.cache
            .constants
            .retain(|_, cached| entries[cached.index].map(|index| cached.index = index).is_some());
        self.total_bytes = self.entries.iter().map(|(_, range)| range.len()).sum();
        self.close();
    }

    /// Frees the pages of the writable chunk that only duplicates have touched. A plan writes the uncached
    /// weights again, and its few own constants must not keep that memory.
    fn trim(&mut self) {
        let is_empty = self.entries.last().map_or(0, |(chunk, _)| chunk + 1) < self.chunks.len();
        let Some(chunk) = self.chunks.last_mut().and_then(Arc::get_mut) else { return };
        if is_empty {
            self.chunks.pop();
        } else if self.written_bytes > 2 * self.used_bytes
            && let Ok(mut smaller) = MappedBuffer::zeroed(self.used_bytes + OVERREAD_BYTES)
        {
            smaller[..self.used_bytes].copy_from_slice(&chunk[..self.used_bytes]);
            *chunk = smaller;
        }
        self.close();
    }

    /// Makes the last chunk count as full.
    fn close(&mut self) {
        (self.used_bytes, self.written_bytes) =
            (self.chunks.last().map_or(0, |chunk| chunk.len()), 0);
    }

    fn get_writable_chunk(&mut self) -> &mut [u8] {
        self.chunks
            .last_mut()
            .and_then(Arc::get_mut)
            .expect("`reserve` has made the last chunk writable")
    }

    fn reserve(&mut self, bytes: usize) -> Result<Range<usize>, Error> {
        let start = self.used_bytes.next_multiple_of(ALIGNMENT);
        let writable = self.chunks.last_mut().and_then(Arc::get_mut);
        let last_chunk_bytes = match writable {
            Some(chunk) if start + bytes + OVERREAD_BYTES <= chunk.len() => {
                return Ok(start..start + bytes);
            }
            writable => writable.map_or(0, |chunk| chunk.len()),
        };
        self.trim();
        // The first chunk is too small for huge pages. Later ones grow geometrically.
        let size = if last_chunk_bytes == 0 {
            MIN_HUGE_PAGE_BYTES / 2
        } else {
            (16 * last_chunk_bytes).min(64 << 20)
        };
        self.chunks.push(Arc::new(MappedBuffer::zeroed(size.max(bytes + OVERREAD_BYTES))?));
        (self.used_bytes, self.written_bytes) = (0, 0);
        Ok(0..bytes)
    }
}

/// Retains the items for which `keep` is true, and returns the new index of each.
fn retain_and_reindex<T>(
    items: &mut Vec<T>,
    mut keep: impl FnMut(&mut T) -> bool,
) -> Vec<Option<usize>> {
    let (mut new_indices, mut next) = (Vec::with_capacity(items.len()), 0..);
    items.retain_mut(|item| {
        let is_kept = keep(item);
        new_indices.push(if is_kept { next.next() } else { None });
        is_kept
    });
    new_indices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_contents_are_kept_once() {
        let mut pool = ConstantPool::default();
        let mut add = |bytes, value| {
            let fill = |zeroed: &mut [u8]| {
                assert!(zeroed.iter().all(|&byte| byte == 0));
                zeroed.fill(value);
            };
            let constant = pool.add(bytes, fill).unwrap();
            (constant, (value == 2).then(|| pool.share(constant)))
        };
        let added = [add(3, 1), add(3, 1), add(300_000, 2), add(3, 1), add(4, 1), add(300_000, 2)];
        assert_eq!(added.each_ref().map(|(constant, _)| *constant), [0, 0, 1, 0, 2, 1]);
        assert_eq!(pool.total_bytes(), 300_007);
        assert_eq!(pool.share(2).bytes(), [1; 4]);
    }

    #[test]
    fn a_plan_keeps_only_its_own_constants_alive() {
        let mut pool = ConstantPool::default();
        let mut plan = |own: u8| {
            pool.release_unshared();
            let indices = [(1 << 20, 255), (100, own)]
                .map(|(bytes, value)| pool.add(bytes, |zeroed| zeroed.fill(value)).unwrap());
            (indices.map(|index| pool.share(index)), pool.total_bytes())
        };
        let (first, _) = plan(0);
        for own in 1..10 {
            let ([weights, constant], total_bytes) = plan(own);
            assert_eq!(weights.bytes().as_ptr(), first[0].bytes().as_ptr());
            assert_eq!(
                (constant.bytes(), constant.chunk.len()),
                (&[own; 100][..], 100 + OVERREAD_BYTES)
            );
            assert_eq!(total_bytes, (1 << 20) + 200);
        }
    }
}
