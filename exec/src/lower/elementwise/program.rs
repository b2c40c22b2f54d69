//! Makes a step of an expression graph: prepares its inputs, and merges the axes of its iteration space.

use super::short_rows::{MIN_REPEATED_USES, merge_matrices, merge_short_rows};
use super::space::IterationSpace;
use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use crate::expr::blocks::{Operands, ReductionAxis};
use crate::expr::liveness::find_live_nodes;
use crate::expr::node::{NodeKind, Source};
use crate::expr::program::Program;
use crate::expr::regalloc::compile_graph;
use crate::lir::builder::Builder;
use crate::lir::op::{ElementwiseOp, LirKind};
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::{emit_relayout, has_short_runs};
use crate::lower::destination::{OutputConstraints, assign_output};
use crate::lower::scalar::program::emit_scalar_program;
use tosa_dialect::Value;
use tosa_runtime::kernels::elementwise::fused::FUSED_RANK;
use tosa_runtime::simd::vector::LANES;

/// Returns true if a program over `space` can write `layout`, and does so in long runs.
pub(super) fn supports_output(space: &IterationSpace, layout: &Layout) -> bool {
    space.supports_layout(layout) && !has_short_runs(&layout.transpose(&space.order))
}

/// Assigns the memory of `value`, which a program computes over `space`.
pub(in crate::lower) fn assign_program_output<'m>(
    cx: &mut Context<'m>,
    value: Value<'m>,
    space: &IterationSpace,
) -> View {
    let spec = get_spec(value);
    let constraints = OutputConstraints {
        supports_layout: &|layout| supports_output(space, layout),
        default_layout: space.make_layout(&spec.shape, spec.element.size()),
        encoding: None,
    };
    assign_output(cx, value, constraints)
}

/// Adds a step that fills `output` with the result of `program`.
pub(in crate::lower) fn emit_program(
    builder: &mut Builder<'_>,
    program: Program<'_>,
    space: &IterationSpace,
    output: &View,
) {
    debug_assert!(space.supports_layout(&output.layout), "the output's rows are not contiguous");
    if builder.target.is_scalar && emit_scalar_program(builder, &program, space, output).is_some() {
        return;
    }
    let Program { graph, result, metadata, subject } = program;
    let mut views = vec![output.broadcast(&space.shape)];
    let is_live = find_live_nodes(&graph, result);
    // Instructions are in node order, so this is the order in which the kernel numbers its checks.
    let live_checks = graph.checks.iter().filter(|&&(node, _)| is_live[node]);
    let metadata = metadata.with_checked_ops(live_checks.map(|&(_, op)| op));
    for (node, is_live) in graph.nodes.iter().zip(is_live) {
        if let (NodeKind::Input(source), true) = (&node.kind, is_live) {
            views.push(prepare_input(builder, source, node.lane_size, space, subject));
        }
    }
    let reduction = space.reduced_axis.map(|axis| match Some(axis) == space.innermost_axis() {
        true => ReductionAxis::Columns,
        false => ReductionAxis::Rows,
    });
    let reduces_across_rows = reduction == Some(ReductionAxis::Rows);
    let allows_in_place = !reduces_across_rows && output.layout.shape == space.shape;
    let layouts = merge_axes(&views.iter().map(|view| &view.layout).collect_vec(), space);
    let mut inputs =
        views.iter().zip(layouts).map(|(view, layout)| view.with_layout(layout)).collect_vec();
    match reduction {
        None => merge_short_rows(builder, subject, &mut inputs),
        Some(ReductionAxis::Rows) => merge_matrices(builder, subject, &mut inputs),
        Some(ReductionAxis::Columns) => {}
    }
    let output = inputs.remove(0);

    let (code, literals) = compile_graph(
        &graph,
        result,
        &Operands { output: &output, inputs: &inputs, reduction },
        builder.target,
    );
    let literals = (!literals.is_empty()).then(|| builder.store_constant(&literals));
    let columns = output.layout.row_length();
    let vector_count = output.layout.element_count() / columns * columns.div_ceil(LANES);
    let cycles = vector_count * (code.instructions.len() + inputs.len() + 2);
    let op = ElementwiseOp { code, literals, inputs, output, reduces_across_rows, allows_in_place };
    builder.push_parallel(LirKind::Elementwise(Box::new(op)), cycles, metadata);
}

/// Returns `layouts` with the kernel's rank. A reduced axis becomes the columns if it is the innermost, and
/// else the rows.
fn merge_axes(layouts: &[&Layout], space: &IterationSpace) -> Vec<Layout> {
    let Some(position) = space.order.iter().position(|&axis| Some(axis) == space.reduced_axis)
    else {
        return coalesce_selected_axes(layouts, &space.order)
            .into_iter()
            .map(|layout| layout.expand_rank(FUSED_RANK))
            .collect_vec();
    };
    let outer = coalesce_selected_axes(layouts, &space.order[..position]);
    let inner = coalesce_selected_axes(layouts, &space.order[position + 1..]);
    let join = |((mut merged, inner), layout): ((Layout, Layout), &&Layout)| {
        let (mut dimensions, axis) = (inner.dimensions().collect_vec(), space.order[position]);
        dimensions
            .insert(dimensions.len().saturating_sub(1), (layout.shape[axis], layout.strides[axis]));
        dimensions.into_iter().for_each(|(size, stride)| merged.push_axis(size, stride));
        merged.expand_rank(FUSED_RANK)
    };
    outer.into_iter().zip(inner).zip(layouts).map(join).collect_vec()
}

/// Returns a view of `source` that has the shape of `space`, and whose vectors can be loaded.
fn prepare_input(
    builder: &mut Builder<'_>,
    source: &Source<'_>,
    element_size: usize,
    space: &IterationSpace,
    subject: Value<'_>,
) -> View {
    let expand = |layout: &Layout| layout.clone().expand_rank(space.shape.len());
    let view = match source {
        Source::View(view) => view.with_layout(expand(&view.layout)),
        Source::Row(bytes) => builder
            .store_constant(bytes)
            .with_layout(expand(&Layout::dense(&[bytes.len() / element_size], element_size))),
        Source::Constant(constant) => {
            let (mut ordered, layout) = (constant.clone(), expand(&constant.layout));
            let layout = space.repeat_short_row(&layout).unwrap_or(layout);
            ordered.layout = layout.transpose(&space.order);
            builder.store_elements(&ordered, space.make_layout(&layout.shape, element_size))
        }
    };
    let is_per_row = space.innermost_axis().is_some_and(|axis| view.layout.strides[axis] == 0);
    let is_profitable = |repeated: &Layout| {
        MIN_REPEATED_USES * repeated.element_count() <= space.shape.iter().product()
    };
    let view = match space.repeat_short_row(&view.layout).filter(is_profitable) {
        None if is_per_row || space.supports_layout(&view.layout) => view,
        repeated => {
            let source = view.with_layout(repeated.unwrap_or(view.layout.clone()));
            emit_relayout(
                builder,
                subject,
                &source,
                space.make_layout(&source.layout.shape, element_size),
            )
        }
    };
    view.broadcast(&space.shape)
}
