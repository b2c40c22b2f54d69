//! The driver: partitions a block, and lowers its groups and remaining ops in program order.

use super::context::Context;
use super::control::{lower_if, lower_variable_access, lower_while};
use super::elementwise::group::lower_elementwise_group;
use super::elementwise::slp::lower_slp_group;
use super::movement::lower_movement;
use super::movement::resize::lower_interpolation;
use super::movement::rows::lower_row_update;
use super::packed_gather::lower_packed_gather;
use super::reference::lower_to_reference;
use super::scalar::argmax::lower_scalar_argmax;
use super::scalar::bytewise::lower_bytewise_group;
use super::scalar::window::lower_scalar_window;
use super::special::argmax::lower_argmax;
use super::special::attention::lower_attention;
use super::special::byte_gemm::lower_byte_gemm;
use super::special::f64_gemm::lower_f64_gemm;
use super::special::fft::lower_fft;
use super::window::depth_first::lower_depth_first;
use super::window::group::lower_window_group;
use super::window::weights::{pack_or_read_weights, read_weights};
use crate::collect::CollectVec;
use crate::error::Error;
use crate::fusion::depth_first::Connection;
use crate::fusion::partition::{FusionGroup, Partition, partition_block};
use crate::fusion::window::WindowGroup;
use crate::lir::view::View;
use tosa_dialect::{Block, Op, OpKind, Traits, Value};

/// Lowers `block` with its arguments in the dense views `arguments`. Returns the values that it yields,
/// which are then bound to buffers.
pub(super) fn lower_block<'m>(
    cx: &mut Context<'m>,
    block: Block<'m>,
    arguments: &[View],
) -> Result<Vec<Value<'m>>, Error> {
    cx.with_block(block, |cx| {
        block
            .arguments()
            .zip(arguments)
            .for_each(|(value, view)| _ = cx.bind_buffer(value, view.buffer));
        let Partition { mut groups, input_paddings } = match cx.optimizes {
            true => partition_block(&mut cx.scope, cx.builder.target, &mut cx.states),
            false => Partition::default(),
        };
        cx.block.input_paddings = input_paddings;
        for op in block.ops() {
            match groups.remove(&op.id()) {
                Some(group) => lower_group(cx, group)?,
                None if cx.scope.is_unassigned(op) => lower_single_op(cx, op)?,
                None => {}
            }
        }
        Ok(block.terminator().into_iter().flat_map(|op| op.operands()).collect_vec())
    })
}

fn lower_group<'m>(cx: &mut Context<'m>, group: FusionGroup<'m>) -> Result<(), Error> {
    match group {
        FusionGroup::Window(group) => lower_window_or_its_ops(cx, &group)?,
        FusionGroup::DepthFirst(group) => {
            match (pack_or_read_weights(cx, &group.producer)?, read_weights(cx, &group.consumer)?) {
                (Some(producer), Some(consumer)) => {
                    lower_depth_first(cx, &group, &producer, &consumer)
                }
                _ => {
                    lower_window_or_its_ops(cx, &group.producer)?;
                    lower_connection(cx, &group.connection)?;
                    lower_window_or_its_ops(cx, &group.consumer)?;
                }
            }
        }
        FusionGroup::Attention(pattern) => lower_attention(cx, &pattern),
        FusionGroup::ByteGemm(op) => lower_byte_gemm(cx, op),
        FusionGroup::Slp(group) => lower_slp_group(cx, &group),
        FusionGroup::RowUpdate(update) => lower_row_update(cx, *update),
        FusionGroup::Interpolation(group) => lower_interpolation(cx, group),
        FusionGroup::Elementwise(group) => {
            if !cx.builder.target.is_scalar || lower_bytewise_group(cx, &group).is_none() {
                lower_elementwise_group(cx, &group);
            }
        }
    }
    Ok(())
}

/// Lowers the ops between two stages that could not be fused.
fn lower_connection<'m>(cx: &mut Context<'m>, connection: &Connection<'m>) -> Result<(), Error> {
    let group = connection.function.as_ref().map(|function| &function.group);
    for &op in &connection.ops {
        match group.filter(|group| group.ops.contains(&op)) {
            Some(group) if group.last_op() == op => lower_elementwise_group(cx, group),
            Some(_) => {}
            None => lower_single_op(cx, op)?,
        }
    }
    Ok(())
}

/// Only the values of its weights show whether a window group can have an optimized kernel.
fn lower_window_or_its_ops<'m>(cx: &mut Context<'m>, group: &WindowGroup<'m>) -> Result<(), Error> {
    if cx.builder.target.is_scalar && group.group_sum.is_none() && lower_scalar_window(cx, group)? {
        return Ok(());
    }
    match pack_or_read_weights(cx, group)? {
        Some(weights) => lower_window_group(cx, group, &weights),
        None => group.ops().try_for_each(|op| lower_single_op(cx, op))?,
    }
    Ok(())
}

fn lower_single_op<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Result<(), Error> {
    match op.kind() {
        _ if op.constant().is_some() => {}
        _ if op.has_traits(Traits::TERMINATOR) => {
            op.operands().for_each(|value| _ = cx.materialize_dense(value))
        }
        OpKind::CondIf => lower_if(cx, op, lower_block)?,
        OpKind::WhileLoop => lower_while(cx, op, lower_block)?,
        OpKind::VariableRead | OpKind::VariableWrite => lower_variable_access(cx, op)?,
        _ if cx.optimizes
            && [
                lower_packed_gather,
                lower_movement,
                lower_scalar_argmax,
                lower_argmax,
                lower_f64_gemm,
                lower_fft,
            ]
            .iter()
            .any(|lower| lower(cx, op).is_some()) => {}
        _ => lower_to_reference(cx, op)?,
    }
    Ok(())
}
