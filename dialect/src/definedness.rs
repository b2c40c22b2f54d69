//! Detects ops whose result TOSA leaves unpredictable for given constant operands.

use tosa_runtime::reference::requirements::OperandBounds;

use crate::evaluate::load_operands;
use crate::{DenseElements, Op};

/// Returns false if `operands`, on which [`evaluate`](crate::evaluate) succeeds, violate the
/// [requirement](Op::requirement) of `op`.
///
/// The reference kernels return a value in most such cases, so a constant fold would remove the op that
/// a strict run or another implementation reports.
pub fn is_result_defined(op: Op<'_>, operands: &[&DenseElements]) -> bool {
    let Some((requirement, indices)) = op.requirement() else { return true };
    load_operands(op, operands).is_ok_and(|inputs| {
        let bounds = inputs[indices].iter().map(|input| OperandBounds::measure(input.view()));
        requirement
            .check(&Vec::from_iter(bounds), &mut vec![0; requirement.scratch_bytes()])
            .is_ok()
    })
}
