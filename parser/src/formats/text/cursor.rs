//! A position in the source text, at which tokens and grammar rules are matched.

use pest::Parser;
use tosa_dialect::Diagnostic;

use super::grammar::{Grammar, Pair, Pairs, Rule, next};
use super::syntax_error;
use crate::result::Result;

/// A position in `text`. Each method first skips whitespace and comments.
pub(super) struct Cursor<'s> {
    /// The file from its start to the end of the part being read.
    pub text: &'s str,
    pub position: usize,
}

impl<'s> Cursor<'s> {
    /// Returns the remaining text, starting at the next token.
    #[inline(always)]
    pub fn rest(&mut self) -> &'s str {
        if let Some(b' ' | b'\n' | b'\t' | b'\r' | b'/') = self.text.as_bytes().get(self.position) {
            self.skip_trivia();
        }
        &self.text[self.position..]
    }

    fn skip_trivia(&mut self) {
        let bytes = self.text.as_bytes();
        loop {
            match bytes[self.position..] {
                [b' ' | b'\n' | b'\t' | b'\r', ..] => self.position += 1,
                [b'/', b'/', ref comment @ ..] => {
                    let end = memchr::memchr2(b'\n', b'\r', comment);
                    self.position += 2 + end.unwrap_or(comment.len());
                }
                _ => return,
            }
        }
    }

    /// Returns the offset of the next token.
    pub fn token_offset(&mut self) -> usize {
        self.rest();
        self.position
    }

    // Inlining turns the comparison with a constant `token` into a few instructions, with no call.
    #[inline(always)]
    pub fn peek(&mut self, token: &str) -> bool {
        self.rest().starts_with(token)
    }

    /// Consumes `token` and returns true, if it is next.
    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek(token);
        self.position += if found { token.len() } else { 0 };
        found
    }

    /// Returns true if the next identifier is exactly `word`.
    #[inline(always)]
    pub fn peek_word(&mut self, word: &str) -> bool {
        let is_identifier_char =
            |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
        self.rest().strip_prefix(word).is_some_and(|rest| !rest.starts_with(is_identifier_char))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word(word) && self.eat(word)
    }

    #[inline(always)]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected_token_error(token)) }
    }

    #[cold]
    fn expected_token_error(&mut self, token: &str) -> Diagnostic {
        self.expected_error(&format!("'{token}'"))
    }

    /// Returns the error "expected {description}" at the next token.
    #[cold]
    pub fn expected_error(&mut self, description: &str) -> Diagnostic {
        self.rest();
        self.expected_error_here(description)
    }

    /// As [`Cursor::expected_error`], without skipping whitespace.
    #[cold]
    pub fn expected_error_here(&self, description: &str) -> Diagnostic {
        syntax_error::expected_error(self.text, self.position, description)
    }

    /// Matches `rule`, and advances past its last pair. Trailing punctuation is not consumed.
    #[inline]
    pub fn parse_pairs(&mut self, rule: Rule) -> Result<Pairs<'s>> {
        let pairs = Grammar::parse(rule, self.rest())
            .map_err(|_| syntax_error::explain_mismatch(self.text, self.position, rule))?;
        if let Some(last) = pairs.clone().next_back() {
            self.position += last.as_span().end();
        }
        Ok(pairs)
    }

    /// As [`Cursor::parse_pairs`], for a rule that produces one pair.
    pub fn parse_pair(&mut self, rule: Rule) -> Result<Pair<'s>> {
        Ok(next(&mut self.parse_pairs(rule)?))
    }

    /// Returns the offset of `token`, which is a slice of the text.
    pub fn offset_of(&self, token: &str) -> usize {
        token.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Returns an error at `token`, which is a slice of the text.
    #[cold]
    pub fn error(&self, token: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.offset_of(token), message)
    }

    /// Returns the syntax error for `rule` not matching at the start of `token`.
    #[cold]
    pub fn explain_mismatch(&self, token: &str, rule: Rule) -> Diagnostic {
        syntax_error::explain_mismatch(self.text, self.offset_of(token), rule)
    }

    /// As [`Cursor::peek_cache_key`], for a type that ends in `>` or, if it is quantized, in `>>`.
    #[inline]
    pub fn peek_type_key(&mut self) -> Option<&'s str> {
        let cache_key = self.peek_cache_key(b'>')?;
        let rest = &self.text[self.position..];
        Some(if rest[cache_key.len()..].starts_with('>') {
            &rest[..=cache_key.len()]
        } else {
            cache_key
        })
    }

    /// Returns the text from the next token through the first `closer`, if that is within 256
    /// bytes. This predicts what a rule will match, and is the key under which its result is
    /// cached.
    #[inline]
    pub fn peek_cache_key(&mut self, closer: u8) -> Option<&'s str> {
        const MAX_KEY_BYTES: usize = 256;
        let rest = self.rest();
        Some(&rest[..=memchr::memchr(closer, &rest.as_bytes()[..rest.len().min(MAX_KEY_BYTES)])?])
    }
}
