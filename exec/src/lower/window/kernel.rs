//! For each algorithm, orders the pixel axes of a problem and chooses how its work is split into tasks.

use crate::algorithm::dwconv::SlidingAxis;
use crate::algorithm::problem::ConvProblem;
use crate::algorithm::winograd::{Winograd2dSize, WinogradAxis};
use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::view::View;
use crate::lir::window::{Microkernel, WindowKernel};
use crate::pack::filter::Filter;
use crate::pack::int8::Int8Filter;
use crate::pack::panels::PackedWeights;
use crate::pack::winograd::{pack_int8_winograd, pack_winograd_1d, pack_winograd_2d};
use crate::target::Target;
use tosa_runtime::kernels::conv::igemm::{Blocking, MAX_BLOCK_PIXELS};
use tosa_runtime::kernels::conv::winograd::int8::INT8_WINOGRAD_MR;
use tosa_runtime::kernels::conv::winograd::transforms::{POINTS, TILE};
use tosa_runtime::kernels::conv::winograd::{TAP_COUNT_ORDER, TapGroup};
use tosa_runtime::microkernel::{KSegment, PANEL_BYTES, PANEL_CHANNELS, PANEL_VECTORS};
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The most output rows of one depthwise task.
const MAX_DWCONV_ROWS: usize = 14;

/// The most tiles of one task of F(4, 3). Each task reads all transformed weights.
const MAX_WINOGRAD_1D_TILES: usize = 4 * WINOGRAD_1D_MR;

/// The rows of the fastest register tile of its GEMMs.
const WINOGRAD_1D_MR: usize = 6;

/// The approximate duration of one task of a small GEMM.
const SMALL_GEMM_TASK_CYCLES: usize = 2048;

/// A multiple of the rows of each tile of a small GEMM.
const SMALL_GEMM_TASK_ROWS: usize = 48;

/// A kernel, and the problem with the axes that it iterates over.
pub(super) struct KernelConfig {
    pub kernel: WindowKernel,
    pub problem: ConvProblem,
    pub weights: View,
    pub cycles: usize,
}

/// Returns `problem` with `transform` applied to the layouts of its window starts, output and residual.
fn map_layouts(
    problem: &ConvProblem,
    transform: impl FnOnce(&[&Layout]) -> Vec<Layout>,
) -> ConvProblem {
    let mut mapped = problem.clone();
    let mut views = [&mut mapped.window_starts, &mut mapped.output]
        .into_iter()
        .chain(&mut mapped.residual)
        .collect_vec();
    let layouts = transform(&views.iter().map(|view| &view.layout).collect_vec());
    views.iter_mut().zip(layouts).for_each(|(view, layout)| view.layout = layout);
    mapped
}

/// Returns `problem` with these pixel `axes`, after axes of size 1 up to `pixel_rank`.
fn select_axes(problem: &ConvProblem, axes: &[usize], pixel_rank: usize) -> ConvProblem {
    let axes = [axes, &[problem.output.layout.rank() - 1]].concat();
    map_layouts(problem, |layouts| {
        layouts
            .iter()
            .map(|layout| layout.transpose(&axes).expand_rank(pixel_rank + 1))
            .collect_vec()
    })
}

/// Returns `problem` with an axis of images and three axes of pixels, as few of them in use as possible.
fn coalesce_pixels(problem: &ConvProblem, keeps_images: bool) -> ConvProblem {
    map_layouts(problem, |layouts| {
        let (first_axis, channel_axis) = (usize::from(keeps_images), layouts[0].rank() - 1);
        let merged = coalesce_selected_axes(layouts, &Vec::from_iter(first_axis..channel_axis));
        let complete = |(pixels, layout): (Layout, &&Layout)| {
            let mut pixels = pixels.expand_rank(4);
            if keeps_images {
                (pixels.shape[0], pixels.strides[0]) = (layout.shape[0], layout.strides[0]);
            }
            pixels.push_axis(layout.shape[channel_axis], layout.strides[channel_axis]);
            pixels
        };
        merged.into_iter().zip(layouts).map(complete).collect_vec()
    })
}

