//! Built-in folds of arithmetic ops: splat operands, and identities that hold for every input.

use tosa_dialect::{DYNAMIC, Op, OpId, OpKind, Traits, Type, Value, ValueId};

use super::constants::get_constant;
use super::rewriter::Rewriter;

#[inline]
pub(super) fn fold(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    if let Some(value) = fold_identity(op) {
        return Some(value.id());
    }
    if let Some(value) = fold_to_integer(op) {
        let result = op.result(0).ty();
        return Some(rewriter.splat(result.static_shape()?, result.element(), value));
    }
    if has_splat_operands(op) { rewriter.fold(id) } else { None }
}

/// Returns an existing value that equals the result of `op`.
fn fold_identity(op: Op<'_>) -> Option<Value<'_>> {
    let has_result_type = |value: &Value<'_>| value.ty() == op.result(0).ty();
    // Returns operand `kept` if the other operand is an identity element and does not broadcast it.
    let keep_operand = |kept: usize, is_identity: &dyn Fn(Value<'_>, Value<'_>) -> bool| {
        let (value, other) = (op.operand(kept), op.operand(1 - kept));
        let folds = has_result_type(&value) && is_identity(other, value);
        (folds && has_result_shape(op, value, other)).then_some(value)
    };
    match op.kind() {
        OpKind::Add => (0..2)
            .find_map(|kept| keep_operand(kept, &|zero, x| is_additive_identity(zero, 1.0, x))),
        OpKind::Sub => keep_operand(0, &|zero, x| is_additive_identity(zero, -1.0, x)),
        OpKind::Mul => {
            (0..2).find_map(|kept| keep_operand(kept, &|one, _| is_unit_factor(op, one)))
        }
        OpKind::IntDiv if op.operand(0).ty() == op.operand(1).ty() => {
            let (value, one) = (op.operand(0), op.operand(1));
            (get_splat_int(one) == Some(1) && has_result_shape(op, value, one)).then_some(value)
        }
        OpKind::Select => fold_select(op),
        OpKind::Cast => Some(op.operand(0)).filter(has_result_type),
        OpKind::Abs => op.operand(0).produced_by(OpKind::Abs).map(|inner| inner.result(0)),
        OpKind::Negate => {
            let inner = op.operand(0).produced_by(OpKind::Negate)?;
            (negates_exactly(op) && negates_exactly(inner)).then(|| inner.operand(0))
        }
        _ if op.has_traits(Traits::REDUCTION) => {
            Some(op.operand(0)).filter(|input| has_result_type(input) && input.dim(op.axis()) == 1)
        }
        _ => None,
    }
}

/// Returns the integer that every result element equals, regardless of the non-constant operands.
fn fold_to_integer(op: Op<'_>) -> Option<i64> {
    let is_zero_operand = |zero: usize| {
        let like = if op.kind() == OpKind::Mul { op.result(0) } else { op.operand(zero) };
        get_splat_int(op.operand(zero)) == Some(0) && op.operand(1 - zero).ty() == like.ty()
    };
    let value = match op.kind() {
        OpKind::Mul
            if (is_zero_operand(0) || is_zero_operand(1)) && get_valid_shift(op).is_some() =>
        {
            0
        }
        OpKind::IntDiv if is_zero_operand(0) && is_nonzero_constant(op.operand(1)) => 0,
        OpKind::ArgMax if op.operand(0).ty().is_static() && op.operand(0).dim(op.axis()) == 1 => 0,
        OpKind::Equal if op.operand(0) == op.operand(1) && op.operand(0).element().is_int() => 1,
        _ => return None,
    };
    (op.result(0).ty().is_static() && op.result(0).element().is_int()).then_some(value)
}

fn has_splat_operands(op: Op<'_>) -> bool {
    use OpKind::{Add, Cast, Equal, Greater, GreaterEqual, IntDiv, Mul, Reciprocal, Sub};
    let is_splat = |value| get_constant(value).is_some_and(|dense| dense.splat_bits().is_some());
    let is_quantized = |value: Value<'_>| value.ty().is_quantized();
    match op.kind() {
        // Stored values of one quantized type have the order of their real values.
        Equal | Greater | GreaterEqual => op.operands().all(is_splat),
        Add | Cast | IntDiv | Mul | Reciprocal | Sub => {
            op.operands().all(is_splat) && !op.operands().chain(op.results()).any(is_quantized)
        }
        _ => false,
    }
}

/// Returns true if broadcasting against `other` preserves the shape of `value`, for any dynamic
/// sizes.
fn has_result_shape(op: Op<'_>, value: Value<'_>, other: Value<'_>) -> bool {
    let result = op.result(0);
    let Some(shape) = value.shape() else { return value == other };
    let has_full_rank = result.rank().or(other.rank()).is_none_or(|rank| rank == shape.len());
    let mut others = other.shape().map(|others| others.iter().rev().copied());
    has_full_rank
        && shape.iter().enumerate().rev().all(|(axis, &size)| {
            let other_size = others.as_mut().map_or(DYNAMIC, |others| others.next().unwrap_or(1));
            value == other || other_size == 1 || size > 1 || (size == 1 && result.dim(axis) == 1)
        })
}

fn fold_select(select: Op<'_>) -> Option<Value<'_>> {
    let (on_true, on_false) = (select.operand(1), select.operand(2));
    let chosen = match on_true == on_false || get_splat_int(select.operand(0))? != 0 {
        true => on_true,
        false => on_false,
    };
    select.operands().all(|other| has_result_shape(select, chosen, other)).then_some(chosen)
}

fn get_splat_int(value: Value<'_>) -> Option<i64> {
    get_constant(value).filter(|_| value.element().is_int())?.splat_int()
}

/// Returns true if `x + sign * zero` equals `x`. For floats, -0 + +0 is +0.
fn is_additive_identity(zero: Value<'_>, sign: f64, x: Value<'_>) -> bool {
    match get_constant(zero).and_then(|dense| dense.splat_float()) {
        Some(zero) => {
            zero == 0.0 && ((sign * zero).is_sign_negative() || is_never_negative_zero(x))
        }
        None => get_splat_int(zero) == Some(0),
    }
}

fn is_never_negative_zero(value: Value<'_>) -> bool {
    value.producer().is_some_and(|op| match op.kind() {
        OpKind::Abs | OpKind::Exp | OpKind::Sigmoid => true,
        OpKind::Cast => op.operand(0).element().is_int(),
        _ => false,
    })
}

fn is_nonzero_constant(value: Value<'_>) -> bool {
    get_constant(value).is_some_and(|dense| match dense.splat_bits() {
        Some(bits) => bits != 0,
        None => dense.bits().is_ok_and(|mut elements| elements.all(|bits| bits != 0)),
    })
}

/// Returns the shift of `mul` if it is a constant that the kernel accepts.
fn get_valid_shift(mul: Op<'_>) -> Option<i64> {
    get_splat_int(mul.operand(2)).filter(|shift| (0..64).contains(shift))
}

fn is_unit_factor(mul: Op<'_>, factor: Value<'_>) -> bool {
    let Some(shift) = get_valid_shift(mul) else { return false };
    if factor.element().is_float() {
        return shift == 0
            && get_constant(factor).and_then(|dense| dense.splat_float()) == Some(1.0);
    }
    shift < 63 && get_splat_int(factor) == Some(1 << shift)
}

/// Returns true if a second negation undoes this one. Narrow integers saturate: -128 becomes 127.
fn negates_exactly(negate: Op<'_>) -> bool {
    let is_zero = |value| {
        get_constant(value)
            .is_some_and(|zero| zero.splat_int() == Some(0) || zero.splat_float() == Some(0.0))
    };
    let saturates = matches!(negate.result(0).storage(), Type::Int(int) if int.width < 32);
    !saturates && negate.operands().skip(1).all(is_zero)
}
