//! Renders a diagnostic with an excerpt of its source line.

use std::fmt;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use tosa_dialect::Diagnostic;

use super::Source;

/// The maximum excerpt length in bytes, before and after the error position.
const EXCERPT_BYTES: (usize, usize) = (80, 120);
/// A longer message, which quotes a large attribute or type, is truncated in the middle.
const MAX_MESSAGE_BYTES: usize = 1000;

/// A [`Diagnostic`] in its file: `FILE:LINE:COL: error: ...`, the source line, and the notes.
/// It ends with a line break, and `{:#}` adds a terminal's colours.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    source: &'a Source,
    diagnostic: &'a Diagnostic,
}

impl Source {
    /// Returns `diagnostic` with its file, line, column and source excerpt, for display.
    pub fn render<'a>(&'a self, diagnostic: &'a Diagnostic) -> Report<'a> {
        Report { source: self, diagnostic }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { message, offset, operand, notes } = self.diagnostic;
        self.write_entry(f, ("error", AnsiColor::Red), message, *offset, *operand)?;
        notes.iter().try_for_each(|note| {
            self.write_entry(f, ("note", AnsiColor::Cyan), &note.message, note.offset, None)
        })
    }
}

impl Report<'_> {
    fn write_entry(
        &self,
        f: &mut fmt::Formatter<'_>,
        (severity, colour): (&str, AnsiColor),
        message: &str,
        offset: Option<usize>,
        operand: Option<usize>,
    ) -> fmt::Result {
        let [bold, accent] = [Style::new().bold(), colour.on_default().bold()]
            .map(|style| if f.alternate() { style } else { Style::new() });
        let text = self.source.resident_text();
        let offset = offset.filter(|&offset| text.is_char_boundary(offset));
        write!(f, "{bold}{}", self.source.name)?;
        if let Some((line, column)) = offset.map(|offset| self.source.line_and_column(offset)) {
            write!(f, ":{line}:{column}")?;
        }
        let message = replace_control_characters(&truncate_message(message));
        writeln!(f, ":{bold:#} {accent}{severity}:{accent:#} {bold}{message}{bold:#}")?;
        let Some(offset) = offset else { return Ok(()) };

        let error_offset =
            operand.and_then(|index| find_operand(text, offset, index)).unwrap_or(offset);
        let (line, truncations) = self.find_excerpt(error_offset);
        let [before, after] = truncations.map(|is_truncated| if is_truncated { "..." } else { "" });
        writeln!(f, "{before}{}{after}", replace_control_characters(&text[line.clone()]))?;
        let margin = before.chars().chain(text[line.start..error_offset].chars());
        let margin: String = margin.map(|c| if c == '\t' { c } else { ' ' }).collect();
        let tail = "~".repeat(
            measure_token(&text[error_offset..line.end.max(error_offset)]).saturating_sub(1),
        );
        writeln!(f, "{margin}{accent}^{tail}{accent:#}")
    }

    /// Returns the byte range of the excerpt around `offset`, and whether each end is truncated.
    fn find_excerpt(&self, offset: usize) -> (Range<usize>, [bool; 2]) {
        let text = self.source.resident_text();
        let low = text.ceil_char_boundary(offset.saturating_sub(EXCERPT_BYTES.0));
        let low = low.max(self.source.start_offset()).min(offset);
        let high = text.floor_char_boundary(offset + EXCERPT_BYTES.1);
        let start = text[low..offset].rfind(['\n', '\r']).map(|position| low + position + 1);
        let end = text[offset..high].find(['\n', '\r']).map(|position| offset + position);
        let truncations = [
            start.is_none() && low > self.source.start_offset(),
            end.is_none() && high < text.len(),
        ];
        (start.unwrap_or(low)..end.unwrap_or(high), truncations)
    }
}

/// Returns the offset of operand `index` of the op whose name is at `offset`.
fn find_operand(text: &str, offset: usize, index: usize) -> Option<usize> {
    let head = text[offset..].split([':', '{']).next()?;
    // In `(%argument = %input)`, only the input is an operand.
    let is_use = |position: &usize| {
        !head[position + measure_token(&head[*position..])..].trim_start().starts_with('=')
    };
    head.match_indices('%')
        .map(|(position, _)| position)
        .filter(is_use)
        .nth(index)
        .map(|position| offset + position)
}

/// Returns the length in characters of the name, number or string at the start of `text`.
fn measure_token(text: &str) -> usize {
    let rest = text.chars().skip(1);
    match text.chars().next() {
        Some('"') => rest.take_while(|&c| c != '"').count() + 2,
        Some(first) if first.is_ascii_alphanumeric() || "%@#!^-_".contains(first) => {
            rest.take_while(|&c| c.is_ascii_alphanumeric() || "_$.#-".contains(c)).count() + 1
        }
        _ => 1,
    }
}

fn truncate_message(message: &str) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message.to_owned();
    }
    let head = message.floor_char_boundary(MAX_MESSAGE_BYTES / 2);
    let tail = message.ceil_char_boundary(message.len() - MAX_MESSAGE_BYTES / 2);
    format!("{} ... {}", &message[..head], &message[tail..])
}

/// Replaces the control characters in `text`, which a terminal would interpret.
fn replace_control_characters(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}
