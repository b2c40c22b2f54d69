//! The choice of the `f32` kernel for products with few columns.

use super::problem::ConvProblem;
use crate::analysis::layout::coalesce_selected_axes;
use crate::collect::CollectVec;
use tosa_dialect::{Op, OpKind};
use tosa_runtime::simd::vector::LANES;

/// With more rows in each matrix of a batch, the indirect GEMM's overhead for each is negligible.
const MAX_BATCHED_ROWS: usize = 64;

/// With a longer K, computed weights leave the L1 cache.
const MAX_DYNAMIC_DEPTH: usize = 256;

/// With more constant weights, or a longer K for each output channel, a KR above 1 is faster.
const MAX_CONSTANT_WEIGHTS: usize = 256;
const MAX_DEPTH_PER_CHANNEL: usize = 24;

/// Returns true if the small GEMM can compute the `f32` `problem`, and is faster than an indirect one.
pub(super) fn is_small_gemm_profitable(
    op: Op<'_>,
    problem: &ConvProblem,
    has_constant_weights: bool,
) -> bool {
    let (channel_count, output) = (problem.output_channels(), &problem.output.layout);
    if channel_count > LANES || problem.is_depth_first() {
        return false;
    }
    let [segment] = problem.list_segments()[..] else { return false };
    let views = [&problem.window_starts, &problem.output].into_iter().chain(&problem.residual);
    let pixels = coalesce_selected_axes(
        &views.map(|view| &view.layout).collect_vec(),
        &Vec::from_iter(0..output.rank() - 1),
    );
    let is_batch = op.kind() == OpKind::MatMul
        && op.operand(1).dim(0) > 1
        && output.shape[1] <= MAX_BATCHED_ROWS;
    let max_depth = match has_constant_weights {
        true => (MAX_CONSTANT_WEIGHTS / channel_count).min(MAX_DEPTH_PER_CHANNEL * channel_count),
        false => MAX_DYNAMIC_DEPTH,
    };
    (is_batch || channel_count <= LANES / 2) && segment.length <= max_depth && pixels[0].rank() <= 2
}
