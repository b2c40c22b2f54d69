//! The geometry of sliding-window ops: which input pixels each output pixel reads.

mod width;

use super::layout::Layout;
use super::ops::{get_spec, to_sizes};
use super::padding::{AxisPadding, Padding};
use crate::collect::CollectVec;
use std::ops::Range;
use tosa_dialect::{Name, Op, OpKind};

/// The most regions, and so steps, that one op becomes.
pub(crate) const MAX_REGIONS: usize = 256;

/// The most taps of a window, and of all its regions together. Planning lists them all.
const MAX_TAPS: usize = 1 << 14;
const MAX_TOTAL_TAPS: usize = 1 << 18;

/// With fewer elements, the kernels' 32-bit offsets reach all of a tensor.
const MAX_ELEMENTS: usize = 1 << 28;

/// The largest magnitude of a stride, a dilation or a padding.
const MAX_ATTRIBUTE: u64 = 1 << 12;

/// One position of the kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tap {
    /// The distance from the window's start: in pixels along one axis, in bytes within an image.
    pub offset: usize,
    /// The index in the kernel: along one axis, or flattened.
    pub index: usize,
}

/// Whether windows include their padding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PaddingMode {
    /// Padding is stored around the input. The output is extended to a multiple of `output_tile`
    /// pixels along each spatial axis, and the padding covers those windows too.
    Stored { output_tile: usize },
    /// The outputs at each border form regions with fewer taps. Computed float weights need this,
    /// because an infinite one would turn stored padding into NaN.
    Skipped,
}

/// Evenly spaced outputs along one axis whose windows have the same taps.
#[derive(Clone, Debug)]
struct Phase {
    first_output: usize,
    output_count: usize,
    output_step: usize,
    /// The start of the first window in the padded input.
    first_input: usize,
    input_step: usize,
    taps: Vec<Tap>,
    /// The number of taps that are not padding, if the op averages.
    divisor: usize,
}

/// The attributes of an op along one spatial axis.
#[derive(Clone, Copy)]
struct AxisParams {
    input_size: usize,
    output_size: usize,
    kernel_size: usize,
    stride: usize,
    dilation: usize,
    pad_before: usize,
}

#[derive(Clone, Debug)]
struct Axis {
    kernel_size: usize,
    padding: AxisPadding,
    phases: Vec<Phase>,
}

/// The windows of an op whose input is `[batch, spatial axes.., channels]`.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    axes: Vec<Axis>,
    /// Whether a region may have only some of the kernel's taps, as in [`PaddingMode::Skipped`].
    pub skips_padding: bool,
}

/// The outputs that one step computes: one phase of each spatial axis.
pub(crate) struct Region<'w> {
    axes: &'w [Axis],
    phases: Vec<&'w Phase>,
}

/// Returns true if `op` is dilated so much that most of its taps read padding, as in atrous pyramid pooling.
pub(crate) fn reads_mostly_padding(op: Op<'_>) -> bool {
    let is_sparse = |axis: usize| {
        let dilation = op.ints_attr(Name::Dilation)[axis];
        dilation > op.ints_attr(Name::Stride)[axis]
            && dilation > op.operand(0).dim(1 + axis) / 2
            && op.ints_attr(Name::Pad)[2 * axis] >= dilation
    };
    matches!(op.kind(), OpKind::Conv2d | OpKind::DepthwiseConv2d) && is_sparse(0) && is_sparse(1)
}

