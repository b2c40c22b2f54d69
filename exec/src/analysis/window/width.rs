//! Rearranges the windows along the width of an image, so that adjacent output pixels can share a vector.

use super::{Axis, Phase, Window};
use crate::collect::CollectVec;

impl Window {
    /// The distance, in input pixels, between the windows of adjacent outputs.
    pub fn get_width_stride(&self) -> usize {
        self.axes.last().and_then(|axis| axis.phases.first()).map_or(1, |phase| phase.input_step)
    }

    pub fn count_taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.kernel_size).product()
    }

    fn get_width_axis(&mut self) -> &mut Axis {
        self.axes.last_mut().expect("a window has a spatial axis")
    }

    /// Adapts the windows to an input whose rows are deinterleaved by the stride: pixel `x` is at index
    /// `x % stride * part_width + x / stride`. The windows of adjacent outputs are then adjacent.
    pub fn deinterleave_width(&mut self, part_width: usize) {
        for phase in &mut self.get_width_axis().phases {
            for tap in &mut phase.taps {
                let (x, stride) = (phase.first_input + tap.offset, phase.input_step);
                tap.offset = x % stride * part_width + x / stride;
            }
            (phase.first_input, phase.input_step) = (0, 1);
        }
    }

    /// Moves the last `count_tail(width)` outputs of each region, if any, to a region of their own.
    pub fn split_width(&mut self, count_tail: &dyn Fn(usize) -> usize) {
        let split = |phase: Phase| {
            let tail_count = count_tail(phase.output_count);
            let head_count = phase.output_count - tail_count;
            let tail = Phase {
                first_output: phase.first_output + head_count * phase.output_step,
                output_count: tail_count,
                first_input: phase.first_input + head_count * phase.input_step,
                ..phase.clone()
            };
            [Phase { output_count: head_count, ..phase }, tail]
        };
        let phases = &mut self.get_width_axis().phases;
        *phases =
            phases.drain(..).flat_map(split).filter(|phase| phase.output_count > 0).collect_vec();
    }
}
