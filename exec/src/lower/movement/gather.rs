//! Lowers gathers with constant indices. Exporters write upsampling, strided slices and the like as gathers
//! of single elements. Their indices are mostly separable, so whole pixels can be copied, or nothing at all.

use crate::algorithm::copy::estimate_strided_cycles;
use crate::analysis::indices::SeparableIndices;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec, is_reindexing};
use crate::collect::CollectVec;
use crate::lir::metadata::{StepMetadata, make_label};
use crate::lir::op::LirKind;
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::BYTES_PER_CYCLE;
use crate::lower::destination::{OutputConstraints, assign_output};
use crate::lower::shuffle::{AxisOffsets, ShufflePlan};
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{Op, OpKind, Value};
use tosa_runtime::kernels::movement::copy::COPY_RANK;

pub(super) fn lower_gather<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (values, indices) =
        (get_spec(op.operand(0)), cx.scope.constants.read_numbers::<i64>(op.operand(1))?);
    // The `gather` kernel copies longer rows well enough, and reports indices that are out of bounds.
    let [image_count, row_count, 1] = values.shape[..] else { return None };
    if values.count() > MAX_LIST_LENGTH
        || indices.iter().any(|index| !(0..row_count as i64).contains(index))
    {
        return None;
    }
    let is_fusable = |&user: &Op<'m>| {
        user.kind() == OpKind::Reshape && is_reindexing(user) && cx.scope.is_unassigned(user)
    };
    let reshape = op.result(0).single_use().map(|usage| usage.op).filter(is_fusable);
    let (result, input) =
        (reshape.unwrap_or(op).result(0), cx.materialize_in_any_shape(op.operand(0)));
    let (offsets, indices_per_image) = (input.layout.list_offsets(), indices.len() / image_count);
    let get_address = |(position, &index): (usize, &i64)| {
        offsets[position / indices_per_image * row_count + index as usize]
    };
    let addresses = indices.iter().enumerate().map(get_address).collect::<Vec<_>>();
    emit_indexed_copy(
        cx,
        op,
        result,
        input,
        &SeparableIndices::decompose(&addresses, &get_spec(result).shape)?,
    )?;
    cx.scope.assign(reshape);
    Some(())
}

/// Defines `result` as the elements of `input` at the byte offsets `indices`, as a view if they are affine.
pub(super) fn emit_indexed_copy<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    result: Value<'m>,
    input: View,
    indices: &SeparableIndices,
) -> Option<()> {
    let (shape, element_size) = (get_spec(result).shape, input.layout.element_size);
    if let Some(strides) = (0..shape.len()).map(|axis| indices.find_stride(axis)).collect() {
        let layout =
            Layout { offset: input.layout.offset + indices.start, shape, strides, element_size };
        cx.define_view(result, input.with_layout(layout));
        return Some(());
    }
    u32::try_from(input.layout.extent()).ok()?;
    // An axis that is contiguous in the input goes last, and is copied in runs.
    let run_axis = (0..shape.len()).find(|&axis| indices.find_stride(axis) == Some(element_size));
    let mut axes = (0..shape.len()).filter(|&axis| Some(axis) != run_axis).collect_vec();
    let constraints = OutputConstraints {
        supports_layout: &|layout| run_axis.is_none_or(|axis| layout.is_contiguous(axis)),
        default_layout: Layout::with_order(
            &shape,
            element_size,
            &axes.iter().copied().chain(run_axis).collect_vec(),
        ),
        encoding: Some(input.encoding),
    };
    let output = assign_output(cx, result, constraints);

    sort_by_key(&mut axes, |&axis| shape[axis] > 1);
    let mut runs = output.layout.transpose(&axes).expand_rank(COPY_RANK);
    runs.element_size *= run_axis.map_or(1, |axis| shape[axis]);
    let metadata = StepMetadata::new(make_label([op]), &[op.operand(0)], &[result]);
    let cycles = output.layout.byte_count() / BYTES_PER_CYCLE;
    let offsets = axes.iter().map(|&axis| AxisOffsets::Listed(&indices.offsets[axis]));
    let offsets = std::iter::repeat_n(AxisOffsets::Strided(0), COPY_RANK - axes.len())
        .chain(offsets)
        .collect::<Vec<_>>();
    if let Some(plan) = ShufflePlan::new(&offsets, &runs, estimate_strided_cycles(&runs))
        && let Some(kind) =
            plan.build_step(&mut cx.builder, std::slice::from_ref(&input), indices.start, &output)
    {
        cx.builder.push_parallel(kind, cycles, metadata);
        return Some(());
    }
    let axis_offsets = || axes.iter().map(|&axis| &indices.offsets[axis]);
    let table = std::iter::repeat_n(&0, COPY_RANK - axes.len()).chain(axis_offsets().flatten());
    let kind = LirKind::IndexedCopy {
        input,
        start: indices.start,
        offsets: cx.builder.store_constant(&table.map(|&offset| offset as u32).collect::<Vec<_>>()),
        max_offset: axis_offsets().filter_map(|offsets| offsets.iter().max()).sum(),
        output: output.with_layout(runs),
    };
    cx.builder.push_parallel(kind, cycles, metadata);
    Some(())
}
