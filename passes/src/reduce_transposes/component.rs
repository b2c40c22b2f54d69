//! A connected set of ops that can change their layout together.

use std::iter::successors;

use foldhash::{HashMap, HashSet};
use tosa_dialect::{Attr, Dims, Module, Name, Op, OpId, OpKind, Traits, Type, Use, Value, ValueId};

use super::materialize::{MAX_CHAIN_LENGTH, Materialization, Materializer, erase_if_unused};
use super::options::TransposeOptions;
use super::order::ElementOrder;
use crate::rewrite::permutation::{
    inverse, is_identity, is_reshape, keeps_order, permute, permute_type,
};
use crate::rewrite::{Rewriter, accepts_shape_change};

/// Ops whose every result would be transposed by `perms`.
pub(super) struct Component {
    perms: Dims,
    ops: Vec<OpId>,
    members: HashSet<OpId>,
}

/// The transposes that a layout change adds, minus those that it removes.
#[derive(Default)]
struct CostDelta {
    count: isize,
    /// The number of elements that they move, counting each dynamic size as 1.
    elements: f64,
}

impl CostDelta {
    fn add(&mut self, sign: isize, input: Type, perms: &[i64]) {
        self.count += sign;
        if let Some(shape) = input.shape().filter(|shape| !keeps_order(shape, perms)) {
            let elements: f64 = shape.iter().map(|&size| size.max(1) as f64).product();
            self.elements += sign as f64 * elements;
        }
    }

    fn remove(&mut self, transpose: Op<'_>) {
        self.add(-1, transpose.operand(0).ty(), transpose.ints_attr(Name::Perms));
    }
}

impl Component {
    /// Collects the ops connected to `seed` that can change layout. Returns `None` if `seed`
    /// cannot, or if `try_visit` rejects an op.
    pub fn collect(
        seed: Op<'_>,
        perms: Dims,
        mut try_visit: impl FnMut(OpId) -> bool,
    ) -> Option<Self> {
        if !can_change_layout(seed, &perms) || !try_visit(seed.id()) {
            return None;
        }
        let (mut ops, mut members) = (vec![seed.id()], HashSet::from_iter([seed.id()]));
        let mut visited_count = 0;
        while let Some(op) = ops.get(visited_count).map(|&op| seed.module().op(op)) {
            let users = op.result(0).uses().filter(is_data_use).map(|used| used.op);
            for neighbor in iter_data_operands(op).filter_map(Value::producer).chain(users) {
                if !members.contains(&neighbor.id()) && can_change_layout(neighbor, &perms) {
                    if !try_visit(neighbor.id()) {
                        return None;
                    }
                    members.insert(neighbor.id());
                    ops.push(neighbor.id());
                }
            }
            visited_count += 1;
        }
        Some(Self { perms, ops, members })
    }

    fn ops(&self) -> impl Iterator<Item = OpId> + Clone {
        self.ops.iter().copied()
    }

    fn is_input(&self, value: Value<'_>) -> bool {
        value.producer().is_none_or(|op| !self.members.contains(&op.id()))
    }

