//! Ops that make a tensor larger or smaller along its axes.

use super::layout::LAYOUT;
use super::prelude::*;
use super::window::check_result_size;

pub static CONCAT: OpDef = OpDef {
    name: "tosa.concat",
    summary: "Concatenates tensors along an axis.",
    operands: &[OperandDef::variadic("input1", Constraint::NON_SCALAR)],
    attrs: &[AttrDef::AXIS],
    traits: Traits::PURE,
    types: TypeTable::uniform(&[
        BOOLS,
        &[row(&[I8], PRO_INT), row(&[I16], EXT_INT16)],
        WIDE_INTS,
        FLOATS,
        FP8,
    ])
    .with_sets(&[
        TypeSets { types: &[&[I8, I16, I32]], requirements: in_draft(PRO_ANY) },
        BLOCK_SCALED_SETS,
    ]),
    verify: verify_concat,
    shape: ShapeRule::FromTypes(|op| infer_concat_shape(op).ok().flatten()),
    kernel: Some(|op| Box::new(reference::RefConcat { axis: op.axis() })),
    ..LAYOUT
};

pub static PAD: OpDef = OpDef {
    name: "tosa.pad",
    summary: "Pads each axis with a constant, before and after.",
    operands: &[
        LAYOUT.operands[0],
        OperandDef::new("padding", Constraint::SHAPE),
        OperandDef::new(
            "pad_const",
            Constraint::Tensor(RankConstraint::Single, ElementConstraint::Number),
        ),
    ],
    traits: Traits::PURE,
    types: TypeTable::uniform(MOVABLE).with_sets(&[MOVABLE_INTS]),
    verify: verify_pad,
    check_spec: |op| {
        check_sizes_per_axis(op, 1, 2)?;
        check_each_size(op, 1, "cannot be negative", |_, size| size >= 0)
    },
    shape: ShapeRule::FromSizes(infer_pad_shape),
    kernel: Some(|_| Box::new(reference::RefPad)),
    ..LAYOUT
};

pub static SLICE: OpDef = OpDef {
    name: "tosa.slice",
    summary: "Extracts a sub-tensor. A size of -1 extends to the end of the axis.",
    operands: &[
        LAYOUT.operands[0],
        OperandDef::new("start", Constraint::SHAPE),
        OperandDef::new("size", Constraint::SHAPE),
    ],
    verify: |op| {
        check_preserves_element(op, 0)?;
        check_same_rank(op, 0)?;
        check_sizes_per_axis(op, 1, 1)?;
        check_sizes_per_axis(op, 2, 1)?;
        if !op.operand(0).ty().is_block_scaled() {
            return Ok(());
        }
        let length = get_shape_length(op.operand(1));
        check_each_size(op, 1, "must be at the start of a block", |axis, start| {
            axis + 1 < length || start % crate::BLOCK_SIZE == 0
        })
    },
    check_spec: check_slice_bounds,
    shape: ShapeRule::FromSizes(infer_slice_shape),
    kernel: Some(|_| Box::new(reference::RefSlice)),
    ..LAYOUT
};

pub static TILE: OpDef = OpDef {
    name: "tosa.tile",
    summary: "A tensor repeated along each axis.",
    operands: &[LAYOUT.operands[0], OperandDef::new("multiples", Constraint::SHAPE)],
    verify: verify_tile,
    shape: ShapeRule::FromSizes(infer_tile_shape),
    kernel: Some(|_| Box::new(reference::RefTile)),
    ..LAYOUT
};

/// Checks that shape operand `index` has `count` entries for each axis of the first operand.
fn check_sizes_per_axis(op: Op<'_>, index: usize, count: usize) -> CheckResult {
    let (found, name) = (get_shape_length(op.operand(index)), || get_operand_name(op, index));
    if let Some(rank) = op.operand(0).rank() {
        let expected = rank * count;
        ensure!(
            op[index],
            found == expected,
            "'{}' has {found} sizes, but rank {rank} needs {expected}",
            name()
        );
    }
    Ok(())
}

/// If shape operand `index` is constant, checks that `test` accepts each position and size.
fn check_each_size(
    op: Op<'_>,
    index: usize,
    requirement: &str,
    test: impl Fn(usize, i64) -> bool,
) -> CheckResult {
    let sizes = get_constant_shape(op.operand(index)).unwrap_or_default();
    let all_pass = sizes.iter().enumerate().all(|(position, &size)| test(position, size));
    ensure!(
        op[index],
        all_pass,
        "'{}' is {sizes:?}, but {requirement}",
        get_operand_name(op, index)
    );
    Ok(())
}

