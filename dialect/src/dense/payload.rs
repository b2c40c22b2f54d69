//! The storage of a constant's bytes: in memory, or in the source file.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Buffer, DataError};

/// The size of one read from a source. It fits the L2 cache.
const CHUNK_BYTES: usize = 1 << 18;

/// The content of a source file, which constants may keep referring to.
pub trait SourceText: Send + Sync {
    /// The bytes of `range`. Those that are not in memory are read from the file into `buffer`.
    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], DataError>;
}

impl SourceText for String {
    fn read<'a>(&'a self, range: Range<usize>, _: &'a mut Vec<u8>) -> Result<&'a [u8], DataError> {
        Ok(&self.as_bytes()[range])
    }
}

/// Hex digits in the source text, two for each byte, without `0x`.
#[derive(Clone)]
pub struct HexSpan {
    /// The text.
    pub source: Arc<dyn SourceText>,
    /// The byte range of the digits.
    pub range: Range<usize>,
}

impl HexSpan {
    /// Passes the digits of the byte range `bytes` to `visit`, one chunk at a time.
    pub fn for_each_chunk<E: From<DataError>>(
        &self,
        bytes: Range<usize>,
        visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.range.start;
        for_each_chunk(&*self.source, start + 2 * bytes.start..start + 2 * bytes.end, visit)
    }
}

impl fmt::Debug for HexSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HexSpan({:?})", self.range)
    }
}

/// Bytes of a binary source file.
#[derive(Clone)]
pub struct RawSpan {
    /// The file's content.
    pub source: Arc<dyn SourceText>,
    /// The byte range.
    pub range: Range<usize>,
}

impl RawSpan {
    /// Passes the byte range `bytes` to `visit`, one chunk at a time.
    pub fn for_each_chunk<E: From<DataError>>(
        &self,
        bytes: Range<usize>,
        visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.range.start;
        for_each_chunk(&*self.source, start + bytes.start..start + bytes.end, visit)
    }
}

impl fmt::Debug for RawSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawSpan({:?})", self.range)
    }
}

/// Passes `range` of `source` to `visit`, one chunk at a time.
fn for_each_chunk<E: From<DataError>>(
    source: &dyn SourceText,
    range: Range<usize>,
    mut visit: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut buffer = Vec::new();
    for start in range.clone().step_by(CHUNK_BYTES) {
        visit(source.read(start..range.end.min(start + CHUNK_BYTES), &mut buffer)?)?;
    }
    Ok(())
}

/// The data of a constant or a resource.
#[derive(Clone, Debug)]
pub enum Payload {
    /// In memory.
    Bytes(Arc<Buffer>),
    /// In the source text. The digits are decoded on each use, and never cached.
    Hex(HexSpan),
    /// In a binary source. The bytes are read on each use, and never cached.
    Raw(RawSpan),
}

impl Payload {
    /// The number of bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(buffer) => buffer.len(),
            Self::Hex(span) => span.range.len() / 2,
            Self::Raw(span) => span.range.len(),
        }
    }

    /// Fills `out` with the bytes from `offset` on.
    pub fn read(&self, offset: usize, mut out: &mut [u8]) -> Result<(), DataError> {
        let range = offset..offset + out.len();
        if range.end > self.size() {
            return Err(DataError::WrongSize { expected: range.end, actual: self.size() });
        }
        match self {
            Self::Bytes(buffer) => out.copy_from_slice(&buffer[range]),
            Self::Hex(span) => span.for_each_chunk(range, |digits| {
                let chunk = out.split_off_mut(..digits.len() / 2).unwrap_or_default();
                const_hex::decode_to_slice(digits, chunk).map_err(|_| DataError::NotHex)
            })?,
            Self::Raw(span) => span.for_each_chunk(range, |bytes| {
                out.split_off_mut(..bytes.len()).unwrap_or_default().copy_from_slice(bytes);
                Ok::<_, DataError>(())
            })?,
        }
        Ok(())
    }

    /// All the bytes, in memory.
    pub fn load(&self) -> Result<Arc<Buffer>, DataError> {
        if let Self::Bytes(buffer) = self {
            return Ok(buffer.clone());
        }
        let mut buffer = Buffer::zeroed(self.size());
        self.read(0, &mut buffer)?;
        Ok(Arc::new(buffer))
    }
}
