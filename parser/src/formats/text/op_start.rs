//! Parses the start of an op: its result names, its op name and its leading operand names.
//!
//! These differ between ops mostly in their digits, and the grammar treats all digits alike here.
//! So tokens are cached by pattern: the text with each digit replaced by 0, as in
//! `%00 = tosa.abs %00`.

use std::ops::Range;

use foldhash::HashMap;

use super::cursor::Cursor;
use super::grammar::Rule;
use crate::result::Result;

/// The maximum length of a cached pattern.
const MAX_PATTERN_BYTES: usize = 256;
/// The maximum number of cached patterns.
const MAX_PATTERN_COUNT: usize = 1 << 14;

/// The tokens that [`Rule::op_start`] matched, with byte ranges relative to the start of the op.
type Tokens = Box<[(Rule, Range<usize>)]>;

#[derive(Default)]
pub(super) struct OpStartCache {
    by_pattern: HashMap<Box<[u8]>, Tokens>,
    pattern: Vec<u8>,
}

impl OpStartCache {
    /// Matches [`Rule::op_start`], and passes each token to `visit`.
    #[inline]
    pub fn read<'s>(
        &mut self,
        cursor: &mut Cursor<'s>,
        mut visit: impl FnMut(Rule, &'s str),
    ) -> Result<()> {
        let rest = cursor.rest();
        let lookahead = &rest.as_bytes()[..rest.len().min(MAX_PATTERN_BYTES)];
        let prefix = &lookahead[..memchr::memchr2(b':', b'{', lookahead).map_or(0, |end| end + 1)];
        self.pattern.clear();
        self.pattern.extend(prefix.iter().map(|&c| if c.is_ascii_digit() { b'0' } else { c }));
        let mut visit_tokens = |tokens: &Tokens| {
            tokens.iter().for_each(|(rule, range)| visit(*rule, &rest[range.clone()]));
            tokens.last().map_or(0, |(_, range)| range.end)
        };
        if let Some(tokens) = self.by_pattern.get(&self.pattern[..]) {
            cursor.position += visit_tokens(tokens);
            return Ok(());
        }
        let pairs = cursor.parse_pairs(Rule::op_start)?;
        let tokens = pairs
            .map(|pair| (pair.as_rule(), pair.as_span().start()..pair.as_span().end()))
            .collect();
        // Cache only if the pattern ends right after the match; otherwise later text may have
        // affected it.
        let after = prefix.get(visit_tokens(&tokens)..).unwrap_or_default().trim_ascii_start();
        if matches!(after, b":" | b"{" | b"<{") && self.by_pattern.len() < MAX_PATTERN_COUNT {
            self.by_pattern.insert(self.pattern[..].into(), tokens);
        }
        Ok(())
    }
}
