//! The rules: each adds a random op, or a pattern of ops, that uses a given value.

pub mod activations;
pub mod attention;
pub mod control_flow;
pub mod exact;
pub mod layers;
pub mod movement;
pub mod operands;
pub mod pass_patterns;
pub mod row_updates;
pub mod selection;
pub mod tosa_1_1;
pub mod views;
pub mod weights;