    fn outside_uses<'m>(&self, op: Op<'m>) -> impl Iterator<Item = Use<'m>> {
        op.result(0)
            .uses()
            .filter(|used| !is_data_use(used) || !self.members.contains(&used.op.id()))
    }

    pub fn is_profitable(&self, module: &Module, options: TransposeOptions) -> bool {
        let ops = self.ops().map(|op| module.op(op));
        let mut inputs: HashMap<ValueId, usize> = HashMap::default();
        for input in ops.clone().flat_map(iter_data_operands).filter(|&value| self.is_input(value))
        {
            *inputs.entry(input.id()).or_default() += 1;
        }
        let mut delta = CostDelta::default();
        for (input, uses) in inputs {
            if self.is_transposed_result(module.value(input)) {
                return false;
            }
            self.add_input_cost(module.value(input), uses, &mut delta);
        }
        let sinks = delta.count < 0;
        ops.for_each(|op| self.add_output_cost(op, &mut delta));
        let breaks_tie = options.sink && (sinks || delta.elements < 0.0);
        delta.elements <= 0.0 && (delta.count < 0 || (delta.count == 0 && breaks_tie))
    }

    /// Whether `input` is a result of this component in another layout, as in `x + transpose(x)`.
    fn is_transposed_result(&self, input: Value<'_>) -> bool {
        let is_view = |op: &Op<'_>| matches!(op.kind(), OpKind::Reshape | OpKind::Transpose);
        let views = successors(input.producer().filter(is_view), |op| {
            op.operand(0).producer().filter(is_view)
        });
        let views = views.take(MAX_CHAIN_LENGTH).skip_while(|op| op.kind() != OpKind::Transpose);
        views.map(|op| op.operand(0)).any(|source| !self.is_input(source))
    }

    fn add_input_cost(&self, input: Value<'_>, uses: usize, delta: &mut CostDelta) {
        let materialization = Materialization::find(input, &self.perms);
        if let Materialization::Transpose(..) = materialization {
            delta.add(1, input.ty(), &self.perms);
        }
        // The ops that the materialization bypasses become dead, unless they have other uses.
        let (mut value, mut uses) = (input, uses);
        while materialization.source().is_some_and(|source| source != value.id())
            && let Some(op) = value.producer().filter(|_| value.use_count() == uses)
        {
            if op.kind() == OpKind::Transpose {
                delta.remove(op);
            }
            (value, uses) = (op.operand(0), 1);
        }
    }

    fn add_output_cost(&self, op: Op<'_>, delta: &mut CostDelta) {
        let mut uses = self.outside_uses(op).peekable();
        if uses.peek().is_none() {
            return;
        }
        let (ty, inverse_perms) =
            (permute_type(op.result(0).ty(), &self.perms), inverse(&self.perms));
        let shape = ty.shape().unwrap_or_default();
        let mut needs_old_layout = false;
        for Use { op: user, .. } in uses {
            if user.kind() == OpKind::Transpose {
                delta.remove(user);
                let composed = permute(&inverse_perms, user.ints_attr(Name::Perms));
                if !is_identity(&composed) && !is_reshape(shape, &composed) {
                    delta.add(1, ty, &composed);
                }
            } else if let Some(transpose) = find_cancelling_transpose(user, shape, &inverse_perms) {
                delta.remove(transpose);
            } else {
                needs_old_layout = true;
            }
        }
        if needs_old_layout && !is_reshape(shape, &inverse_perms) {
            delta.add(1, ty, &inverse_perms);
        }
    }

    pub fn change_layout(&self, module: &mut Module, materializer: &mut Materializer) {
        let mut inputs = HashMap::default();
        let mut replaced = Vec::new();
        for op in self.ops() {
            for operand in 0..count_data_operands(module.op(op)) {
                let old = module.op(op).operand(operand).id();
                if self.is_input(module.value(old)) {
                    let mut new = *inputs
                        .entry(old)
                        .or_insert_with(|| materializer.transpose(module, old, &self.perms));
                    if !accepts_shape_change(module.op(op)) {
                        let ty = permute_type(module.value(old).ty(), &self.perms);
                        new = Rewriter::before(module, op).cast_shape(new, ty);
                    }
                    module.set_operand(op, operand, new);
                    replaced.push(old);
                }
            }
            replaced.extend(self.permute_parameters(module, op));
        }

        let inverse_perms = inverse(&self.perms);
        let mut inverse_transposes = Vec::new();
        for op in self.ops() {
            let uses = self.outside_uses(module.op(op)).map(|used| (used.op.id(), used.operand));
            let uses: Vec<_> = uses.collect();
            let result = module.op(op).result(0).id();
            module.set_type(result, permute_type(module.value(result).ty(), &self.perms));
            if !uses.is_empty() {
                let restored = Rewriter::after(module, result).transpose(result, &inverse_perms);
                uses.into_iter()
                    .for_each(|(user, operand)| module.set_operand(user, operand, restored));
                inverse_transposes.push(restored);
            }
        }
        replaced.into_iter().for_each(|old| erase_if_unused(module, old));
        for restored in inverse_transposes {
            cancel_transposes(module, materializer, restored);
        }
    }

    /// Permutes the axis attribute or the shape operands of op `id`. Returns the replaced operands.
    fn permute_parameters(&self, module: &mut Module, id: OpId) -> Vec<ValueId> {
        let op = module.op(id);
        if op.def().attr(Name::Axis).is_some() {
            let axis = inverse(&self.perms)[op.axis()];
            module.set_attr(id, Name::Axis, Attr::i32(axis as i32));
            return Vec::new();
        }
        let old: Vec<_> = shape_operands(op).map(Value::id).collect();
        for (operand, &shape) in (1..).zip(&old) {
            let sizes = module.value(shape).constant_ints().unwrap_or_default();
            let per_axis = sizes.len() / self.perms.len();
            let groups =
                self.perms.iter().map(|&axis| &sizes[axis as usize * per_axis..][..per_axis]);
            let new = Rewriter::before(module, id)
                .const_shape(&groups.flatten().copied().collect::<Dims>());
            module.set_operand(id, operand, new);
        }
        old
    }
}

