//! Lowers `argmax`, with its input laid out to fill the vectors.

use crate::analysis::layout::Layout;
use crate::analysis::ops::{get_spec, has_supported_shapes};
use crate::expr::graph::ExprGraph;
use crate::expr::node::Source;
use crate::expr::program::Program;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::view::Int8Encoding;
use crate::lower::context::Context;
use crate::lower::copy::emit_relayout;
use crate::lower::elementwise::program::{assign_program_output, emit_program};
use crate::lower::elementwise::space::IterationSpace;
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{NanMode, Op, OpKind};
use tosa_runtime::kernels::argmax::KeyOrder;
use tosa_runtime::kernels::elementwise::operations::I32ToI64;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};
use tosa_runtime::types::ElementType::{Bf16, F16, F32, I8, I16, I32, I64};

/// With fewer elements, the reference kernel is faster.
const MIN_ELEMENTS: usize = 32;

/// Along a shorter axis, merging the lanes of each result costs more than a transpose.
pub(in crate::lower) const MIN_INNERMOST_LENGTH: usize = 3 * LANES;

pub(in crate::lower) fn lower_argmax<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    if op.kind() != OpKind::ArgMax || !has_supported_shapes(op) {
        return None;
    }
    let (value, result, axis) = (op.operand(0), op.result(0), op.axis());
    let (spec, row_count) = (get_spec(value), value.dim(axis) as usize);
    let is_supported = spec.count() >= MIN_ELEMENTS
        && i32::try_from(row_count).is_ok()
        && matches!(spec.element, I8 | I16 | I32 | F16 | Bf16 | F32)
        && matches!(get_spec(result).element, I32 | I64);
    let mut input = is_supported.then(|| cx.materialize(value))?;
    let (element_size, mut order) = (input.layout.element_size, input.layout.axis_order());
    let key_order = match spec.element.is_float() {
        true => KeyOrder::Floats {
            infinity: (spec.element.encode(f64::INFINITY) << (32 - 8 * element_size)) as i32,
            nan_key: if op.nan_mode() == NanMode::Propagate { i32::MAX } else { i32::MIN },
        },
        false => KeyOrder::Integers { sign_mask: i32::from(input.encoding.sign_mask()) << 24 },
    };
    let count_columns = |order: &[usize]| -> usize {
        order
            .iter()
            .rev()
            .take_while(|&&other| other != axis)
            .map(|&other| spec.shape[other])
            .product()
    };
    let min_length = MIN_INNERMOST_LENGTH.max(2 * VECTOR_BYTES / element_size);
    // Few columns would leave lanes idle, so the axis goes last if it is long, and else first.
    if count_columns(&order) < LANES {
        sort_by_key(&mut order, |&other| (other == axis) == (row_count >= min_length));
    }
    let layout = Layout::with_order(&spec.shape, element_size, &order);
    if !input.layout.is_equivalent(&layout.clone().with_offset(input.layout.offset)) {
        input = emit_relayout(&mut cx.builder, value, &input, layout);
    }
    let mut reduced_shape = spec.shape.clone();
    reduced_shape[axis] = 1;
    let indices = cx.builder.allocate(
        Layout::with_order(&reduced_shape, size_of::<i32>(), &order),
        Int8Encoding::Signed,
    );
    let column_count = count_columns(&order);
    let matrices = Layout::dense(
        &[spec.count() / row_count / column_count, row_count, column_count],
        element_size,
    );
    let input = input.with_layout(matrices.with_offset(input.layout.offset));
    let (kind, metadata) =
        (LirKind::ArgMax { key_order, input, output: indices.clone() }, StepMetadata::of_op(op));
    let indices = indices.with_layout(
        indices.layout.reshape(&get_spec(result).shape).expect("only an axis of size 1 is removed"),
    );
    if get_spec(result).element == I32 {
        cx.builder.push_parallel(kind, spec.count() / 8, metadata);
        cx.define_view(result, indices);
        return Some(());
    }
    cx.builder.push_parallel(kind, spec.count() / 8, metadata.clone().into_partial());
    let (space, mut graph) = (IterationSpace::of_layout(&indices.layout), ExprGraph::default());
    let narrow = graph.add_load(Source::View(indices), I32);
    let (wide, output) = (
        graph.add_sized_map(&I32ToI64, &[narrow.node], 8),
        assign_program_output(cx, result, &space),
    );
    emit_program(
        &mut cx.builder,
        Program { graph, result: wide, metadata, subject: result },
        &space,
        &output,
    );
    Some(())
}
