//! Runs the matchers over a block.

use super::depth_first::{DepthFirstGroup, can_consume_rows, match_producer};
use super::elementwise::{ElementwiseGroup, find_elementwise_groups};
use super::interpolation::{InterpolationGroup, match_interpolation};
use super::row_update::{RowUpdate, find_row_updates};
use super::scope::Scope;
use super::slp::{SlpGroup, match_slp_group};
use super::window::{WindowGroup, match_window};
use crate::algorithm::byte_gemm::is_byte_gemm_profitable;
use crate::analysis::attention::matcher::match_attention;
use crate::analysis::attention::pattern::AttentionPattern;
use crate::analysis::padding::Padding;
use crate::target::Target;
use foldhash::{HashMap, HashSet};
use tosa_dialect::{Op, OpId, ValueId};

/// Ops that are lowered together.
pub(crate) enum FusionGroup<'m> {
    Window(Box<WindowGroup<'m>>),
    DepthFirst(Box<DepthFirstGroup<'m>>),
    Attention(Box<AttentionPattern<'m>>),
    /// An int8 `matmul` whose matrices are not packed.
    ByteGemm(Op<'m>),
    Slp(SlpGroup<'m>),
    RowUpdate(Box<RowUpdate<'m>>),
    Interpolation(InterpolationGroup<'m>),
    Elementwise(ElementwiseGroup<'m>),
}

#[derive(Default)]
pub(crate) struct Partition<'m> {
    /// Each group, by its last op.
    pub groups: HashMap<OpId, FusionGroup<'m>>,
    /// The padding that the first op of each window group needs around its input.
    pub input_paddings: HashMap<OpId, Padding>,
}

/// Partitions the block of `scope`, and assigns the ops of each group in it. `states` is as for
/// [`find_row_updates`].
pub(crate) fn partition_block<'m>(
    scope: &mut Scope<'m>,
    target: &Target,
    states: &mut HashSet<ValueId>,
) -> Partition<'m> {
    scope.analyze_constants();
    let Partition { mut groups, mut input_paddings } = Partition::default();
    for update in find_row_updates(scope, states) {
        groups.insert(update.op.id(), FusionGroup::RowUpdate(Box::new(update)));
    }
    for op in scope.block.ops() {
        if let Some(pattern) = match_attention(&scope.constants, &|op| scope.is_unassigned(op), op)
        {
            scope.assign(pattern.ops.iter().copied());
            groups.insert(pattern.last_op.id(), FusionGroup::Attention(Box::new(pattern)));
        }
    }
    // For an op that could be a depth-first consumer: its producer's last op, and the connection.
    let mut producers = HashMap::default();
    for op in scope.block.ops() {
        if !scope.is_unassigned(op) {
            continue;
        }
        if !target.is_scalar && is_byte_gemm_profitable(&scope.constants, op) {
            scope.assign([op]);
            groups.insert(op.id(), FusionGroup::ByteGemm(op));
        } else if let Some(group) = match_window(scope, op) {
            let last = group.last_op().id();
            // A scalar core stores no padding, and its layers are interleaved after lowering.
            if target.is_scalar {
                groups.insert(last, FusionGroup::Window(Box::new(group)));
                continue;
            }
            input_paddings.insert(op.id(), group.window.padding());
            if let Some((connection, consumer)) = match_producer(scope, &group, target) {
                producers.insert(consumer.id(), (last, connection));
            }
            if let Some((producer, connection)) = producers.remove(&op.id())
                && can_consume_rows(&group)
                && connection.ops.iter().all(|&op| scope.is_unassigned(op))
                && let Some(FusionGroup::Window(producer)) = groups.remove(&producer)
            {
                scope.assign(connection.ops.iter().copied());
                let fused = DepthFirstGroup { producer: *producer, connection, consumer: group };
                groups.insert(last, FusionGroup::DepthFirst(Box::new(fused)));
            } else {
                groups.insert(last, FusionGroup::Window(Box::new(group)));
            }
        } else if let Some(group) = match_slp_group(scope, op) {
            groups.insert(op.id(), FusionGroup::Slp(group));
        } else if let Some(group) = match_interpolation(scope, op) {
            groups.insert(op.id(), FusionGroup::Interpolation(group));
        }
    }
    for group in find_elementwise_groups(scope) {
        groups.insert(group.last_op().id(), FusionGroup::Elementwise(group));
    }
    Partition { groups, input_paddings }
}
