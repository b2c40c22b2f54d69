//! Gather and scatter.

use super::prelude::*;

pub(super) const INDICES: OperandDef = OperandDef::new(
    "indices",
    Constraint::Tensor(RankConstraint::Exactly(2), ElementConstraint::Widths(&[32, 64])),
);

const TYPES: &[&[TypeRow]] = &[&[row(&[I16, I32], PRO_INT), row(&[I32, I32], PRO_INT)], INDEXED];

const SETS: &[TypeSets] = &[
    TypeSets { types: &[&[BOOL, I8, I16, I32, I64], &[I32, I64]], requirements: in_draft(PRO_ANY) },
    float_sets(&[BLOCK_SCALED, &[I32, I64]]),
];

pub(super) const ROW_COUNT: OperandDef = OperandDef::new(
    "row_count",
    Constraint::Tensor(RankConstraint::Single, ElementConstraint::Widths(&[32])),
);

pub static GATHER: OpDef = OpDef {
    name: "tosa.gather",
    summary: "Gathers the rows of `values` at `indices`, in each batch.",
    operands: &[OperandDef::new("values", Constraint::rank(3)), INDICES],
    results: &[OperandDef::new("output", Constraint::rank(3))],
    types: TypeTable::new(&[&["values", "output"], &["indices"]], TYPES).with_sets(SETS),
    verify: verify_gather,
    shape: ShapeRule::FromTypes(|op| {
        let (values, indices) = (op.operand(0), op.operand(1));
        Some(smallvec![
            static_size_or(values.dim(0), indices.dim(0)),
            indices.dim(1),
            values.dim(2)
        ])
    }),
    kernel: Some(|_| Box::new(reference::RefGather)),
    ..OpDef::BASE
};

pub static ROW_GATHER: OpDef = OpDef {
    name: "tosa.row_gather",
    summary: "Gathers `row_count` consecutive rows of `values` from each index, in each batch.",
    operands: &[OperandDef::new("values", Constraint::rank(3)), INDICES, ROW_COUNT],
    verify: verify_row_gather,
    shape: ShapeRule::FromTypes(|op| Some(infer_row_gather_shape(op))),
    kernel: Some(|_| Box::new(reference::RefRowGather)),
    ..GATHER
};

pub static SCATTER: OpDef = OpDef {
    name: "tosa.scatter",
    summary: "A copy of `values_in` in which the rows at `indices` are replaced by those of `input`.",
    operands: &[
        OperandDef::new("values_in", Constraint::rank(3)),
        INDICES,
        OperandDef::new("input", Constraint::rank(3)),
    ],
    results: &[OperandDef::new("values_out", Constraint::rank(3))],
    types: TypeTable::new(&[&["values_in", "input", "values_out"], &["indices"]], TYPES)
        .with_sets(SETS),
    verify: verify_scatter,
    shape: ShapeRule::FromTypes(|op| {
        let [values, indices, input] = [0, 1, 2].map(|index| op.operand(index));
        let batch = static_size_or(values.dim(0), static_size_or(indices.dim(0), input.dim(0)));
        Some(smallvec![batch, values.dim(1), static_size_or(values.dim(2), input.dim(2))])
    }),
    kernel: Some(|_| Box::new(reference::RefScatter)),
    ..OpDef::BASE
};

/// The (element, index) type rows, which `argmax` shares.
pub(super) const INDEXED: &[TypeRow] = &[
    row(&[I8, I32], PRO_INT),
    row(&[F16, I32], PRO_FP),
    row(&[F32, I32], PRO_FP),
    row(&[BF16, I32], EXT_BF16),
    row(&[E4M3, I32], EXT_E4M3),
    row(&[E5M2, I32], EXT_E5M2),
    row(&[I8, I64], EXT_INT64),
    row(&[I16, I64], EXT_INT64),
    row(&[I32, I64], EXT_INT64),
    row(&[I64, I64], EXT_INT64),
    row(&[F16, I64], EXT_INT64),
    row(&[F32, I64], EXT_INT64),
    row(&[BF16, I64], draft(&[Ext::Bf16, Ext::Int64])),
    row(&[E4M3, I64], draft(&[Ext::Fp8E4M3, Ext::Int64])),
    row(&[E5M2, I64], draft(&[Ext::Fp8E5M2, Ext::Int64])),
];

fn verify_gather(op: Op<'_>) -> CheckResult {
    check_preserves_element(op, 0)?;
    let (values, indices, output) = (op.operand(0), op.operand(1), op.result(0));
    unify_sizes(op, "batch size", &[(values, 0), (indices, 0), (output, 0)])?;
    unify_sizes(op, "number of indices", &[(indices, 1), (output, 1)])?;
    unify_sizes(op, "row length", &[(values, 2), (output, 2)]).map(drop)
}

/// The last two operands are the indices and the row count.
fn get_indices_and_row_count(op: Op<'_>) -> (crate::Value<'_>, Option<i64>) {
    let last = op.operand_count() - 1;
    (op.operand(last - 1), op.operand(last).constant().and_then(|count| count.splat_int()))
}

pub(super) fn infer_row_gather_shape(op: Op<'_>) -> Dims {
    let (values, (indices, row_count)) = (op.operand(0), get_indices_and_row_count(op));
    let rows = to_static_size(indices.dim(1)).zip(row_count);
    let rows = to_size(rows.map(|(index_count, row_count)| index_count * i128::from(row_count)));
    smallvec![static_size_or(values.dim(0), indices.dim(0)), rows, values.dim(2)]
}

pub(super) fn verify_row_gather(op: Op<'_>) -> CheckResult {
    check_preserves_element(op, 0)?;
    let (indices, row_count) = get_indices_and_row_count(op);
    let row_count = row_count.unwrap_or(1);
    ensure!(op, row_count > 0, "'row_count' is {row_count}, but must be positive");
    unify_sizes(op, "batch size", &[(op.operand(0), 0), (indices, 0)])?;
    let (index_count, rows) = (indices.dim(1), op.result(0).dim(1));
    ensure!(
        op,
        index_count <= 0 || rows == DYNAMIC || rows % index_count == 0,
        "gives {rows} rows, which is not a multiple of its {index_count} indices"
    );
    check_result_shape(op, 0, &infer_row_gather_shape(op))
}

fn verify_scatter(op: Op<'_>) -> CheckResult {
    check_preserves_element(op, 0)?;
    check_preserves_element(op, 2)?;
    let [values, indices, input] = [0, 1, 2].map(|index| op.operand(index));
    let output = op.result(0);
    unify_sizes(op, "batch size", &[(values, 0), (indices, 0), (input, 0), (output, 0)])?;
    unify_sizes(op, "row length", &[(values, 2), (input, 2), (output, 2)])?;
    let rows = unify_sizes(op, "number of rows", &[(values, 1), (output, 1)])?;
    let written = unify_sizes(op, "number of indices", &[(indices, 1), (input, 1)])?;
    ensure!(op[1], rows == DYNAMIC || written <= rows, "cannot replace {written} of {rows} rows");
    Ok(())
}
