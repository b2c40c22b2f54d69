//! Input files, and source positions within them.

mod content;
mod format;
mod range_cache;
mod report;
mod unchanged_file;
mod verified_file;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tosa_dialect::{Diagnostic, HexSpan, RawSpan};

use content::Content;
pub(crate) use format::{BYTECODE_MAGIC, Format, TOSA_IDENTIFIER};
pub use report::Report;
pub use unchanged_file::UnchangedFile;

/// A named input file. Large constants of the parsed module keep referring to its content.
pub struct Source {
    name: String,
    content: Arc<Content>,
    line_starts: OnceLock<Vec<usize>>,
    /// All of `content` in memory, or `None` if the file could not be read.
    complete_content: OnceLock<Option<Arc<Content>>>,
    /// For each hex string that was parsed as data, by start offset, its number of deferred blocks.
    consumed_blocks: Mutex<BTreeMap<usize, usize>>,
}

impl Source {
    /// Creates a source from bytes in memory.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::from_content(name.into(), Arc::new(Content::from_bytes(bytes.into())))
    }

    /// Opens a file. The weights of a large one are read when they are used. If they were modified
    /// in the file by then, that use fails with an error.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let content = Content::from_file(UnchangedFile::open(&path)?)?;
        Ok(Self::from_content(path.as_ref().display().to_string(), Arc::new(content)))
    }

    /// Reads standard input to its end.
    pub fn standard_input() -> io::Result<Self> {
        let mut bytes = Vec::new();
        io::stdin().lock().read_to_end(&mut bytes)?;
        Ok(Self::new("<stdin>", bytes))
    }

    fn from_content(name: String, content: Arc<Content>) -> Self {
        Self {
            name,
            content,
            line_starts: OnceLock::new(),
            complete_content: OnceLock::new(),
            consumed_blocks: Mutex::default(),
        }
    }

    /// Returns a copy that is entirely in memory, and so independent of the file.
    pub fn copy_to_memory(&self) -> io::Result<Self> {
        let content = self.content.copy_to_memory()?.map_or_else(|| self.content.clone(), Arc::new);
        Ok(Self::from_content(self.name.clone(), content))
    }

    /// Whether the content is entirely in memory, and so independent of any file.
    pub fn is_in_memory(&self) -> bool {
        self.content.is_in_memory()
    }

    fn load_complete_content(&self) -> Option<&Content> {
        self.complete_content.get_or_init(|| Some(self.copy_to_memory().ok()?.content)).as_deref()
    }

    /// The name that diagnostics show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size of the content.
    pub fn byte_count(&self) -> usize {
        self.content.byte_count()
    }

    /// The content. Text is in UTF-8, whatever the file's encoding. This reads all of a large file
    /// into memory, and is empty if that file was modified after it was opened.
    pub fn bytes(&self) -> &[u8] {
        self.load_complete_content().map_or(&[], Content::resident_bytes)
    }

    /// [`Source::bytes`] as text; empty for a binary file.
    pub fn text(&self) -> &str {
        self.load_complete_content().map_or("", Content::resident_text)
    }

    /// Returns the byte ranges between occurrences of `marker`, for
    /// [`parse_part`](crate::parse_part).
    pub fn split(&self, marker: &str) -> Vec<Range<usize>> {
        let markers = memchr::memmem::find_iter(self.resident_text().as_bytes(), marker);
        let mut start = 0;
        let ends = markers.take_while(|_| !marker.is_empty()).chain([self.byte_count()]);
        ends.map(|end| std::mem::replace(&mut start, end + marker.len())..end).collect()
    }

    /// Returns the 1-based line and column of `offset`. As in MLIR, a column counts bytes.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            [self.start_offset()].into_iter().chain(self.content.find_line_starts()).collect()
        });
        let line = starts.partition_point(|&start| start <= offset).max(1);
        (line, offset.saturating_sub(starts[line - 1]) + 1)
    }

    pub(crate) fn format(&self) -> Format {
        self.content.format()
    }

    /// The offset of the text: after the byte order mark, if there is one.
    pub(crate) fn start_offset(&self) -> usize {
        if self.resident_text().starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 }
    }

    /// The text, with zeros in place of the interior of each long run of hex digits in a large file.
    pub(crate) fn resident_text(&self) -> &str {
        self.content.resident_text()
    }

    /// Calls `parse`, which reads `part` of [`Source::resident_text`]. Its result is valid only if
    /// every deferred block belongs to a [`Source::scan_hex_span`]. Otherwise (a long hex string in an
    /// opaque attribute, for example) `parse` is called again with the complete text.
    pub(crate) fn parse_text<T>(
        &self,
        part: &Range<usize>,
        parse: impl Fn(&Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let deferred_block_count = self.content.count_deferred_blocks(part);
        if deferred_block_count == 0 {
            return parse(self);
        }
        let attempt = Self::from_content(self.name.clone(), self.content.clone());
        let result = parse(&attempt);
        if attempt.lock_consumed_blocks().values().sum::<usize>() == deferred_block_count {
            return result;
        }
        drop(result);
        parse(&self.copy_to_memory().map_err(read_error)?)
    }

    fn lock_consumed_blocks(&self) -> MutexGuard<'_, BTreeMap<usize, usize>> {
        self.consumed_blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The bytes of `range`, which must be in bounds, in a binary source. They stay in memory.
    pub(crate) fn read_cached(&self, range: Range<usize>) -> Result<&[u8], Diagnostic> {
        self.content.read_cached(range).map_err(read_error)
    }

    /// Refers to `range`, which must be in bounds, in a binary source.
    pub(crate) fn get_raw_span(&self, range: Range<usize>) -> RawSpan {
        RawSpan { source: self.content.clone(), range }
    }

    pub(crate) fn is_lossy(&self) -> bool {
        self.content.is_lossy
    }

    /// Returns true if `range` overlaps a block that contains only hex digits.
    pub(crate) fn has_long_hex(&self, range: &Range<usize>) -> bool {
        self.content.has_hex_block(range)
    }

    /// Returns the run of hex digits that begins at `start`, and records that it is parsed as data.
    pub(crate) fn scan_hex_span(&self, start: usize) -> HexSpan {
        let range = start..self.content.find_hex_end(start);
        if let block_count @ 1.. = self.content.count_deferred_blocks(&range) {
            self.lock_consumed_blocks().insert(start, block_count);
        }
        HexSpan { source: self.content.clone(), range }
    }

    /// Records that the parser needs the digits of `span` as text; see [`Source::parse_text`].
    pub(crate) fn require_text(&self, span: &HexSpan) {
        self.lock_consumed_blocks().remove(&span.range.start);
    }
}

impl tosa_flatbuffer::Content for Source {
    fn byte_count(&self) -> usize {
        Source::byte_count(self)
    }

    fn read_cached(&self, range: Range<usize>) -> Result<&[u8], Diagnostic> {
        Source::read_cached(self, range)
    }

    fn get_raw_span(&self, range: Range<usize>) -> RawSpan {
        Source::get_raw_span(self, range)
    }
}

fn read_error(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read the model: {error}"))
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}
