//! `--tosa-arith-const-to-tosa-const`: converts tensor constants to `tosa.const`.

use tosa_dialect::{Module, OpId, OpKind, ValueId};

use crate::manager::{Anchor, PassDef};
use crate::rewrite::{Rewriter, rewrite};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-arith-const-to-tosa-const",
    display_name: "TosaArithConstantToTosaConstPass",
    summary: "Convert each arith.constant of a tensor to a tosa.const",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _| {
        arith_const_to_tosa_const(module, function);
        Ok(())
    },
};

/// Replaces each `arith.constant` of a tensor within `root` with a `tosa.const`.
pub fn arith_const_to_tosa_const(module: &mut Module, root: OpId) {
    rewrite(module, root, convert);
}

fn convert(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let values = op.constant().filter(|_| op.kind() == OpKind::ArithConstant)?;
    let ty = op.result(0).ty();
    ty.is_tensor().then(|| values.clone()).map(|values| rewriter.constant(values, ty))
}
