//! Ops that reduce one axis.

use reference::{RefReduce, RefReduction, ReferenceKernel};

use super::indexed::INDEXED;
use super::prelude::*;

const REDUCE: OpDef = OpDef {
    operands: &[OperandDef::new("input", Constraint::NON_SCALAR)],
    results: &[OperandDef::new("output", Constraint::NON_SCALAR)],
    attrs: &[AttrDef::AXIS],
    traits: Traits::pure(Traits::REDUCTION),
    verify: verify_reduce,
    shape: ShapeRule::FromTypes(infer_reduce_shape),
    ..OpDef::BASE
};

const EXTREMUM: OpDef = OpDef {
    attrs: &[AttrDef::AXIS, AttrDef::NAN_MODE],
    types: TypeTable::uniform(&[INTS, FLOATS]),
    ..REDUCE
};

pub static REDUCE_ALL: OpDef = OpDef {
    name: "tosa.reduce_all",
    summary: "The logical AND along an axis.",
    types: TypeTable::uniform(&[BOOLS]),
    kernel: Some(|op| create_kernel(op, RefReduction::All)),
    ..REDUCE
};

pub static REDUCE_ANY: OpDef = OpDef {
    name: "tosa.reduce_any",
    summary: "The logical OR along an axis.",
    types: TypeTable::uniform(&[BOOLS]),
    kernel: Some(|op| create_kernel(op, RefReduction::Any)),
    ..REDUCE
};

pub static REDUCE_MAX: OpDef = OpDef {
    name: "tosa.reduce_max",
    summary: "The maximum along an axis.",
    kernel: Some(|op| create_kernel(op, RefReduction::Max)),
    ..EXTREMUM
};

pub static REDUCE_MIN: OpDef = OpDef {
    name: "tosa.reduce_min",
    summary: "The minimum along an axis.",
    kernel: Some(|op| create_kernel(op, RefReduction::Min)),
    ..EXTREMUM
};

pub static REDUCE_PRODUCT: OpDef = OpDef {
    name: "tosa.reduce_product",
    summary: "The product along an axis.",
    traits: REDUCE.traits.union(Traits::ACCEPTS_INTEGERS),
    types: TypeTable::uniform(&[FLOATS]),
    kernel: Some(|op| create_kernel(op, RefReduction::Product)),
    ..REDUCE
};

pub static REDUCE_SUM: OpDef = OpDef {
    name: "tosa.reduce_sum",
    summary: "The sum along an axis.",
    types: TypeTable::uniform(&[WIDE_INTS, FLOATS]),
    kernel: Some(|op| create_kernel(op, RefReduction::Sum)),
    ..REDUCE
};

pub static ARGMAX: OpDef = OpDef {
    name: "tosa.argmax",
    summary: "The index of the maximum along an axis, which is dropped.",
    operands: REDUCE.operands,
    attrs: EXTREMUM.attrs,
    types: TypeTable::new(&[&["input"], &["output"]], &[INDEXED, &[row(&[I16, I32], EXT_INT16)]]),
    verify: verify_argmax,
    shape: ShapeRule::FromTypes(infer_argmax_shape),
    kernel: Some(|op| Box::new(create_argmax_kernel(op))),
    ..OpDef::BASE
};

pub static ARGMIN: OpDef = OpDef {
    name: "tosa.argmin",
    summary: "The index of the minimum along an axis, which is dropped.",
    kernel: Some(|op| Box::new(reference::RefArgMin(create_argmax_kernel(op)))),
    ..ARGMAX
};

fn create_argmax_kernel(op: Op<'_>) -> reference::RefArgMax {
    reference::RefArgMax { axis: op.axis(), nan_mode: op.nan_mode().into() }
}

fn create_kernel(op: Op<'_>, reduction: RefReduction) -> Box<dyn ReferenceKernel> {
    Box::new(RefReduce { reduction, axis: op.axis(), nan_mode: op.nan_mode().into() })
}

fn infer_reduce_shape(op: Op<'_>) -> Option<Dims> {
    let mut shape = get_input_shape(op)?;
    *shape.get_mut(op.axis())? = 1;
    Some(shape)
}

fn verify_reduce(op: Op<'_>) -> CheckResult {
    check_axis(op)?;
    check_same_element(op, 0)?;
    let size = op.result(0).dim(op.axis());
    ensure!(op, sizes_are_compatible(size, 1), "leaves one element along its axis, not {size}");
    infer_reduce_shape(op).map_or(Ok(()), |shape| check_result_shape(op, 0, &shape))
}

fn infer_argmax_shape(op: Op<'_>) -> Option<Dims> {
    let mut shape = get_input_shape(op).filter(|shape| op.axis() < shape.len())?;
    shape.remove(op.axis());
    Some(shape)
}

fn verify_argmax(op: Op<'_>) -> CheckResult {
    let element = op.result(0).element();
    ensure!(op, element.is_int(), "gives integers, not {element}");
    check_axis_in_range(op, op.operand(0))?;
    infer_argmax_shape(op).map_or(Ok(()), |shape| check_result_shape(op, 0, &shape))
}
