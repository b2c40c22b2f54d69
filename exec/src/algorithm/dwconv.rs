//! The cost model of channelwise ops: depthwise convolutions and pools.

use super::problem::ConvProblem;
use tosa_dialect::{Name, Op};
use tosa_runtime::microkernel::{DWCONV_TILE_WIDTH, GROUPED_TILE_WIDTH, PANEL_CHANNELS};
use tosa_runtime::simd::vector::LANES;

/// Down a taller image, the inputs of one column leave the cache before the next column reads them.
const MAX_COLUMN_LENGTH: usize = 128;

/// An image axis along which the window moves by the distance of its taps, so that adjacent outputs
/// share their loads.
#[derive(Clone, Copy)]
pub(crate) struct SlidingAxis {
    /// 1 for the height, 2 for the width.
    pub axis: usize,
    /// The number of outputs along the axis.
    length: usize,
    /// The number of taps along the axis.
    pub window_width: usize,
    /// The number of taps along the other axis.
    pub window_height: usize,
}

impl SlidingAxis {
    pub(super) fn new(problem: &ConvProblem, axis: usize) -> Self {
        Self {
            axis,
            length: problem.output.layout.shape[axis],
            window_width: problem.kernel_ranges[axis - 1].len(),
            window_height: problem.kernel_ranges[2 - axis].len(),
        }
    }

    /// Lists the axes that can slide, the width first.
    fn list_candidates(problem: &ConvProblem) -> impl Iterator<Item = Self> {
        let axes = [2, 1].into_iter().filter(|_| problem.residual.is_none());
        axes.map(|axis| Self::new(problem, axis)).filter(|sliding| {
            let stride = problem.window_starts.layout.strides[sliding.axis];
            sliding.window_width > 1
                && sliding.has_regular_taps(problem, stride)
                && (sliding.axis == 2
                    || sliding.length <= MAX_COLUMN_LENGTH && !problem.is_depth_first())
        })
    }

    /// Returns true if the taps are `stride` apart along the axis, and evenly spaced along the other.
    fn has_regular_taps(self, problem: &ConvProblem, stride: usize) -> bool {
        let row_stride = self.get_tap_offset(problem, 0, 1);
        self.get_tap_offset(problem, 1, 0) == stride
            && (0..self.window_height).all(|y| {
                (0..self.window_width)
                    .all(|x| self.get_tap_offset(problem, x, y) == x * stride + y * row_stride)
            })
    }

    pub(super) fn select_for_f32(problem: &ConvProblem) -> Option<Self> {
        // The last tile of a row overlaps the one before it. This is the work in twelfths of the ideal.
        let estimate_work = |sliding: &Self| {
            12 * sliding.length.next_multiple_of(DWCONV_TILE_WIDTH) / sliding.length
        };
        let is_profitable = |sliding: &Self| {
            matches!(sliding.window_width, 3 | 5 | 7)
                && sliding.length >= DWCONV_TILE_WIDTH
                && estimate_work(sliding) <= 16
        };
        Self::list_candidates(problem).filter(is_profitable).min_by_key(estimate_work)
    }

    pub(super) fn select_for_int8(problem: &ConvProblem) -> Option<Self> {
        let is_supported = |sliding: &Self| {
            (sliding.window_width, sliding.window_height) == (3, 3) && sliding.length >= 3
        };
        // Each row starts by interleaving two extra pixels, so long rows are better.
        Self::list_candidates(problem)
            .filter(is_supported)
            .min_by_key(|sliding| 16 / sliding.length)
    }

    /// Returns true if the int8 kernel, which computes whole panels, is faster than `U8S16Dwconv` on AVX2.
    pub(super) fn is_faster_than_pairs(self, problem: &ConvProblem) -> bool {
        let channel_count = problem.output_channels();
        // In cycles for each row.
        channel_count.div_ceil(PANEL_CHANNELS) * (56 * self.length + 50)
            < channel_count.div_ceil(LANES) * 22 * self.length
    }

    /// Returns the flattened kernel index of the tap `x` along the axis and `y` along the other.
    pub fn get_tap_index(self, x: usize, y: usize) -> usize {
        if self.axis == 2 { y * self.window_width + x } else { x * self.window_height + y }
    }

    /// Returns the byte offset of that tap, or 0 if the window has none such.
    pub fn get_tap_offset(self, problem: &ConvProblem, x: usize, y: usize) -> usize {
        problem.taps.get(self.get_tap_index(x, y)).map_or(0, |tap| tap.offset)
    }
}

/// Returns how many adjacent pixels a channelwise op should merge, so that their channels fill whole
/// multiples of `lane_count`.
pub(super) fn select_channelwise_pixel_count(problem: &ConvProblem, lane_count: usize) -> usize {
    let (channel_count, width) =
        (problem.output_channels(), problem.output.layout.shape[problem.width_axis()]);
    if problem.pixel_stride() != channel_count * problem.input.layout.element_size {
        return 1;
    }
    let count_vectors =
        |count: &usize| width / count * (count * channel_count).div_ceil(lane_count);
    problem.list_mergeable_counts(lane_count).min_by_key(count_vectors).unwrap_or(1)
}

/// Returns true if the `f32` kernel for narrow groups takes the windows of the convolution `op`.
pub(crate) fn has_grouped_kernel(op: Op<'_>, [window_width, group_size]: [usize; 2]) -> bool {
    matches!((window_width, group_size), (3, 2 | 4))
        && [Name::Stride, Name::Dilation].iter().all(|&name| op.ints_attr(name)[1] == 1)
        && op.result(0).dim(2) >= GROUPED_TILE_WIDTH as i64
}
