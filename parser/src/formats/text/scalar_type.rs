//! Parses the types that are keywords.

use tosa_dialect::{FloatType, IntType, Signedness, Type};

use crate::formats::type_rules::MAX_INT_WIDTH;

/// Parses a type that consists of the single keyword `word`.
pub(super) fn parse_scalar_type(word: &str) -> Option<Type> {
    let (prefix, width) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let signedness = match (prefix, word) {
        ("i", _) => Signedness::Signless,
        ("si", _) => Signedness::Signed,
        ("ui", _) => Signedness::Unsigned,
        (_, "mxi8") => return Some(Type::MxInt8),
        (_, "index") => return Some(Type::Index),
        (_, "none" | "f80" | "f128") => return Some(Type::opaque(word)),
        _ => return FloatType::from_name(word).map(Type::Float),
    };
    let width = width.parse().ok().filter(|&width| width <= MAX_INT_WIDTH)?;
    Some(Type::Int(IntType { width, signedness }))
}
