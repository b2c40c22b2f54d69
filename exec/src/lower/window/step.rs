//! Builds the LIR op for one region of a window group: selects the algorithm, and packs the weights for it.

use super::dynamic_weights::{prepare_dynamic_weights, prepare_integer_bias};
use super::kernel::{
    KernelConfig, configure_dwconv, configure_gemv, configure_igemm, configure_int8_winograd,
    configure_small_gemm, configure_winograd_1d, configure_winograd_2d,
};
use super::matrix::{adapt_algorithm, describe_compression};
use super::operands::get_padding_bits;
use super::weights::Weights;
use crate::algorithm::problem::ConvProblem;
use crate::algorithm::select::{Algorithm, Selection, select_algorithm};
use crate::analysis::ops::{is_pool, is_reindexing};
use crate::analysis::window::Region;
use crate::collect::CollectVec;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::builder::Builder;
use crate::lir::metadata::{StepMetadata, count_macs, make_label};
use crate::lir::view::{View, make_fill_pattern};
use crate::lir::window::{
    ChannelParams, Epilogue, Microkernel, WeightStrides, WindowKernel, WindowOp,
};
use crate::lower::context::Context;
use crate::pack::byte_pairs::{pack_pair_dwconv, pack_pair_gemm};
use crate::pack::float::{FloatFilter, pack_affines};
use crate::pack::int8::Int8Filter;
use crate::pack::panels::{PackedWeights, pack_uniform_params};
use tosa_runtime::microkernel::{KSegment, PANEL_CHANNELS, Requantize};
use tosa_runtime::simd::vector::LANES;

/// The tensors of a whole window op, with the channels last.
pub(super) struct WindowOperands {
    /// With its padding.
    pub input: View,
    pub output: View,
    pub residual: Option<View>,
    /// See [`ConvProblem::stage_channels`].
    pub stage_channels: Option<usize>,
}

pub(super) struct WindowStep {
    pub op: WindowOp,
    pub cycles: usize,
    pub metadata: StepMetadata,
}

pub(super) fn build_step<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    weights: &Weights,
    operands: &WindowOperands,
    region: &Region<'_>,
) -> WindowStep {
    let WindowOperands { input, output, residual, stage_channels } = operands;
    let slice_output = |view: &View| view.with_layout(region.slice_output(&view.layout));
    let problem = ConvProblem {
        input: input.clone(),
        window_starts: input.with_layout(region.slice_window_starts(&input.layout)),
        taps: region.list_taps(&input.layout),
        kernel_ranges: region.list_kernel_ranges(),
        output: slice_output(output),
        residual: residual.as_ref().map(slice_output),
        is_channelwise: group.is_channelwise(),
        group_size: group.group_size(),
        stage_channels: *stage_channels,
    };
    let average = matches!(weights, Weights::AveragePool)
        .then(|| Weights::average(group, region.divisor().max(1)));
    let weights = average.as_ref().unwrap_or(weights);
    let selection @ Selection { algorithm, merged_pixels } =
        select_algorithm(cx.builder.target, group.op, &problem, weights.describe(cx, group));
    let merged = &problem.merge_pixels(merged_pixels);
    let (channel_count, activation) =
        (merged.output_channels(), Epilogue::Activation(group.epilogue.to_activation()));

    let (config, channel_params, epilogue) = match weights {
        Weights::MaxPool | Weights::AveragePool => {
            let initial = make_fill_pattern(
                get_padding_bits(group),
                input.layout.element_size,
                input.encoding,
            );
            let params = pack_uniform_params(&mut cx.builder, initial);
            let unused =
                PackedWeights { view: params.view.clone(), strides: WeightStrides::default() };
            (
                configure_gemm(&cx.builder, merged, algorithm, merged.list_segments(), unused),
                params,
                Epilogue::None,
            )
        }
        Weights::Dynamic(affines) => {
            let packed = prepare_dynamic_weights(cx, group, merged);
            let (params, epilogue) = match group.compute_type {
                ComputeType::F32 => {
                    (pack_affines(&mut cx.builder, channel_count, affines), activation)
                }
                _ => (prepare_integer_bias(cx, group, channel_count), Epilogue::None),
            };
            (
                configure_gemm(&cx.builder, merged, algorithm, merged.list_segments(), packed),
                params,
                epilogue,
            )
        }
        Weights::Float(filter, affines) => {
            let params = pack_affines(&mut cx.builder, channel_count, affines);
            (configure_float(&mut cx.builder, merged, algorithm, filter), params, activation)
        }
        Weights::Matrix(matrix, affines) => {
            let params = pack_affines(&mut cx.builder, channel_count, affines);
            let (algorithm, segments) = adapt_algorithm(matrix, merged, algorithm);
            let packed = matrix.weights.clone();
            (configure_gemm(&cx.builder, merged, algorithm, segments, packed), params, activation)
        }
        Weights::Int16(filter) => {
            let packed = filter.pack_panels(&mut cx.builder, merged);
            (
                configure_gemm(&cx.builder, merged, algorithm, merged.list_segments(), packed),
                filter.pack_params(&mut cx.builder),
                Epilogue::None,
            )
        }
        Weights::Int8(filter) => {
            let requantize = filter
                .rescale
                .as_ref()
                .map(|rescale| group.epilogue.to_requantize(rescale.zero_point, output.encoding));
            let (config, params) =
                configure_int8(&mut cx.builder, &problem, selection, filter, requantize);
            (config, params, requantize.map_or(Epilogue::None, Epilogue::Requantize))
        }
    };
    let compression = match weights {
        Weights::Matrix(matrix, _) => describe_compression(matrix, merged),
        _ => None,
    };
    let KernelConfig {
        kernel,
        problem: ConvProblem { input, window_starts, output, residual, .. },
        weights,
        cycles,
    } = config;
    let metadata = describe_step(group, &kernel);
    WindowStep {
        op: WindowOp {
            kernel,
            input,
            window_starts,
            weights,
            compression,
            channel_params,
            epilogue,
            residual,
            output,
        },
        cycles,
        metadata,
    }
}

