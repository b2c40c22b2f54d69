//! Computes what MLIR leaves implicit but a `.tosa` file must state.

use crate::result::Result;
use foldhash::HashSet;
use indexmap::IndexSet;
use tosa_dialect::{Block, DYNAMIC, Op, OpKind, Value};

/// Returns the shape operand `index` with each -1, which the specification forbids, replaced by the
/// inferred value. Returns `None` if it has no -1, or if the value cannot be inferred.
pub(super) fn resolve_dynamic_sizes(op: Op<'_>, index: usize) -> Option<Vec<i64>> {
    let is_tile = match (op.kind(), index) {
        (OpKind::Reshape, 1) | (OpKind::Slice, 2) => false,
        (OpKind::Tile, 1) => true,
        _ => return None,
    };
    op.operand(index).constant_ints().filter(|sizes| sizes.contains(&DYNAMIC))?;
    let result = op.result(0).ty().static_shape()?;
    if !is_tile {
        return Some(result.to_vec());
    }
    Some(
        result
            .iter()
            .zip(op.operand(0).ty().static_shape()?)
            .map(|(result_size, input_size)| result_size / input_size)
            .collect(),
    )
}

/// Returns the non-constant values that the regions of `op` use but do not define.
pub(super) fn find_captured_values(op: Op<'_>) -> Result<Vec<Value<'_>>> {
    let (mut defined, mut captured) = (HashSet::default(), IndexSet::new());
    for inner in op.walk() {
        let operands =
            inner.operands().filter(|operand| inner != op && operand.constant().is_none());
        for operand in operands.filter(|operand| !defined.contains(&operand.id())) {
            if !operand.ty().is_tensor() {
                return Err(inner.error(
                    "uses a shape from outside its region, which a .tosa file cannot express",
                ));
            }
            captured.insert(operand.id());
        }
        defined.extend(inner.result_ids());
        defined.extend(inner.blocks().flat_map(Block::arguments).map(Value::id));
    }
    Ok(captured.into_iter().map(|value| op.module().value(value)).collect())
}
