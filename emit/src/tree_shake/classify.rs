//! Classifies the items of the runtime.

use super::item::Kind;
use super::lexer::{Lexer, TokenKind};
use super::parse::ItemSyntax;
use super::paths::find_paths;

/// Returns the kind of `item`, and the names that it defines.
pub(super) fn classify(item: &ItemSyntax<'_>) -> (Kind, Vec<String>) {
    let mut lexer = Lexer::new(item.rest);
    let kind = match item.keyword {
        "macro_rules" => Kind::Macro,
        "const" if lexer.peek() == "_" => return (Kind::Other, Vec::new()),
        "const" | "enum" | "fn" | "static" | "struct" | "type" | "union" => Kind::Definition,
        "trait" => Kind::Trait,
        "impl" => return (Kind::Impl { header: find_paths(find_impl_header(lexer)) }, Vec::new()),
        _ => {
            let names = find_declared_types(lexer);
            return (if names.is_empty() { Kind::Other } else { Kind::Definition }, names);
        }
    };
    let name = lexer.find(|token| token.kind == TokenKind::Word && token.text != "mut");
    (kind, vec![name.expect("a definition has a name").text.to_owned()])
}

/// Returns the trait and the type of an `impl`, without its generic parameters and bounds.
fn find_impl_header(mut lexer: Lexer<'_>) -> &str {
    let mut depth = usize::from(lexer.eat("<"));
    let mut start = (depth == 0).then_some(0);
    loop {
        let token = lexer.next().expect("an impl has a body");
        match (token.text, start) {
            ("where" | "{", Some(start)) if depth == 0 => return &lexer.text[start..token.start],
            ("<", _) => depth += 1,
            (">", _) => depth -= 1,
            _ => {}
        }
        start = start.or((depth == 0).then_some(lexer.position));
    }
}

/// Returns each `Name` of a `struct Name` or `enum Name` in the arguments of a macro call.
fn find_declared_types(lexer: Lexer<'_>) -> Vec<String> {
    let (mut names, mut previous, mut depth) = (Vec::new(), "", 0);
    for token in lexer {
        depth +=
            i32::from(token.kind == TokenKind::Open) - i32::from(token.kind == TokenKind::Close);
        if depth == 1 && token.kind == TokenKind::Word && matches!(previous, "struct" | "enum") {
            names.push(token.text.to_owned());
        }
        previous = token.text;
    }
    names
}
