//! The bytes of a source. The weights of a large file stay on disk until they are used.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;

use memmap2::MmapMut;
use tosa_dialect::{DataError, SourceText};

use super::format::Format;
use super::range_cache::RangeCache;
use super::unchanged_file::UnchangedFile;
use super::verified_file::{BLOCK_BYTES, READ_BYTES, VerifiedFile};

/// A smaller file is read into memory at once.
const MIN_LAZY_BYTES: usize = 1 << 20;

enum Storage {
    Memory(Vec<u8>),
    /// `resident` is anonymous memory of the file's size. Each block is a copy of the file's,
    /// except for the deferred blocks (see [`is_deferred`]), which are zero and occupy no memory.
    SparseText {
        resident: MmapMut,
        file: VerifiedFile,
    },
    Binary {
        file: VerifiedFile,
        cache: Box<RangeCache>,
    },
}

/// A file's bytes, which are UTF-8 if its format is text.
pub(super) struct Content {
    storage: Storage,
    format: Format,
    /// For each block of a text file, whether it contains only hex digits. Weights are most of a
    /// model, and this lets the parser skip them without reading them again.
    hex_blocks: Vec<bool>,
    /// Whether invalid byte sequences were replaced by U+FFFD.
    pub is_lossy: bool,
}

fn is_hex_block(block: &[u8]) -> bool {
    block.len() == BLOCK_BYTES && const_hex::check_raw(block)
}

/// Whether the block at `index` is in the interior of a run of hex blocks. The first and the last
/// block of a run stay resident, for the parser's lookahead and the excerpts in diagnostics.
fn is_deferred(hex_blocks: &[bool], index: usize) -> bool {
    index > 0 && hex_blocks.get(index - 1..index + 2) == Some(&[true; 3])
}

/// Copies the blocks of `file` that are not deferred to their offsets in anonymous memory.
fn read_resident_blocks(file: &VerifiedFile, hex_blocks: &[bool]) -> io::Result<MmapMut> {
    let mut resident = MmapMut::map_anon(file.byte_count())?;
    let deferred: Vec<_> = (0..hex_blocks.len()).map(|i| is_deferred(hex_blocks, i)).collect();
    #[cfg(target_os = "linux")]
    {
        // Huge pages save page faults, but would make the deferred blocks occupy memory.
        use memmap2::Advice::{HugePage, NoHugePage};
        _ = resident.advise(if deferred.contains(&true) { NoHugePage } else { HugePage });
    }
    let mut first_block = 0;
    for run in deferred.chunk_by(bool::eq) {
        if !run[0] {
            let end = file.byte_count().min((first_block + run.len()) * BLOCK_BYTES);
            file.read_blocks(first_block, &mut resident[first_block * BLOCK_BYTES..end])?;
        }
        first_block += run.len();
    }
    Ok(resident)
}

fn read_all(file: &VerifiedFile) -> io::Result<Vec<u8>> {
    let (byte_count, mut buffer) = (file.byte_count(), Vec::new());
    let mut bytes = Vec::with_capacity(byte_count);
    for start in (0..byte_count).step_by(READ_BYTES) {
        bytes.extend_from_slice(file.read(start..byte_count.min(start + READ_BYTES), &mut buffer)?);
    }
    Ok(bytes)
}

impl Content {
    pub fn from_bytes(mut bytes: Vec<u8>) -> Self {
        let (format, mut hex_blocks, mut is_lossy) = (Format::detect(&bytes), Vec::new(), false);
        if format == Format::Text {
            if let (Cow::Owned(text), _, has_errors) = encoding_rs::UTF_8.decode(&bytes) {
                (bytes, is_lossy) = (text.into(), has_errors);
            }
            hex_blocks.extend(bytes.chunks(BLOCK_BYTES).map(is_hex_block));
        }
        Self { storage: Storage::Memory(bytes), format, hex_blocks, is_lossy }
    }

    pub fn from_file(mut file: UnchangedFile) -> io::Result<Self> {
        let byte_count = file.byte_count().unwrap_or(0).try_into().map_err(io::Error::other)?;
        if byte_count < MIN_LAZY_BYTES {
            let mut bytes = Vec::with_capacity(byte_count);
            file.read_to_end(&mut bytes)?;
            return Ok(Self::from_bytes(bytes));
        }
        let (mut format, mut hex_blocks, mut is_ascii) = (None, Vec::new(), true);
        let file = VerifiedFile::scan(file, byte_count, |block| {
            if *format.get_or_insert_with(|| Format::detect(block)) == Format::Text {
                let is_hex = is_hex_block(block);
                is_ascii &= is_hex || block.is_ascii();
                hex_blocks.push(is_hex);
            }
        })?;
        let format = format.expect("the file has at least one block");
        let storage = if format == Format::Text {
            let resident = read_resident_blocks(&file, &hex_blocks)?;
            if !is_ascii && str::from_utf8(&resident).is_err() {
                return read_all(&file).map(Self::from_bytes);
            }
            Storage::SparseText { resident, file }
        } else {
            Storage::Binary { file, cache: Box::new(RangeCache::new()) }
        };
        Ok(Self { storage, format, hex_blocks, is_lossy: false })
    }

