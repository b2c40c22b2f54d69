//! Lowers an integer `argmax` to a scalar program: the least index at which the input equals its maximum.

use super::program::emit_scalar_program;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{get_spec, has_supported_shapes};
use crate::expr::graph::ExprGraph;
use crate::expr::node::Source;
use crate::expr::program::Program;
use crate::lir::metadata::StepMetadata;
use crate::lower::context::Context;
use crate::lower::elementwise::space::IterationSpace;
use tosa_dialect::{Op, OpKind};
use tosa_runtime::kernels::elementwise::operations::{EqualI32, Select32};
use tosa_runtime::kernels::elementwise::reductions::{MaxOfI32, MinOfI32};
use tosa_runtime::types::ElementType::{I8, I16, I32};

/// The indices are a constant, which a longer axis would make too large.
const MAX_LENGTH: i64 = 4096;

pub(in crate::lower) fn lower_scalar_argmax<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    (cx.builder.target.is_scalar && op.kind() == OpKind::ArgMax && has_supported_shapes(op))
        .then_some(())?;
    let (value, result, axis) = (op.operand(0), op.result(0), op.axis());
    let spec = get_spec(value);
    let has_types = matches!(spec.element, I8 | I16 | I32) && get_spec(result).element == I32;
    (has_types && value.dim(axis) <= MAX_LENGTH).then_some(())?;

    let mut index_shape = vec![1; spec.shape.len()];
    index_shape[axis] = spec.shape[axis];
    let indices = cx.builder.store_constant(&Vec::from_iter(0..spec.shape[axis] as i32));
    let indices = indices.with_layout(Layout::dense(&index_shape, size_of::<i32>()));
    let mut graph = ExprGraph::default();
    let x = graph.add_load(Source::View(cx.materialize(value)), spec.element).node;
    let max = graph.add_reduction(&MaxOfI32, x);
    let operands = [
        graph.add_map(&EqualI32, &[x, max]),
        graph.add_load(Source::View(indices), I32).node,
        graph.add_i32(i32::MAX.into()),
    ];
    let candidates = graph.add_map(&Select32, &operands);
    let first = graph.add_reduction(&MinOfI32, candidates);

    let output = cx.allocate_value(result);
    let output = output.with_layout(output.layout.clone().insert_axis(axis, 1));
    let space = IterationSpace { reduced_axis: Some(axis), ..IterationSpace::new(&spec.shape, []) };
    let program =
        Program { graph, result: first, metadata: StepMetadata::of_op(op), subject: value };
    emit_scalar_program(&mut cx.builder, &program, &space, &output)
}
