//! Splits the text of pipelines and pass options at brackets, quotes and separators.

use super::error::PipelineError;

/// Splits `name(contents)` into `name` and `contents`.
pub(super) fn split_enclosed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (name, inside) = text.strip_suffix(close)?.split_once(open)?;
    Some((name.trim(), inside))
}

/// Returns `text` without enclosing quotes or braces.
pub(super) fn strip_delimiters(text: &str) -> &str {
    let text = text.trim();
    let mut pairs = [('"', '"'), ('\'', '\''), ('{', '}')].into_iter();
    pairs.find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close)).unwrap_or(text)
}

/// Splits `text` at the separators outside brackets and quotes, and trims each piece.
pub(super) fn split_outside_brackets(
    text: &str,
    is_separator: impl Fn(char) -> bool,
) -> Result<Vec<&str>, PipelineError> {
    let mut closers = Vec::new();
    let pieces = text.split(|c| {
        match (c, closers.last()) {
            (_, Some(&closer)) if closer == c => _ = closers.pop(),
            (_, Some('"' | '\'')) => {}
            ('(', _) => closers.push(')'),
            ('{', _) => closers.push('}'),
            ('"' | '\'', _) => closers.push(c),
            _ => return closers.is_empty() && is_separator(c),
        }
        false
    });
    let pieces = pieces.map(str::trim).collect();
    match closers.last() {
        Some(closer) => Err(PipelineError(format!("'{text}' is missing a closing {closer}"))),
        None => Ok(pieces),
    }
}
