//! Passes over TOSA modules, and the infrastructure to write more.
//!
//! Each pass is a function of a module and one of its ops. A [`PassDef`] gives it a name, which is
//! `mlir-opt`'s where that has the same pass. A [`Pipeline`] runs the passes of a [`PassRegistry`] by
//! name, and [`apply_patterns_greedily`] applies [`RewritePattern`]s until a fixed point.
//!
//! ```
//! use tosa_dialect::Module;
//! use tosa_passes::Pipeline;
//!
//! let mut module = Module::new();
//! let pipeline: Pipeline = "builtin.module(func.func(canonicalize, cse))".parse()?;
//! pipeline.run(&mut module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod arith_const;
mod builtin;
mod canonicalize;
mod constant_fold;
mod cost;
mod cse;
mod dead_values;
mod decompose;
mod decompose_matmul;
mod downgrade;
mod draw;
mod fit_windows;
mod infer_shapes;
mod inline;
mod input_shape;
mod make_broadcastable;
mod manager;
mod neighbors;
mod op_stats;
mod outline;
mod quantize_weights;
mod reduce_transposes;
mod retype;
mod rewrite;
mod simplify;
mod strip_debuginfo;
mod subgraph;
mod symbol_dce;
mod symbol_privatize;
mod target;
mod weight_ops;

pub use arith_const::arith_const_to_tosa_const;
pub use canonicalize::canonicalize;
pub use constant_fold::{FoldOptions, fold_constants};
pub use cost::count_macs;
pub use cse::cse;
pub use decompose::{decompose, decompose_convolution};
pub use decompose_matmul::decompose_matmuls;
pub use downgrade::{
    DowngradeTarget, downgrade, downgrade_to_llvm22, find_feature_after_llvm22,
    split_block_scaled_boundaries,
};
pub use draw::graphviz::{GraphvizOptions, render_graphviz};
pub use draw::svg::render_svg;
pub use fit_windows::fit_windows;
pub use infer_shapes::{InferShapesOptions, infer_shapes, infer_shapes_with};
pub use inline::{InlineOptions, inline, inline_all};
pub use input_shape::set_input_shapes;
pub use make_broadcastable::make_broadcastable;
pub use manager::{
    Anchor, OptionDef, OptionKind, PassDef, PassInstrumentation, PassOptions, PassRegistry,
    PassResult, Pipeline, PipelineError, is_upstream_pass,
};
pub use neighbors::convert_neighbors;
pub use outline::outline;
pub use reduce_transposes::{TransposeOptions, reduce_transposes};
pub use retype::narrow::{Narrowing, WideType};
pub use retype::signless::convert_to_signless;
pub use rewrite::{
    Convergence, GreedyConfig, PatternResult, RewritePattern, Rewriter, apply_patterns_greedily,
};
pub use simplify::simplify;
pub use subgraph::SubgraphPatterns;
pub use symbol_dce::symbol_dce;
pub use weight_ops::is_dequantization_step;
