//! The compiler of fused elementwise programs: an expression graph, the rules that build it from TOSA
//! ops, and register allocation.

mod activations;
pub(crate) mod blocks;
pub(crate) mod bytes;
mod cast;
pub(crate) mod chains;
mod conversions;
mod cost;
mod float64;
pub(crate) mod graph;
pub(crate) mod liveness;
pub(crate) mod node;
pub(crate) mod program;
mod reductions;
pub(crate) mod regalloc;
mod rescale;
pub(crate) mod rules;
pub(crate) mod scalar_nodes;
pub(crate) mod scalar_passes;
pub(crate) mod short_reductions;
