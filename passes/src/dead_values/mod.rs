//! `--remove-dead-values`: erases unused ops, and the unused arguments and results of private
//! functions, branches and loops.

mod liveness;

use tosa_dialect::{
    Attr, BlockId, InsertionPoint, Module, Name, Op, OpId, OpKind, Traits, Type, Value,
};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef};
use liveness::{Liveness, is_control_flow};

pub(crate) static PASS: PassDef = PassDef {
    flag: "remove-dead-values",
    display_name: "RemoveDeadValues",
    summary: "Erase unused ops, and unused arguments and results of private functions and regions",
    anchor: Anchor::Any,
    options: &[OptionDef::new("canonicalize", OptionKind::Flag, "Accepted, and has no effect")],
    run: |module, root, _| {
        remove_dead_values(module, root);
        Ok(())
    },
};

/// Whether to keep each input and each output of an op. For a function, they are those of its type.
/// Block arguments correspond to the inputs, without a branch's condition.
struct Masks {
    inputs: Vec<bool>,
    outputs: Vec<bool>,
}

fn remove_dead_values(module: &mut Module, root: OpId) {
    let liveness = Liveness::analyze(module.op(root));
    let is_dead = |op: Op<'_>| {
        !op.has_traits(Traits::TERMINATOR)
            && op.results().all(|result| !liveness.is_live(result))
            && op.is_pure()
    };
    let (mut dead_ops, mut edits) = (Vec::new(), Vec::new());
    for op in module.op(root).walk_where(|op| !is_dead(op)) {
        if is_dead(op) {
            dead_ops.push(op.id());
        } else if let Some(masks) = compute_masks(op, &liveness)
            && (masks.inputs.contains(&false) || masks.outputs.contains(&false))
        {
            edits.push((op.id(), masks));
        }
    }
    dead_ops.into_iter().for_each(|op| module.erase(op));
    // Users come first, so that no op is rebuilt with an operand that has been erased.
    edits.into_iter().rev().for_each(|(op, masks)| rebuild_op(module, op, &masks));
}

fn compute_masks<'m>(op: Op<'m>, liveness: &Liveness<'m>) -> Option<Masks> {
    let is_live = |value: Value<'_>| liveness.is_live(value);
    let mask_arguments = |op: Op<'m>| op.body(0).arguments().map(is_live);
    let mask_results = |op: Op<'m>| op.results().map(is_live).collect();
    let mask_returned = |function: Op<'_>| {
        let count = function.function_type().results.len();
        (0..count).map(|position| liveness.is_result_live(function, position)).collect()
    };
    let (inputs, outputs) = match op.kind() {
        OpKind::CondIf => {
            ([true].into_iter().chain(mask_arguments(op)).collect(), mask_results(op))
        }
        OpKind::WhileLoop => (mask_results(op), mask_results(op)),
        OpKind::Yield => {
            let parent = op.parent().filter(|&parent| is_control_flow(parent))?;
            let is_condition =
                parent.kind() == OpKind::WhileLoop && parent.body(0).last() == Some(op);
            (if is_condition { vec![true] } else { mask_results(parent) }, Vec::new())
        }
        OpKind::Return => (mask_returned(liveness.find_editable_function(op)?), Vec::new()),
        OpKind::Func | OpKind::Call => {
            let function = liveness.find_editable_function(op)?;
            (mask_arguments(function).collect(), mask_returned(function))
        }
        _ => return None,
    };
    Some(Masks { inputs, outputs })
}

/// Iterates over the `items` for which `mask` is true.
fn select<T>(items: impl IntoIterator<Item = T>, mask: &[bool]) -> impl Iterator<Item = T> {
    items.into_iter().zip(mask).filter_map(|(item, &is_kept)| is_kept.then_some(item))
}

/// Replaces the op `id` by one without the inputs and outputs that `masks` drops.
fn rebuild_op(module: &mut Module, id: OpId, masks: &Masks) {
    let op = module.op(id);
    let mut new = op.to_new_op();
    new.operands = select(op.operand_ids(), &masks.inputs).collect();
    new.results = select(op.results().map(Value::ty), &masks.outputs).collect();
    for (name, mask) in [(Name::ArgAttrs, &masks.inputs), (Name::ResAttrs, &masks.outputs)] {
        if let Some(lists) = op.attr(name).and_then(Attr::as_array) {
            new = new.attr(name, Attr::Array(select(lists, mask).cloned().collect()));
        }
    }
    if op.kind() == OpKind::Func {
        let ty = op.function_type();
        let inputs = select(&ty.inputs, &masks.inputs).copied().collect();
        let results = select(&ty.results, &masks.outputs).copied().collect();
        new = new.attr(Name::FunctionType, Type::function(inputs, results));
    }
    let argument_mask = &masks.inputs[usize::from(op.kind() == OpKind::CondIf)..];
    for block in op.regions().concat() {
        new = new.body(rebuild_block(module, block, argument_mask));
    }
    let new = module.insert(InsertionPoint::Before(id), new);
    let kept_results = select(module.op(id).result_ids(), &masks.outputs);
    for (old, new) in kept_results.zip(module.op(new).result_ids()) {
        module.replace_all_uses(old, new);
    }
    module.erase(id);
}

/// Moves the ops of `block` to a new block, which has the arguments for which `mask` is true.
fn rebuild_block(module: &mut Module, block: BlockId, mask: &[bool]) -> BlockId {
    let new_block = module.create_block([]);
    let arguments: Vec<_> = select(module.block(block).arguments().map(Value::id), mask).collect();
    for old in arguments {
        let (ty, location) = (module.value(old).ty(), module.value(old).location().clone());
        let new = module.add_argument(new_block, ty, location);
        module.replace_all_uses(old, new);
    }
    for op in module.block(block).op_ids() {
        module.move_op(op, InsertionPoint::End(new_block));
    }
    new_block
}
