//! Fits the windows of convolutions and pools to sizes that are known only after parsing.

use tosa_dialect::{Module, Name, Op, OpId, OpKind, Type, fit_window};

use crate::infer_shapes::{InferShapesOptions, infer_shapes};

/// Removes the padding and the input that no window within `function` reads, as the parser does
/// for static sizes. Call it after [`infer_shapes`] and before verification.
pub fn fit_windows(module: &mut Module, function: OpId) {
    for (op, input, weight) in collect_windows(module.op(function)) {
        fit_window(module, op, input, weight);
    }
}

/// As [`fit_windows`], for a function whose shapes are not inferred. It changes no existing type.
pub(crate) fn fit_windows_before_inference(module: &mut Module, function: OpId) {
    if !module.op(function).walk().any(has_strided_window) {
        return;
    }
    // A clone has the same op ids.
    let mut inferred = module.clone();
    infer_shapes(&mut inferred, function, InferShapesOptions::ALL);
    for (op, input, weight) in collect_windows(inferred.op(function)) {
        fit_window(module, op, input, weight);
    }
}

/// Returns each op with a strided window, with the types of its input and weight.
fn collect_windows(function: Op<'_>) -> Vec<(OpId, Type, Type)> {
    let describe = |op: Op<'_>| {
        let input = op.operand(0).ty();
        (op.id(), input, op.operands().nth(1).map_or(input, |weight| weight.ty()))
    };
    function.walk().filter(|&op| has_strided_window(op)).map(describe).collect()
}

fn has_strided_window(op: Op<'_>) -> bool {
    use OpKind::{AvgPool2d, Conv2d, Conv3d, DepthwiseConv2d, MaxPool2d};
    matches!(op.kind(), AvgPool2d | Conv2d | Conv3d | DepthwiseConv2d | MaxPool2d)
        && op.ints_attr(Name::Stride).iter().any(|&stride| stride > 1)
}
