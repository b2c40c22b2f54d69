//! Matches a convolution whose result is too large for the cache and feeds only a depthwise convolution
//! or a pool.

use super::scope::Scope;
use super::unary_function::{UnaryFunction, match_unary_function};
use super::window::{ComputeType, WindowGroup};
use crate::algorithm::winograd::{WinogradAxis, is_winograd_2d_profitable};
use crate::analysis::constant::Constants;
use crate::analysis::layout::Layout;
use crate::analysis::matrix::ConstantMatrix;
use crate::analysis::ops::{get_spec, is_reindexing};
use crate::analysis::sparsity::follows_relu;
use crate::target::Target;
use tosa_dialect::{Op, OpKind, Use};
use tosa_runtime::microkernel::{DWCONV_TILE_WIDTH, PANEL_CHANNELS};
use tosa_runtime::types::ElementType;

/// The most ops between the two stages.
const MAX_CONNECTION_OPS: usize = 12;

/// The smallest `f32` image that is fused. Fusion can change the order of the consumer's taps, so this
/// does not depend on the target.
const MIN_FLOAT_BYTES: usize = 1 << 20;

/// The same for an image that is computed in blocks of channels, which need few bands and copies between them.
const MIN_BLOCKED_FLOAT_BYTES: usize = 128 << 10;

pub(crate) struct DepthFirstGroup<'m> {
    pub producer: WindowGroup<'m>,
    pub connection: Connection<'m>,
    pub consumer: WindowGroup<'m>,
}

/// The path from the first stage to the second.
pub(crate) struct Connection<'m> {
    /// Views that together are the identity, and the ops of `function`.
    pub ops: Vec<Op<'m>>,
    pub function: Option<UnaryFunction<'m>>,
    /// The channels that pass through both stages at a time.
    pub block_channels: usize,
}

/// Returns true if `group` is one step that can compute a range of image rows on its own.
fn runs_on_row_ranges(group: &WindowGroup<'_>) -> bool {
    let needs_no_conversion =
        |value| matches!(get_spec(value).element, ElementType::F32 | ElementType::I8);
    group.has_constant_weights
        && group.epilogue.residual.is_none()
        && !group.window.skips_padding
        && group.window.list_regions().len() == 1
        && [group.op.operand(0), group.result()].into_iter().all(needs_no_conversion)
}

/// If `producer` can be the first stage, returns its connection and the op that uses the result of that.
pub(super) fn match_producer<'m>(
    scope: &Scope<'m>,
    producer: &WindowGroup<'m>,
    target: &Target,
) -> Option<(Connection<'m>, Op<'m>)> {
    let (op, mut value, constants) = (producer.op, producer.result(), &scope.constants);
    if op.kind() != OpKind::Conv2d {
        return None;
    }
    let shape = get_spec(op.result(0)).shape;
    let [_, height, width, channel_count] = shape[..] else { return None };
    let is_float = producer.compute_type == ComputeType::F32;
    // All panels of a sparse GEMM share its search for zeros, so those stay together.
    let has_blocks =
        is_float && channel_count > PANEL_CHANNELS && !follows_relu(constants, op.operand(0));
    // A fused depthwise window cannot slide down the columns, as it otherwise would in a tall and narrow image.
    let is_wide = width >= height.min(3 * DWCONV_TILE_WIDTH);
    let min_bytes = match is_float {
        true if has_blocks && is_wide => MIN_BLOCKED_FLOAT_BYTES,
        true => MIN_FLOAT_BYTES,
        false => target.l2_bytes,
    };
    if get_spec(value).bytes() < min_bytes
        || !runs_on_row_ranges(producer)
        || is_winograd_2d_profitable(op)
        || is_float && (WinogradAxis::select(op).is_some() || has_compressed_weights(constants, op))
    {
        return None;
    }
    let (mut ops, mut function) = (Vec::new(), None);
    while ops.len() < MAX_CONNECTION_OPS {
        if function.is_none()
            && let Some(matched) = match_unary_function(scope, value)
        {
            ops.extend(&matched.group.ops);
            (value, function) = (matched.group.last_op().result(0), Some(matched));
        }
        let Use { op: consumer, operand: 0 } = value.single_use()? else { break };
        if !is_reindexing(consumer) {
            let layout =
                Layout::dense(&shape, 1).apply_ops(&producer.epilogue.ops)?.apply_ops(&ops)?;
            let block_channels = if has_blocks { PANEL_CHANNELS } else { channel_count };
            return (layout.shape == shape && layout.is_dense() && height > 1)
                .then_some((Connection { ops, function, block_channels }, consumer));
        }
        ops.push(consumer);
        value = consumer.result(0);
    }
    None
}

/// A stage cannot widen its weights, and expanding them would cost more memory than fusion saves.
fn has_compressed_weights<'m>(constants: &Constants<'m>, op: Op<'m>) -> bool {
    ConstantMatrix::new(constants, op).is_some_and(|matrix| matrix.format.is_compressed())
}

/// Returns true if `group` can be the second stage.
pub(super) fn can_consume_rows(group: &WindowGroup<'_>) -> bool {
    group.is_channelwise()
        && runs_on_row_ranges(group)
        && group.op.operand(0).dim(3) == group.op.result(0).dim(3)
}
