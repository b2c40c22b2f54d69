//! Matches a grouped convolution in the form that `regroup_convolutions` gives it: a depthwise convolution whose
//! multiplier is the size of a group, and a sum over the input channels of each group.

use super::scope::Scope;
use crate::algorithm::dwconv::has_grouped_kernel;
use crate::analysis::ops::get_spec;
use crate::analysis::window::Window;
use tosa_dialect::{Op, OpKind, Type};

/// Returns the `reshape`, the `reduce_sum` and the `reshape` after `op`, if one kernel computes all four.
pub(super) fn match_group_sum<'m>(
    scope: &Scope<'m>,
    op: Op<'m>,
    window: &Window,
) -> Option<[Op<'m>; 3]> {
    (op.kind() == OpKind::DepthwiseConv2d).then_some(())?;
    let match_user = |kind: OpKind, previous: Op<'m>| {
        let user = previous.result(0).single_use()?.op;
        (user.kind() == kind && scope.is_unassigned(user)).then_some(user)
    };
    let split = match_user(OpKind::Reshape, op)?;
    let sum = match_user(OpKind::ReduceSum, split)?;
    let merge = match_user(OpKind::Reshape, sum)?;
    let (mut shape, weights) = (get_spec(op.result(0)).shape, get_spec(op.operand(1)).shape);
    let group_size = weights[3];
    shape[3] = weights[2];
    let is_match = has_grouped_kernel(op, [weights[1], group_size])
        && [op.result(0), merge.result(0)].iter().all(|value| value.element() == Type::F32)
        && get_spec(split.result(0)).shape[sum.axis()..] == [group_size; 2]
        && shape[3].is_multiple_of(group_size)
        && get_spec(merge.result(0)).shape == shape
        && scope.constants.get_splat::<f64>(op.operand(2)) == Some(0.0)
        && !window.skips_padding
        && window.list_regions().len() == 1;
    is_match.then_some([split, sum, merge])
}