pub(super) fn configure_igemm(
    target: &Target,
    problem: &ConvProblem,
    microkernel: Microkernel,
    segments: Vec<KSegment>,
    weights: PackedWeights,
    skips_zeros: bool,
) -> KernelConfig {
    let problem = match problem.is_depth_first() {
        true => map_layouts(problem, |layouts| {
            layouts.iter().map(|&layout| layout.clone().insert_axis(1, 1)).collect_vec()
        }),
        false => coalesce_pixels(problem, weights.strides.image != 0),
    };
    let kc = if microkernel.has_k_blocks() { target.kc() } else { usize::MAX };
    let segments = if microkernel.is_gemm() { split_segments(&segments, kc) } else { segments };
    let [image_count, depth, height, width] = problem.output.layout.leading_shape();
    let (pixel_count, vector_count) =
        (depth * height * width, microkernel.count_vectors(problem.output_channels()));
    let (k, panel_count) = (
        segments.iter().map(|segment| segment.length).sum::<usize>(),
        vector_count.div_ceil(PANEL_VECTORS),
    );
    let is_resident = k * panel_count * PANEL_BYTES <= target.resident_bytes();
    let task_channels = problem.stage_channels.unwrap_or(problem.output_channels());
    // Few pixels keep a task's inputs in L1 for all its panels.
    let max_tiles = if is_resident && microkernel.count_vectors(task_channels) > PANEL_VECTORS {
        4
    } else {
        MAX_BLOCK_PIXELS / target.tile_rows
    };
    let task_count = if pixel_count <= MAX_BLOCK_PIXELS {
        1
    } else {
        pixel_count.div_ceil(max_tiles * target.tile_rows)
    };
    let k_block_count = k.div_ceil(kc).max(1);
    let blocking = Blocking {
        pixels_per_task: pixel_count
            .div_ceil(task_count)
            .next_multiple_of(target.tile_rows)
            .min(pixel_count),
        // All panels of a sparse GEMM share a task's search for zeros.
        panels_per_task: if is_resident || skips_zeros { panel_count } else { 1 },
        segments_per_block: segments.len().div_ceil(k_block_count),
        prefetches_weights: microkernel.is_gemm()
            && pixel_count > if is_resident { 4 } else { 1 }
            && (!is_resident || task_count <= 3),
    };
    // A few pixels are bound by loading the weights, not by their products.
    let cycles = image_count * pixel_count.max(4) * vector_count * (k + 4) / 2;
    let kernel = WindowKernel::Igemm {
        microkernel,
        segments,
        weight_strides: weights.strides,
        blocking,
        skips_zeros,
    };
    KernelConfig { kernel, problem, weights: weights.view, cycles }
}

/// Splits the segments that are longer than `kc`. A window without taps gets an empty segment.
pub(super) fn split_segments(segments: &[KSegment], kc: usize) -> Vec<KSegment> {
    let split = |&KSegment { offset, length }: &KSegment| {
        let step = length.div_ceil(length.div_ceil(kc).max(1)).max(1).next_multiple_of(LANES);
        (0..length).step_by(step).map(move |start| KSegment {
            offset: offset + 4 * start,
            length: step.min(length - start),
        })
    };
    let segments = segments.iter().flat_map(split).collect_vec();
    if segments.is_empty() { vec![KSegment { offset: 0, length: 0 }] } else { segments }
}

pub(super) fn configure_gemv(
    problem: &ConvProblem,
    microkernel: Microkernel,
    segment: KSegment,
    weights: View,
    skips_zeros: bool,
) -> KernelConfig {
    // The step is bound by loading the weights.
    let cycles = 2 * segment.length * problem.output_channels().div_ceil(LANES);
    let kernel = WindowKernel::Gemv { microkernel, segment, skips_zeros };
    KernelConfig { kernel, problem: select_axes(problem, &[], 0), weights, cycles }
}

pub(super) fn configure_small_gemm(
    problem: &ConvProblem,
    segment: KSegment,
    PackedWeights { view: weights, strides }: PackedWeights,
) -> KernelConfig {
    let keeps_images = strides.image != 0;
    let axes = [if keeps_images { 0 } else { 2 }, 3];
    let problem = select_axes(&coalesce_pixels(problem, keeps_images), &axes, 2);
    let row_cycles = segment.length + 2;
    let kernel = WindowKernel::SmallGemm {
        segment,
        weight_strides: [strides.image, strides.last_panel_row],
        rows_per_task: (SMALL_GEMM_TASK_CYCLES / row_cycles + 1)
            .next_multiple_of(SMALL_GEMM_TASK_ROWS),
    };
    let cycles = problem.output.layout.element_count() / problem.output_channels() * row_cycles;
    KernelConfig { kernel, problem, weights, cycles }
}

pub(super) fn configure_dwconv(
    problem: &ConvProblem,
    sliding: SlidingAxis,
    weights: View,
) -> KernelConfig {
    let (row_axis, output) = (3 - sliding.axis, &problem.output.layout);
    let kernel = WindowKernel::Dwconv {
        group_size: problem.group_size,
        window_width: sliding.window_width,
        window_height: sliding.window_height,
        row_stride: sliding.get_tap_offset(problem, 0, 1),
        rows_per_task: output.shape[row_axis]
            .div_ceil(output.shape[row_axis].div_ceil(MAX_DWCONV_ROWS)),
    };
    let taps_per_cycle = if output.element_size == 1 { 1 } else { 2 };
    let cycles =
        output.byte_count().div_ceil(VECTOR_BYTES) * (problem.taps.len() + 4) / taps_per_cycle;
    KernelConfig {
        kernel,
        problem: select_axes(problem, &[0, row_axis, sliding.axis], 3),
        weights,
        cycles,
    }
}

