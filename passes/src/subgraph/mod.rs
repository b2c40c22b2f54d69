//! Subgraph patterns that are written as TOSA functions, and their matcher.

mod matcher;
mod patterns;

pub(crate) use matcher::Match;
pub use patterns::SubgraphPatterns;
