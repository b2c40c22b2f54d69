//! Finds the paths, such as `crate::step::BufferRef`, that Rust source references.

use super::lexer::{Lexer, TokenKind};
use foldhash::HashSet;

pub(super) type Path = Vec<String>;

/// The result includes local variables, which at worst keeps an unused item.
pub(super) fn find_paths(text: &str) -> Vec<Path> {
    let (mut spellings, mut previous) = (Vec::new(), "");
    // The offset of the path that the next `::` would continue.
    let mut path_start = None;
    for token in Lexer::new(text) {
        match (token.kind, path_start) {
            (TokenKind::Word, Some(start)) if previous == "::" => {
                spellings.pop();
                spellings.push(&text[start..token.end()]);
            }
            (TokenKind::Word, _) if previous != "." => {
                spellings.push(token.text);
                path_start = Some(token.start);
            }
            (TokenKind::Literal, _) => {
                spellings.extend(find_format_captures(token.text));
                path_start = None;
            }
            _ => path_start = path_start.filter(|_| token.text == "::"),
        }
        previous = token.text;
    }
    let mut seen = HashSet::default();
    spellings.retain(|&spelling| seen.insert(spelling));
    let split = |spelling: &str| {
        let names = spelling.split(':').filter(|name| !name.is_empty());
        names.map(|name| name.trim().to_owned()).collect()
    };
    spellings.into_iter().map(split).collect()
}

/// Returns the names that `literal` captures if it is a format string.
fn find_format_captures(literal: &str) -> impl Iterator<Item = &str> {
    let names = literal.split('{').skip(1).filter_map(|rest| Some(rest.split_once([':', '}'])?.0));
    names.filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_paths_but_not_members() {
        let paths =
            super::find_paths(r#"a::b(c::d); $crate::e::<F>(0..G).h::<I>(F); j!("{K:?} {}")"#);
        let paths: Vec<_> = paths.iter().map(|path| path.join("::")).collect();
        assert_eq!(paths, ["a::b", "c::d", "crate::e", "F", "G", "I", "j", "K"]);
    }
}
