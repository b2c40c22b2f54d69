//! Superword-level parallelism: matches scalars that are computed alike and then concatenated, as the
//! features of a policy are. Each becomes one lane of a vector, so that one step computes them all.

use super::bucketize::{BucketizeMatch, match_bucketize};
use super::elementwise::is_fusable;
use super::scope::Scope;
use crate::analysis::ops::{count_data_operands, get_data_operands, get_spec, is_reindexing};
use crate::collect::CollectVec;
use crate::expr::node::get_lane_type;
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use tosa_dialect::{Attrs, Op, OpId, OpKind, Traits, Value, ValueId};
use tosa_runtime::types::ElementType;

/// The fewest lanes that a vector must have on average.
const MIN_LANES: usize = 4;

/// The longest chain of ops that is followed.
const MAX_DEPTH: usize = 32;

/// A concatenation of scalars, with the ops that only it needs.
pub(crate) struct SlpGroup<'m> {
    pub concat: Op<'m>,
    ops: HashMap<OpId, Op<'m>>,
    /// By the id of the sum.
    pub bucketizations: HashMap<OpId, BucketizeMatch<'m>>,
    /// For each vector, the operands of `concat` that are its lanes.
    pub vectors: Vec<Vec<usize>>,
}

/// The structure of a scalar's computation. Isomorphic scalars share a vector. An index names another
/// pattern.
#[derive(PartialEq, Eq, Hash)]
enum Pattern<'m> {
    Input(ElementType),
    Constant(ElementType),
    Bucketize {
        threshold_count: usize,
        input: usize,
    },
    Op {
        kind: OpKind,
        attrs: &'m Attrs,
        element: ElementType,
        data: Vec<usize>,
        parameters: Vec<ValueId>,
    },
}

impl<'m> SlpGroup<'m> {
    /// Looks through the group's reshapes. Returns the value that `value` equals, and the group's op that
    /// computes it, if any.
    pub fn resolve_value(&self, mut value: Value<'m>) -> (Value<'m>, Option<Op<'m>>) {
        loop {
            match value.producer().filter(|op| self.ops.contains_key(&op.id())) {
                Some(op) if is_reindexing(op) => value = op.operand(0),
                op => return (value, op),
            }
        }
    }

    /// Adds the ops that only `concat` needs, and returns them, each after its users.
    fn collect_ops(&mut self, scope: &Scope<'m>) -> Vec<Op<'m>> {
        let (mut collected, mut visit_counts) = (Vec::new(), HashMap::<ValueId, usize>::default());
        let mut pending = self.concat.operands().map(|value| (value, 0)).collect_vec();
        while let Some((value, depth)) = pending.pop() {
            let visit_count = visit_counts.entry(value.id()).or_default();
            *visit_count += 1;
            let is_ready = *visit_count == value.use_count() && depth < MAX_DEPTH;
            let Some(op) = value.producer().filter(|&op| is_ready && scope.is_unassigned(op))
            else {
                continue;
            };
            let operands = if let Some(bucketization) = match_bucketize(scope, op) {
                let input = bucketization.input;
                self.ops.extend(bucketization.ops.map(|op| (op.id(), op)));
                self.bucketizations.insert(op.id(), bucketization);
                vec![input]
            } else if is_reindexing(op) && is_scalar(op.operand(0)) {
                vec![op.operand(0)]
            } else if op.has_traits(Traits::ELEMENTWISE)
                && is_fusable(scope, op)
                && !has_value_dependent_rule(op)
            {
                get_data_operands(op).collect_vec()
            } else {
                continue;
            };
            self.ops.insert(op.id(), op);
            collected.push(op);
            pending.extend(operands.into_iter().map(|operand| (operand, depth + 1)));
        }
        collected
    }

    /// Returns the positions of the operands of `concat` that have each pattern.
    fn classify_operands(&self, scope: &Scope<'m>, ops: &[Op<'m>]) -> Vec<Vec<usize>> {
        let (mut patterns, mut value_patterns) =
            (IndexSet::new(), HashMap::<ValueId, usize>::default());
        let intern_pattern =
            |patterns: &mut IndexSet<_>, known: &HashMap<_, _>, value: Value<'m>| {
                let (element, (value, _)) = (get_spec(value).element, self.resolve_value(value));
                let leaf = if scope.constants.is_splat(value) {
                    Pattern::Constant(element)
                } else {
                    Pattern::Input(element)
                };
                known.get(&value.id()).copied().unwrap_or_else(|| patterns.insert_full(leaf).0)
            };
        for &op in ops.iter().rev().filter(|&&op| !is_reindexing(op)) {
            let mut intern = |value| intern_pattern(&mut patterns, &value_patterns, value);
            let pattern = match self.bucketizations.get(&op.id()) {
                Some(BucketizeMatch { input, thresholds, .. }) => {
                    Pattern::Bucketize { threshold_count: thresholds.len(), input: intern(*input) }
                }
                None => Pattern::Op {
                    kind: op.kind(),
                    attrs: op.attrs(),
                    element: get_spec(op.result(0)).element,
                    data: get_data_operands(op).map(intern).collect_vec(),
                    parameters: op.operand_ids().skip(count_data_operands(op)).collect_vec(),
                },
            };
            value_patterns.insert(op.result(0).id(), patterns.insert_full(pattern).0);
        }
        let mut vectors = IndexMap::<usize, Vec<usize>>::new();
        for (position, value) in self.concat.operands().enumerate() {
            vectors
                .entry(intern_pattern(&mut patterns, &value_patterns, value))
                .or_default()
                .push(position);
        }
        vectors.into_values().collect_vec()
    }
}

/// Matches the group that ends in `concat`, and assigns its ops.
pub(super) fn match_slp_group<'m>(scope: &mut Scope<'m>, concat: Op<'m>) -> Option<SlpGroup<'m>> {
    if !scope.is_lowerable_concat(concat)
        || concat.operand_count() < MIN_LANES
        || !concat.operands().all(is_scalar)
    {
        return None;
    }
    let (ops, bucketizations, vectors) = Default::default();
    let mut group = SlpGroup { concat, ops, bucketizations, vectors };
    let ops = group.collect_ops(scope);
    group.vectors = group.classify_operands(scope, &ops);
    (group.vectors.len() * MIN_LANES <= concat.operand_count()).then(|| {
        scope.assign(group.ops.values().copied().chain([concat]));
        group
    })
}

fn is_scalar(value: Value<'_>) -> bool {
    let spec = get_spec(value);
    spec.count() == 1 && get_lane_type(spec.element).is_some()
}

/// Returns true if the rule for `op` reads the value of a data operand, which lanes need not share.
fn has_value_dependent_rule(op: Op<'_>) -> bool {
    use OpKind::*;
    matches!(
        op.kind(),
        Pow | IntDiv
            | Maximum
            | Minimum
            | LogicalLeftShift
            | LogicalRightShift
            | ArithmeticRightShift
    )
}
