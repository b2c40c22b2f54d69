//! Splits valid Rust source into items, without parsing their bodies.

use super::lexer::{Lexer, TokenKind};
use super::paths::Path;

/// The parts of an item's source text.
pub(super) struct ItemSyntax<'a> {
    /// The whole item, with the comments before it.
    pub text: &'a str,
    /// The outer attributes, and each line of the documentation.
    pub attributes: Vec<&'a str>,
    /// Empty for a private item.
    pub visibility: &'a str,
    /// The word that tells the kind of item, such as `fn`, or the name of an invoked macro.
    pub keyword: &'a str,
    /// The text after the keyword.
    pub rest: &'a str,
}

/// Returns the inner attributes and the items of a module's `text`.
pub(super) fn parse_module(text: &str) -> (Vec<&str>, Vec<ItemSyntax<'_>>) {
    let mut lexer = Lexer::new(text);
    let (inner_attributes, mut items) = (read_attributes(&mut lexer, ["//!", "#!["]), Vec::new());
    while !lexer.peek().is_empty() {
        items.push(read_item(&mut lexer));
    }
    (inner_attributes, items)
}

/// Reads the documentation lines and the attributes that have one of `prefixes`.
fn read_attributes<'a>(lexer: &mut Lexer<'a>, prefixes: [&str; 2]) -> Vec<&'a str> {
    let mut attributes = Vec::new();
    while let Some(token) = lexer.clone().next()
        && prefixes.iter().any(|prefix| lexer.text[token.start..].starts_with(prefix))
    {
        lexer.position = token.end();
        if token.kind != TokenKind::DocComment {
            lexer.find(|token| token.kind == TokenKind::Open);
            lexer.skip_group();
        }
        attributes.push(&lexer.text[token.start..lexer.position]);
    }
    attributes
}

fn read_item<'a>(lexer: &mut Lexer<'a>) -> ItemSyntax<'a> {
    let (text, start) = (lexer.text, lexer.position);
    let attributes = read_attributes(lexer, ["///", "#["]);
    let visibility_start = lexer.position;
    if lexer.eat("pub") && lexer.eat("(") {
        lexer.skip_group();
    }
    let visibility =
        text[visibility_start..lexer.position].lines().last().unwrap_or("").trim_start();
    let keyword = loop {
        let token = lexer.next().expect("an item has a keyword");
        let is_qualifier = match token.text {
            "const" => matches!(lexer.peek(), "fn" | "unsafe" | "extern"),
            word => matches!(word, "unsafe" | "extern") || token.kind == TokenKind::Literal,
        };
        if !is_qualifier {
            break token.text;
        }
    };
    let rest_start = lexer.position;
    let needs_semicolon = matches!(keyword, "use" | "const" | "static" | "type");
    let mut token_text = keyword;
    // Braces that are followed by `>` or `,` hold a const argument.
    while token_text != ";"
        && (token_text != "{" || needs_semicolon || matches!(lexer.peek(), ">" | ","))
    {
        let token = lexer.next().expect("an item ends in a semicolon or a body");
        if token.kind == TokenKind::Open {
            lexer.skip_group();
        }
        token_text = token.text;
    }
    let end = lexer.position;
    ItemSyntax {
        text: &text[start..end],
        attributes,
        visibility,
        keyword,
        rest: &text[rest_start..end],
    }
}

/// Returns the path and the alias of each name that a `use` with the `tree` imports. The path of a glob ends
/// in `*`.
pub(super) fn parse_use_tree(tree: &str) -> Vec<(Path, Option<String>)> {
    let (mut imports, mut path, mut alias) = (Vec::new(), Path::new(), None);
    // The length of the path at each open brace, and whether a name has followed the last separator.
    let (mut prefix_lengths, mut has_name) = (Vec::new(), false);
    let mut lexer = Lexer::new(tree);
    while let Some(token) = lexer.next() {
        match token.text {
            "::" => {}
            "as" => alias = lexer.next().map(|name| name.text.to_owned()),
            "{" => {
                prefix_lengths.push(path.len());
                has_name = false;
            }
            "," | "}" | ";" => {
                if std::mem::take(&mut has_name) {
                    imports.push((path.clone(), alias.take()));
                }
                if token.text == "}" {
                    prefix_lengths.pop();
                }
                path.truncate(prefix_lengths.last().copied().unwrap_or(0));
            }
            "self" if !path.is_empty() => has_name = true,
            name => {
                path.push(name.to_owned());
                has_name = true;
            }
        }
    }
    imports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_end_at_their_semicolon_or_body() {
        let text = "//! Module.\n#![no_std]\n\
                    /// One.\n#[a([])]\npub(crate) const A: B = B { c: [0; 1] };\n\
                    pub const unsafe extern \"C\" fn f() -> G<{ 1 }, { 2 }> { ; }\n\
                    struct T(u8);\nm! { struct U; }\nm!(V);\n// End.";
        let (attributes, items) = parse_module(text);
        assert_eq!(attributes, ["//! Module.", "#![no_std]"]);
        assert_eq!(items[0].attributes, ["/// One.", "#[a([])]"]);
        let expected = [
            ["pub(crate)", "const", " A: B = B { c: [0; 1] };"],
            ["pub", "fn", " f() -> G<{ 1 }, { 2 }> { ; }"],
            ["", "struct", " T(u8);"],
            ["", "m", "! { struct U; }"],
            ["", "m", "!(V);"],
        ];
        let actual = items.iter().map(|item| [item.visibility, item.keyword, item.rest]);
        assert_eq!(Vec::from_iter(actual), expected);
    }

    #[test]
    fn a_use_tree_gives_one_path_for_each_name() {
        let imports = parse_use_tree("self::a::{self, b::{C as D, e::*,}, F};").into_iter();
        let actual =
            imports.map(|(path, alias)| path.join("::") + " " + &alias.unwrap_or_default());
        let expected = ["self::a ", "self::a::b::C D", "self::a::b::e::* ", "self::a::F "];
        assert_eq!(Vec::from_iter(actual), expected);
    }
}
