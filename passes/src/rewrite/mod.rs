//! The greedy rewrite driver, and the utilities that rewriting passes share.

mod constant_uniquer;
mod constants;
mod dead;
mod driver;
mod fold_arithmetic;
mod fold_layout;
mod op_set;
mod pattern;
pub(crate) mod permutation;
mod rewriter;
mod substitute;

pub use driver::{Convergence, GreedyConfig};
pub use pattern::{PatternResult, RewritePattern, apply_patterns_greedily};
pub use rewriter::Rewriter;

pub(crate) use constant_uniquer::can_capture_values;
pub(crate) use constants::{get_constant, may_be_non_finite, skip_operand_casts};
pub(crate) use dead::{erase_dead_ops, erase_with_dead_producers, is_dead};
pub(crate) use driver::{Values, rewrite, rewrite_with_config};
pub(crate) use rewriter::copy_with_input;
pub(crate) use substitute::{accepts_shape_change, can_cast, substitute};
