//! Lowers branches, loops and variables.

use super::context::Context;
use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use crate::error::Error;
use crate::lir::function::Storage;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::{LirKind, LirOp};
use crate::lir::view::View;
use crate::spec::TensorSpec;
use crate::storage::constant_cache::ConstantKey;
use foldhash::HashSet;
use tosa_dialect::{Attr, Block, Diagnostic, Module, Name, Op, OpKind, Value};

/// Lowers a block whose arguments are in these dense views, and returns the values that it yields.
pub(super) type LowerBlock =
    for<'m> fn(&mut Context<'m>, Block<'m>, &[View]) -> Result<Vec<Value<'m>>, Error>;

pub(super) fn lower_if<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    lower_block: LowerBlock,
) -> Result<(), Error> {
    let mut operands = materialize_operands(cx, op);
    let (condition, results) =
        (operands.remove(0), op.results().map(|value| cx.allocate_value(value)).collect_vec());
    let mut lower_branch = |block: Block<'m>| {
        check_types(op, op.operands().skip(1), block.arguments())?;
        build_region(cx, |cx| {
            let yielded = lower_block(cx, block, &operands)?;
            emit_parallel_move(cx, op, &yielded, &results)
        })
    };
    let regions = [lower_branch(op.body(0))?, lower_branch(op.body(1))?];
    cx.builder.push(LirKind::If { condition, regions }, StepMetadata::of_op(op).into_partial());
    Ok(())
}

/// The loop-carried values stay in the buffers of the loop's results.
pub(super) fn lower_while<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    lower_block: LowerBlock,
) -> Result<(), Error> {
    op.blocks().try_for_each(|block| check_types(op, op.results(), block.arguments()))?;
    materialize_operands(cx, op);
    let carried = op.results().map(|value| cx.allocate_value(value)).collect_vec();
    emit_parallel_move(cx, op, &op.operands().collect_vec(), &carried)?;
    let mut condition = None;
    let test = build_region(cx, |cx| {
        let yielded = lower_block(cx, op.body(0), &carried)?;
        condition = Some(cx.materialize_dense(yielded[0]));
        Ok(())
    })?;
    let body = build_region(cx, |cx| {
        let yielded = lower_block(cx, op.body(1), &carried)?;
        emit_parallel_move(cx, op, &yielded, &carried)
    })?;
    let condition = condition.expect("the first region was lowered");
    cx.builder.push(
        LirKind::While { condition, regions: [test, body] },
        StepMetadata::of_op(op).with_checked_ops([op]).into_partial(),
    );
    Ok(())
}

/// Returns dense views of the operands of `op`, and also binds the values that its regions capture.
fn materialize_operands<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Vec<View> {
    for value in op.walk().flat_map(Op::operands) {
        if cx.is_local_view(value) {
            cx.materialize_dense(value);
        }
    }
    op.operands().map(|value| cx.materialize_dense(value)).collect_vec()
}

/// Returns the ops that `lower` adds, apart from those of the enclosing region.
fn build_region<'m>(
    cx: &mut Context<'m>,
    lower: impl FnOnce(&mut Context<'m>) -> Result<(), Error>,
) -> Result<Vec<LirOp>, Error> {
    let outer = cx.builder.replace_ops(Vec::new());
    lower(cx)?;
    Ok(cx.builder.replace_ops(outer))
}

/// Copies `values` to the views of the results of `op`, as if all at once.
fn emit_parallel_move<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    values: &[Value<'m>],
    targets: &[View],
) -> Result<(), Error> {
    check_types(op, values.iter().copied(), op.results())?;
    let overwritten: HashSet<_> = targets.iter().map(|target| target.buffer).collect();
    let describe = |value| StepMetadata::of_transfer("copy", value).with_source(op);
    let mut moves = Vec::new();
    for (&value, target) in values.iter().zip(targets) {
        let mut source = cx.materialize_dense(value);
        if source.buffer == target.buffer {
            continue;
        }
        if overwritten.contains(&source.buffer) {
            let saved = cx.builder.allocate(source.layout.clone(), source.encoding);
            cx.builder.push_contiguous_copy(source, saved.clone(), describe(value));
            source = saved;
        }
        moves.push((value, source, target.clone()));
    }
    for (value, source, target) in moves {
        cx.builder.push_contiguous_copy(source, target, describe(value));
    }
    Ok(())
}

/// Gives each variable that has a static type a buffer, and adds the steps that reset it.
pub(super) fn declare_variables<'m>(cx: &mut Context<'m>, module: &'m Module) {
    let symbols = module.root().walk_where(|op| op.kind() == OpKind::Module);
    for op in symbols.filter(|op| op.kind() == OpKind::Variable) {
        let Some(spec) = TensorSpec::of(op.variable_type()) else { continue };
        let layout = Layout::dense(&spec.shape, spec.element.size());
        let variable =
            View::new(cx.builder.add_buffer(Storage::Variable, spec.bytes()), layout.clone());
        let key = ConstantKey::default().with(("variable", op.id()));
        let (initial, _) = cx.builder.add_cached_constant(Some(key), layout, &|bytes| {
            Ok(read_initial_value(op, &spec, bytes).map(|()| 0)?)
        });
        cx.variables.insert(op.id(), (variable.buffer, spec));
        cx.builder.push_contiguous_copy(
            initial,
            variable,
            StepMetadata::new("reset", &[], &[]).with_source(op),
        );
    }
}

/// A read makes a copy, which a later write cannot change. Memory planning removes the needless copies.
pub(super) fn lower_variable_access<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Result<(), Error> {
    let value = op.results().chain(op.operands()).next().expect("the op reads or writes a value");
    let (spec, declaration) = (
        get_spec(value),
        cx.symbols.target(op).and_then(|variable| cx.variables.get(&variable.id())),
    );
    let Some(&(buffer, _)) = declaration.filter(|(_, declared)| *declared == spec) else {
        return Err(op.error(format_args!("needs a variable of the static type {spec}")).into());
    };
    let variable = View::new(buffer, Layout::of_value(value));
    let (input, output) = match op.kind() {
        OpKind::VariableRead => (variable, cx.allocate_value(value)),
        _ => (cx.materialize_dense(value), variable),
    };
    cx.builder.push_contiguous_copy(input, output, StepMetadata::of_op(op));
    Ok(())
}

/// Fills the zeroed `bytes`. A variable without an initial value starts as zeros.
fn read_initial_value(op: Op<'_>, spec: &TensorSpec, bytes: &mut [u8]) -> Result<(), Diagnostic> {
    match op.attr(Name::InitialValue) {
        None => Ok(()),
        Some(Attr::Dense(initial)) if TensorSpec::of(initial.ty()).as_ref() == Some(spec) => {
            initial.read(0, bytes).map_err(|error| op.error(error))
        }
        Some(_) => Err(op.error(format_args!("needs an initial value of type {spec}"))),
    }
}

/// A plan is for fixed shapes, so they must agree wherever values enter or leave a region.
fn check_types<'m>(
    op: Op<'m>,
    sources: impl Iterator<Item = Value<'m>>,
    targets: impl Iterator<Item = Value<'m>>,
) -> Result<(), Diagnostic> {
    match sources.map(get_spec).zip(targets.map(get_spec)).find(|(source, target)| source != target)
    {
        Some((source, target)) => Err(op.error(format_args!(
            "cannot run, because a value changes between {source} and {target}"
        ))),
        None => Ok(()),
    }
}
