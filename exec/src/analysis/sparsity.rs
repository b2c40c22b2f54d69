//! Predicts which activations have many zeros.

use super::constant::Constants;
use super::ops::{get_clamp_bounds, get_spec};
use tosa_dialect::{OpKind, Traits, Value};

/// The most ops that the search follows backward.
const MAX_DEPTH: usize = 12;

/// The most inputs for each output of a pool or a reduction that preserves many zeros.
const MAX_REDUCTION: usize = 5;

/// Returns true if `value` comes from a ReLU, through ops that preserve zeros.
pub(crate) fn follows_relu<'m>(constants: &Constants<'m>, mut value: Value<'m>) -> bool {
    use OpKind::*;
    for _ in 0..MAX_DEPTH {
        let Some(op) = value.producer() else { break };
        match op.kind() {
            Clamp => return get_clamp_bounds(op).is_some_and(|[min, _]| min == 0.0),
            Maximum => return op.operands().any(|value| constants.get_splat(value) == Some(0.0)),
            // A reduction of many values is zero only if all of them are.
            MaxPool2d | AvgPool2d | ReduceMax | ReduceSum
                if get_spec(op.operand(0)).count() > MAX_REDUCTION * get_spec(value).count() =>
            {
                break;
            }
            Minimum | Mul | Cast | Pad | Concat | Slice | Resize | MaxPool2d | AvgPool2d
            | ReduceMax | ReduceSum => {}
            _ if op.has_traits(Traits::DATA_MOVEMENT) => {}
            _ => break,
        }
        let Some(operand) = op.operands().find(|&value| !constants.contains(value)) else { break };
        value = operand;
    }
    false
}
