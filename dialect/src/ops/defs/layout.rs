//! Ops that keep every element, in another shape or order.

use super::prelude::*;

pub(super) const LAYOUT: OpDef = OpDef {
    operands: &[OperandDef::new("input1", Constraint::NON_SCALAR)],
    results: &[OperandDef::new("output", Constraint::NON_SCALAR)],
    traits: Traits::pure(Traits::DATA_MOVEMENT),
    types: TypeTable::uniform(MOVABLE).with_sets(&[MOVABLE_INTS, BLOCK_SCALED_SETS]),
    ..OpDef::BASE
};

pub static RESHAPE: OpDef = OpDef {
    name: "tosa.reshape",
    summary: "The same elements in another shape, of which one size may be -1.",
    operands: &[
        OperandDef::new("input1", Constraint::TENSOR),
        OperandDef::new("shape", Constraint::SHAPE),
    ],
    results: OpDef::BASE.results,
    verify: verify_reshape,
    check_spec: |op| check_element_count(op, op.inferred_shape(0, &Default::default()).as_deref()),
    shape: ShapeRule::FromSizes(infer_reshape_shape),
    kernel: Some(|_| Box::new(reference::RefCopy)),
    ..LAYOUT
};

pub static REVERSE: OpDef = OpDef {
    name: "tosa.reverse",
    summary: "Reverses the elements along an axis.",
    attrs: &[AttrDef::AXIS],
    verify: |op| check_preserves_element(op, 0).and_then(|()| check_axis(op)),
    shape: ShapeRule::FromTypes(get_input_shape),
    kernel: Some(|op| Box::new(reference::RefReverse { axis: op.axis() })),
    ..LAYOUT
};

pub static TRANSPOSE: OpDef = OpDef {
    name: "tosa.transpose",
    summary: "Permutes the axes: the result's axis `i` is the operand's `perms[i]`.",
    attrs: &[AttrDef::new(Name::Perms, AttrKind::I32s)],
    verify: verify_transpose,
    shape: ShapeRule::FromTypes(infer_transpose_shape),
    kernel: Some(|op| {
        let perms: Vec<_> = op.ints_attr(Name::Perms).iter().map(|&axis| axis as usize).collect();
        Box::new(reference::RefTranspose::new(&perms))
    }),
    ..LAYOUT
};

/// The product of the static sizes, saturated far above any valid element count.
fn multiply_static_sizes(shape: &[i64]) -> i128 {
    shape
        .iter()
        .filter(|&&size| size > 0)
        .fold(1, |count, &size| i128::saturating_mul(count, size.into()))
}

/// The new shape is the last operand.
pub(super) fn infer_reshape_shape(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<Dims> {
    let index = op.operand_count() - 1;
    let Some(shape) = sizes(index) else {
        return Some(create_dynamic_shape(get_shape_length(op.operand(index))));
    };
    let count = op.operand(0).ty().static_shape().map(multiply_static_sizes);
    let rest = count.map(|count| count / multiply_static_sizes(&shape));
    Some(shape.iter().map(|&size| to_size(to_static_size(size).or(rest))).collect())
}

/// Checks that the operand and the result, or else `shape`, have equal static element counts.
fn check_element_count(op: Op<'_>, shape: Option<&[i64]>) -> CheckResult {
    let result = op.result(0).ty().static_shape();
    if let Some(input) = op.operand(0).ty().static_shape()
        && let Some(shape) = result.or(shape.filter(|shape| !shape.contains(&DYNAMIC)))
    {
        let (from, to) = (multiply_static_sizes(input), multiply_static_sizes(shape));
        ensure!(op[0], from == to, "cannot reshape {from} elements to {}", DisplayShape(shape));
    }
    Ok(())
}

pub(super) fn verify_reshape(op: Op<'_>) -> CheckResult {
    check_same_element(op, 0)?;
    let index = op.operand_count() - 1;
    let Some(shape) = get_constant_shape(op.operand(index)) else { return Ok(()) };
    let dynamic_count = shape.iter().filter(|&&size| size == DYNAMIC).count();
    ensure!(op[index], dynamic_count <= 1, "'shape' is {shape:?}, but only one size may be -1");
    if op.result(0).rank().is_none() {
        return Ok(());
    }
    ensure!(
        op[index],
        shape.iter().all(|&size| size >= -1),
        "'shape' is {shape:?}, but no size may be below -1"
    );
    check_result_shape(op, 0, &shape)?;
    check_element_count(op, None)?;
    if let Some(from) = op.operand(0).ty().static_shape().map(multiply_static_sizes) {
        let to = multiply_static_sizes(&shape);
        let fits = if shape.iter().all(|&size| size > 0) { to == from } else { to <= from };
        ensure!(op[index], fits, "cannot reshape {from} elements to {shape:?}");
    }
    Ok(())
}

fn infer_transpose_shape(op: Op<'_>) -> Option<Dims> {
    let shape = op.operand(0).shape()?;
    op.ints_attr(Name::Perms).iter().map(|&axis| shape.get(axis as usize).copied()).collect()
}

fn verify_transpose(op: Op<'_>) -> CheckResult {
    check_same_element(op, 0)?;
    let perms = op.ints_attr(Name::Perms);
    for ty in [op.operand(0).ty(), op.result(0).ty()] {
        let fits = ty.rank().is_none_or(|rank| rank == perms.len());
        ensure!(op, fits, "'perms' has {} axes, which is not the rank of {ty}", perms.len());
    }
    let mut sorted = Dims::from_slice(perms);
    sorted.sort_unstable();
    let is_permutation = sorted.into_iter().eq(0..perms.len() as i64);
    ensure!(op, is_permutation, "'perms' is {perms:?}, but must name each axis once");
    let keeps_last_axis = perms.last().is_none_or(|&axis| axis as usize == perms.len() - 1);
    ensure!(
        op,
        keeps_last_axis || !op.operand(0).ty().is_block_scaled(),
        "'perms' is {perms:?}, but must keep the last axis of a block-scaled tensor"
    );
    infer_transpose_shape(op).map_or(Ok(()), |shape| check_result_shape(op, 0, &shape))
}
