//! Converts pest's match failures to readable syntax errors.

use std::sync::Mutex;
use tosa_dialect::sort::sort;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use tosa_dialect::Diagnostic;
use tosa_dialect::limits::MAX_NESTING;

use super::grammar::{Grammar, Rule};

/// Returns the error "expected {description}, found ..." at `offset`.
pub(super) fn expected_error(text: &str, offset: usize, description: &str) -> Diagnostic {
    let rest = &text[offset..];
    let word = rest.split(|c: char| !c.is_alphanumeric() && !"_.%@".contains(c)).next();
    let found = match (rest.chars().next(), word.unwrap_or_default()) {
        (None, _) => {
            let message = format!("expected {description}, found the end of the file");
            return Diagnostic::at(text.trim_end().len(), message);
        }
        (Some('\u{FFFD}'), _) => "bytes that are not UTF-8".to_owned(),
        (Some('\x1B'), _) => "a terminal's escape code".to_owned(),
        (Some(' '), _) => "a space".to_owned(),
        (Some('\n' | '\r'), _) => "the end of the line".to_owned(),
        (Some(c), "") if !c.is_ascii_graphic() => format!("the character U+{:04X}", u32::from(c)),
        (Some(c), "") => format!("'{c}'"),
        (_, word) => format!("'{word:.40}'"),
    };
    Diagnostic::at(offset, format!("expected {description}, found {found}"))
}

pub(super) fn nesting_error(offset: usize) -> Diagnostic {
    Diagnostic::at(offset, format!("this is nested more than {MAX_NESTING} levels deep"))
}

/// Returns the syntax error for `rule` not matching at `offset`.
#[cold]
pub(super) fn explain_mismatch(text: &str, offset: usize, rule: Rule) -> Diagnostic {
    // pest records the literal tokens that it tried only under this process-wide setting.
    static DETAIL: Mutex<()> = Mutex::new(());
    let result = {
        let _guard = DETAIL.lock();
        pest::set_error_detail(true);
        let result = Grammar::parse(rule, &text[offset..]);
        pest::set_error_detail(false);
        result
    };
    let Err(error) = result else { return expected_error(text, offset, "something else") };
    let (ErrorVariant::ParsingError { positives, .. }, InputLocation::Pos(rule_position)) =
        (&error.variant, &error.location)
    else {
        return nesting_error(offset);
    };
    let attempts = error.parse_attempts().unwrap_or_default();
    let position = attempts.max_position.max(*rule_position);
    let mut expected_items = Vec::new();
    if position == *rule_position {
        expected_items
            .extend(positives.iter().filter_map(|&rule| describe_rule(rule)).map(str::to_owned));
    }
    if expected_items.is_empty() {
        let tokens = attempts.expected_tokens();
        let tokens = tokens.iter().map(ToString::to_string).filter(|token| {
            [",", ":", "=", "x", "->", "(", ")", "]", "}", ">", "\""].contains(&token.as_str())
        });
        expected_items.extend(tokens.map(|token| format!("'{token}'")));
    }
    sort(&mut expected_items);
    expected_items.dedup();
    let description = match expected_items.split_last() {
        None => describe_rule(rule).unwrap_or("something else").to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    };
    expected_error(text, text.floor_char_boundary(offset + position), &description)
}

fn describe_rule(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::op_start | Rule::op_name => "an op",
        Rule::operand | Rule::value_name | Rule::argument | Rule::parameters => "a value",
        Rule::ty | Rule::parameter | Rule::scalar_type => "a type",
        Rule::attribute | Rule::attribute_start => "an attribute",
        Rule::keyword | Rule::entry | Rule::entry_start => "a name",
        Rule::symbol => "a name that begins with '@'",
        Rule::number | Rule::quant_scale => "a number",
        Rule::location_body => "a location",
        _ => return None,
    })
}
