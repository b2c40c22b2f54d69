//! `--verify-diagnostics`: compares diagnostics with the `expected-error` comments in the source.

use std::collections::HashMap;
use std::ops::Range;
use tosa_dialect::sort::sort_by_key;

use regex_lite::{Captures, Regex};
use tosa_dialect::Diagnostic;
use tosa_parser::Source;

/// Matches `expected-error-re@+1 {{text}}`, in which `-re` and the line designator are optional.
const EXPECTATION_PATTERN: &str = r"expected-(error|note|remark|warning)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}\s*$";

/// How closely the diagnostics must match.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// Every error is expected, and every expectation is matched
    All,
    /// Unexpected errors are ignored
    OnlyExpected,
    /// As `all`, but compare only line numbers, so that a test can keep mlir-opt's wording
    Lines,
}

struct Expectation<'s> {
    /// The byte offset of the comment.
    offset: usize,
    severity: &'s str,
    text: &'s str,
    pattern: Option<Regex>,
    is_matched: bool,
}

/// The expectations by line number. The key of `@unknown` is `None`.
type Expectations<'s> = HashMap<Option<usize>, Vec<Expectation<'s>>>;

/// Returns an error for each difference between `actual` and the expectations in `chunk` of
/// `source`.
pub fn check_expectations(
    source: &Source,
    chunk: Range<usize>,
    actual: &[Diagnostic],
    mode: Mode,
) -> Vec<Diagnostic> {
    let mut expected = match parse_expectations(source, chunk) {
        Ok(expected) => expected,
        Err(error) => return vec![error],
    };
    let mut match_expectation = |severity: &str, offset: Option<usize>, message: &str| {
        let line = offset.map(|offset| source.line_and_column(offset).0);
        let mut is_expected = false;
        for candidate in expected.get_mut(&line).into_iter().flatten() {
            let matches_text = match &candidate.pattern {
                Some(pattern) => pattern.is_match(message),
                None => message.contains(candidate.text),
            };
            if candidate.severity == severity && (matches_text || mode == Mode::Lines) {
                (candidate.is_matched, is_expected) = (true, true);
            }
        }
        is_expected
    };
    let mut errors = Vec::new();
    for error in actual {
        if !match_expectation("error", error.offset, &error.message) && mode != Mode::OnlyExpected {
            let message = format!("unexpected error: {}", error.message);
            errors.push(Diagnostic { message, ..error.clone() });
        }
        // Our notes differ from mlir-opt's, so an unexpected note is not an error.
        error
            .notes
            .iter()
            .for_each(|note| _ = match_expectation("note", note.offset, &note.message));
    }
    let is_required = |severity| mode != Mode::Lines || severity == "error";
    for unmatched in expected
        .values()
        .flatten()
        .filter(|expectation| !expectation.is_matched && is_required(expectation.severity))
    {
        let message =
            format!("expected {} \"{}\" was not produced", unmatched.severity, unmatched.text);
        errors.push(Diagnostic::at(unmatched.offset, message));
    }
    sort_by_key(&mut errors, |error| error.offset);
    errors
}

fn parse_expectations(
    source: &Source,
    chunk: Range<usize>,
) -> Result<Expectations<'_>, Diagnostic> {
    let comment = Regex::new(EXPECTATION_PATTERN).expect("a valid pattern");
    let mut expected = Expectations::new();
    // `@above` and `@below` refer to the nearest line that has no expectation.
    let (mut above, mut pending_below) = (None, Vec::new());
    let mut offset = chunk.start;
    for text in source.text().get(chunk).unwrap_or_default().split_inclusive('\n') {
        let line = source.line_and_column(offset).0;
        let captures = text.find("expected-").and_then(|at| comment.captures_at(text, at));
        if let Some(captures) = captures {
            let expectation = Expectation::new(offset, &captures)?;
            let mut add = |line, expectation| expected.entry(line).or_default().push(expectation);
            match captures.get(3).map_or("+0", |designator| designator.as_str()) {
                "below" => pending_below.push(expectation),
                "above" => add(above, expectation),
                "unknown" => add(None, expectation),
                delta => {
                    add(delta.parse().ok().map(|n| line.saturating_add_signed(n)), expectation)
                }
            }
        } else {
            above = Some(line);
            if !pending_below.is_empty() {
                expected.entry(above).or_default().append(&mut pending_below);
            }
        }
        offset += text.len();
    }
    expected.entry(Some(0)).or_default().append(&mut pending_below);
    Ok(expected)
}

impl<'s> Expectation<'s> {
    fn new(line_offset: usize, captures: &Captures<'s>) -> Result<Self, Diagnostic> {
        let group = |index| captures.get(index).map_or("", |group| group.as_str());
        let offset = line_offset + captures.get(0).map_or(0, |whole| whole.start());
        let pattern = captures.get(2).map(|_| Regex::new(&build_regex(group(4)))).transpose();
        let pattern = pattern.map_err(|cause| {
            Diagnostic::at(offset, format!("invalid regular expression: {cause}"))
        })?;
        Ok(Self { offset, severity: group(1), text: group(4), pattern, is_matched: false })
    }
}

/// Returns a regular expression for `text`, which is literal except within `{{...}}`.
fn build_regex(text: &str) -> String {
    let piece = |piece: &str| match piece.split_once("}}") {
        Some((expression, literal)) => format!("(?:{expression}){}", regex_lite::escape(literal)),
        None => regex_lite::escape(piece),
    };
    text.split("{{").map(piece).collect()
}
