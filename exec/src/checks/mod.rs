//! The checks of a strict run: for each op whose `REQUIRE` conditions range analysis cannot prove, a check op
//! before it.
//!
//! A check op takes the operands of the checked op, has a side effect, and is opaque to every pass. So no
//! fold, rewrite or fusion can remove or change it, and the checked op keeps its optimized kernel.

mod insert;
mod ranges;
mod table;
mod variables;

pub(crate) use insert::{insert_shape_checks, insert_tensor_checks, insert_tosa_1_1_checks};
pub(crate) use table::{Check, Checks};
pub(crate) use variables::insert_variable_checks;
