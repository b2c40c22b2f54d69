//! Lowers the ops that move elements without computing on them.

mod gather;
mod layout_ops;
pub(super) mod resize;
pub(super) mod rows;

use super::context::Context;
use crate::analysis::ops::{has_supported_shapes, is_view};
use tosa_dialect::{Op, OpKind};

/// Lowers `op` if it is such an op, and a view or an optimized kernel can compute it.
pub(super) fn lower_movement<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    match op.kind() {
        _ if !has_supported_shapes(op) => None,
        _ if is_view(op) => layout_ops::lower_view(cx, op),
        OpKind::Concat if cx.scope.is_lowerable_concat(op) => layout_ops::lower_concat(cx, op),
        OpKind::Pad => layout_ops::lower_pad(cx, op),
        OpKind::Reverse => layout_ops::lower_reverse(cx, op),
        OpKind::Tile => layout_ops::lower_tile(cx, op),
        OpKind::Gather => gather::lower_gather(cx, op).or_else(|| rows::lower_gather(cx, op)),
        OpKind::Scatter => rows::lower_scatter(cx, op),
        OpKind::Resize => resize::lower_resize(cx, op),
        _ => None,
    }
}
