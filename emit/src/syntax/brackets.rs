//! Finds the line break positions in a line of generated code.

/// A line, split at its last pair of top-level brackets and at the commas between them.
pub(crate) struct List<'a> {
    /// The text up to and including the opening bracket.
    pub opening: &'a str,
    pub items: Vec<&'a str>,
    /// The closing bracket and the text after it.
    pub closing: &'a str,
}

impl<'a> List<'a> {
    /// Returns `None` if `line` has no brackets, or the last pair is empty.
    pub fn find_last(line: &'a str) -> Option<Self> {
        let (mut depth, mut delimiters) = (0, Vec::new());
        let mut is_in_generics = false;
        for (offset, byte) in skip_string_literals(line) {
            // The arguments in `::<a, b>` stay on one line.
            is_in_generics =
                is_in_generics && byte != b'>' || line.as_bytes()[..=offset].ends_with(b"::<");
            if is_in_generics {
                continue;
            }
            match (byte, depth) {
                (b'(' | b'[' | b'{', 0) => delimiters = vec![offset],
                (b',' | b')' | b']' | b'}', 1) => delimiters.push(offset),
                _ => {}
            }
            depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        }
        let (opening, closing) = (&line[..=*delimiters.first()?], &line[*delimiters.last()?..]);
        let items: Vec<_> =
            delimiters.windows(2).map(|pair| line[pair[0] + 1..pair[1]].trim()).collect();
        (items != [""]).then_some(Self { opening, items, closing })
    }
}

/// Returns the offset and value of each byte outside string literals.
fn skip_string_literals(line: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    line.bytes().enumerate().filter(move |&(_, byte)| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !is_quoted
    })
}