impl Window {
    /// Returns `None` if the windows are so sparse or so diverse that the reference kernel is better.
    pub fn new(op: Op<'_>, mode: PaddingMode) -> Option<Self> {
        let (input, output) = (get_spec(op.operand(0)), get_spec(op.result(0)));
        let spatial_axes = 1..input.shape.len() - 1;
        let kernel = match op.kind() {
            OpKind::MatMul => vec![1],
            OpKind::AvgPool2d | OpKind::MaxPool2d => to_sizes(op.ints_attr(Name::Kernel)),
            OpKind::DepthwiseConv2d => get_spec(op.operand(1)).shape[..2].to_vec(),
            _ => get_spec(op.operand(1)).shape[spatial_axes.clone()].to_vec(),
        };
        let lists @ [strides, dilations, pads, out_pads] =
            [Name::Stride, Name::Dilation, Name::Pad, Name::OutPad]
                .map(|name| op.attr(name).map_or(&[][..], |_| op.ints_attr(name)));
        let tap_count = kernel.iter().try_fold(1_usize, |count, &size| count.checked_mul(size))?;
        if lists.concat().iter().any(|value| value.unsigned_abs() > MAX_ATTRIBUTE)
            || output.count() >= MAX_ELEMENTS
            || tap_count > MAX_TAPS
        {
            return None;
        }
        let is_gemm = matches!(op.kind(), OpKind::Conv2d | OpKind::Conv3d);
        let make_axis = |(index, axis): (usize, usize)| {
            let params = AxisParams {
                input_size: input.shape[axis],
                output_size: output.shape[axis],
                kernel_size: kernel[index],
                stride: *strides.get(index).unwrap_or(&1) as usize,
                dilation: *dilations.get(index).unwrap_or(&1) as usize,
                pad_before: *pads.get(2 * index).unwrap_or(&0) as usize,
            };
            match (op.kind(), mode) {
                (OpKind::TransposeConv2d, _) => Some(Axis::transposed(params, out_pads[2 * index])),
                (_, PaddingMode::Skipped) => Axis::unpadded(params, is_gemm),
                (kind, PaddingMode::Stored { output_tile }) => {
                    Some(Axis::padded(params, output_tile, kind == OpKind::AvgPool2d))
                }
            }
        };
        let axes = spatial_axes.enumerate().map(make_axis).collect::<Option<_>>()?;
        let window = Self { axes, skips_padding: mode == PaddingMode::Skipped };
        let padded_count =
            window.padding().pad_shape(&input.shape).into_iter().fold(1, usize::saturating_mul);
        let region_count =
            window.axes.iter().map(|axis| axis.phases.len()).fold(1, usize::saturating_mul);
        let is_compact = padded_count <= 4 * (input.count() + output.count()) + (1 << 16);
        // The regions of a transposed convolution partition the taps.
        let has_few_taps = op.kind() == OpKind::TransposeConv2d
            || region_count.saturating_mul(tap_count) <= MAX_TOTAL_TAPS;
        (region_count <= MAX_REGIONS && has_few_taps && is_compact && padded_count < MAX_ELEMENTS)
            .then_some(window)
    }

    /// The padding that must be stored around the input.
    pub fn padding(&self) -> Padding {
        let (none, spatial) = ([AxisPadding::default()], self.axes.iter().map(|axis| axis.padding));
        Padding { axes: none.into_iter().chain(spatial).chain(none).collect_vec() }
    }

    pub fn list_regions(&self) -> Vec<Region<'_>> {
        let combinations = self.axes.iter().fold(vec![Vec::new()], |outer, axis| {
            let extend = |phases: Vec<_>| {
                axis.phases.iter().map(move |phase| [&phases[..], &[phase]].concat())
            };
            outer.into_iter().flat_map(extend).collect_vec()
        });
        combinations.into_iter().map(|phases| Region { axes: &self.axes, phases }).collect_vec()
    }
}

impl AxisParams {
    /// Returns the kernel indices that lie inside the input for the output at `index`.
    fn find_valid_taps(self, index: usize) -> Range<usize> {
        let count_below =
            |end: usize| end.saturating_sub(index * self.stride).div_ceil(self.dilation);
        let end = count_below(self.pad_before + self.input_size).min(self.kernel_size);
        count_below(self.pad_before)..end
    }

    /// Returns a phase of the one output at `index`, whose window starts at the first of `taps`.
    fn make_phase(self, index: usize, taps: Range<usize>, divisor: usize) -> Phase {
        let make_tap = |index| Tap { offset: (index - taps.start) * self.dilation, index };
        Phase {
            first_output: index,
            output_count: 1,
            output_step: 1,
            first_input: index * self.stride + taps.start * self.dilation,
            input_step: self.stride,
            taps: taps.clone().map(make_tap).collect_vec(),
            divisor,
        }
    }
}

impl Axis {
    /// Every window has all taps. An average has a phase for each run of outputs with one divisor.
    fn padded(params: AxisParams, output_tile: usize, is_average: bool) -> Self {
        let AxisParams { input_size, output_size, kernel_size, stride, dilation, pad_before } =
            params;
        let mut phases: Vec<Phase> = Vec::new();
        if is_average {
            for index in 0..output_size {
                let divisor = params.find_valid_taps(index).len();
                match phases.last_mut() {
                    Some(last) if last.divisor == divisor => last.output_count += 1,
                    _ => phases.push(params.make_phase(index, 0..kernel_size, divisor)),
                }
            }
        } else {
            let first = params.make_phase(0, 0..kernel_size, kernel_size);
            phases.push(Phase { output_count: output_size, ..first });
        }
        let end = (output_size - 1) * stride + (kernel_size - 1) * dilation + 1;
        let extra_outputs = output_size.next_multiple_of(output_tile) - output_size;
        let after = end.saturating_sub(pad_before + input_size) + extra_outputs * stride;
        Self { kernel_size, padding: AxisPadding { before: pad_before, after }, phases }
    }