pub(super) fn configure_winograd_2d(
    builder: &mut Builder<'_>,
    problem: &ConvProblem,
    filter: &Filter<f32>,
) -> KernelConfig {
    let size @ Winograd2dSize { tile_count, input_channels, output_vectors } =
        Winograd2dSize::new(&problem.output.layout.shape, filter.input_channels);
    let (weights, transformed_weights) = pack_winograd_2d(builder, filter, size);
    let tile_bytes =
        POINTS * POINTS * 4 * (input_channels + filter.output_channels.min(PANEL_CHANNELS));
    let mut max_tiles = match transformed_weights {
        Some(_) => (builder.target.winograd_block_bytes() / tile_bytes).clamp(12, 24),
        None => 16,
    };
    if size.transformed_weight_bytes() <= builder.target.small_weight_bytes() {
        // Reading small weights more often keeps the scratch memory small beside the tensors.
        let tensor_bytes = tile_count * TILE * TILE * 4 * (input_channels + filter.output_channels);
        max_tiles = max_tiles.min(tensor_bytes / 3 / tile_bytes).max(8) / 4 * 4;
    }
    let task_count = ((tile_count + max_tiles / 4) / max_tiles).max(1);
    let granularity =
        if output_vectors >= PANEL_VECTORS && transformed_weights.is_some() { 1 } else { 4 };
    let tiles_per_task =
        tile_count.div_ceil(task_count).next_multiple_of(granularity).min(tile_count);
    let kernel = WindowKernel::Winograd2d { transformed_weights, tiles_per_task };
    KernelConfig { kernel, problem: problem.clone(), weights, cycles: size.estimate_cycles() }
}

pub(super) fn configure_int8_winograd(
    builder: &mut Builder<'_>,
    problem: &ConvProblem,
    filter: &Int8Filter,
) -> KernelConfig {
    let size = Winograd2dSize::new(&problem.output.layout.shape, filter.weights.input_channels);
    // Small weights are read again for every register tile, whose inputs and products then stay in L1.
    let max_tiles = match size.int8_weight_bytes() <= builder.target.small_weight_bytes() {
        true => INT8_WINOGRAD_MR,
        false => {
            let tile_bytes = POINTS * POINTS * (2 * size.input_channels + VECTOR_BYTES);
            (builder.target.winograd_block_bytes() / tile_bytes).clamp(16, 32)
        }
    };
    let task_count = size.tile_count.div_ceil(max_tiles);
    let tiles_per_task = size.tile_count.div_ceil(task_count).next_multiple_of(INT8_WINOGRAD_MR);
    KernelConfig {
        kernel: WindowKernel::Int8Winograd { tiles_per_task },
        problem: problem.clone(),
        weights: pack_int8_winograd(builder, filter),
        cycles: size.estimate_int8_cycles(),
    }
}

pub(super) fn configure_winograd_1d(
    builder: &mut Builder<'_>,
    problem: &ConvProblem,
    filter: &Filter<f32>,
    along: WinogradAxis,
) -> KernelConfig {
    let WinogradAxis { axis, dilation, group_step, tap_stride, tile_count, cycles, .. } = along;
    let (mut tap_groups, mut tap_indices) = (Vec::new(), Vec::new());
    for tap_count in TAP_COUNT_ORDER {
        for first in
            problem.taps.iter().filter(|tap| along.count_group_taps(tap.index) == tap_count)
        {
            tap_groups.push(TapGroup { offset: first.offset, tap_count });
            let indices = (0..tap_count).map(|tap| first.index + tap * group_step * tap_stride);
            tap_indices.push(Vec::from_iter(indices));
        }
    }
    let (weights, transformed_weights) =
        pack_winograd_1d(builder, filter, &tap_groups, &tap_indices);
    let task_count = tile_count.div_ceil(MAX_WINOGRAD_1D_TILES);
    let tiles_per_task = tile_count.div_ceil(task_count).next_multiple_of(WINOGRAD_1D_MR);
    let axes = (0..problem.output.layout.rank() - 1)
        .filter(|&other| other != axis)
        .chain([axis])
        .collect_vec();
    let kernel =
        WindowKernel::Winograd1d { transformed_weights, tap_groups, dilation, tiles_per_task };
    KernelConfig { kernel, problem: select_axes(problem, &axes, 4), weights, cycles }
}