    /// Returns an in-memory copy, or `None` if the content is already in memory.
    pub fn copy_to_memory(&self) -> io::Result<Option<Self>> {
        match &self.storage {
            Storage::Memory(_) => Ok(None),
            Storage::SparseText { file, .. } | Storage::Binary { file, .. } => {
                read_all(file).map(Self::from_bytes).map(Some)
            }
        }
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(self.storage, Storage::Memory(_))
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn byte_count(&self) -> usize {
        match &self.storage {
            Storage::Memory(bytes) => bytes.len(),
            Storage::SparseText { file, .. } | Storage::Binary { file, .. } => file.byte_count(),
        }
    }

    /// The bytes that are in memory, with zeros for deferred blocks. A large binary file has none.
    pub fn resident_bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Memory(bytes) => bytes,
            Storage::SparseText { resident, .. } => resident,
            Storage::Binary { .. } => &[],
        }
    }

    /// [`Self::resident_bytes`] as text, which is empty for a binary format.
    pub fn resident_text(&self) -> &str {
        if self.format != Format::Text {
            return "";
        }
        // SAFETY: both constructors found these bytes to be ASCII or UTF-8, or replaced them by a
        // `String`'s. They are in private memory, which is never written again.
        unsafe { str::from_utf8_unchecked(self.resident_bytes()) }
    }

    /// The number of deferred blocks that overlap `range`.
    pub fn count_deferred_blocks(&self, range: &Range<usize>) -> usize {
        let Storage::SparseText { .. } = self.storage else { return 0 };
        let blocks = range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        blocks.filter(|&index| is_deferred(&self.hex_blocks, index)).count()
    }

    /// The bytes of `range` in a binary source. They stay in memory.
    pub fn read_cached(&self, range: Range<usize>) -> io::Result<&[u8]> {
        match &self.storage {
            Storage::Binary { file, cache } => cache.get(file, range),
            _ => Ok(&self.resident_bytes()[range]),
        }
    }

    pub fn has_hex_block(&self, range: &Range<usize>) -> bool {
        self.hex_blocks[range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES)].contains(&true)
    }

    /// Returns the start offset of each line after the first. Hex blocks are skipped.
    pub fn find_line_starts(&self) -> impl Iterator<Item = usize> {
        let bytes = self.resident_bytes();
        let blocks = bytes.chunks(BLOCK_BYTES).zip(&self.hex_blocks).enumerate();
        let breaks = blocks.filter(|(_, (_, is_hex))| !**is_hex).flat_map(|(index, (block, _))| {
            memchr::memchr2_iter(b'\n', b'\r', block)
                .map(move |offset| index * BLOCK_BYTES + offset)
        });
        breaks.filter(|&offset| !bytes[offset..].starts_with(b"\r\n")).map(|offset| offset + 1)
    }

    /// Returns the end offset of the run of hex digits that begins at `start`.
    pub fn find_hex_end(&self, start: usize) -> usize {
        let (bytes, mut end) = (self.resident_bytes(), start);
        while end < bytes.len() {
            let block_end = bytes.len().min((end / BLOCK_BYTES + 1) * BLOCK_BYTES);
            if !self.hex_blocks[end / BLOCK_BYTES] {
                let rest = &bytes[end..block_end];
                let digits = &rest[..memchr::memchr(b'"', rest).unwrap_or(rest.len())];
                if !const_hex::check_raw(digits) {
                    return end + digits.iter().take_while(|c| c.is_ascii_hexdigit()).count();
                } else if digits.len() < rest.len() {
                    return end + digits.len();
                }
            }
            end = block_end;
        }
        end
    }
}

impl SourceText for Content {
    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], DataError> {
        let file = match &self.storage {
            Storage::SparseText { file, .. } if self.count_deferred_blocks(&range) > 0 => file,
            Storage::Binary { file, .. } => file,
            _ => return Ok(&self.resident_bytes()[range]),
        };
        file.read(range, buffer).map_err(|error| DataError::Unreadable(error.to_string()))
    }
}