    /// Each phase has only the taps that lie inside the input. Returns `None` if a window has none, unless `allows_empty`.
    fn unpadded(params: AxisParams, allows_empty: bool) -> Option<Self> {
        let (mut phases, mut previous_taps) = (Vec::<Phase>::new(), 0..0);
        for index in 0..params.output_size {
            let taps = Some(params.find_valid_taps(index)).filter(|taps| !taps.is_empty());
            let taps = taps.or(allows_empty.then_some(0..0))?;
            let phase = || params.make_phase(index, taps.clone(), taps.len());
            match phases.last_mut() {
                Some(last) if previous_taps == taps => last.output_count += 1,
                // An empty window stays at the first input pixel.
                _ if taps.is_empty() => {
                    phases.push(Phase { first_input: params.pad_before, input_step: 0, ..phase() })
                }
                _ => phases.push(phase()),
            }
            previous_taps = taps;
        }
        phases.iter_mut().for_each(|phase| phase.first_input -= params.pad_before);
        Some(Self { kernel_size: params.kernel_size, padding: AxisPadding::default(), phases })
    }

    /// The polyphase form of a transposed convolution: outputs that are a stride apart use the same
    /// taps, and so are an ordinary convolution.
    fn transposed(params: AxisParams, out_pad: i64) -> Self {
        let AxisParams { input_size, output_size, kernel_size, stride, .. } = params;
        // The input index and the kernel index of each product of the output `first`.
        let list_sources = |first: usize| {
            let taps = (0..kernel_size).rev();
            taps.map(move |tap| (first as i64 - out_pad - tap as i64, tap))
                .filter(move |(distance, _)| distance % stride as i64 == 0)
                .map(move |(distance, tap)| (distance / stride as i64, tap))
        };
        let count_outputs = |first: usize| (output_size - first).div_ceil(stride);
        let first_outputs = 0..stride.min(output_size);
        let (mut start, mut end) = (0, input_size as i64);
        for first in first_outputs.clone() {
            for (source, _) in list_sources(first) {
                (start, end) = (start.min(source), end.max(source + count_outputs(first) as i64));
            }
        }
        let make_phase = |first| {
            let make_tap = |(source, index)| Tap { offset: (source - start) as usize, index };
            let taps = list_sources(first).map(make_tap).collect_vec();
            Phase {
                first_output: first,
                output_count: count_outputs(first),
                output_step: stride,
                first_input: 0,
                input_step: usize::from(!taps.is_empty()),
                taps,
                divisor: 1,
            }
        };
        let padding = AxisPadding { before: -start as usize, after: end as usize - input_size };
        Self { kernel_size, padding, phases: first_outputs.map(make_phase).collect_vec() }
    }
}

impl Region<'_> {
    /// Returns this region of a tensor that has the shape of the op's result.
    pub fn slice_output(&self, layout: &Layout) -> Layout {
        self.phases.iter().zip(1..).fold(layout.clone(), |layout, (phase, axis)| {
            layout.slice_axis(axis, phase.first_output, phase.output_count, phase.output_step)
        })
    }

    /// Returns the pixel of the `padded` input at which each output's window starts.
    pub fn slice_window_starts(&self, padded: &Layout) -> Layout {
        self.phases.iter().zip(1..).fold(padded.clone(), |layout, (phase, axis)| {
            layout.slice_axis(axis, phase.first_input, phase.output_count, phase.input_step)
        })
    }

    /// Returns the taps with their byte offsets in the `padded` input and their flattened indices.
    pub fn list_taps(&self, padded: &Layout) -> Vec<Tap> {
        let axes = self.axes.iter().zip(&self.phases).zip(&padded.strides[1..]);
        axes.fold(vec![Tap { offset: 0, index: 0 }], |outer, ((axis, phase), stride)| {
            let expand = |outer: Tap| {
                phase.taps.iter().map(move |tap| Tap {
                    offset: outer.offset + tap.offset * stride,
                    index: outer.index * axis.kernel_size + tap.index,
                })
            };
            outer.into_iter().flat_map(expand).collect_vec()
        })
    }

    /// Returns the kernel indices along each spatial axis, for a window that is not transposed.
    pub fn list_kernel_ranges(&self) -> Vec<Range<usize>> {
        let get_range =
            |taps: &[Tap]| taps.first().map_or(0..0, |tap| tap.index..tap.index + taps.len());
        self.phases.iter().map(|phase| get_range(&phase.taps)).collect_vec()
    }

    /// The number of inputs that each output of an average pool averages.
    pub fn divisor(&self) -> usize {
        self.phases.iter().map(|phase| phase.divisor).product()
    }
}
