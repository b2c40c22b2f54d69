//! Resizing of NHWC images.

use super::prelude::*;
use super::window::check_result_size;

pub static RESIZE: OpDef = OpDef {
    name: "tosa.resize",
    summary: "Resizes NHWC images with nearest-neighbour or bilinear sampling.",
    operands: &[
        OperandDef::new("input", Constraint::rank(4)),
        OperandDef::new("scale", Constraint::Shape(Some(4))),
        OperandDef::new("offset", Constraint::Shape(Some(2))),
        OperandDef::new("border", Constraint::Shape(Some(2))),
    ],
    results: &[OperandDef::new("output", Constraint::rank(4))],
    attrs: &[AttrDef::new(Name::Mode, AttrKind::ResizeMode)],
    types: TypeTable::new(
        &[&["input"], &["output"]],
        &[&[
            row(&[I8, I8], PRO_INT),
            row(&[I8, I32], PRO_INT),
            row(&[I16, I16], EXT_INT16),
            row(&[I16, I48], EXT_INT16),
            row(&[F16, F16], PRO_FP),
            row(&[F32, F32], PRO_FP),
            row(&[BF16, BF16], EXT_BF16),
        ]],
    )
    .with_sets(&[
        float_sets(&[&[E4M3], &[E4M3]]),
        float_sets(&[&[E5M2], &[E5M2]]),
        // The verifier checks that both types are the same.
        float_sets(&[BLOCK_SCALED, BLOCK_SCALED]),
    ]),
    verify,
    check_spec,
    shape: ShapeRule::FromSizes(infer_resize_shape),
    kernel: Some(|op| Box::new(reference::RefResize { mode: op.resize_mode().into() })),
    ..OpDef::BASE
};

/// The values of the three shape operands.
struct Grid {
    scale: Dims,
    offset: Dims,
    border: Dims,
}

impl Grid {
    fn new(sizes: ShapeOperands<'_>) -> Option<Self> {
        Some(Self { scale: sizes(1)?, offset: sizes(2)?, border: sizes(3)? })
    }

    fn from_constants(op: Op<'_>) -> Option<Self> {
        Self::new(&|index| get_constant_shape(op.operand(index)))
    }

    /// Returns the distance from the first to the last sample along spatial `axis`, and the step
    /// between samples.
    fn compute_span_and_step(&self, op: Op<'_>, axis: usize) -> Option<(i128, i128)> {
        let input = to_static_size(op.operand(0).dim(axis + 1))?;
        let span = (input - 1) * i128::from(self.scale[2 * axis]) - i128::from(self.offset[axis]);
        Some((span + i128::from(self.border[axis]), self.scale[2 * axis + 1].into()))
    }
}

fn infer_resize_shape(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<Dims> {
    let (mut shape, grid) = (get_input_shape(op)?, Grid::new(sizes)?);
    for axis in 0..2 {
        let (span, step) = grid.compute_span_and_step(op, axis).filter(|&(span, _)| span >= 0)?;
        shape[axis + 1] = to_size(span.checked_div(step).map(|steps| steps + 1));
    }
    Some(shape)
}

fn check_spec(op: Op<'_>) -> CheckResult {
    let (input, output) = (op.operand(0), op.result(0));
    unify_sizes(op, "batch size", &[(input, 0), (output, 0)])?;
    unify_sizes(op, "number of channels", &[(input, 3), (output, 3)])?;
    let Some(grid) = Grid::from_constants(op) else { return Ok(()) };
    for axis in 0..2 {
        let span = grid.compute_span_and_step(op, axis).map_or(0, |(span, _)| span);
        ensure!(op, span >= 0, "has no samples along axis {}: they span {span}", axis + 1);
    }
    Ok(())
}

fn verify(op: Op<'_>) -> CheckResult {
    if op.operand(0).ty().is_block_scaled() || op.result(0).ty().is_block_scaled() {
        check_same_element(op, 0)?;
        let is_nearest = op.resize_mode() == crate::ResizeMode::NearestNeighbor;
        ensure!(op, is_nearest, "needs NEAREST_NEIGHBOR for a block-scaled tensor");
    }
    let Some(grid) = Grid::from_constants(op) else { return Ok(()) };
    let scale = &grid.scale;
    ensure!(
        op[1],
        scale.iter().all(|&part| part > 0),
        "'scale' is {scale:?}, but must be positive"
    );
    // `mlir-opt` lets a single row or column broadcast to any size.
    for axis in
        (0..2).filter(|axis| op.result(0).rank().is_some() && op.operand(0).dim(axis + 1) != 1)
    {
        let Some((span, step)) = grid.compute_span_and_step(op, axis) else { continue };
        ensure!(
            op,
            span % step == 0,
            "has samples that span {span} along axis {}, which is not a multiple of their step {step}",
            axis + 1
        );
        check_result_size(op, axis + 1, span / step + 1)?;
    }
    Ok(())
}
