//! Upgrades that depend on an op's input size, and so run after the whole file is parsed.
//!
//! Older releases round output sizes down, where LLVM 22 requires exact division. The text may
//! leave a size dynamic that shape inference can determine. In an old file, shapes are therefore
//! inferred temporarily for this step, and the declared types are restored afterwards.

use foldhash::HashMap;
use tosa_dialect::{
    Attr, DYNAMIC, DenseElements, Dims, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind,
    Type, fit_window,
};

use super::attrs;
use super::rewrite::{OpRewriter, find_static_size};
use super::state::{DeferredUpgrade, ResizeAxis, Upgrader};
use crate::result::Result;

pub(super) fn run(module: &mut Module, upgrader: &mut Upgrader, is_strict: bool) -> Result {
    let mut pending = std::mem::take(&mut upgrader.pending);
    let (saw_old_syntax, is_current) = (upgrader.saw_old_syntax, upgrader.is_current_release());
    // `max_pool2d` is the only windowed op whose syntax does not reveal an older release.
    pending.retain(|&(op, deferred)| {
        let op = module.op(op);
        let may_be_old = saw_old_syntax
            || (!is_current && op.kind() == OpKind::MaxPool2d && op.verify().is_err());
        !matches!(deferred, DeferredUpgrade::Window) || (may_be_old && !is_strict)
    });
    let has_dynamic_operand = |&(op, _): &(OpId, DeferredUpgrade)| {
        module.op(op).operands().any(|value| value.ty().is_tensor() && !value.ty().is_static())
    };
    if !saw_old_syntax || !pending.iter().any(has_dynamic_operand) {
        return pending
            .into_iter()
            .try_for_each(|(op, deferred)| apply(module, upgrader, op, deferred));
    }
    let pending: HashMap<OpId, DeferredUpgrade> = pending.into_iter().collect();
    let mut declared = Vec::new();
    for op in module.root().walk().map(Op::id).collect::<Vec<_>>() {
        if let Some(&deferred) = pending.get(&op) {
            apply(module, upgrader, op, deferred)?;
        }
        let op = module.op(op);
        let inferred =
            (op.regions().is_empty() && op.verify().is_ok()).then(|| op.infer_result_types());
        for (result, ty) in op.result_ids().zip(inferred.flatten().unwrap_or_default()) {
            declared.push((result, module.value(result).ty()));
            module.set_type(result, ty);
        }
    }
    declared.into_iter().for_each(|(value, ty)| module.set_type(value, ty));
    Ok(())
}

fn apply(
    module: &mut Module,
    upgrader: &mut Upgrader,
    id: OpId,
    deferred: DeferredUpgrade,
) -> Result {
    let op = module.op(id);
    if op.result_count() != 1 || op.operand_count() != op.def().operands.len() {
        return Ok(());
    }
    if matches!(deferred, DeferredUpgrade::Window) {
        let input = op.operand(0).ty();
        let weight = op.operands().nth(1).map_or(input, |weight| weight.ty());
        fit_window(module, id, input, weight);
    }
    let op = module.op(id).to_new_op();
    let mut rewriter = OpRewriter::new(module, InsertionPoint::Before(id), op, upgrader);
    // An op with malformed attributes is left for the verifier.
    match deferred {
        DeferredUpgrade::Window if rewriter.op.kind == OpKind::MaxPool2d => {
            _ = extract_pool_padding(&mut rewriter)
        }
        DeferredUpgrade::Window => {}
        DeferredUpgrade::OutPad { size, is_subtracted } => {
            _ = upgrade_out_pad(&mut rewriter, size, is_subtracted)
        }
        DeferredUpgrade::Border { axes, border, size, has_explicit_border } => {
            upgrade_resize_border(&mut rewriter, axes, border, size, has_explicit_border)?;
        }
    }
    let op = rewriter.op;
    for (index, &operand) in op.operands.iter().enumerate() {
        module.set_operand(id, index, operand);
    }
    module.set_attrs(id, op.attrs);
    Ok(())
}

/// Returns the attribute `name` if it has `length` items that fit `i32`, so that no sum overflows.
fn get_list(rewriter: &OpRewriter<'_>, name: Name, length: usize) -> Option<Dims> {
    let fits_i32 = |items: &Dims| items.iter().all(|&item| i32::try_from(item).is_ok());
    attrs::to_ints(rewriter.op.attrs.get(name)?)
        .filter(|items| items.len() == length && fits_i32(items))
}

/// Returns the size of `ty` along `axis` if it is static and fits `i32`.
fn get_size(ty: Type, axis: usize) -> Option<i64> {
    Some(ty.dim(axis)).filter(|size| (1..=i32::MAX.into()).contains(size))
}

