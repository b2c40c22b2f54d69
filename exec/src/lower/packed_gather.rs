//! Lowers a `gather` from a constant table that is compressed, or is also the weights of a product.

use super::context::Context;
use super::window::matrix::{find_weight_matrix, pack_weight_matrix};
use crate::analysis::matrix::{ConstantMatrix, find_matrix_operand};
use crate::analysis::ops::{get_spec, has_supported_shapes};
use crate::lir::metadata::StepMetadata;
use crate::lir::op::{LirKind, TypedView};
use crate::pack::matrix::{PackedMatrix, pack_matrix};
use tosa_dialect::{Op, OpKind};

/// With shorter groups, the kernel's time for each group exceeds that for its elements.
const MIN_GROUP_LENGTH: usize = 16;

/// The most products whose weights are compared with a table.
const MAX_TIE_CANDIDATES: usize = 8;

pub(super) fn lower_packed_gather<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    if op.kind() != OpKind::Gather || !has_supported_shapes(op) {
        return None;
    }
    let (table, result) = (op.operand(0), get_spec(op.result(0)));
    let is_dequantized = cx.scope.constants.get(table)?.get_deferred_op().is_some();
    if !cx.block.packed_tables.contains_key(&table.id()) {
        let packed = pack_table(cx, op, is_dequantized);
        cx.block.packed_tables.insert(table.id(), packed);
    }
    let PackedMatrix { weights, format, .. } = cx.block.packed_tables[&table.id()].clone()?;
    let indices = op.operand(1);
    let kind = LirKind::PackedGather {
        format,
        weights: weights.view,
        indices: TypedView {
            view: cx.materialize_dense(indices),
            element: get_spec(indices).element,
        },
        dequantized_element: is_dequantized.then_some(result.element),
        output: cx.allocate_value(op.result(0)),
    };
    cx.builder.push(kind, StepMetadata::of_op(op).with_checked_ops([op]));
    Some(())
}

/// Returns `None` if the table of `gather` is best stored as it is.
fn pack_table<'m>(
    cx: &mut Context<'m>,
    gather: Op<'m>,
    is_dequantized: bool,
) -> Option<PackedMatrix> {
    let mut table = ConstantMatrix::new(&cx.scope.constants, gather)?;
    let is_float = get_spec(gather.result(0)).element.is_float();
    if table.format.group_rows < MIN_GROUP_LENGTH || is_dequantized && !is_float {
        return None;
    }
    // A language model often has one matrix for its embeddings and its output projection.
    let shape = get_spec(gather.operand(0)).shape;
    let has_same_shape = |&op: &Op<'m>| {
        op.kind() != OpKind::Gather
            && find_matrix_operand(op).is_some_and(|(_, layout)| layout.shape == shape)
    };
    let is_tied = |weights: &ConstantMatrix<'m>, cache: &mut _| {
        let is_same_format = match is_dequantized {
            true => table.has_same_params(weights),
            false => {
                table.format.element == weights.format.element
                    && weights.format.group_rows >= MIN_GROUP_LENGTH
            }
        };
        is_same_format && table.has_same_elements(weights, cache)
    };
    let mut products = cx.scope.block.ops().filter(has_same_shape).take(MAX_TIE_CANDIDATES);
    let tied = products.find_map(|op| {
        let weights = find_weight_matrix(cx, op)?;
        is_tied(&weights, cx.builder.cache_mut()).then_some((op, weights))
    });
    if let Some((op, weights)) = tied {
        return Some(pack_weight_matrix(cx, op, &weights));
    }
    table.format.panel_channels = 1;
    (is_dequantized && table.format.is_compressed()).then(|| pack_matrix(&mut cx.builder, &table))
}
