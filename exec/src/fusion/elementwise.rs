//! Groups elementwise ops and reductions, so that each group has one result.

use super::scope::Scope;
use crate::analysis::ops::{
    count_data_operands, find_widening_rescales, get_data_operands, get_reduced_axis, get_spec,
    has_supported_shapes,
};
use crate::collect::CollectVec;
use crate::expr::graph::ExprGraph;
use crate::expr::rules::add_op;
use foldhash::{HashMap, HashSet};
use tosa_dialect::sort::sort;
use tosa_dialect::{Op, OpId, OpKind, Traits, Use, Value, ValueId};

/// The most ops of a group. More would only shrink its blocks.
const MAX_OPS: usize = 128;

/// The most groups that recompute one widening op.
const MAX_RECOMPUTATIONS: usize = 4;

/// The longest row that a fused reduction takes, so that a register's offset fits 32 bits.
const MAX_ROW_LENGTH: usize = 1 << 21;

/// Ops whose results have the group's `shape`, or that shape with `reduced_axis` of size 1. A widening op
/// may have any shape that broadcasts to it.
pub(crate) struct ElementwiseGroup<'m> {
    /// Each after its operands.
    pub ops: Vec<Op<'m>>,
    pub shape: Vec<usize>,
    pub reduced_axis: Option<usize>,
}

impl<'m> ElementwiseGroup<'m> {
    pub fn last_op(&self) -> Op<'m> {
        self.ops[self.ops.len() - 1]
    }

    /// Returns the data operands that come from outside the group.
    pub fn list_inputs(&self) -> Vec<Value<'m>> {
        let mut seen: HashSet<_> = self.ops.iter().map(|op| op.result(0).id()).collect();
        let operands = self.ops.iter().flat_map(|&op| get_data_operands(op));
        operands.filter(|value| seen.insert(value.id())).collect_vec()
    }

    /// Adopts the shape and the axis that `op` needs, and returns whether that was possible.
    /// `upstream_axis` is the axis of a reduction from which the op's result derives.
    fn admit_op(&mut self, op: Op<'m>, upstream_axis: Option<usize>) -> bool {
        let result_shape = get_spec(op.result(0)).shape;
        let (shape, axis) = match (get_reduced_axis(op), upstream_axis) {
            (Some(axis), _) => {
                let input_shape = get_spec(op.operand(0)).shape;
                let can_expand = self.reduced_axis.is_none() && self.shape == result_shape;
                if !can_expand && self.shape != input_shape {
                    return false;
                }
                (input_shape, axis)
            }
            _ if self.shape == result_shape => return true,
            (None, Some(axis)) if is_reduced_shape(&result_shape, &self.shape, axis) => {
                (self.shape.clone(), axis)
            }
            (None, _) => return false,
        };
        let is_admitted = self.reduced_axis.is_none_or(|own| own == axis)
            && (shape[axis] <= MAX_ROW_LENGTH || self.ops.is_empty());
        if is_admitted {
            (self.shape, self.reduced_axis) = (shape, Some(axis));
        }
        is_admitted
    }
}

fn is_reduced_shape(reduced: &[usize], shape: &[usize], axis: usize) -> bool {
    let sizes = shape.iter().enumerate().map(|(index, &size)| if index == axis { 1 } else { size });
    sizes.eq(reduced.iter().copied())
}

/// Returns true if `op` does little more than give its operand more bits.
fn is_widening(op: Op<'_>) -> bool {
    let get_size = |value| get_spec(value).element.size();
    op.kind() == OpKind::Cast && get_size(op.operand(0)) < get_size(op.result(0))
        || find_widening_rescales(op.result(0)).is_some()
}

/// Returns true if `op` is unassigned, and has a rule for expression graphs.
pub(super) fn is_fusable<'m>(scope: &Scope<'m>, op: Op<'m>) -> bool {
    if !(op.has_traits(Traits::ELEMENTWISE) || op.has_traits(Traits::REDUCTION))
        || !scope.is_unassigned(op)
        || !has_supported_shapes(op)
    {
        return false;
    }
    let mut graph = ExprGraph::default();
    let operands =
        get_data_operands(op).map(|value| graph.add_typed_splat(0, get_spec(value).element));
    let operands: Option<Vec<_>> = operands.collect();
    op.result(0).ty().is_tensor()
        && operands
            .is_some_and(|operands| add_op(&mut graph, &scope.constants, op, &operands).is_some())
}

/// Groups all fusable ops, and assigns them. An op joins the group that has all of its users, or else
/// starts one. A widening op is recomputed in each group that uses it: its narrow operand takes less
/// memory, and may need no widening there.
pub(super) fn find_elementwise_groups<'m>(scope: &mut Scope<'m>) -> Vec<ElementwiseGroup<'m>> {
    let fusable = scope.block.ops().filter(|&op| is_fusable(scope, op)).collect_vec();
    let mut upstream_axes: HashMap<ValueId, usize> = HashMap::default();
    for &op in &fusable {
        let mut same_shape = op.operands().filter(|value| value.shape() == op.result(0).shape());
        let inherited = same_shape.find_map(|value| upstream_axes.get(&value.id()).copied());
        upstream_axes
            .extend(get_reduced_axis(op).or(inherited).map(|axis| (op.result(0).id(), axis)));
    }
    let mut groups = Vec::<ElementwiseGroup<'m>>::new();
    let mut memberships = HashMap::<OpId, Vec<usize>>::default();
    for &op in fusable.iter().rev() {
        let (upstream_axis, is_widening) =
            (upstream_axes.get(&op.result(0).id()).copied(), is_widening(op));
        let get_user_groups = |usage: Use<'m>| {
            memberships
                .get(&usage.op.id())
                .filter(|_| usage.operand < count_data_operands(usage.op))
        };
        let user_groups = op.result(0).uses().map(get_user_groups).collect::<Option<Vec<_>>>();
        let mut indices = user_groups.into_iter().flatten().flatten().copied().collect_vec();
        sort(&mut indices);
        indices.dedup();
        let admits_op = |&index: &usize| {
            groups[index].ops.len() < MAX_OPS
                && (groups[index].admit_op(op, upstream_axis) || is_widening)
        };
        let max_group_count = if is_widening { MAX_RECOMPUTATIONS } else { 1 };
        if !((1..=max_group_count).contains(&indices.len()) && indices.iter().all(admits_op)) {
            let shape = get_spec(op.result(0)).shape;
            let mut group = ElementwiseGroup { ops: Vec::new(), shape, reduced_axis: None };
            group.admit_op(op, None);
            indices = vec![groups.len()];
            groups.push(group);
        }
        indices.iter().for_each(|&index| groups[index].ops.push(op));
        memberships.insert(op.id(), indices);
    }
    groups.iter_mut().for_each(|group| group.ops.reverse());
    scope.assign(fusable);
    groups
}
