//! Splits valid Rust source into tokens, as far as finding its items and paths needs.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// An identifier or a keyword.
    Word,
    /// A string, a character, the digits of a number, or a lifetime.
    Literal,
    /// A line that starts with `///` or `//!`. Other comments are skipped.
    DocComment,
    /// An opening bracket of any kind.
    Open,
    Close,
    /// `::`, `..`, `->`, or any other character.
    Punctuation,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// Returns the text of the next token, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        self.clone().next().map_or("", |token| token.text)
    }

    /// Consumes the next token and returns true, if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.next().is_some()
    }

    /// Consumes the tokens through the bracket that closes the last opened one.
    pub fn skip_group(&mut self) {
        let mut depth = 1;
        while depth > 0 {
            match self.next().expect("the brackets are balanced").kind {
                TokenKind::Open => depth += 1,
                TokenKind::Close => depth -= 1,
                _ => {}
            }
        }
    }

    /// Advances past the next `terminator`, or else to the end.
    fn skip_past(&mut self, terminator: &str) {
        let rest = &self.text[self.position..];
        self.position += rest.find(terminator).map_or(rest.len(), |index| index + terminator.len());
    }

    /// Advances past a string or a character, from its opening `quote`.
    fn skip_quoted(&mut self, quote: u8) {
        let bytes = self.text.as_bytes();
        self.position += 1;
        while bytes[self.position] != quote {
            self.position += if bytes[self.position] == b'\\' { 2 } else { 1 };
        }
        self.position += 1;
    }

    /// Advances past an identifier or digits, or past the raw string that they are the prefix of.
    fn skip_word(&mut self) -> TokenKind {
        let (bytes, start) = (self.text.as_bytes(), self.position);
        while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80.., ..] =
            bytes[self.position..]
        {
            self.position += 1;
        }
        match bytes[start..] {
            [b'r', b'"' | b'#', ..] | [b'b', b'r', b'"' | b'#', ..] => {
                let hashes_start = self.position;
                self.skip_past("\"");
                self.skip_past(&format!("\"{}", &self.text[hashes_start..self.position - 1]));
                TokenKind::Literal
            }
            [b'0'..=b'9', ..] => TokenKind::Literal,
            _ => TokenKind::Word,
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    /// Raw identifiers and nested block comments are not supported.
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let start = self.position;
            let mut advance = |length: usize, kind| {
                self.position = start + length;
                kind
            };
            let kind = match self.text.as_bytes()[start..] {
                [] => return None,
                [b' ' | b'\n' | b'\r' | b'\t', ..] => {
                    self.position += 1;
                    continue;
                }
                [b'/', b'/', ..] => {
                    let rest = &self.text[start..];
                    self.position += rest.find('\n').unwrap_or(rest.len());
                    let [_, _, b'/' | b'!', ..] = rest.as_bytes() else { continue };
                    TokenKind::DocComment
                }
                [b'/', b'*', ..] => {
                    self.skip_past("*/");
                    continue;
                }
                [quote @ b'"', ..]
                | [quote @ b'\'', b'\\' | 0x80.., ..]
                | [quote @ b'\'', _, b'\'', ..] => {
                    self.skip_quoted(quote);
                    TokenKind::Literal
                }
                [b'\'', ..] => {
                    self.position += 1;
                    self.skip_word();
                    TokenKind::Literal
                }
                [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80.., ..] => self.skip_word(),
                [b'(' | b'[' | b'{', ..] => advance(1, TokenKind::Open),
                [b')' | b']' | b'}', ..] => advance(1, TokenKind::Close),
                [b':', b':', ..] | [b'.', b'.', ..] | [b'-', b'>', ..] => {
                    advance(2, TokenKind::Punctuation)
                }
                _ => advance(1, TokenKind::Punctuation),
            };
            return Some(Token { kind, text: &self.text[start..self.position], start });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_literals_and_comments_are_not_tokens() {
        let tokens = [
            "/// {",
            "f",
            "::",
            "<",
            "'a",
            ">",
            "(",
            "'}'",
            r"'\''",
            "'é'",
            r#""\"}""#,
            r##"r#"\"}"#"##,
            "0",
            "..",
            "x",
            ")",
            "->",
        ];
        let text = tokens.join("\n// }\n/* { */");
        assert_eq!(Vec::from_iter(Lexer::new(&text).map(|token| token.text)), tokens);
    }
}
