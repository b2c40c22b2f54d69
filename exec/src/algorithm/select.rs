//! The one function that chooses the algorithm of a sliding-window op.

use super::dwconv::{SlidingAxis, select_channelwise_pixel_count};
use super::gemm::{estimate_int8_kr, select_f32_kr, select_int8_pixel_count};
use super::problem::ConvProblem;
use super::small_gemm::is_small_gemm_profitable;
use super::winograd::{WinogradAxis, is_int8_winograd_profitable, is_winograd_2d_profitable};
use crate::collect::CollectVec;
use crate::lir::window::Microkernel::{self, *};
use crate::target::Target;
use tosa_dialect::{NanMode, Op};
use tosa_runtime::microkernel::PANEL_CHANNELS;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};
use tosa_runtime::types::ElementType;

/// With a shorter K segment, the search for zeros costs more than skipping them saves.
const MIN_SPARSE_SEGMENT_LENGTH: usize = 32;

/// What the choice depends on, beyond the geometry.
#[derive(Clone, Copy)]
pub(crate) enum WeightProperties {
    /// A max pool.
    None,
    /// Of this type, for which there is one packed format: computed on every run, or `i16`.
    Dynamic(ElementType),
    Float {
        allows_winograd: bool,
        /// Whether the weights are finite, and many inputs are likely to be zero.
        has_sparse_input: bool,
    },
    Int8 {
        /// The number of `i8` terms whose sum is a weight minus its zero point.
        split_count: usize,
        requantizes: bool,
        /// Whether the sums of products are small enough for the integer Winograd kernel.
        allows_winograd: bool,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Algorithm {
    Igemm(Microkernel),
    /// An `f32` indirect GEMM that skips zero inputs.
    SparseIgemm,
    Gemv {
        microkernel: Microkernel,
        skips_zeros: bool,
    },
    SmallGemm,
    Dwconv(SlidingAxis),
    Winograd2d,
    Int8Winograd,
    Winograd1d(WinogradAxis),
}

impl Algorithm {
    /// The KR in which the algorithm's weights are packed.
    pub fn kr(self) -> usize {
        if let Self::Igemm(microkernel) = self { microkernel.kr() } else { 1 }
    }
}

/// An algorithm, which runs on the problem after [`ConvProblem::merge_pixels`] by `merged_pixels`.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub algorithm: Algorithm,
    pub merged_pixels: usize,
}

pub(crate) fn select_algorithm(
    target: &Target,
    op: Op<'_>,
    problem: &ConvProblem,
    weights: WeightProperties,
) -> Selection {
    if problem.group_size > 1 {
        let algorithm = Algorithm::Dwconv(SlidingAxis::new(problem, 2));
        return Selection { algorithm, merged_pixels: 1 };
    }
    if let WeightProperties::Int8 { split_count: 1, requantizes: true, allows_winograd: true } =
        weights
        && !target.has_int8_dot
        && is_int8_winograd_profitable(op, problem)
    {
        return Selection { algorithm: Algorithm::Int8Winograd, merged_pixels: 1 };
    }
    let uses_pairs =
        !target.has_int8_dot && matches!(weights, WeightProperties::Int8 { requantizes: true, .. });
    let merged_pixels = match (weights, problem.is_channelwise) {
        (WeightProperties::Dynamic(_), _) | (WeightProperties::Float { .. }, false) => 1,
        (WeightProperties::Int8 { requantizes, .. }, false) => {
            select_int8_pixel_count(target, problem, requantizes)
        }
        _ => select_channelwise_pixel_count(
            problem,
            VECTOR_BYTES / problem.input.layout.element_size,
        ),
    };
    let merged = problem.merge_pixels(merged_pixels);
    let channel_count = merged.output_channels();
    let is_gemv = |segment_lengths: &[usize]| {
        merged.output.layout.element_count() == channel_count && segment_lengths.len() == 1
    };
    let algorithm = match (weights, problem.is_channelwise) {
        (WeightProperties::None, _) => Algorithm::Igemm(match op.nan_mode() {
            _ if problem.input.layout.element_size == 1 => U8MaxPool,
            _ if problem.input.layout.element_size == 2 => S16MaxPool,
            NanMode::Propagate => F32MaxPool,
            NanMode::Ignore => F32MaxPoolIgnoreNan,
        }),
        (WeightProperties::Dynamic(ElementType::F32), true) => Algorithm::Igemm(F32Dwconv),
        (WeightProperties::Dynamic(_), true) => Algorithm::Igemm(S32Dwconv),
        (WeightProperties::Dynamic(ElementType::F32), false)
            if is_small_gemm_profitable(op, problem, false) =>
        {
            Algorithm::SmallGemm
        }
        (WeightProperties::Dynamic(ElementType::F32), false) => Algorithm::Igemm(F32Gemm),
        (WeightProperties::Dynamic(ElementType::I16), false) => Algorithm::Igemm(S16Gemm),
        (WeightProperties::Dynamic(_), false) => Algorithm::Igemm(S32Gemm),
        (WeightProperties::Int8 { split_count, requantizes, .. }, true) => {
            let can_slide = split_count == 1 && requantizes;
            let sliding = can_slide.then(|| SlidingAxis::select_for_int8(&merged)).flatten();
            let sliding = sliding.filter(|sliding| {
                !uses_pairs || target.has_byte_pair_product && sliding.is_faster_than_pairs(&merged)
            });
            if uses_pairs && sliding.is_none() {
                let merged_pixels = select_channelwise_pixel_count(problem, LANES);
                return Selection { algorithm: Algorithm::Igemm(U8S16Dwconv), merged_pixels };
            }
            sliding.map_or(Algorithm::Igemm(U8S8Dwconv), Algorithm::Dwconv)
        }
        (WeightProperties::Int8 { split_count, requantizes, .. }, false) => {
            let runs = problem.list_int8_runs(merged_pixels);
            let lengths =
                runs.iter().map(|run| run.segment.length).collect_vec().repeat(split_count);
            match estimate_int8_kr(target, &lengths, channel_count, requantizes).kr {
                _ if is_gemv(&lengths) => {
                    Algorithm::Gemv { microkernel: U8S8Gemm, skips_zeros: false }
                }
                1 if uses_pairs && target.has_byte_pair_product => Algorithm::Igemm(U8S8PairGemm),
                1 if requantizes && target.has_int8_matrix_product => {
                    Algorithm::Igemm(U8S8MatrixGemm)
                }
                1 => Algorithm::Igemm(U8S8Gemm),
                2 => Algorithm::Igemm(U8S8GemmKr2),
                _ => Algorithm::Igemm(U8S8GemmKr8),
            }
        }
        (WeightProperties::Float { .. }, true) => {
            let sliding = SlidingAxis::select_for_f32(&merged);
            sliding.map_or(Algorithm::Igemm(F32Dwconv), Algorithm::Dwconv)
        }
        (WeightProperties::Float { allows_winograd, has_sparse_input }, false) => {
            let lengths =
                problem.list_segments().iter().map(|segment| segment.length).collect_vec();
            let skips_zeros = has_sparse_input
                && channel_count >= PANEL_CHANNELS
                && lengths.first().is_some_and(|&length| length >= MIN_SPARSE_SEGMENT_LENGTH);
            match (WinogradAxis::select(op), select_f32_kr(&lengths, channel_count)) {
                _ if allows_winograd && is_winograd_2d_profitable(op) => Algorithm::Winograd2d,
                (Some(axis), _) if allows_winograd && (axis.has_large_gain || !skips_zeros) => {
                    Algorithm::Winograd1d(axis)
                }
                _ if is_gemv(&lengths) => Algorithm::Gemv { microkernel: F32Gemm, skips_zeros },
                _ if is_small_gemm_profitable(op, problem, true) => Algorithm::SmallGemm,
                (_, LANES) => Algorithm::Igemm(F32GemmKr16),
                (_, 2) => Algorithm::Igemm(F32GemmKr2),
                _ if skips_zeros => Algorithm::SparseIgemm,
                _ => Algorithm::Igemm(F32Gemm),
            }
        }
    };
    Selection { algorithm, merged_pixels }
}
