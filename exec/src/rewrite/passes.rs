//! The planner's rewrites as passes, so that `tosa-opt` can run each by name.

use tosa_dialect::{Module, OpId};
use tosa_passes::{Anchor, PassDef, PassResult};

use super::chain_concats::chain_concats;
use super::collapse_ranks::collapse_ranks;
use super::compose_gathers::compose_gathers;
use super::decompose_int16::decompose_int16;
use super::decompose_matvec::decompose_matvec;
use super::decompose_pools::decompose_pools;
use super::decompose_transposed::decompose_transposed_convolutions;
use super::distribute_epilogues::distribute_epilogues;
use super::hoist_rescales::hoist_rescales;
use super::narrow_to_slices::narrow_to_slices;
use super::preconditions::check_executable;
use super::prune_dead_channels::prune_dead_channels;
use super::regroup_convolutions::regroup_convolutions;
use super::reorder_pool_reductions::reorder_pool_reductions;
use super::simplify_gather_indices::simplify_gather_indices;
use super::split_long_reductions::split_long_reductions;
use super::tile_attention::tile_attention;
use super::unroll_short_reductions::unroll_short_reductions;
use super::widen_int8::widen_depthwise;
use crate::target::Target;

macro_rules! planner_pass {
    ($flag:literal, $display_name:literal, $rewrite:expr, $summary:literal) => {
        &PassDef {
            flag: $flag,
            display_name: $display_name,
            summary: $summary,
            anchor: Anchor::Function,
            options: &[],
            run: |module, function, _| run_checked(module, function, $rewrite),
        }
    };
}

/// The rewrites that the planner applies, in its order. Each fails on a function that is not
/// executable, for example because a shape is not static.
pub static PLANNER_PASSES: &[&PassDef] = &[
    planner_pass!(
        "tosa-decompose-int16",
        "TosaDecomposeInt16",
        |module, function| decompose_int16(module, function, &Target::GENERIC),
        "Rewrite i16 convolutions, matmuls and resizes with ops that have optimized kernels"
    ),
    planner_pass!(
        "tosa-simplify-gather-indices",
        "TosaSimplifyGatherIndices",
        simplify_gather_indices,
        "Compute linearized gather indices as a sum of broadcasts"
    ),
    planner_pass!(
        "tosa-narrow-to-slices",
        "TosaNarrowToSlices",
        |module, function| _ = narrow_to_slices(module, function),
        "Compute only the rows of matmuls and of their users that a later slice keeps"
    ),
    planner_pass!(
        "tosa-collapse-ranks",
        "TosaCollapseRanks",
        |module, function| _ = collapse_ranks(module, function),
        "Merge adjacent axes of elementwise ops, reductions and transposes above rank 6"
    ),
    planner_pass!(
        "tosa-decompose-matvec",
        "TosaDecomposeMatvec",
        |module, function| _ = decompose_matvec(module, function),
        "Rewrite f32 matmuls with a vector operand as mul and reduce_sum"
    ),
    planner_pass!(
        "tosa-decompose-pools",
        "TosaDecomposePools",
        |module, function| _ = decompose_pools(module, function),
        "Rewrite pools with large windows or few channels as two pools or two reductions"
    ),
    planner_pass!(
        "tosa-decompose-transposed-convs",
        "TosaDecomposeTransposedConvs",
        |module, function| _ = decompose_transposed_convolutions(module, function),
        "Rewrite transposed convolutions with large strides, few channels or dynamic weights as conv2d"
    ),
    planner_pass!(
        "tosa-regroup-convs",
        "TosaRegroupConvs",
        |module, function| _ = regroup_convolutions(module, function),
        "Merge the narrow groups of a grouped convolution into a depthwise or block-diagonal one"
    ),
    planner_pass!(
        "tosa-widen-depthwise",
        "TosaWidenDepthwise",
        |module, function| _ = widen_depthwise(module, function),
        "Compute i8 depthwise convolutions with dynamic zero points exactly in f32"
    ),
    planner_pass!(
        "tosa-distribute-epilogues",
        "TosaDistributeEpilogues",
        distribute_epilogues,
        "Move a batch norm or a clamp from after a concat of f32 convolutions to each convolution"
    ),
    planner_pass!(
        "tosa-hoist-rescales",
        "TosaHoistRescales",
        |module, function| _ = hoist_rescales(module, function),
        "Move a bias and a rescale from after a pixel shuffle to the conv2d before it"
    ),
    planner_pass!(
        "tosa-prune-dead-channels",
        "TosaPruneDeadChannels",
        prune_dead_channels,
        "Remove the channels that an i8 convolution multiplies only by zero"
    ),
    planner_pass!(
        "tosa-reorder-pool-reductions",
        "TosaReorderPoolReductions",
        reorder_pool_reductions,
        "Swap two consecutive reduce_sum ops, so that the inner axis is reduced first"
    ),
    planner_pass!(
        "tosa-split-long-reductions",
        "TosaSplitLongReductions",
        split_long_reductions,
        "Split a reduction across many short rows into two stages"
    ),
    planner_pass!(
        "tosa-unroll-short-reductions",
        "TosaUnrollShortReductions",
        unroll_short_reductions,
        "Rewrite a reduction across up to eight rows as elementwise ops on slices"
    ),
    planner_pass!(
        "tosa-compose-gathers",
        "TosaComposeGathers",
        compose_gathers,
        "Merge two consecutive gathers with constant indices"
    ),
    planner_pass!(
        "tosa-chain-concats",
        "TosaChainConcats",
        chain_concats,
        "Reuse an earlier concat whose operands are a prefix of a later one"
    ),
    planner_pass!(
        "tosa-tile-attention",
        "TosaTileAttention",
        |module, function| tile_attention(module, function, &Target::GENERIC),
        "Split attention into tiles of rows whose scores fit the cache"
    ),
];

fn run_checked(module: &mut Module, function: OpId, rewrite: fn(&mut Module, OpId)) -> PassResult {
    check_executable(module.op(function), usize::MAX).map_err(|error| error.diagnostics())?;
    rewrite(module, function);
    Ok(())
}
