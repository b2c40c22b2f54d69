//! Random access to the content that a file had when it was opened.
//!
//! A file mapping cannot provide that: it shows later writes, and raises SIGBUS after truncation.
//! So blocks are read with positioned reads, and compared with checksums from a first pass.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::ops::Range;

use foldhash::quality::RandomState;

use super::unchanged_file::{UnchangedFile, modified_file_error};

/// The number of bytes that one checksum covers.
pub(super) const BLOCK_BYTES: usize = 4 << 10;
/// The size of one read. It fits the L2 cache, so checksums are computed from there.
pub(super) const READ_BYTES: usize = 64 * BLOCK_BYTES;

pub(super) struct VerifiedFile {
    file: File,
    byte_count: usize,
    hasher: RandomState,
    checksums: Vec<u64>,
}

impl VerifiedFile {
    /// Reads all `byte_count` bytes of `file` once, and passes each block to `visit_block`.
    pub fn scan(
        mut file: UnchangedFile,
        byte_count: usize,
        mut visit_block: impl FnMut(&[u8]),
    ) -> io::Result<Self> {
        let (hasher, mut checksums) = (RandomState::default(), Vec::new());
        let mut buffer = Vec::new();
        for start in (0..byte_count).step_by(READ_BYTES) {
            let chunk = resize_aligned(&mut buffer, READ_BYTES.min(byte_count - start));
            file.read_exact(chunk)?;
            for block in chunk.chunks(BLOCK_BYTES) {
                checksums.push(hasher.hash_one(block));
                visit_block(block);
            }
        }
        if file.read(&mut [0])? != 0 {
            return Err(modified_file_error());
        }
        Ok(Self { file: file.into_file(), byte_count, hasher, checksums })
    }

    pub fn byte_count(&self) -> usize {
        self.byte_count
    }

    /// Reads `range`, using `buffer` for the blocks that contain it.
    pub fn read<'a>(&self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        let start = range.start - range.start % BLOCK_BYTES;
        let end = range.end.next_multiple_of(BLOCK_BYTES).min(self.byte_count);
        let blocks = resize_aligned(buffer, end - start);
        self.read_blocks(start / BLOCK_BYTES, blocks)?;
        Ok(&blocks[range.start - start..range.end - start])
    }

    /// Fills `output`, which ends at a block boundary or at the end of the file, starting with the
    /// block at index `first_block`.
    pub fn read_blocks(&self, first_block: usize, output: &mut [u8]) -> io::Result<()> {
        let offsets = (first_block * BLOCK_BYTES..).step_by(READ_BYTES);
        for (offset, chunk) in offsets.zip(output.chunks_mut(READ_BYTES)) {
            match read_exact_at(&self.file, chunk, offset as u64) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return Err(modified_file_error());
                }
                result => result?,
            }
            let mut blocks = chunk.chunks(BLOCK_BYTES).zip(&self.checksums[offset / BLOCK_BYTES..]);
            if !blocks.all(|(block, &checksum)| self.hasher.hash_one(block) == checksum) {
                return Err(modified_file_error());
            }
        }
        Ok(())
    }
}

/// Returns `byte_count` bytes of `buffer` that start a cache line. On AMD CPUs, Linux copies from the
/// page cache seven times slower to an address 16 bytes into a page, which a large allocation has.
fn resize_aligned(buffer: &mut Vec<u8>, byte_count: usize) -> &mut [u8] {
    const ALIGNMENT: usize = 64;
    buffer.resize(byte_count + ALIGNMENT, 0);
    let start = buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT;
    &mut buffer[start..][..byte_count]
}

/// Does not use the file position, which threads and forked processes share.
#[cfg(unix)]
fn read_exact_at(file: &File, output: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, output, offset)
}

#[cfg(not(unix))]
fn read_exact_at(mut file: &File, output: &mut [u8], offset: u64) -> io::Result<()> {
    static POSITION_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _guard = POSITION_LOCK.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    file.read_exact(output)
}
