//! The parser that pest generates from `grammar.pest`, and accessors for its parse tree.

#[derive(pest_derive::Parser)]
#[grammar = "formats/text/grammar.pest"]
pub(super) struct Grammar;

pub(super) type Pair<'s> = pest::iterators::Pair<'s, Rule>;

pub(super) type Pairs<'s> = pest::iterators::Pairs<'s, Rule>;

/// Returns the next pair, which the grammar guarantees to exist.
pub(super) fn next<'s>(pairs: &mut Pairs<'s>) -> Pair<'s> {
    pairs.next().expect("the grammar guarantees this pair")
}

/// Returns the next pair if it matches `rule`.
pub(super) fn next_pair_if<'s>(pairs: &mut Pairs<'s>, rule: Rule) -> Option<Pair<'s>> {
    pairs.peek().filter(|pair| pair.as_rule() == rule).and_then(|_| pairs.next())
}

/// Returns the first child of `pair`.
pub(super) fn first_child(pair: Pair<'_>) -> Pair<'_> {
    next(&mut pair.into_inner())
}