/// Returns the concatenated shape, unless all operands are unranked. The error is the index of the
/// incompatible operand.
fn infer_concat_shape(op: Op<'_>) -> Result<Option<Dims>, usize> {
    let Some(rank) = op.operands().find_map(|operand| operand.rank()) else { return Ok(None) };
    let (mut shape, concat_axis) = (create_dynamic_shape(rank), op.axis());
    for (index, operand) in op.operands().enumerate() {
        for (axis, size) in shape.iter_mut().enumerate().filter(|&(axis, _)| axis != concat_axis) {
            if !sizes_are_compatible(*size, operand.dim(axis)) {
                return Err(index);
            }
            *size = static_size_or(*size, operand.dim(axis));
        }
        if operand.rank().is_some_and(|other| other != rank) {
            return Err(index);
        }
    }
    if let Some(size) = shape.get_mut(concat_axis) {
        *size =
            to_size(op.operands().map(|operand| to_static_size(operand.dim(concat_axis))).sum());
    }
    Ok(Some(shape))
}

fn verify_concat(op: Op<'_>) -> CheckResult {
    ensure!(op, op.operand_count() > 0, "needs at least one operand");
    check_same_element(op, 0)?;
    for (index, operand) in op.operands().enumerate() {
        check_preserves_element(op, index)?;
        check_axis_in_range(op, operand)?;
        check_same_rank(op, index)?;
    }
    let shape = infer_concat_shape(op).map_err(|index| {
        let (ty, axis) = (op.operand(index).ty(), op.axis());
        op.operand_error(
            index,
            format!("cannot concatenate {ty} with the other operands along axis {axis}"),
        )
    })?;
    shape.map_or(Ok(()), |shape| check_result_shape(op, 0, &shape))
}

/// The size along `axis` with its padding.
fn compute_padded_size(op: Op<'_>, padding: &[i64], axis: usize) -> Option<i128> {
    let sides = padding.get(2 * axis..2 * axis + 2)?;
    Some(to_static_size(op.operand(0).dim(axis))? + i128::from(sides[0]) + i128::from(sides[1]))
}

fn infer_pad_shape(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<Dims> {
    let rank = op.operand(0).rank().unwrap_or(get_shape_length(op.operand(1)) / 2);
    let padding = sizes(1).unwrap_or_default();
    let is_known = |axis: usize| padding.iter().skip(2 * axis).take(2).all(|&side| side >= 0);
    let size = |axis| to_size(compute_padded_size(op, &padding, axis).filter(|_| is_known(axis)));
    Some((0..rank).map(size).collect())
}

fn verify_pad(op: Op<'_>) -> CheckResult {
    check_preserves_element(op, 0)?;
    check_preserves_element(op, 2)?;
    check_same_rank(op, 0)?;
    let rank = op.operand(0).rank().and(op.result(0).rank());
    let Some((rank, padding)) = rank.zip(get_constant_shape(op.operand(1))) else { return Ok(()) };
    check_sizes_per_axis(op, 1, 2)?;
    check_each_size(op, 1, "cannot be below -1", |_, size| size >= -1)?;
    (0..rank).try_for_each(|axis| {
        compute_padded_size(op, &padding, axis)
            .map_or(Ok(()), |size| check_result_size(op, axis, size))
    })
}

/// Returns the size of a slice of an axis of size `input`, if the slice is in bounds.
fn compute_slice_size(input: i64, start: i64, size: i64) -> Option<i64> {
    if start < 0 || size == 0 || size < -1 {
        return None;
    }
    if input == DYNAMIC {
        return Some(size);
    }
    let rest = input - start;
    Some(static_size_or(size, rest)).filter(|&size| 0 < size && size <= rest)
}

fn infer_slice_shape(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<Dims> {
    let Some((start, size)) = sizes(1).zip(sizes(2)) else {
        return Some(create_dynamic_shape(get_shape_length(op.operand(2))));
    };
    let Some(input) = op.operand(0).shape() else {
        return Some(size.iter().map(|&size| to_size(to_static_size(size))).collect());
    };
    let axes = input.iter().zip(start).zip(size);
    Some(
        axes.map(|((&input, start), size)| {
            compute_slice_size(input, start, size).unwrap_or(DYNAMIC)
        })
        .collect(),
    )
}

fn check_slice_bounds(op: Op<'_>) -> CheckResult {
    check_each_size(op, 1, "cannot be negative", |_, start| start >= 0)?;
    let (input, start) = (op.operand(0), get_constant_shape(op.operand(1)).unwrap_or_default());
    check_each_size(
        op,
        2,
        "must take at least one element and stay inside the operand",
        |axis, size| {
            compute_slice_size(input.dim(axis), start.get(axis).copied().unwrap_or(0), size)
                .is_some()
        },
    )
}

fn infer_tile_shape(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<Dims> {
    let multiples =
        sizes(1).unwrap_or_else(|| create_dynamic_shape(get_shape_length(op.operand(1))));
    let size = |axis: usize| {
        Some(to_static_size(op.operand(0).dim(axis))? * to_static_size(multiples[axis])?)
    };
    Some((0..multiples.len()).map(|axis| to_size(size(axis))).collect())
}

fn verify_tile(op: Op<'_>) -> CheckResult {
    check_preserves_element(op, 0)?;
    check_sizes_per_axis(op, 1, 1)?;
    check_result_shape(op, 0, &create_dynamic_shape(get_shape_length(op.operand(1))))?;
    check_each_size(op, 1, "each must be positive, or -1", |_, multiple| {
        multiple > 0 || multiple == -1
    })
}
