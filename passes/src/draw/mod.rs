//! Graph renderings of a program.

pub(crate) mod graphviz;
mod layout;
pub(crate) mod svg;

/// Truncates `text` to `limit` characters, followed by an ellipsis if it was longer.
fn truncate_text(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
