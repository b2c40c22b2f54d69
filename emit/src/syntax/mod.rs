//! Indented text and identifiers, with no knowledge of models.

mod brackets;
pub(crate) mod code;
pub(crate) mod identifiers;
