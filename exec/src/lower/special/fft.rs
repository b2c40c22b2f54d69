//! Lowers `fft2d` and `rfft2d` to a transform of matrix columns for each of their two axes.

use crate::analysis::layout::Layout;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec, has_supported_shapes};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::function::Storage;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::emit_copy;
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{Name, Op, OpKind};
use tosa_runtime::reference::fft::compute_twiddle;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};
use tosa_runtime::types::ElementType;

/// With fewer transforms side by side, the scratch memory would far exceed the tensors.
const MIN_COLUMNS: usize = LANES / 2;

pub(in crate::lower) fn lower_fft<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    if !matches!(op.kind(), OpKind::Fft2d | OpKind::Rfft2d) || !has_supported_shapes(op) {
        return None;
    }
    let (input, output) = (get_spec(op.operand(0)), get_spec(op.result(0)));
    let axes = [2, 1].into_iter().filter(|&axis| input.shape[axis] > 1).collect_vec();
    let is_supported = |&axis: &usize| {
        input.shape[axis].is_power_of_two()
            && input.shape[axis] <= MAX_LIST_LENGTH
            && output.count() / output.shape[axis] >= MIN_COLUMNS
    };
    let is_f32 =
        op.operands().chain(op.results()).all(|value| get_spec(value).element == ElementType::F32);
    if !is_f32 || axes.is_empty() || !axes.iter().all(is_supported) {
        return None;
    }
    let mut parts = op.operands().map(|value| cx.materialize(value)).collect_vec();
    for &axis in &axes {
        let metadata = StepMetadata::of_op(op);
        let metadata = if axes.last() == Some(&axis) { metadata } else { metadata.into_partial() };
        parts = emit_transform(&mut cx.builder, op, &parts, axis, metadata).into();
    }
    op.results().zip(parts).for_each(|(result, part)| cx.define_view(result, part));
    Some(())
}

/// Transforms a tensor along `axis`. `parts` has its real part, and optionally its imaginary one.
fn emit_transform(
    builder: &mut Builder<'_>,
    op: Op<'_>,
    parts: &[View],
    axis: usize,
    metadata: StepMetadata,
) -> [View; 2] {
    let input = &parts[0].layout;
    let (row_count, column_count) = (input.shape[axis], input.element_count() / input.shape[axis]);
    let mut order = input.axis_order();
    sort_by_key(&mut order, |&other| other != axis);
    let mut layout = Layout::with_order(&input.shape, size_of::<f32>(), &order);
    // Rows that are a power of two apart would compete for a few cache sets.
    let row_stride =
        (column_count.div_ceil(LANES) | usize::from(column_count > 4 * LANES)) * VECTOR_BYTES;
    layout.strides[axis] = row_stride;
    let allocate = |builder: &mut Builder<'_>, row_count: usize| {
        View::new(
            builder.add_buffer(Storage::Arena, row_count * row_stride),
            layout.slice_axis(axis, 0, row_count, 1),
        )
    };
    let as_matrix = |view: &View| {
        let (shape, strides) =
            (vec![view.layout.shape[axis], column_count], vec![row_stride, size_of::<f32>()]);
        view.with_layout(Layout { shape, strides, ..view.layout })
    };
    let copy_part = |part| {
        let copy = allocate(builder, row_count);
        emit_copy(builder, op.operand(0), part, &copy);
        as_matrix(&copy)
    };
    let inputs = parts.iter().map(copy_part).collect_vec();
    let results = [(); 2].map(|()| allocate(builder, op.result(0).dim(axis) as usize));

    let is_inverse = op.kind() == OpKind::Fft2d && op.bool_attr(Name::Inverse);
    let twiddles = (0..row_count / 2).map(|index| compute_twiddle(index, row_count, is_inverse));
    let twiddles = builder
        .store_constant(&twiddles.map(|(cosine, sine)| [cosine as f32, sine as f32]).collect_vec());
    let cycles = 2 * column_count.div_ceil(LANES) * row_count * row_count.ilog2() as usize;
    builder.push_parallel(
        LirKind::Fft { inputs, twiddles, outputs: results.each_ref().map(as_matrix) },
        cycles,
        metadata,
    );
    results
}
