//! Converts the model's names to identifiers. Elsewhere they appear only as escaped string literals.

use heck::ToSnakeCase;
use std::collections::HashSet;

/// The lower-case words that are strict or reserved keywords in any edition.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// The identifiers of one scope.
#[derive(Default)]
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    /// Creates a scope that already contains the identifiers in `reserved`.
    pub fn with_reserved(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|&name| name.to_owned()).collect())
    }

    /// Returns a unique identifier for `name`. `kind` and `index` form the fallback, as in `input_3`.
    pub fn declare(&mut self, name: &str, kind: &str, index: usize) -> String {
        let mut identifier = to_identifier(name, kind).unwrap_or_else(|| format!("{kind}_{index}"));
        if KEYWORDS.split(' ').any(|keyword| keyword == identifier) {
            identifier.push('_');
        }
        while !self.0.insert(identifier.clone()) {
            identifier = format!("{}_{index}", identifier.trim_end_matches('_'));
        }
        identifier
    }
}

/// Converts the ASCII words of `name` to snake case, with the prefix `kind` if the first character is
/// a digit. Returns `None` if there are no such words.
pub(crate) fn to_identifier(name: &str, kind: &str) -> Option<String> {
    let words =
        name.replace(|character: char| !character.is_ascii_alphanumeric(), " ").to_snake_case();
    let starts_with_digit = words.chars().next()?.is_ascii_digit();
    Some(if starts_with_digit { format!("{kind}_{words}") } else { words })
}

/// Quotes `name` as a Markdown code span, so that rustdoc does not interpret it.
pub(crate) fn quote_for_docs(name: &str) -> String {
    format!("`{}`", format!("{name:?}").replace('`', "\\u{60}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_distinct_identifier() {
        let cases = [
            ("inputIds", "input_ids"),
            ("input ids", "input_ids_1"),
            ("input_ids_1", "input_ids_1_2"),
            ("type", "type_"),
            ("Self", "self_"),
            ("gen", "gen_"),
            ("入力", "input_6"),
            ("_", "input_7"),
            ("3d", "input_3d"),
            ("a\"*/\nb:0", "a_b_0"),
            ("type", "type_10"),
        ];
        let mut scope = Scope::default();
        for (index, (name, identifier)) in cases.into_iter().enumerate() {
            assert_eq!(scope.declare(name, "input", index), identifier);
        }
    }
}
