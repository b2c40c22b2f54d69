//! Lowers expression graphs and copies to scalar programs.

use super::operands::push_scalar_op;
use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::collect::CollectVec;
use crate::expr::liveness::find_live_nodes;
use crate::expr::node::{NodeKind, Source};
use crate::expr::program::Program;
use crate::expr::scalar_nodes::{ScalarGraph, ScalarNode};
use crate::expr::scalar_passes::compile_passes;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::scalar::{ProgramOp, ScalarCoreOp};
use crate::lir::view::View;
use crate::lower::elementwise::space::IterationSpace;
use tosa_runtime::scalar_core::program::PROGRAM_RANK;

/// Adds a step that fills `output` with the result of `program`, if scalar programs have its operations.
pub(in crate::lower) fn emit_scalar_program(
    builder: &mut Builder<'_>,
    program: &Program<'_>,
    space: &IterationSpace,
    output: &View,
) -> Option<()> {
    let graph = ScalarGraph::translate(&program.graph, program.result)?;
    let is_live = find_live_nodes(&program.graph, program.result);
    let mut views = vec![output.broadcast(&space.shape)];
    for (node, _) in program.graph.nodes.iter().zip(&is_live).filter(|(_, is_live)| **is_live) {
        let view = match &node.kind {
            NodeKind::Input(Source::View(view)) => view.clone(),
            NodeKind::Input(Source::Row(bytes)) => builder
                .store_constant(bytes)
                .with_layout(Layout::dense(&[bytes.len() / node.lane_size], node.lane_size)),
            NodeKind::Input(Source::Constant(constant)) => {
                let layout = Layout::dense(&constant.layout.shape, node.lane_size);
                builder.store_elements(constant, layout)
            }
            _ => continue,
        };
        views.push(view.broadcast(&space.shape));
    }
    let layouts = views.iter().map(|view| &view.layout).collect_vec();
    let outer_axes =
        space.order.iter().copied().filter(|&axis| Some(axis) != space.reduced_axis).collect_vec();
    let merged = coalesce_selected_axes(&layouts, &outer_axes);
    for (view, mut layout) in views.iter_mut().zip(merged) {
        if let Some(axis) = space.reduced_axis {
            layout.push_axis(space.shape[axis], view.layout.strides[axis]);
        }
        view.layout = layout;
    }
    let checks = program.graph.checks.iter().filter(|&&(node, _)| is_live[node]);
    let metadata = program.metadata.clone().with_checked_ops(checks.map(|&(_, op)| op));
    push_program(builder, &graph, views, output.layout.shape == space.shape, metadata);
    Some(())
}

/// Adds a step that copies `input` to `output`, if both have the same encoding.
pub(in crate::lower) fn emit_scalar_copy(
    builder: &mut Builder<'_>,
    input: &View,
    output: &View,
    metadata: StepMetadata,
) -> Option<()> {
    (input.encoding == output.encoding).then_some(())?;
    let mut layouts =
        coalesce_selected_axes(&[&input.layout, &output.layout], &output.layout.axis_order());
    if layouts.iter().all(|layout| layout.strides.last() == Some(&layout.element_size)) {
        layouts.iter_mut().for_each(|layout| layout.element_size *= layout.pop_axis().0);
    }
    // Each run is copied in the widest units that are always aligned.
    let list_sizes =
        |layout: &Layout| [&layout.strides[..], &[layout.offset, layout.element_size]].concat();
    let unit_size =
        1 << layouts.iter().flat_map(list_sizes).fold(4, |bits, size| bits | size).trailing_zeros();
    for layout in &mut layouts {
        if layout.element_size > unit_size {
            layout.push_axis(layout.element_size / unit_size, unit_size);
            layout.element_size = unit_size;
        }
    }
    (layouts[0].rank() <= PROGRAM_RANK).then_some(())?;
    let views = vec![output.with_layout(layouts.remove(1)), input.with_layout(layouts.remove(0))];
    let graph =
        ScalarGraph { nodes: vec![ScalarNode::Input(0, unit_size)], ..ScalarGraph::default() };
    push_program(builder, &graph, views, false, metadata);
    Some(())
}

/// `views` are the output and then the inputs, with the rows along their last axis.
fn push_program(
    builder: &mut Builder<'_>,
    graph: &ScalarGraph,
    views: Vec<View>,
    allows_in_place: bool,
    metadata: StepMetadata,
) {
    let expand = |view: &View| view.with_layout(view.layout.clone().expand_rank(PROGRAM_RANK));
    let mut inputs = views.iter().map(expand).collect_vec();
    let is_varying =
        inputs.iter().map(|view| view.layout.remove_broadcast().row_length() > 1).collect_vec();
    let output = inputs.remove(0);
    let (instructions, register_count) =
        compile_passes(graph, &is_varying, output.layout.element_size);
    let tables = graph.tables.iter().map(|table| builder.store_constant(table)).collect_vec();
    let program =
        ProgramOp { instructions, register_count, output, inputs, tables, allows_in_place };
    push_scalar_op(builder, ScalarCoreOp::Program(program), metadata);
}
