//! Indented lines of generated code.

use super::brackets::List;
use std::fmt::Display;

const INDENT: &str = "    ";
const MAX_WIDTH: usize = 100;
/// In a wrapped list, items up to this length, such as numbers and names, share a line.
const MAX_SHORT_ITEM_LENGTH: usize = 24;

#[derive(Default)]
pub(crate) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    /// Adds each line of `text` at the current indentation.
    pub fn add_lines(&mut self, text: impl Display) {
        for line in text.to_string().lines() {
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n(INDENT, self.depth));
            }
            self.text.push_str(line);
            self.text.push('\n');
        }
    }

    /// Adds one line of code. If it exceeds `MAX_WIDTH`, wraps it at the commas in its last brackets.
    pub fn add_wrapped_line(&mut self, line: &str) {
        let list = if self.fits_on_line(line.len()) { None } else { List::find_last(line) };
        let Some(List { opening, items, closing }) = list else { return self.add_lines(line) };
        let is_short = |item: &&str| item.len() <= MAX_SHORT_ITEM_LENGTH && !item.contains(": ");
        self.add_delimited(opening, closing, |code| {
            if items.iter().all(is_short) {
                code.add_filled_lines(&items);
            } else {
                items.iter().for_each(|item| code.add_wrapped_line(&format!("{item},")));
            }
        });
    }

    fn add_filled_lines(&mut self, items: &[&str]) {
        let mut line = String::new();
        for item in items {
            if !line.is_empty() && !self.fits_on_line(line.len() + item.len() + 1) {
                self.add_lines(std::mem::take(&mut line).trim_end());
            }
            line.extend([item, ", "]);
        }
        self.add_lines(line.trim_end());
    }

    fn fits_on_line(&self, length: usize) -> bool {
        self.depth * INDENT.len() + length <= MAX_WIDTH
    }

    pub fn add_blank_line(&mut self) {
        self.text.push('\n');
    }

    /// Adds a blank line and then `text`.
    pub fn add_paragraph(&mut self, text: impl Display) {
        self.add_blank_line();
        self.add_lines(text);
    }

    pub fn add_indented(&mut self, body: impl FnOnce(&mut Self)) {
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    /// Adds `opening`, an indented body and `closing`.
    pub fn add_delimited(
        &mut self,
        opening: impl Display,
        closing: &str,
        body: impl FnOnce(&mut Self),
    ) {
        self.add_lines(opening);
        self.add_indented(body);
        self.add_lines(closing);
    }

    /// Adds `header { body }`.
    pub fn add_block(&mut self, header: impl Display, body: impl FnOnce(&mut Self)) {
        self.add_delimited(format_args!("{header} {{"), "}", body);
    }

    /// Returns an empty fragment at the current indentation, for a later [`Code::append`].
    pub fn new_fragment(&self) -> Self {
        Self { text: String::new(), depth: self.depth }
    }

    pub fn append(&mut self, fragment: &Self) {
        self.text.push_str(&fragment.text);
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

/// Formats `items` as `a, b, c`.
pub(crate) fn join_with_commas(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lists_that_exceed_the_width_are_wrapped() {
        let (taps, mut code) = (join_with_commas(["(1000, 1)"; 10]), Code::default());
        code.add_wrapped_line(&format!(
            r#"const A: [B; 1] = B {{ name: "\", (", at: C(1, [2]), taps: [{taps}] }};"#
        ));
        let expected = r#"const A: [B; 1] = B {
    name: "\", (",
    at: C(1, [2]),
    taps: [
        (1000, 1), (1000, 1), (1000, 1), (1000, 1), (1000, 1), (1000, 1), (1000, 1), (1000, 1),
        (1000, 1), (1000, 1),
    ],
};
"#;
        assert_eq!(code.into_text(), expected);
    }
}
