//! Computes only the rows that a later `slice` keeps. A transformer that classifies by its first token, or that
//! predicts from its last, then skips most of its last layer.
//!
//! A backward pass finds the values of which all users need the same [`Demand`]. A forward pass rewrites the
//! products among them, and the ops that depend on those.

use crate::analysis::ops::{count_data_operands, has_supported_shapes};
use crate::collect::CollectVec;
use foldhash::HashMap;
use tosa_dialect::{Module, Name, Op, OpId, OpKind, Traits, ValueId};
use tosa_passes::Rewriter;

/// The part of a tensor that is used. `axis` is split into `[outer_size, size, inner_size]`, because a reshape may
/// have merged the sliced axis with others, and `length` of those `size` indices from `start` on are used.
#[derive(Clone, Copy, PartialEq)]
struct Demand {
    axis: usize,
    outer_size: i64,
    size: i64,
    start: i64,
    length: i64,
}

impl Demand {
    /// Returns the demand of `slice` along the axis of which it keeps the least, if that is at most half.
    fn of_slice(slice: Op<'_>) -> Option<Self> {
        let (shape, starts) = (slice.operand(0).shape()?, slice.operand(1).constant_ints()?);
        let lengths = slice.result(0).shape()?;
        let axis = (0..shape.len()).max_by_key(|&axis| shape[axis] / lengths[axis])?;
        let (size, start, length) = (shape[axis], starts[axis], lengths[axis]);
        (length <= size / 2 && (0..=size - length).contains(&start)).then_some(Self {
            axis,
            outer_size: 1,
            size,
            start,
            length,
        })
    }

    /// Returns the number of elements of `shape` before the sliced axis.
    fn count_outer(self, shape: &[i64]) -> i64 {
        shape[..self.axis].iter().product::<i64>() * self.outer_size
    }

    /// Returns the same elements of a tensor of `shape` in its `reshaped` shape, if one axis still has them.
    fn reshape(self, shape: &[i64], reshaped: &[i64]) -> Option<Self> {
        let (outer_count, mut before) = (self.count_outer(shape), 1);
        for (axis, &size) in reshaped.iter().enumerate() {
            if outer_count % before == 0 && (before * size) % (outer_count * self.size) == 0 {
                return Some(Self { axis, outer_size: outer_count / before, ..self });
            }
            before *= size;
        }
        None
    }

    fn narrow_shape(self, shape: &[i64]) -> Vec<i64> {
        let mut narrowed = shape.to_vec();
        narrowed[self.axis] = shape[self.axis] / self.size * self.length;
        narrowed
    }

    fn insert_slice(self, rewriter: &mut Rewriter<'_>, value: ValueId) -> ValueId {
        let ty = rewriter.ty(value);
        let shape = ty.shape().unwrap_or_default();
        let narrowed = self.narrow_shape(shape);
        if shape[self.axis] == self.size {
            let mut starts = vec![0; shape.len()];
            starts[self.axis] = self.start;
            return rewriter.slice(value, &starts, &narrowed, ty.with_shape(&narrowed));
        }
        let outer_count = self.count_outer(shape);
        let split_shape =
            [outer_count, self.size, shape.iter().product::<i64>() / outer_count / self.size];
        let split = rewriter.reshape(value, &split_shape);
        let part = Self { axis: 1, outer_size: 1, ..self }.insert_slice(rewriter, split);
        rewriter.reshape(part, &narrowed)
    }
}

