//! `--tosa-make-broadcastable`: equalizes the operand ranks of elementwise ops.

use tosa_dialect::{Module, OpId, Traits, Value, ValueId};

use crate::manager::{Anchor, PassDef};
use crate::rewrite::{Rewriter, rewrite};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-make-broadcastable",
    display_name: "TosaMakeBroadcastablePass",
    summary: "Reshape operands of unequal rank to the same rank",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _| {
        make_broadcastable(module, function);
        Ok(())
    },
};

/// Prepends dimensions of size 1 to each elementwise operand of lower rank within `root`.
pub fn make_broadcastable(module: &mut Module, root: OpId) {
    rewrite(module, root, equalize_ranks);
}

fn equalize_ranks(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let count = op.def().data_operands;
    if !op.has_traits(Traits::ELEMENTWISE) || count < 2 {
        return None;
    }
    let ranks = op.operands().take(count).filter_map(Value::rank);
    let rank = ranks.clone().chain(op.result(0).rank()).max()?;
    let mut new = (ranks.min()? < rank).then(|| op.to_new_op())?;
    for operand in &mut new.operands[..count] {
        *operand = rewriter.raise_rank(*operand, rank);
    }
    Some(rewriter.insert(new))
}