fn configure_float(
    builder: &mut Builder<'_>,
    problem: &ConvProblem,
    algorithm: Algorithm,
    filter: &FloatFilter,
) -> KernelConfig {
    match algorithm {
        Algorithm::Winograd2d => configure_winograd_2d(builder, problem, &filter.weights),
        Algorithm::Winograd1d(axis) => {
            configure_winograd_1d(builder, problem, &filter.weights, axis)
        }
        Algorithm::Dwconv(sliding) => {
            configure_dwconv(problem, sliding, filter.pack_sliding(builder, problem, sliding))
        }
        _ => {
            let packed = filter.pack_panels(builder, problem, algorithm.kr());
            configure_gemm(builder, problem, algorithm, problem.list_segments(), packed)
        }
    }
}

/// `problem` is the one before its pixels are merged.
fn configure_int8(
    builder: &mut Builder<'_>,
    problem: &ConvProblem,
    Selection { algorithm, merged_pixels }: Selection,
    filter: &Int8Filter,
    requantize: Option<Requantize>,
) -> (KernelConfig, ChannelParams) {
    use Microkernel::{U8S8MatrixGemm, U8S8PairGemm, U8S16Dwconv};
    let merged = &problem.merge_pixels(merged_pixels);
    let has_narrow_tiles =
        matches!(algorithm, Algorithm::Int8Winograd | Algorithm::Igemm(U8S8PairGemm | U8S16Dwconv));
    let mut matrix = match problem.is_channelwise {
        true => filter.arrange_channelwise(merged, !has_narrow_tiles),
        false => filter.arrange_gemm(problem, merged_pixels),
    };
    let config = match algorithm {
        Algorithm::Int8Winograd => configure_int8_winograd(builder, merged, filter),
        Algorithm::Dwconv(sliding) => {
            configure_dwconv(merged, sliding, matrix.pack_sliding(builder, sliding).view)
        }
        _ => {
            let packed = match algorithm {
                Algorithm::Igemm(U8S8PairGemm) => pack_pair_gemm(builder, &mut matrix),
                Algorithm::Igemm(U8S8MatrixGemm) => matrix.pack_matrix_gemm(builder),
                Algorithm::Igemm(U8S16Dwconv) => pack_pair_dwconv(builder, &matrix),
                _ if problem.is_channelwise => matrix.pack_dwconv(builder),
                _ => matrix.pack_gemm(builder, algorithm.kr()),
            };
            configure_gemm(builder, merged, algorithm, matrix.segments.clone(), packed)
        }
    };
    let tile_lanes = if has_narrow_tiles { LANES } else { PANEL_CHANNELS };
    (config, filter.pack_params(builder, &matrix, requantize, tile_lanes))
}

/// Configures an `algorithm` that reads its weights in panels.
fn configure_gemm(
    builder: &Builder<'_>,
    problem: &ConvProblem,
    algorithm: Algorithm,
    segments: Vec<KSegment>,
    weights: PackedWeights,
) -> KernelConfig {
    match algorithm {
        Algorithm::Gemv { microkernel, skips_zeros } => {
            configure_gemv(problem, microkernel, segments[0], weights.view, skips_zeros)
        }
        Algorithm::Igemm(microkernel) => {
            configure_igemm(builder.target, problem, microkernel, segments, weights, false)
        }
        Algorithm::SmallGemm => configure_small_gemm(problem, segments[0], weights),
        Algorithm::SparseIgemm => {
            configure_igemm(builder.target, problem, Microkernel::F32Gemm, segments, weights, true)
        }
        _ => unreachable!("Winograd and sliding kernels have their own weight formats"),
    }
}

pub(in crate::lower) fn describe_group(group: &WindowGroup<'_>) -> StepMetadata {
    let operands = group.op.operands().take(if is_pool(group.op) { 1 } else { 2 }).collect_vec();
    let label = make_label(group.ops().filter(|&op| !is_reindexing(op)));
    let metadata = StepMetadata::new(label, &operands, &[group.result()]).with_source(group.op);
    StepMetadata { mac_count: count_macs(group.op), ..metadata }
}

fn describe_step(group: &WindowGroup<'_>, kernel: &WindowKernel) -> StepMetadata {
    let metadata = describe_group(group);
    match kernel {
        WindowKernel::Winograd2d { .. }
        | WindowKernel::Winograd1d { .. }
        | WindowKernel::Int8Winograd { .. } => metadata.with_prefix("winograd"),
        WindowKernel::Igemm { skips_zeros: true, .. }
        | WindowKernel::Gemv { skips_zeros: true, .. } => metadata.with_prefix("sparse"),
        _ => metadata,
    }
}
