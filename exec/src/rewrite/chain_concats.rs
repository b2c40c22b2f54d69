//! Chains concats that share a prefix. A DenseNet concatenates all earlier results after each
//! layer; if each concat extends the previous one, they can share a buffer.

use crate::collect::CollectVec;
use foldhash::HashMap;
use tosa_dialect::{Module, Op, OpId, OpKind, ValueId};

pub(super) fn chain_concats(module: &mut Module, function: OpId) {
    let concats = module.op(function).walk().filter(|op| op.kind() == OpKind::Concat);
    // The result and operands of the latest concat for each block, axis and first operand.
    let mut latest = HashMap::<_, (ValueId, Vec<ValueId>)>::default();
    for id in concats.map(Op::id).collect_vec() {
        let op = module.op(id);
        let operands = op.operand_ids().collect_vec();
        let key = (op.block().map(|block| block.id()), op.axis(), operands[0]);
        if let Some((earlier, prefix)) = latest.insert(key, (op.result(0).id(), operands.clone()))
            && let Some(rest @ [_, ..]) = operands.strip_prefix(&prefix[..])
        {
            module.set_operands(id, &[&[earlier], rest].concat());
        }
    }
}
