//! The cost model of the GEMM microkernels.

use super::problem::ConvProblem;
use crate::collect::CollectVec;
use crate::target::Target;
use tosa_runtime::microkernel::{MAX_SPLIT_K_VECTORS, PANEL_CHANNELS};
use tosa_runtime::simd::vector::LANES;

/// Up to this K, adding the lanes of each channel costs tiles of one vector more than the saved loads gain
/// wider tiles.
const MAX_SHORT_K: usize = 32;

/// The KRs above 1 of the `f32` microkernels.
pub(super) const F32_KRS: &[usize] = &[2, LANES];

/// The fastest KR for some K segments, and its cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KrEstimate {
    /// The time of one pixel's products, in eighths of a cycle.
    pub cost: usize,
    pub kr: usize,
}

/// Returns the fastest KR, which is 1 or among `candidates`. A tile that is one vector wide is bound by its input loads,
/// of which a larger KR needs fewer.
pub(crate) fn estimate_best_kr(
    segment_lengths: &[usize],
    channel_count: usize,
    candidates: &[usize],
) -> KrEstimate {
    let count_vectors = |kr: usize| (kr * channel_count).div_ceil(LANES);
    let estimate = |kr: usize| {
        // The constants of the reduction are for tiles of one vector, whose epilogue then has idle lanes.
        let (row_cost, reduction_cost) = match (kr, count_vectors(kr)) {
            (1, vector_count) => ((4 * vector_count).max(6), 0),
            // Each channel is a vector, whose lanes are summed on their own.
            (LANES, vector_count) => (9 * vector_count, 40 * vector_count + 24),
            (_, vector_count) => ((4 * vector_count).max(6), 12 * kr.ilog2() as usize + 16),
        };
        let products: usize =
            segment_lengths.iter().map(|length| length.div_ceil(kr) * row_cost + 4).sum();
        KrEstimate { cost: products + reduction_cost * count_vectors(1), kr }
    };
    find_fastest_kr(candidates, |kr| count_vectors(kr) <= MAX_SPLIT_K_VECTORS, estimate)
}

/// Returns the lowest `estimate` for a KR of 1 and for the available `candidates`.
fn find_fastest_kr(
    candidates: &[usize],
    is_available: impl Fn(usize) -> bool,
    estimate: impl Fn(usize) -> KrEstimate,
) -> KrEstimate {
    candidates
        .iter()
        .filter(|&&kr| is_available(kr))
        .map(|&kr| estimate(kr))
        .fold(estimate(1), Ord::min)
}

/// Returns the KR of an `f32` GEMM. It changes the order of the sums, so it is one choice for all targets.
pub(super) fn select_f32_kr(segment_lengths: &[usize], channel_count: usize) -> usize {
    let kr = estimate_best_kr(segment_lengths, channel_count, F32_KRS).kr;
    let fills_idle_lanes =
        (kr * channel_count).div_ceil(LANES) < kr * channel_count.div_ceil(LANES);
    let is_short = segment_lengths.iter().sum::<usize>() <= MAX_SHORT_K;
    if is_short && !fills_idle_lanes { 1 } else { kr }
}

/// As [`estimate_best_kr`], for int8. Where every tile is one vector wide, a KR above 1 saves only idle lanes.
pub(super) fn estimate_int8_kr(
    target: &Target,
    segment_lengths: &[usize],
    channel_count: usize,
    requantizes: bool,
) -> KrEstimate {
    let candidates: &[usize] = if requantizes { &[2, 8] } else { &[2] };
    if target.has_wide_tiles {
        return estimate_best_kr(segment_lengths, channel_count, candidates);
    }
    let estimate = |kr: usize| {
        let step_cost = if target.has_int8_dot { 8 } else { 22 };
        let products: usize =
            segment_lengths.iter().map(|length| length.div_ceil(kr) * step_cost + 8).sum();
        let epilogue_cost = 50 * (1 + kr.ilog2() as usize);
        KrEstimate { cost: (products + epilogue_cost) * (kr * channel_count).div_ceil(LANES), kr }
    };
    // The other microkernels of a target are faster, unless half of their lanes would be idle.
    let is_only_microkernel = target.has_int8_dot && !target.has_int8_matrix_product;
    let is_available = |kr: usize| {
        let max_vectors = if is_only_microkernel || kr > 2 { MAX_SPLIT_K_VECTORS } else { 1 };
        kr * channel_count <= LANES * max_vectors
    };
    find_fastest_kr(candidates, is_available, estimate)
}

/// Returns how many adjacent pixels an int8 GEMM should merge. With few channels, fuller vectors are
/// worth some products with zero weights.
pub(super) fn select_int8_pixel_count(
    target: &Target,
    problem: &ConvProblem,
    requantizes: bool,
) -> usize {
    let estimate_cost = |&pixel_count: &usize| {
        let runs = problem.list_int8_runs(pixel_count);
        let lengths = runs.iter().map(|run| run.segment.length).collect_vec();
        let channel_count = pixel_count * problem.output_channels();
        let vector_count = channel_count.div_ceil(LANES);
        let epilogue_cost = if target.has_wide_tiles { 6 * vector_count + 14 } else { 0 };
        (estimate_int8_kr(target, &lengths, channel_count, requantizes).cost + epilogue_cost)
            * PANEL_CHANNELS
            / pixel_count
    };
    let counts = problem.list_mergeable_counts(PANEL_CHANNELS / problem.output_channels());
    counts.min_by_key(estimate_cost).unwrap_or(1)
}
