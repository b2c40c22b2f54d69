//! Matrix multiplication.

use super::prelude::*;

pub static MATMUL: OpDef = OpDef {
    name: "tosa.matmul",
    summary: "Batched matrix multiplication. Any axes before the last two broadcast, as in TOSA 1.1.",
    operands: &[
        OperandDef::new("a", Constraint::NON_SCALAR),
        OperandDef::new("b", Constraint::NON_SCALAR),
        OperandDef::new("a_zp", Constraint::ZERO_POINT),
        OperandDef::new("b_zp", Constraint::ZERO_POINT),
    ],
    results: &[OperandDef::new("output", Constraint::NON_SCALAR)],
    types: TypeTable::new(&[&["a", "a_zp"], &["b", "b_zp"], &["output"]], &[TYPES]),
    verify,
    check_spec: check_operand_shapes,
    shape: ShapeRule::FromTypes(infer_shape),
    kernel: Some(|_| Box::new(reference::RefMatMul)),
    ..OpDef::BASE
};

pub static MATMUL_T: OpDef = OpDef {
    name: "tosa.matmul_t",
    summary: "A `matmul` with the last two axes of `b` transposed.",
    types: MATMUL.types.with_sets(&[
        float_sets(&[BF16_FACTORS, BF16_FACTORS, &[BF16]]),
        float_sets(&[BF16_FACTORS, &[F16], &[BF16]]),
        float_sets(&[&[F16], BF16_FACTORS, &[BF16]]),
        float_sets(&[F32_FACTORS, F32_FACTORS, &[F32]]),
    ]),
    verify: |op| {
        verify(op)?;
        check_operand_shapes(op)?;
        infer_shape(op).map_or(Ok(()), |shape| check_result_shape(op, 0, &shape))
    },
    kernel: None,
    ..MATMUL
};

const BOTH_FP8: crate::ops::Requirements = draft(&[Ext::Fp8E4M3, Ext::Fp8E5M2]);

const TYPES: &[TypeRow] = &[
    row(&[I8, I8, I32], PRO_INT),
    row(&[I16, I16, I48], EXT_INT16),
    row(&[F16, F16, F16], PRO_FP),
    row(&[F16, F16, F32], PRO_FP),
    row(&[F32, F32, F32], PRO_FP),
    row(&[BF16, BF16, F32], EXT_BF16),
    row(&[E4M3, E4M3, F16], EXT_E4M3),
    row(&[E5M2, E5M2, F16], EXT_E5M2),
    row(&[E4M3, E4M3, F32], draft(&[Ext::Fp8E4M3])),
    row(&[E5M2, E5M2, F32], draft(&[Ext::Fp8E5M2])),
    row(&[E4M3, E5M2, F16], BOTH_FP8),
    row(&[E4M3, E5M2, F32], BOTH_FP8),
    row(&[E5M2, E4M3, F16], BOTH_FP8),
    row(&[E5M2, E4M3, F32], BOTH_FP8),
];

fn is_transposed(op: Op<'_>) -> bool {
    op.kind() == crate::OpKind::MatMulT
}

/// Checks that the operands have the same depth, and that their batch sizes broadcast.
fn check_operand_shapes(op: Op<'_>) -> CheckResult {
    let (a, b) = (op.operand(0), op.operand(1));
    let Some((a_rank, b_rank)) = a.rank().zip(b.rank()) else { return Ok(()) };
    for distance in 3..=a_rank.min(b_rank) {
        let dimensions = [(a, a_rank - distance), (b, b_rank - distance)];
        if dimensions.iter().all(|&(value, axis)| value.dim(axis) != 1) {
            unify_sizes(op, "batch size", &dimensions)?;
        }
    }
    let depth_axis = b_rank - if is_transposed(op) { 1 } else { 2 };
    unify_sizes(op, "depth", &[(a, a_rank - 1), (b, depth_axis)]).map(drop)
}

/// The last two axes are a matrix. As in TOSA 1.1, the others broadcast.
fn infer_shape(op: Op<'_>) -> Option<Dims> {
    let [a, b] = match [op.operand(0).shape(), op.operand(1).shape()] {
        [Some(a), Some(b)] => [a, b],
        [Some(shape), None] | [None, Some(shape)] if shape.len() != 3 => return None,
        shapes => shapes.map(|shape| shape.unwrap_or(&[DYNAMIC; 3])),
    };
    let ((a_batch, [rows, _]), (b_batch, b_matrix)) =
        (a.split_last_chunk()?, b.split_last_chunk::<2>()?);
    let columns = &b_matrix[usize::from(!is_transposed(op))];
    let batch = (1..=a_batch.len().max(b_batch.len())).rev().map(|distance| {
        let sizes = [a_batch, b_batch].map(|batch| Some(batch[batch.len().checked_sub(distance)?]));
        match sizes {
            // LLVM 22 does not broadcast, and so prefers any static size.
            [Some(1), Some(DYNAMIC)] if !is_transposed(op) => 1,
            [Some(DYNAMIC), Some(1)] if is_transposed(op) => DYNAMIC,
            [Some(1 | DYNAMIC) | None, Some(size)] | [Some(size), _] => size,
            [None, None] => DYNAMIC,
        }
    });
    Some(batch.chain([*rows, *columns]).collect())
}

fn verify(op: Op<'_>) -> CheckResult {
    let ranks = [op.operand(0), op.operand(1), op.result(0)].map(|value| value.rank());
    ensure!(op, !ranks.contains(&Some(1)), "needs operands and a result of rank 2 or more");
    if let [Some(a), Some(b), Some(actual)] = ranks {
        let expected = a.max(b);
        ensure!(op, actual == expected, "gives a result of rank {expected}, not {actual}");
    }
    let (a, b) = (op.operand(0).element(), op.operand(1).element());
    let quantized_width = |element: Type| {
        element.as_quant().filter(|quant| quant.axis.is_none()).map(|quant| quant.storage.width)
    };
    ensure!(op[1], quantized_width(a) == quantized_width(b), "cannot multiply {a} by {b}");
    check_zero_point(op, 2, op.operand(0))?;
    check_zero_point(op, 3, op.operand(1))
}