/// Returns the demand on each leading operand of `op` that gives `demand` of its result; `None` for a whole
/// operand. Returns `None` if `op` cannot compute that part alone.
fn propagate_demand(op: Op<'_>, demand: Demand) -> Option<Vec<Option<Demand>>> {
    let (shape, axis) = (op.result(0).shape()?, demand.axis);
    let demand_unless_broadcast = |operand_count: usize| {
        let operands = || op.operands().take(operand_count);
        let demands = operands().map(|value| (value.dim(axis) > 1).then_some(demand));
        operands().all(|value| value.rank() == Some(shape.len())).then(|| demands.collect_vec())
    };
    let is_all = |name, expected| op.ints_attr(name).iter().all(|&value| value == expected);
    let first_demand = match op.kind() {
        // These report faults, also in the elements that are not used.
        OpKind::IntDiv
        | OpKind::LogicalLeftShift
        | OpKind::LogicalRightShift
        | OpKind::ArithmeticRightShift => return None,
        OpKind::Rescale if op.bool_attr(Name::PerChannel) && axis + 1 == shape.len() => {
            return None;
        }
        _ if op.has_traits(Traits::ELEMENTWISE) => {
            return demand_unless_broadcast(count_data_operands(op));
        }
        _ if op.has_traits(Traits::REDUCTION) => demand,
        OpKind::Reshape => demand.reshape(shape, op.operand(0).shape()?)?,
        OpKind::Transpose => Demand { axis: op.ints_attr(Name::Perms)[axis] as usize, ..demand },
        OpKind::MatMul if axis == 0 => return demand_unless_broadcast(2),
        OpKind::MatMul if axis == 1 => demand,
        OpKind::Conv2d => {
            let is_pointwise = op.operand(1).shape()?[1..3] == [1, 1]
                && is_all(Name::Stride, 1)
                && is_all(Name::Pad, 0);
            (axis < 3 && is_pointwise).then_some(demand)?
        }
        _ => return None,
    };
    Some(vec![Some(first_demand)])
}

/// An op of which only a part is used.
struct PartialOp {
    id: OpId,
    /// `None` for a slice, whose whole result is used.
    result_demand: Option<Demand>,
    operand_demands: Vec<Option<Demand>>,
}

/// Returns the slices, and the ops of which they need only a part, in reverse program order.
fn find_partial_ops(function: Op<'_>) -> Vec<PartialOp> {
    // The first demand on each value, and the number of its uses that have that demand.
    let mut demands = HashMap::<ValueId, (Demand, usize)>::default();
    let mut partial_ops = Vec::new();
    let ops = function.walk().filter(|&op| op.result_count() == 1);
    for op in ops.collect_vec().into_iter().rev() {
        let result_demand = match demands.get(&op.result(0).id()) {
            _ if op.kind() == OpKind::Slice => None,
            Some(&(demand, count)) if count == op.result(0).use_count() => Some(demand),
            _ => continue,
        };
        let operand_demands = match result_demand {
            _ if !has_supported_shapes(op) => None,
            Some(demand) => propagate_demand(op, demand),
            None => Some(vec![Demand::of_slice(op)]),
        };
        let Some(operand_demands) = operand_demands else { continue };
        for (value, demand) in op.operand_ids().zip(&operand_demands) {
            if let Some(demand) = *demand {
                let (first, count) = demands.entry(value).or_insert((demand, 0));
                *count += usize::from(*first == demand);
            }
        }
        partial_ops.push(PartialOp { id: op.id(), result_demand, operand_demands });
    }
    partial_ops
}

/// Returns true if it changed `function`. The original ops remain, without users.
pub(super) fn narrow_to_slices(module: &mut Module, function: OpId) -> bool {
    let mut narrowed_values = HashMap::<ValueId, ValueId>::default();
    for PartialOp { id, result_demand, operand_demands } in
        find_partial_ops(module.op(function)).into_iter().rev()
    {
        let op = module.op(id);
        let is_product = matches!(op.kind(), OpKind::MatMul | OpKind::Conv2d);
        if !is_product && !op.operand_ids().any(|value| narrowed_values.contains_key(&value)) {
            continue;
        }
        let (mut new, result) = (op.to_new_op(), op.result(0).id());
        let mut rewriter = Rewriter::before(module, id);
        for (operand, demand) in new.operands.iter_mut().zip(&operand_demands) {
            if let Some(demand) = demand {
                let narrowed = narrowed_values.get(operand).copied();
                *operand = narrowed.unwrap_or_else(|| demand.insert_slice(&mut rewriter, *operand));
            }
        }
        let ty = new.results[0];
        let shape = ty.shape().unwrap_or_default();
        if let Some(demand) = result_demand {
            let shape = demand.narrow_shape(shape);
            new.results[0] = ty.with_shape(&shape);
            if new.kind == OpKind::Reshape {
                new.operands[1] = rewriter.const_shape(&shape);
            }
            narrowed_values.insert(result, rewriter.insert(new));
        } else if let (Some(demand), Some(mut starts)) =
            (operand_demands[0], rewriter.value(new.operands[1]).constant_ints())
        {
            starts[demand.axis] = 0;
            new.operands[1] = rewriter.const_shape(&starts);
            module.set_operands(id, &new.operands);
        }
    }
    !narrowed_values.is_empty()
}