/// LLVM 22 requires a pool's padding to be smaller than its kernel. Wider padding becomes a
/// `tosa.pad` with the lowest finite value, which is what older releases pad with.
fn extract_pool_padding(rewriter: &mut OpRewriter<'_>) -> Option<()> {
    let pad = get_list(rewriter, Name::Pad, 4)?;
    let (kernel, input) = (get_list(rewriter, Name::Kernel, 2)?, rewriter.operand_type(0));
    if (0..4).all(|end| pad[end] < kernel[end / 2]) || kernel.iter().any(|&size| size < 1) {
        return Some(());
    }
    let min = match input.storage() {
        Type::Float(float) => float.round(f64::NEG_INFINITY).checked_sub(1)?,
        int => int.int_range()?.0 as u64,
    };
    let amounts = [0, 0, pad[0], pad[1], pad[2], pad[3], 0, 0];
    let padded_size = |axis| {
        get_size(input, axis).map_or(DYNAMIC, |n| n + amounts[2 * axis] + amounts[2 * axis + 1])
    };
    let value = NewOp::constant(DenseElements::splat(Type::tensor(&[1], input.storage()), min));
    let [padding, value] =
        [NewOp::const_shape(&amounts), value].map(|op| rewriter.insert_before(op));
    let op = NewOp::new(OpKind::Pad).operands([rewriter.op.operands[0], padding, value]);
    rewriter.op.operands[0] =
        rewriter.insert_before(op.result(input.with_shape(&[0, 1, 2, 3].map(padded_size))));
    rewriter.set_attr(Name::Pad, Attr::i64s(&[0; 4]));
    Some(())
}

fn upgrade_out_pad(
    rewriter: &mut OpRewriter<'_>,
    size: [i64; 2],
    is_subtracted: bool,
) -> Option<()> {
    let (pad, stride) =
        (get_list(rewriter, Name::OutPad, 4)?, get_list(rewriter, Name::Stride, 2)?);
    // The total padding along `axis` that gives the result its expected size.
    let required_padding = |axis: usize| {
        let [input, kernel_size] =
            [0, 1].map(|operand| get_size(rewriter.operand_type(operand), axis + 1));
        let expected = find_static_size([rewriter.result_type().dim(axis + 1), size[axis]]);
        expected.checked_sub((input? - 1) * stride[axis] + kernel_size?).filter(|_| expected > 0)
    };
    let required_paddings = [0, 1].map(required_padding);
    let matches_result_size = |sign: &i64| {
        (0..2).all(|axis| {
            required_paddings[axis].is_none_or(|n| n == sign * (pad[2 * axis] + pad[2 * axis + 1]))
        })
    };
    let signs = if is_subtracted { [-1, 1] } else { [1, -1] };
    let sign = signs.into_iter().find(matches_result_size).unwrap_or(signs[0]);
    let mut pad: Dims = pad.iter().map(|amount| sign * amount).collect();
    for (axis, required_padding) in required_paddings.into_iter().enumerate() {
        pad[2 * axis + 1] =
            required_padding.map_or(pad[2 * axis + 1], |n| n.saturating_sub(pad[2 * axis]));
    }
    rewriter.set_attr(Name::OutPad, Attr::i64s(&pad));
    Some(())
}

fn upgrade_resize_border(
    rewriter: &mut OpRewriter<'_>,
    axes: [ResizeAxis; 2],
    declared: [i64; 2],
    size: [i64; 2],
    has_explicit_border: bool,
) -> Result {
    let mut border = declared;
    for (axis, ResizeAxis { unit, step, offset }) in axes.into_iter().enumerate() {
        let expected = find_static_size([rewriter.result_type().dim(axis + 1), size[axis]]);
        let Some(input) = get_size(rewriter.operand_type(0), axis + 1) else {
            if expected != DYNAMIC && !has_explicit_border {
                return Err(rewriter.error(
                    "has a fixed size for an input of unknown size, which LLVM 22 cannot express",
                ));
            }
            continue;
        };
        let [input, expected, unit, step, offset] =
            [input, expected, unit, step, offset].map(i128::from);
        let span = (input - 1) * unit - offset;
        let max_steps = || (span + i128::from(declared[axis])).checked_div_euclid(step);
        let steps = if expected > 0 { Some(expected - 1) } else { max_steps() };
        let exact = steps.and_then(|steps| i64::try_from(steps * step - span).ok());
        border[axis] = exact.unwrap_or(declared[axis]);
    }
    if border != declared {
        rewriter.inline_constant(3, "border")?;
        rewriter.op.operands[3] = rewriter.insert_before(NewOp::const_shape(&border));
    }
    Ok(())
}
