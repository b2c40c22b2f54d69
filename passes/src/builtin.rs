//! The built-in passes, which the default registry and the default pipeline contain.

use std::str::FromStr;

use crate::manager::{PassDef, PassRegistry, Pipeline, PipelineError};
use crate::{
    arith_const, canonicalize, constant_fold, cse, dead_values, decompose, decompose_matmul,
    downgrade, draw, infer_shapes, inline, input_shape, make_broadcastable, neighbors, op_stats,
    outline, reduce_transposes, retype, strip_debuginfo, symbol_dce, symbol_privatize, target,
};

/// In the order of `--help`.
static BUILTIN_PASSES: &[&PassDef] = &[
    &infer_shapes::PASS,
    &input_shape::PASS,
    &input_shape::EXPERIMENTAL_PASS,
    &make_broadcastable::PASS,
    &constant_fold::PASS,
    &reduce_transposes::PASS,
    &decompose::PASS,
    &decompose_matmul::PASS,
    &downgrade::PASS,
    &canonicalize::PASS,
    &cse::PASS,
    &inline::PASS,
    &symbol_dce::PASS,
    &symbol_privatize::PASS,
    &dead_values::PASS,
    &strip_debuginfo::PASS,
    &arith_const::PASS,
    &neighbors::PASS,
    &retype::signless::PASS,
    &retype::narrow::INT_PASS,
    &retype::narrow::FLOAT_PASS,
    &crate::quantize_weights::PASS,
    &target::ATTACH_PASS,
    &target::VALIDATE_PASS,
    &outline::PASS,
    &draw::graphviz::PASS,
    &op_stats::PASS,
];

/// A registry of the built-in passes.
impl Default for PassRegistry {
    fn default() -> Self {
        Self::from_unique(BUILTIN_PASSES)
    }
}

/// An empty pipeline over the built-in passes.
impl Default for Pipeline {
    fn default() -> Self {
        Self::new(&PassRegistry::default())
    }
}

/// [`Pipeline::parse`] with the built-in passes.
impl FromStr for Pipeline {
    type Err = PipelineError;

    fn from_str(text: &str) -> Result<Self, PipelineError> {
        Self::parse(&PassRegistry::default(), text)
    }
}
