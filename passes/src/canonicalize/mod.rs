//! `--canonicalize`: the built-in folds, and patterns that combine an op with its producer.

mod elementwise;
mod layout;
mod window;

use tosa_dialect::{Module, OpId, OpKind, ValueId};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult};
use crate::rewrite::{Convergence, GreedyConfig, Rewriter, rewrite_with_config};

pub(crate) static PASS: PassDef = PassDef {
    flag: "canonicalize",
    display_name: "Canonicalizer",
    summary: "Simplify ops, merge constants and erase dead code",
    anchor: Anchor::Any,
    options: &[
        OptionDef::new("disable-patterns", OptionKind::Text, "Patterns to skip"),
        OptionDef::new("enable-patterns", OptionKind::Text, "The only patterns to apply"),
        OptionDef::new("max-iterations", OptionKind::Int, "Maximum iterations; -1 for no limit"),
        OptionDef::new(
            "max-num-rewrites",
            OptionKind::Int,
            "Maximum rewrites per iteration; -1 for no limit",
        ),
        OptionDef::new(
            "region-simplify",
            OptionKind::Choice(&["disabled", "normal", "aggressive"]),
            "No effect: a TOSA region has one block",
        ),
        OptionDef::new("test-convergence", OptionKind::Flag, "Fail if no fixed point is reached"),
        OptionDef::new("top-down", OptionKind::Flag, "Start at the first op (the default)"),
    ],
    run,
};

type Pattern = (OpKind, &'static str, fn(&mut Rewriter<'_>, OpId) -> Option<ValueId>);

/// Each pattern with its root op and its upstream name, in the order in which they are tried.
static PATTERNS: &[Pattern] = &[
    (OpKind::Clamp, "ClampIsNoOp", elementwise::remove_no_op_clamp),
    (OpKind::Clamp, "ClampClampOptimization", elementwise::merge_clamps),
    (OpKind::Select, "SelectOfNot", elementwise::swap_negated_select),
    (OpKind::Concat, "ConcatOptimization", layout::remove_unary_concat),
    (OpKind::Slice, "ConcatSliceOptimization", layout::fold_concat_into_slice),
    (OpKind::Slice, "PadSliceOptimization", layout::shrink_sliced_pad),
    (OpKind::Slice, "SliceDynamicSizeCanonicalization", layout::resolve_slice_size),
    (OpKind::Transpose, "ConsolidateTransposeOptimization", layout::merge_transposes),
    (OpKind::Transpose, "TransposeIsReshape", layout::convert_transpose_to_reshape),
    (OpKind::TensorCast, "ChainedTensorCast", layout::merge_tensor_casts),
    (OpKind::Conv2d, "FoldPadToTensorOp", window::fold_pad_into_window),
    (OpKind::DepthwiseConv2d, "FoldPadToTensorOp", window::fold_pad_into_window),
    (OpKind::MaxPool2d, "MaxPool2dIsNoOp", window::remove_single_pixel_pool),
    (OpKind::MaxPool2d, "FoldPadToTensorOp", window::fold_pad_into_window),
];

/// Simplifies the ops nested in `root`, which is a function or a module.
pub fn canonicalize(module: &mut Module, root: OpId) {
    let config = GreedyConfig { bottom_up: false, ..GreedyConfig::default() };
    rewrite_with_config(module, root, config, apply_canonical_patterns);
}

fn run(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let get_limit = |name, default| {
        options.int(name).map_or(default, |limit| usize::try_from(limit).unwrap_or(usize::MAX))
    };
    let default = GreedyConfig::default();
    let config = GreedyConfig {
        max_iterations: get_limit("max-iterations", default.max_iterations),
        max_rewrites: get_limit("max-num-rewrites", default.max_rewrites),
        bottom_up: !options.flag_or("top-down", true),
    };
    let is_listed = |option, label| options.list(option).any(|name| name == label);
    let is_enabled = |&(_, label, _): &Pattern| {
        let enabled =
            options.text("enable-patterns").is_none() || is_listed("enable-patterns", label);
        enabled && !is_listed("disable-patterns", label)
    };
    let patterns: Vec<_> = PATTERNS.iter().copied().filter(is_enabled).collect();
    let convergence = rewrite_with_config(module, root, config, |rewriter, op| {
        apply_first_match(&patterns, rewriter, op)
    });
    if convergence != Convergence::Converged && options.flag("test-convergence") {
        let message = format!(
            "did not converge within max-iterations={} of canonicalize",
            config.max_iterations
        );
        return Err(module.op(root).error(message).into());
    }
    Ok(())
}

/// The rule of this pass, for other passes that also canonicalize.
pub(crate) fn apply_canonical_patterns(rewriter: &mut Rewriter<'_>, op: OpId) -> Option<ValueId> {
    apply_first_match(PATTERNS, rewriter, op)
}

#[inline]
fn apply_first_match(
    patterns: &[Pattern],
    rewriter: &mut Rewriter<'_>,
    op: OpId,
) -> Option<ValueId> {
    let kind = rewriter.op(op).kind();
    patterns.iter().filter(|pattern| pattern.0 == kind).find_map(|pattern| pattern.2(rewriter, op))
}
