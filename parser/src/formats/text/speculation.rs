//! Speculative parsing on worker threads.
//!
//! Most of the work of parsing an op depends only on its text. Speculative parsers, which have no
//! symbol table, assume that an op starts on each line of a chunk, and parse those that they can.
//! The main parser uses such an op only if it reaches exactly its start offset. It parses
//! everything else itself, including every op with an error.

use std::ops::Range;

use tosa_dialect::{Diagnostic, OpKind};

use super::pending_op::PendingOp;
use super::reader::{ParsedChunk, Reader, SpeculativeOps};
use crate::result::Result;
use crate::{Options, Source, parallel};

/// The bytes of text in one job.
const CHUNK_BYTES: usize = 32 << 10;
/// The number of bytes past its chunk that a speculative parser may read to finish an op.
const MAX_OVERLAP: usize = 1 << 10;
/// A speculative parser abandons a chunk after this many ops that it cannot parse.
const MAX_FAILURES: usize = 16;

/// Runs `read`, with speculatively parsed ops if `part` is long enough to amortize the threads.
pub(super) fn with_speculative_ops<'s, T>(
    source: &'s Source,
    part: Range<usize>,
    options: &'s Options,
    read: impl FnOnce(Option<SpeculativeOps<'_, 's>>) -> T,
) -> T {
    let chunks =
        part.clone().step_by(CHUNK_BYTES).map(|start| start..part.end.min(start + CHUNK_BYTES));
    // Scanning weights for line breaks would page them all in.
    let chunks: Vec<_> = chunks.filter(|chunk| !source.has_long_hex(chunk)).collect();
    if !options.use_threads || chunks.len() < parallel::MIN_JOBS {
        return read(None);
    }
    let (chunks, text) = (&chunks, &source.resident_text()[..part.end]);
    let new_parser = || {
        let mut parser =
            Reader { is_speculative: true, ..Reader::new(source, part.clone(), options) };
        move |job: usize| parser.parse_chunk(text, chunks[job].clone())
    };
    parallel::map_in_order(chunks.len(), new_parser, |remaining_chunks| {
        read(Some(SpeculativeOps { current: ParsedChunk::default(), remaining_chunks }))
    })
}

impl<'s> Reader<'_, 's> {
    /// Consumes and returns the next op, if it was parsed speculatively.
    #[inline]
    pub(super) fn take_speculative_op(&mut self) -> Option<PendingOp<'s>> {
        let SpeculativeOps { current, remaining_chunks } = self.speculative_ops.as_mut()?;
        let offset = self.cursor.token_offset();
        loop {
            match current.speculative_ops.as_slice().first() {
                Some((range, _)) if range.start > offset => return None,
                Some(_) => {
                    let (range, pending) = current.speculative_ops.next()?;
                    if range.start == offset {
                        self.cursor.position = range.end;
                        return Some(pending);
                    }
                }
                None if offset < current.end => return None,
                None => *current = remaining_chunks.next()?,
            }
        }
    }

    /// Fails in a speculative parser. Called for syntax that depends on more than the op's own
    /// text.
    pub(super) fn fail_if_speculative(&self) -> Result<()> {
        if self.is_speculative {
            Err(Diagnostic::new("this op cannot be parsed speculatively"))
        } else {
            Ok(())
        }
    }

    /// Parses the TOSA ops with results on the lines that begin in `chunk` of `text`.
    fn parse_chunk(&mut self, text: &'s str, chunk: Range<usize>) -> ParsedChunk<'s> {
        self.cursor.text = &text[..text.floor_char_boundary(chunk.end + MAX_OVERLAP)];
        let bytes = &text.as_bytes()[..chunk.end];
        let (mut speculative_ops, mut failure_count) = (Vec::with_capacity(CHUNK_BYTES / 100), 0);
        let mut position = chunk.start;
        while failure_count < MAX_FAILURES
            && let Some(line_end) =
                bytes.get(position..).and_then(|rest| memchr::memchr(b'\n', rest))
        {
            self.cursor.position = position + line_end + 1;
            position = self.cursor.token_offset();
            if !self.cursor.peek("%") {
                continue;
            }
            let pending = self.read_pending_op(OpKind::Func);
            let end = self.cursor.position;
            match pending {
                // Only the start of another op proves that this one was not truncated.
                Ok(pending) if pending.op.kind.is_tosa() && self.cursor.peek("%") => {
                    speculative_ops.push((position..end, pending));
                }
                _ => failure_count += 1,
            }
        }
        ParsedChunk { speculative_ops: speculative_ops.into_iter(), end: chunk.end }
    }
}
