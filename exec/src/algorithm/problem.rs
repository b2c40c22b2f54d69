//! The operands and the geometry of one step of a sliding-window op.

use crate::analysis::window::Tap;
use crate::collect::CollectVec;
use crate::lir::view::View;
use std::ops::Range;
use tosa_dialect::sort::sort;
use tosa_runtime::microkernel::KSegment;

/// Outputs whose windows have the same taps. The last axis of each view is the channels.
#[derive(Clone)]
pub(crate) struct ConvProblem {
    /// The whole input, with its padding. Its elements do not overlap if a window has several taps.
    pub input: View,
    /// The pixel of `input` at which each output's window starts.
    pub window_starts: View,
    pub taps: Vec<Tap>,
    /// The kernel indices of the taps, along each spatial axis.
    pub kernel_ranges: Vec<Range<usize>>,
    pub output: View,
    pub residual: Option<View>,
    /// Whether each output channel reads one input channel only, or the `group_size` channels of its group.
    pub is_channelwise: bool,
    pub group_size: usize,
    /// For a stage of a depth-first fusion, the output channels that it computes at a time.
    pub stage_channels: Option<usize>,
}

/// The taps of an int8 window that are adjacent in memory.
pub(crate) struct TapRun {
    /// The byte offset of each tap.
    pub offsets: Vec<usize>,
    /// The run, rounded up to whole 4-byte steps.
    pub segment: KSegment,
}

impl ConvProblem {
    /// Returns true if the step is a stage of a depth-first fusion, and so runs on ranges of image rows.
    pub fn is_depth_first(&self) -> bool {
        self.stage_channels.is_some()
    }

    pub fn output_channels(&self) -> usize {
        self.output.layout.row_length()
    }

    /// The axis of the pixels of an image row.
    pub fn width_axis(&self) -> usize {
        self.output.layout.rank() - 2
    }

    /// The distance between the windows of adjacent output pixels.
    pub fn pixel_stride(&self) -> usize {
        self.window_starts.layout.strides[self.width_axis()]
    }

    /// Returns the K segments of a window whose pixels are whole 4-byte steps, or of a channelwise
    /// window, in which each tap is a segment.
    pub fn list_segments(&self) -> Vec<KSegment> {
        if self.is_channelwise {
            return self
                .taps
                .iter()
                .map(|tap| KSegment { offset: tap.offset, length: 1 })
                .collect_vec();
        }
        let pixel_bytes = self.input.layout.row_length() * self.input.layout.element_size;
        let runs = self.taps.chunk_by(|tap, next| tap.offset + pixel_bytes == next.offset);
        runs.map(|taps| KSegment { offset: taps[0].offset, length: taps.len() * pixel_bytes / 4 })
            .collect_vec()
    }

    /// Returns the runs that cover the int8 windows of `pixel_count` adjacent output pixels.
    pub fn list_int8_runs(&self, pixel_count: usize) -> Vec<TapRun> {
        let starts = (0..pixel_count).map(|pixel| pixel * self.pixel_stride());
        let mut offsets = starts
            .flat_map(|start| self.taps.iter().map(move |tap| start + tap.offset))
            .collect_vec();
        sort(&mut offsets);
        offsets.dedup();
        let pixel_bytes = self.input.layout.row_length();
        let make_run = |offsets: &[usize]| TapRun {
            offsets: offsets.to_vec(),
            segment: KSegment {
                offset: offsets[0],
                length: (offsets.len() * pixel_bytes).div_ceil(4),
            },
        };
        offsets.chunk_by(|tap, next| tap + pixel_bytes == *next).map(make_run).collect_vec()
    }

    /// Returns the numbers of adjacent pixels, up to `max_count`, that [`ConvProblem::merge_pixels`] accepts.
    pub fn list_mergeable_counts(&self, max_count: usize) -> impl Iterator<Item = usize> + use<> {
        let (axis, mut results) =
            (self.width_axis(), [&self.output].into_iter().chain(&self.residual));
        let is_contiguous = results.all(|view| {
            view.layout.strides[axis] == self.output_channels() * view.layout.element_size
        });
        let width = self.output.layout.shape[axis];
        (1..=if is_contiguous { max_count } else { 0 })
            .filter(move |&count| width.is_multiple_of(count))
    }

    /// Treats every `count` adjacent pixels as one with `count` times the channels, to fill the vectors.
    pub fn merge_pixels(&self, count: usize) -> Self {
        let (mut merged, axis) = (self.clone(), self.width_axis());
        let views = [&mut merged.window_starts, &mut merged.output];
        for View { layout, .. } in views.into_iter().chain(&mut merged.residual) {
            *layout = layout.slice_axis(axis, 0, layout.shape[axis] / count, count);
            // The channels are contiguous, but a single channel can have any stride.
            let (channel_count, _) = layout.pop_axis();
            layout.push_axis(channel_count * count, layout.element_size);
        }
        merged
    }
}
