//! `--tosa-convert-neighbors`: converts the neighbouring ops that have a TOSA equivalent.

mod arith;
mod globals;
mod quant;

use tosa_dialect::{DYNAMIC, Module, Op, OpId, OpKind, Type, ValueId};

use crate::manager::{Anchor, PassDef};
use crate::rewrite::{Rewriter, erase_with_dead_producers, is_dead};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-convert-neighbors",
    display_name: "TosaConvertNeighbors",
    summary: "Convert ml_program globals, and arith, quant and tensor ops on tensors, to TOSA",
    anchor: Anchor::Module,
    options: &[],
    run: |module, root, _| {
        convert_within(module, root);
        Ok(())
    },
};

/// Replaces each [neighbouring op](OpKind::is_neighbor) of `module` that has a TOSA equivalent, and
/// erases those that are unused. `ml_program` globals become variables or constants.
pub fn convert_neighbors(module: &mut Module) {
    convert_within(module, module.root().id());
}

fn convert_within(module: &mut Module, root: OpId) {
    let neighbors = module.op(root).walk().filter(|op| op.kind().is_neighbor());
    let neighbors: Vec<_> = neighbors.map(Op::id).collect();
    if neighbors.is_empty() {
        return;
    }
    globals::convert_globals(module, &neighbors);
    for id in neighbors {
        if !module.contains(id) {
            continue;
        }
        if let Some(value) = convert_op(&mut Rewriter::before(module, id), id) {
            module.replace_all_uses(module.op(id).result(0).id(), value);
        }
        if is_dead(module.op(id)) {
            erase_with_dead_producers(module, id);
        }
    }
}

/// Returns true if TOSA ops accept `ty`, and kernels exist for its elements.
fn is_tosa_tensor(ty: Type) -> bool {
    OpKind::Identity.def().operands[0].constraint.allows(ty) && ty.runtime_element().is_some()
}

fn convert_op(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    use OpKind::*;
    let op = rewriter.op(id);
    let ty = op.results().next().filter(|_| op.result_count() == 1 && !op.is_unused())?.ty();
    let input = op.operands().next().filter(|input| is_tosa_tensor(input.ty()));
    let input = input.map(|input| input.id());
    match op.kind() {
        _ if !is_tosa_tensor(ty) => None,
        // The elements are unspecified, so any constant will do.
        TensorEmpty => Some(rewriter.splat(ty.static_shape()?, ty.element(), 0))
            .map(|zeros| rewriter.cast_shape(zeros, ty)),
        TensorCollapseShape | TensorExpandShape | TensorReshape => {
            let (input, sizes) = (input?, ty.shape()?);
            let is_determined = sizes.iter().filter(|&&size| size == DYNAMIC).count() < 2;
            let shape = is_determined.then(|| rewriter.const_shape(sizes))?;
            Some(rewriter.insert_simple(Reshape, &[input, shape], ty))
        }
        QuantSCast | UnrealizedConversionCast if op.operand_count() == 1 => {
            let from = op.operand(0).ty();
            let are_ints = from.storage().is_int() && ty.storage().is_int();
            let keeps_bits =
                are_ints && from.bit_width() == ty.bit_width() || from.element() == ty.element();
            let input = input.filter(|_| keeps_bits && from.shape_is_compatible(ty))?;
            let kind = if from.storage() == ty.storage() { Identity } else { Cast };
            Some(rewriter.insert_simple(kind, &[input], ty))
        }
        QuantQCast => quant::quantize(rewriter, input?, ty),
        QuantDCast => quant::dequantize(rewriter, input?, ty),
        _ => input.and_then(|_| arith::convert_op(rewriter, id)),
    }
}
