//! Packs int8 weights for the microkernels that multiply pairs.

use super::int8_matrix::Int8Matrix;
use super::panels::PackedWeights;
use crate::lir::builder::Builder;
use crate::lir::window::WeightStrides;
use std::ops::Range;
use tosa_runtime::microkernel::{KSegment, PANEL_BYTES};
use tosa_runtime::packing::{MatrixGather, bound_pair_sums, flip_steps};
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// Up to this magnitude of the sum of two weights, no pair of products with `u8` inputs exceeds `i16`.
const MAX_DIRECT_SUM: i16 = 128;

/// The steps along K of one vector, each as the index of its word. Those with only zeros are omitted.
#[derive(Default)]
struct Steps {
    direct: Vec<usize>,
    flipped: Vec<usize>,
}

impl Steps {
    fn classify(matrix: &Int8Matrix<'_>, lanes: Range<usize>) -> Self {
        let (mut steps, mut bounds) = (Self::default(), vec![[0; 2]; matrix.row_length / 4]);
        for lane in lanes {
            bound_pair_sums(bytemuck::cast_slice(matrix.get_row(lane)), bounds.as_flattened_mut());
        }
        for (word, [first, second]) in bounds.into_iter().enumerate() {
            match first.max(second) {
                0 => {}
                ..=MAX_DIRECT_SUM => steps.direct.push(word),
                _ => steps.flipped.push(word),
            }
        }
        steps
    }

    /// Returns the number of vectors that hold the window offsets, and the number that hold the weights.
    fn count_vectors(&self) -> [usize; 2] {
        let (direct_count, flipped_count) = (self.direct.len(), self.flipped.len());
        [(direct_count + flipped_count).div_ceil(LANES), direct_count + 2 * flipped_count]
    }
}

/// Packs a GEMM for `U8S8PairGemm`: a header for each vector, and then each vector's offsets and weights.
/// Sets the matrix's `initial_offsets` to cancel the constant that flipped steps add.
pub(crate) fn pack_pair_gemm(
    builder: &mut Builder<'_>,
    matrix: &mut Int8Matrix<'_>,
) -> PackedWeights {
    let list_words = |&KSegment { offset, length }| (0..length).map(move |word| offset + 4 * word);
    let window_offsets = Vec::from_iter(matrix.segments.iter().flat_map(list_words));
    let lane_count = matrix.lane_channels.len();
    let get_lanes = |vector: usize| vector * LANES..lane_count.min((vector + 1) * LANES);
    let vectors = Vec::from_iter(
        (0..lane_count.div_ceil(LANES)).map(|vector| Steps::classify(matrix, get_lanes(vector))),
    );
    let total = vectors.len() + vectors.iter().flat_map(Steps::count_vectors).sum::<usize>();
    let view = builder.add_constant(total, |packed: &mut [[u32; LANES]]| {
        let mut end = vectors.len();
        for (vector, steps @ Steps { direct, flipped }) in vectors.iter().enumerate() {
            let [offset_vectors, weight_vectors] = steps.count_vectors();
            let (offsets_start, weights_start) = (end, end + offset_vectors);
            end = weights_start + weight_vectors;
            let distances =
                [offsets_start, weights_start].map(|start| (start - vector) * VECTOR_BYTES);
            // The fields of `PairSteps`.
            let header = [distances[0], distances[1], direct.len(), flipped.len()];
            packed[vector][..4].copy_from_slice(&header.map(|field| field as u32));
            let offsets = packed[offsets_start..].as_flattened_mut().iter_mut();
            for (&word, offset) in direct.iter().chain(flipped).zip(offsets) {
                *offset = window_offsets[word] as u32;
            }

            let locate = |lane| [lane * window_offsets.len(), lane % LANES];
            let columns = &Vec::from_iter(get_lanes(vector).map(locate));
            let gather = |rows: &[usize], output: &mut [[u32; LANES]], output_stride| {
                MatrixGather { element_size: 4, rows, columns, output_stride }
                    .run(bytemuck::cast_slice(&matrix.weights), bytemuck::cast_slice_mut(output))
            };
            let (direct_weights, flipped_weights) =
                packed[weights_start..end].split_at_mut(direct.len());
            gather(direct, direct_weights, LANES);
            gather(flipped, flipped_weights, 2 * LANES);
            matrix.initial_offsets.extend(flip_steps(bytemuck::cast_slice_mut(flipped_weights)));
        }
    });
    PackedWeights {
        view,
        strides: WeightStrides { panel: PANEL_BYTES, ..WeightStrides::default() },
    }
}

/// Packs a channelwise `matrix` for `U8S16Dwconv`.
pub(crate) fn pack_pair_dwconv(
    builder: &mut Builder<'_>,
    matrix: &Int8Matrix<'_>,
) -> PackedWeights {
    matrix.pack_lanes(builder, matrix.segments.len().div_ceil(2), |weights, _, pair| {
        let get_half = |tap| weights.get(tap).map_or(0, |&weight| i16::from(weight) as u16);
        u32::from(get_half(2 * pair)) | u32::from(get_half(2 * pair + 1)) << 16
    })
}
