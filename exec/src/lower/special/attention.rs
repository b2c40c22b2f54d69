//! Lowers an attention to one step, which reads its operands in place where their strides allow it.

use crate::analysis::attention::layouts::{RowLayout, get_default_layout, unify_layouts};
use crate::analysis::attention::pattern::AttentionPattern;
use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use crate::lir::attention::AttentionOp;
use crate::lir::metadata::{StepMetadata, count_macs};
use crate::lir::op::LirKind;
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::emit_relayout;
use crate::lower::destination::{OutputConstraints, assign_output};
use std::iter::zip;
use tosa_runtime::simd::vector::LANES;

/// The queries of the widest register tile.
const TILE_QUERIES: usize = 4 * LANES;

/// A task copies each key and value once. With this many queries that takes about 1% of its time.
const MAX_TASK_QUERIES: usize = 8 * TILE_QUERIES;

pub(in crate::lower) fn lower_attention<'m>(cx: &mut Context<'m>, pattern: &AttentionPattern<'m>) {
    let dense_output = Layout::of_value(pattern.result());
    let unify = |inputs: &[RowLayout], output: &Layout| {
        unify_layouts(inputs, &RowLayout::of_output(output)?)
    };
    let (mut inputs, mut row_layouts) = materialize_inputs(cx, pattern, false);
    if unify(&row_layouts, &dense_output).is_none() {
        (inputs, row_layouts) = materialize_inputs(cx, pattern, true);
    }
    let constraints = OutputConstraints {
        supports_layout: &|layout| unify(&row_layouts, layout).is_some(),
        default_layout: dense_output,
        encoding: None,
    };
    let output = assign_output(cx, pattern.result(), constraints);
    let layouts = unify(&row_layouts, &output.layout).expect("the output has a supported layout");
    let mut views =
        zip(inputs.iter().chain([&output]), layouts).map(|(view, layout)| view.with_layout(layout));
    let mut take_view = || views.next().expect("each operand has a view");
    let depths = pattern.matmuls[0].operand(0).dim(2) + pattern.matmuls[1].operand(1).dim(2);
    let resident_queries =
        cx.builder.target.resident_bytes() / (depths as usize * size_of::<f32>());
    let op = AttentionOp {
        queries: take_view(),
        keys: take_view(),
        values: take_view(),
        query_scale: pattern.query_scale,
        score_ops: pattern
            .score_ops
            .iter()
            .map(|op| (op.op, op.mask.map(|_| take_view())))
            .collect_vec(),
        is_safe_softmax: pattern.is_safe_softmax,
        output: take_view(),
        queries_per_task: resident_queries
            .next_multiple_of(TILE_QUERIES)
            .clamp(TILE_QUERIES, MAX_TASK_QUERIES),
    };
    let metadata = StepMetadata {
        mac_count: pattern.matmuls.map(count_macs).into_iter().fold(0, u64::saturating_add),
        ..StepMetadata::new("attention", &pattern.list_inputs(), &[pattern.result()])
    };
    let scores = get_spec(pattern.matmuls[0].result(0)).count();
    let cycles = scores.saturating_mul(depths as usize / LANES + 1);
    cx.builder.push_parallel(LirKind::Attention(Box::new(op)), cycles, metadata);
}

/// Returns a view of each input, and its layout for the kernel. An input gets its default layout if
/// `uses_defaults` is set, or if the kernel cannot read the view that it has.
fn materialize_inputs<'m>(
    cx: &mut Context<'m>,
    pattern: &AttentionPattern<'m>,
    uses_defaults: bool,
) -> (Vec<View>, Vec<RowLayout>) {
    let materialize = |(index, value)| {
        let view = cx.materialize(value);
        if let Some(layout) =
            RowLayout::of_input(pattern, index, &view.layout).filter(|_| !uses_defaults)
        {
            return (view, layout);
        }
        let view = match get_default_layout(pattern, index) {
            layout if layout.is_dense() => cx.materialize_dense(value),
            layout => emit_relayout(&mut cx.builder, value, &view, layout),
        };
        let layout = RowLayout::of_input(pattern, index, &view.layout);
        (view, layout.expect("the matcher has checked the default layouts"))
    };
    pattern.list_inputs().into_iter().enumerate().map(materialize).unzip()
}
