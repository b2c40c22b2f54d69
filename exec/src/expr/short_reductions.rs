//! Chooses the reductions that take 16 short rows at once.

use super::graph::{ExprGraph, is_operation, match_operation};
use super::node::{NodeKind, OperationRef, Source};
use super::rules::add_op;
use crate::analysis::constant::Constants;
use crate::analysis::ops::get_spec;
use tosa_dialect::Op;
use tosa_runtime::kernels::elementwise::byte_extremum::ExtremumOfInt8;
use tosa_runtime::kernels::elementwise::reductions::*;
use tosa_runtime::kernels::elementwise::short_reductions::*;

/// In a longer row, whole vectors save more than the shuffles of each row cost.
const MAX_COLUMNS: usize = 40;

/// With fewer rows, the partial last tile of 16 costs more than the others save.
const MIN_ROWS: usize = 32;

fn find_short_form(operation: OperationRef) -> Option<OperationRef> {
    match_operation!(operation, {
        SumOfF32 => &ShortSumOfF32 as OperationRef,
        SumOfI32 => &ShortSumOfI32 as OperationRef,
        MaxOfI32 => &ShortMaxOfI32 as OperationRef,
        MinOfI32 => &ShortMinOfI32 as OperationRef,
        MaxOfF32 => &ShortMaxOfF32 as OperationRef,
        MinOfF32 => &ShortMinOfF32 as OperationRef,
        ExtremumOfInt8 => &ShortExtremumOfInt8 as OperationRef,
    })
}

/// Returns the fastest form of the reduction `operation` along the rows of an iteration space. The forms add
/// in different orders, so the choice must not depend on the target.
pub(super) fn select_row_reduction(
    operation: OperationRef,
    row_count: usize,
    column_count: usize,
) -> OperationRef {
    let is_short = row_count >= MIN_ROWS && column_count <= MAX_COLUMNS;
    find_short_form(operation).filter(|_| is_short).unwrap_or(operation)
}

/// Returns true if `op` is a reduction that reads short rows from memory at full speed, with no conversion.
pub(crate) fn reads_short_rows<'m>(constants: &Constants<'m>, op: Op<'m>) -> bool {
    let mut graph = ExprGraph::default();
    let input = graph.add_load(Source::Row(Vec::new()), get_spec(op.operand(0)).element);
    add_op(&mut graph, constants, op, &[input]);
    graph.nodes.iter().any(|node| match &node.kind {
        NodeKind::Reduce(operation, operands) => {
            matches!(graph.nodes[operands[0]].kind, NodeKind::Input(_))
                && find_short_form(*operation).is_some()
        }
        _ => false,
    })
}
