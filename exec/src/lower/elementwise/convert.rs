//! Steps that convert a tensor to and from the compute type of another kernel.

use super::program::{assign_program_output, emit_program, supports_output};
use super::space::IterationSpace;
use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::analysis::padding::Padding;
use crate::collect::CollectVec;
use crate::expr::graph::ExprGraph;
use crate::expr::node::{Source, TypedValue};
use crate::expr::program::Program;
use crate::lir::metadata::StepMetadata;
use crate::lir::view::Int8Encoding::Signed;
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::destination::allocate_window_input;
use crate::spec::element_name;
use tosa_dialect::{Op, Value};
use tosa_runtime::kernels::elementwise::operations::SubI32;
use tosa_runtime::types::ElementType::{self, F8E4M3, F8E5M2, F32, I32};

/// Returns `value` as `f32` or `i32`.
pub(in crate::lower) fn emit_widening<'m>(cx: &mut Context<'m>, value: Value<'m>) -> View {
    let element = if get_spec(value).element.is_float() { F32 } else { I32 };
    emit_conversion(cx, value, 0, element, None)
}

/// Returns `value` minus its `zero_point`, as the type `element`, which must fit that. If `padded_op` is given, the
/// result is written inside the padding that this op needs.
pub(in crate::lower) fn emit_conversion<'m>(
    cx: &mut Context<'m>,
    value: Value<'m>,
    zero_point: i32,
    element: ElementType,
    padded_op: Option<(Op<'m>, &Padding)>,
) -> View {
    let (view, source_type) = (cx.materialize(value), get_spec(value).element);
    if source_type == element && zero_point == 0 {
        return view;
    }
    let (space, mut graph) = (IterationSpace::of_layout(&view.layout), ExprGraph::default());
    let input = graph.add_load(Source::View(view), source_type);
    let node = match source_type {
        F8E4M3 | F8E5M2 => {
            let table = (0..256).flat_map(|bits| (source_type.decode(bits) as f32).to_le_bytes());
            let indices = graph.add_byte_form(input).node;
            graph.add_lookup(indices, table.collect_vec())
        }
        _ if zero_point == 0 => input.node,
        _ => graph.add_immediate_op(&SubI32, input.node, zero_point.into()),
    };
    let result = graph.add_narrowing(TypedValue::exact(node, element), Signed);
    let layout = space.make_layout(&space.shape, element.size());
    let supports_layout = |interior: &Layout| supports_output(&space, interior);
    let output = allocate_window_input(cx, layout, Signed, padded_op, supports_layout);
    let metadata = StepMetadata::of_transfer(&make_conversion_label(input.element, element), value);
    emit_program(
        &mut cx.builder,
        Program { graph, result, metadata, subject: value },
        &space,
        &output,
    );
    output
}

/// Defines `value` by converting `wide`, which is `f32`.
pub(in crate::lower) fn emit_narrowing<'m>(cx: &mut Context<'m>, value: Value<'m>, wide: View) {
    let (element, space, mut graph) =
        (get_spec(value).element, IterationSpace::of_layout(&wide.layout), ExprGraph::default());
    let input = graph.add_load(Source::View(wide), F32);
    let result = graph.add_narrowing(TypedValue::exact(input.node, element), Signed);
    let metadata = StepMetadata::new(make_conversion_label(F32, element), &[value], &[value]);
    let output = assign_program_output(cx, value, &space);
    emit_program(
        &mut cx.builder,
        Program { graph, result, metadata, subject: value },
        &space,
        &output,
    );
}

pub(super) fn make_conversion_label(from: ElementType, to: ElementType) -> String {
    format!("convert {}->{}", element_name(from), element_name(to))
}
