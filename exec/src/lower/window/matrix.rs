//! Lowers products whose large constant weights are packed straight from the file, and in their own type.

use super::kernel::split_segments;
use crate::algorithm::problem::ConvProblem;
use crate::algorithm::select::Algorithm;
use crate::algorithm::winograd::{WinogradAxis, is_winograd_2d_profitable};
use crate::analysis::matrix::ConstantMatrix;
use crate::analysis::ops::get_spec;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::window::{Compression, Microkernel};
use crate::lower::context::Context;
use crate::pack::matrix::{PackedMatrix, pack_matrix};
use tosa_dialect::Op;
use tosa_runtime::microkernel::{KSegment, PANEL_CHANNELS};

/// With fewer output channels, most of a panel would be padding.
const MIN_CHANNELS: usize = PANEL_CHANNELS / 2;

/// The most pixels for which a GEMV each is faster than widening the weights once.
const MAX_GEMV_PIXELS: usize = 3;

/// The most pixels whose time is mostly that of widening the weights.
const MAX_WIDENING_BOUND_PIXELS: usize = 24;

/// KC of a compressed GEMM, for few and for many pixels. The first block stays in L1.
const COMPRESSED_KC: [usize; 2] = [64, 256];

/// Returns the float weights of the product `op`, if a GEMM can read them as a matrix.
pub(in crate::lower) fn find_weight_matrix<'m>(
    cx: &Context<'m>,
    op: Op<'m>,
) -> Option<ConstantMatrix<'m>> {
    let winograd_axis = WinogradAxis::select(op);
    let is_gemm = get_spec(op.operand(1)).element.is_float()
        && get_spec(op.result(0)).shape.last() >= Some(&MIN_CHANNELS)
        // Winograd's algorithm saves more time than smaller weights do.
        && !is_winograd_2d_profitable(op)
        && winograd_axis.is_none_or(|axis| !axis.has_large_gain);
    let matrix = is_gemm.then(|| ConstantMatrix::new(&cx.scope.constants, op))??;
    (winograd_axis.is_none() || matrix.format.is_compressed()).then_some(matrix)
}

/// Packs the weights of the product `op` once for all their users.
pub(in crate::lower) fn pack_weight_matrix<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    matrix: &ConstantMatrix<'m>,
) -> PackedMatrix {
    let entry = cx.block.packed_matrices.entry((op.operand(1).id(), op.kind()));
    entry.or_insert_with(|| pack_matrix(&mut cx.builder, matrix)).clone()
}

/// Returns `None` if the weights of `group` must be read as a filter instead.
pub(super) fn try_pack_weights<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
) -> Option<PackedMatrix> {
    if group.compute_type != ComputeType::F32
        || !group.has_constant_weights
        || group.is_channelwise()
    {
        return None;
    }
    let matrix = find_weight_matrix(cx, group.op)?;
    let [region] = &group.window.list_regions()[..] else { return None };
    let tap_count: usize = region.list_kernel_ranges().into_iter().map(|taps| taps.len()).product();
    if tap_count * get_spec(group.op.operand(0)).shape.last()? != matrix.format.row_count {
        return None;
    }
    let packed = pack_weight_matrix(cx, group.op, &matrix);
    (packed.is_finite || group.window.padding().is_zero()).then_some(packed)
}

/// Returns the number of output pixels that share one image of `matrix`.
fn count_pixels(matrix: &PackedMatrix, problem: &ConvProblem) -> usize {
    let (shape, first_axis) =
        (&problem.output.layout.shape, usize::from(matrix.weights.strides.image != 0));
    shape[first_axis..shape.len() - 1].iter().product()
}

fn runs_as_gemv(matrix: &PackedMatrix, problem: &ConvProblem) -> bool {
    matrix.allows_scaling_sums
        && count_pixels(matrix, problem) <= MAX_GEMV_PIXELS
        && problem.list_segments().len() == 1
}

/// Returns how a kernel reads `matrix`, if it is compressed.
pub(super) fn describe_compression(
    matrix: &PackedMatrix,
    problem: &ConvProblem,
) -> Option<Compression> {
    let compression =
        Compression { format: matrix.format, runs_as_gemv: runs_as_gemv(matrix, problem) };
    matrix.format.is_compressed().then_some(compression)
}

/// Returns the algorithm that reads `matrix` in place of the selected one, and its K segments.
pub(super) fn adapt_algorithm(
    matrix: &PackedMatrix,
    problem: &ConvProblem,
    algorithm: Algorithm,
) -> (Algorithm, Vec<KSegment>) {
    let segments = problem.list_segments();
    let is_gemv = matches!(algorithm, Algorithm::Gemv { .. }) && runs_as_gemv(matrix, problem);
    if is_gemv || !matrix.format.is_compressed() {
        return (algorithm, segments);
    }
    let kc = COMPRESSED_KC[usize::from(count_pixels(matrix, problem) > MAX_WIDENING_BOUND_PIXELS)];
    (Algorithm::Igemm(Microkernel::F32Gemm), split_segments(&segments, kc))
}
