//! Merges consecutive gathers. Exporters write a reflection pad as one gather per axis; a single
//! gather copies whole pixels instead.

use super::constants::get_constant_elements;
use crate::collect::CollectVec;
use tosa_dialect::{DenseElements, InsertionPoint, Module, NewOp, Op, OpId, OpKind, ValueId};

/// The maximum number of indices that are composed.
const MAX_INDICES: usize = 1 << 24;

pub(super) fn compose_gathers(module: &mut Module, function: OpId) {
    let gathers = module.op(function).walk().filter(|op| op.kind() == OpKind::Gather);
    for id in gathers.map(Op::id).collect_vec() {
        if let Some((replaced, values, indices)) = compose_with_producer(module.op(id)) {
            let indices = module.insert_value(InsertionPoint::Before(id), NewOp::constant(indices));
            module.set_operands(id, &[values, indices]);
            replaced.into_iter().for_each(|op| module.erase(op));
        }
    }
}

/// If `outer` is the only user of another gather, returns the ops that become dead, users first,
/// and the values and indices of the composed gather.
fn compose_with_producer(outer: Op<'_>) -> Option<(Vec<OpId>, ValueId, DenseElements)> {
    let (mut replaced, mut inner) = (Vec::new(), outer);
    while replaced.is_empty() || inner.kind() == OpKind::Reshape {
        inner.operand(0).single_use()?;
        inner = inner.operand(0).producer()?;
        replaced.push(inner.id());
    }
    if inner.kind() != OpKind::Gather
        || inner.result(0).shape() != outer.operand(0).shape()
        || outer.operand(0).dim(0) != 1
    {
        return None;
    }
    let get_indices = |op: Op<'_>| {
        let indices = get_constant_elements(op.operand(1))
            .filter(|indices| indices.element_count() <= MAX_INDICES)?
            .to_ints()?;
        indices.iter().all(|index| (0..op.operand(0).dim(1)).contains(index)).then_some(indices)
    };
    let (first, second) = (get_indices(inner)?, get_indices(outer)?);
    let ty = outer.operand(1).ty().with_element(inner.operand(1).ty().element());
    let indices =
        DenseElements::from_bits(ty, second.iter().map(|&index| first[index as usize] as u64))
            .ok()?;
    Some((replaced, inner.operand(0).id(), indices))
}