/// Merges the transpose that defines `restored` with the transposes that use it.
fn cancel_transposes(module: &mut Module, materializer: &mut Materializer, restored: ValueId) {
    let value = module.value(restored);
    let Some(inverse_transpose) = value.producer().map(Op::id) else { return };
    let merging =
        value.users().map(|user| (user.id(), find_transpose_after_reshape(user).map(Op::id)));
    for (user, following) in merging.collect::<Vec<_>>() {
        match following {
            _ if !module.contains(user) => {}
            Some(transpose) => _ = materializer.simplify_transpose(module, transpose),
            None if module.op(user).kind() == OpKind::Transpose => {
                _ = materializer.replace(module, user)
            }
            None => {}
        }
    }
    if module.contains(inverse_transpose) {
        materializer.replace(module, inverse_transpose);
    }
}

/// If `op` is a reshape whose only user is a transpose, returns that transpose.
fn find_transpose_after_reshape(op: Op<'_>) -> Option<Op<'_>> {
    let next = (op.kind() == OpKind::Reshape).then(|| op.result(0).single_use())??.op;
    (next.kind() == OpKind::Transpose).then_some(next)
}

/// Returns the transpose after the reshape `op` if it cancels a transpose by `perms` of a tensor
/// with `shape`.
fn find_cancelling_transpose<'m>(op: Op<'m>, shape: &[i64], perms: &[i64]) -> Option<Op<'m>> {
    let transpose = find_transpose_after_reshape(op)?;
    let order = ElementOrder::default().transposed(shape, perms)?;
    let order =
        order.transposed(op.result(0).ty().static_shape()?, transpose.ints_attr(Name::Perms))?;
    order.is_unchanged().then_some(transpose)
}

/// Returns the number of leading operands that share the layout of the result, or 0 if `op`
/// requires a fixed layout.
fn count_data_operands(op: Op<'_>) -> usize {
    use OpKind::{Concat, Pad, Reshape, TensorCast, Transpose};
    // This runs for each use, so it must not visit all operands of a `concat` or a `return`.
    let mut values = op.operands().take(1).chain(op.results().take(1));
    match op.kind() {
        // The blocks lie along the last axis.
        _ if values.any(|value| value.ty().is_block_scaled()) => 0,
        Concat => op.operand_count(),
        Reshape | Transpose => 0,
        Pad | TensorCast => 1,
        _ if op.has_traits(Traits::ELEMENTWISE) => op.def().data_operands,
        _ => usize::from(op.has_traits(Traits::REDUCTION) || op.has_traits(Traits::DATA_MOVEMENT)),
    }
}

fn iter_data_operands(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.operands().take(count_data_operands(op))
}

fn is_data_use(used: &Use<'_>) -> bool {
    used.operand < count_data_operands(used.op)
}

fn shape_operands(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.operands().take(3).filter(|operand| matches!(operand.ty(), Type::Shape(_)))
}

fn can_change_layout(op: Op<'_>, perms: &[i64]) -> bool {
    let is_movable = |value: Value<'_>| {
        let has_axis = value.element().as_quant().is_some_and(|quant| quant.axis.is_some());
        value.rank() == Some(perms.len()) && !has_axis
    };
    let moves_channels = || perms.last() != Some(&(perms.len() as i64 - 1));
    count_data_operands(op) > 0
        && is_movable(op.result(0))
        && iter_data_operands(op).all(is_movable)
        && shape_operands(op).all(|shape| shape.constant().is_some())
        && !(op.kind() == OpKind::Rescale && op.bool_attr(Name::PerChannel) && moves_channels())
}
