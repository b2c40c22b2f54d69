//! Branches and loops.

use super::prelude::*;
use crate::{OpKind, Value};

const CONTROL: OpDef = OpDef {
    operands: &[OperandDef::variadic("input_list", Constraint::TENSOR)],
    results: &[OperandDef::variadic("output_list", Constraint::TENSOR)],
    traits: Traits::RECURSIVELY_PURE,
    ..OpDef::BASE
};

pub static COND_IF: OpDef = OpDef {
    name: "tosa.cond_if",
    summary: "Runs `then_graph` if the condition is true, and otherwise `else_graph`.",
    operands: &[OperandDef::new("condition", Constraint::BOOLS), CONTROL.operands[0]],
    regions: &["then_graph", "else_graph"],
    verify: verify_if,
    shape: ShapeRule::PerResult(|op, _, result| {
        let either = get_yielded_type(op, 0, result)?.join_shape(get_yielded_type(op, 1, result)?);
        either.shape().map(Dims::from_slice)
    }),
    ..CONTROL
};

pub static WHILE_LOOP: OpDef = OpDef {
    name: "tosa.while_loop",
    summary: "Runs `body_graph` on the loop-carried values while `cond_graph` yields true.",
    regions: &["cond_graph", "body_graph"],
    verify: verify_while,
    shape: ShapeRule::PerResult(|op, _, result| {
        get_yielded_type(op, 1, result)?.shape().map(Dims::from_slice)
    }),
    ..CONTROL
};

pub static YIELD: OpDef = OpDef {
    name: "tosa.yield",
    summary: "Terminates a region, and returns its results.",
    operands: &[OperandDef::variadic("inputs", Constraint::TENSOR)],
    results: &[],
    traits: Traits::pure(Traits::TERMINATOR),
    ..OpDef::BASE
};

fn get_yielded_type(op: Op<'_>, region: usize, index: usize) -> Option<Type> {
    let terminator = op.body(region).terminator()?;
    (index < terminator.operand_count()).then(|| terminator.operand(index).ty())
}

/// Returns the `tosa.yield` that terminates the only block of a region.
fn get_yield(op: Op<'_>, region: usize) -> Result<Op<'_>, crate::Diagnostic> {
    let name = op.def().regions[region];
    ensure!(op, op.regions()[region].len() == 1, "needs exactly one block in '{name}'");
    match op.body(region).last() {
        Some(last) if last.kind() == OpKind::Yield => Ok(last),
        Some(last) => {
            Err(last.error(format!("is last in '{name}', which must end in a 'tosa.yield'")))
        }
        None => Err(op.error(format!("needs a 'tosa.yield' at the end of '{name}'"))),
    }
}

/// Checks that two lists of values have the same length and compatible types.
fn check_compatible_lists<'m>(
    op: Op<'_>,
    (description, found): (std::fmt::Arguments<'_>, impl ExactSizeIterator<Item = Value<'m>>),
    (other, expected): (&str, impl ExactSizeIterator<Item = Value<'m>>),
) -> CheckResult {
    let (count, expected_count) = (found.len(), expected.len());
    ensure!(op, count == expected_count, "has {count} {description}, but {expected_count} {other}");
    for (found, expected) in found.map(Value::ty).zip(expected.map(Value::ty)) {
        let is_compatible = found.is_compatible(expected);
        ensure!(
            op,
            is_compatible,
            "has {found} among the {description}, but {expected} among the {other}"
        );
    }
    Ok(())
}

fn verify_condition(op: Op<'_>, ty: Type) -> CheckResult {
    let is_single = ty.static_shape().is_none_or(|shape| shape.iter().all(|&size| size == 1));
    ensure!(op, ty.element() == BOOL && is_single, "needs one i1 as its condition, not {ty}");
    Ok(())
}

fn verify_if(op: Op<'_>) -> CheckResult {
    for (region, name) in op.def().regions.iter().enumerate() {
        let (terminator, arguments) = (get_yield(op, region)?, op.body(region).arguments());
        let inputs = ("inputs", op.operands().skip(1));
        check_compatible_lists(op, (format_args!("arguments of '{name}'"), arguments), inputs)?;
        let results = ("results", op.results());
        check_compatible_lists(
            op,
            (format_args!("values that '{name}' yields"), terminator.operands()),
            results,
        )?;
    }
    verify_condition(op, op.operand(0).ty())
}

fn verify_while(op: Op<'_>) -> CheckResult {
    let (condition_yield, body_yield) = (get_yield(op, 0)?, get_yield(op, 1)?);
    let inputs = || ("inputs", op.operands());
    check_compatible_lists(op, (format_args!("results"), op.results()), inputs())?;
    for (region, name) in op.def().regions.iter().enumerate() {
        let arguments = op.body(region).arguments();
        check_compatible_lists(op, (format_args!("arguments of '{name}'"), arguments), inputs())?;
    }
    check_compatible_lists(
        op,
        (format_args!("values that 'body_graph' yields"), body_yield.operands()),
        inputs(),
    )?;
    ensure!(op, condition_yield.operand_count() == 1, "needs 'cond_graph' to yield one value");
    verify_condition(op, condition_yield.operand(0).ty())
}
