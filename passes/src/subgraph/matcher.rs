//! Matches a pattern against the producers of one op, with backtracking.

use foldhash::HashMap;
use tosa_dialect::{DYNAMIC, Op, OpId, OpKind, Traits, Type, Value, ValueId};

use crate::rewrite::get_constant;

/// The maximum number of value pairs that one search compares. Each commutative op doubles the
/// alternatives.
const MAX_STEPS: usize = 100_000;

/// A mapping from the values of a pattern to those of the program.
#[derive(Clone, Default)]
pub(crate) struct Match {
    values: HashMap<ValueId, ValueId>,
    ops: Vec<OpId>,
}

/// A partial match, with the `(pattern value, program value)` pairs that remain to be compared.
#[derive(Clone, Default)]
struct SearchState<'p, 'm> {
    matched: Match,
    pending: Vec<(Value<'p>, Value<'m>)>,
}

impl Match {
    pub fn find(pattern: Op<'_>, op: Op<'_>) -> Option<Self> {
        let first = (pattern.result(0), op.results().next()?);
        let mut stack = vec![SearchState { pending: vec![first], ..SearchState::default() }];
        for _ in 0..MAX_STEPS {
            let mut state = stack.pop()?;
            let Some((expected, value)) = state.pending.pop() else { return Some(state.matched) };
            state.compare(expected, value, &mut stack);
        }
        None
    }

    pub fn value(&self, expected: Value<'_>) -> Option<ValueId> {
        self.values.get(&expected.id()).copied()
    }

    /// The program's ops that the pattern covers, without its constants.
    pub fn ops(&self) -> impl Iterator<Item = OpId> {
        self.ops.iter().copied()
    }
}

impl<'p, 'm> SearchState<'p, 'm> {
    /// Compares one pair, and pushes each possible continuation onto `stack`.
    fn compare(mut self, expected: Value<'p>, value: Value<'m>, stack: &mut Vec<Self>) {
        if let Some(bound) = self.matched.value(expected) {
            return stack.extend((bound == value.id()).then_some(self));
        }
        let Some(pattern) = expected.producer() else {
            self.matched.values.insert(expected.id(), value.id());
            return stack.extend(is_type_instance(expected.ty(), value.ty()).then_some(self));
        };
        let op = value.producer().filter(|_| value.position() == expected.position());
        let Some(op) = op.filter(|&op| is_instance(pattern, op)) else { return };
        self.matched.values.extend(pattern.result_ids().zip(op.result_ids()));
        self.matched.ops.push(op.id());

        let mut operands: Vec<_> = op.operands().collect();
        if op.has_traits(Traits::COMMUTATIVE) || op.kind() == OpKind::Mul {
            operands.swap(0, 1);
            stack.extend(self.clone().with_operands(pattern, &operands));
            operands.swap(0, 1);
        }
        stack.extend(self.with_operands(pattern, &operands));
    }

    fn with_operands(mut self, pattern: Op<'p>, operands: &[Value<'m>]) -> Option<Self> {
        for (index, (expected, &value)) in get_compared_operands(pattern).zip(operands).enumerate()
        {
            let slot = pattern.def().operands.get(index);
            let broadcasts = pattern.has_traits(Traits::ELEMENTWISE)
                || slot.is_some_and(|slot| slot.name == "bias");
            match expected.constant() {
                None => self.pending.push((expected, value)),
                Some(_) if is_same_constant(expected, value, broadcasts) => {}
                Some(_) => return None,
            }
        }
        Some(self)
    }
}

/// Returns the operands that must match. A reshape is matched by its result type instead of its
/// shape operand, because the type can have several dynamic sizes.
pub(super) fn get_compared_operands(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.operands().take(if op.kind() == OpKind::Reshape { 1 } else { usize::MAX })
}

/// Returns true if `ty` is `expected` or a refinement of it.
fn is_type_instance(expected: Type, ty: Type) -> bool {
    let matches_shape = |shape: &[i64]| {
        let matches_size = |(axis, &size): (usize, &i64)| size == DYNAMIC || size == ty.dim(axis);
        ty.rank() == Some(shape.len()) && shape.iter().enumerate().all(matches_size)
    };
    expected.element() == ty.element()
        && expected.is_tensor() == ty.is_tensor()
        && expected.shape().is_none_or(matches_shape)
}

/// Compares everything except the operands and the discardable attributes.
fn is_instance(pattern: Op<'_>, op: Op<'_>) -> bool {
    // A reshape's sizes are in its operand, whatever its type says.
    let expected =
        || (pattern.kind() == OpKind::Reshape).then(|| pattern.infer_result_types()).flatten();
    pattern.kind() == op.kind()
        && pattern.operand_count() == op.operand_count()
        && pattern.def().attrs.iter().all(|attr| pattern.attr(attr.name) == op.attr(attr.name))
        && pattern
            .results()
            .zip(op.results())
            .all(|(expected, result)| is_type_instance(expected.ty(), result.ty()))
        && expected().is_none_or(|types| is_type_instance(types[0], op.result(0).ty()))
}

/// If the operand is broadcast, a scalar in the pattern matches a splat of any shape.
fn is_same_constant(expected: Value<'_>, value: Value<'_>, broadcasts: bool) -> bool {
    let (Some(lhs), Some(rhs)) = (get_constant(expected), get_constant(value)) else {
        return false;
    };
    let is_scalar = broadcasts && lhs.element_count() == 1;
    let same_shape = lhs.ty().shape() == rhs.ty().shape();
    expected.element() == value.element()
        && match (lhs.uniform_bits(), rhs.uniform_bits()) {
            (Some(lhs), Some(rhs)) => lhs == rhs && (same_shape || is_scalar),
            _ => {
                same_shape
                    && lhs.bits().ok().zip(rhs.bits().ok()).is_some_and(|(lhs, rhs)| lhs.eq(rhs))
            }
        }
}
