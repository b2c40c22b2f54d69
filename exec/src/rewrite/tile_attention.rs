//! Tiles by rows the attention that the attention kernel does not take, for example in other types than
//! `f32`. The scores, a matmul result that reaches a second matmul only through row-wise ops, grow
//! quadratically with the sequence length. The scores of one tile stay in the cache, and the lowering
//! turns the slices and concats into views.

use crate::analysis::attention::matcher::find_attention_matmuls;
use crate::collect::CollectVec;
use crate::target::Target;
use foldhash::{HashMap, HashSet};
use tosa_dialect::{
    Attr, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Traits, Value, ValueId,
};
use tosa_passes::Rewriter;

/// Bounds the plan size, because each tile has its own steps.
const MAX_TILES: usize = 64;

/// The maximum number of ops between the two matmuls.
const MAX_OPS: usize = 32;

/// The two matmuls and the ops between them, in program order.
struct Attention {
    ops: Vec<OpId>,
    /// The batch size, row count and column count of the scores.
    shape: [i64; 3],
}

pub(super) fn tile_attention(module: &mut Module, function: OpId, target: &Target) {
    let fused = find_attention_matmuls(module.op(function));
    let is_candidate = |op: &Op<'_>| op.kind() == OpKind::MatMul && !fused.contains(&op.id());
    let matmuls: Vec<_> = module.op(function).walk().filter(is_candidate).map(Op::id).collect_vec();
    for matmul in matmuls {
        if module.contains(matmul)
            && let Some(attention) = Attention::match_backwards(module.op(matmul), target)
        {
            attention.split_into_tiles(module, target);
        }
    }
}

/// Returns `[batch, rows, columns]` of `value`, with all leading dimensions merged into the batch.
fn get_matrix_shape(value: Value<'_>) -> Option<[i64; 3]> {
    let (leading, &[rows, columns]) = value.shape()?.split_last_chunk()?;
    Some([leading.iter().product(), rows, columns])
}

fn is_constant(value: Value<'_>) -> bool {
    let sources = std::iter::successors(Some(value), |value| {
        Some(value.producer().filter(|op| op.has_traits(Traits::DATA_MOVEMENT))?.operand(0))
    });
    sources.take(MAX_OPS).any(|value| value.constant().is_some())
}

fn count_data_operands(op: Op<'_>) -> usize {
    match op.kind() {
        OpKind::MatMul => 2,
        _ if op.has_traits(Traits::ELEMENTWISE) => op.def().data_operands,
        _ => 1,
    }
}

impl Attention {
    fn match_backwards(last: Op<'_>, target: &Target) -> Option<Self> {
        let shape @ [batch_size, rows, _] = get_matrix_shape(last.operand(0))?;
        if last.operand(0).ty().byte_size()? < target.l3_bytes {
            return None;
        }
        let has_all_rows = |value: Value<'_>| {
            get_matrix_shape(value).is_some_and(|shape| shape[..2] == [batch_size, rows])
        };
        // Scan backwards from the second matmul, adding each op whose users are all members.
        let (mut ops, mut members) = (vec![last], HashSet::from_iter([last.id()]));
        let mut earlier =
            std::iter::successors(last.previous(), |op| op.previous()).take(4 * MAX_OPS);
        while ops.len() == 1 || ops[ops.len() - 1].kind() != OpKind::MatMul {
            let op = earlier.next().filter(|_| ops.len() < MAX_OPS)?;
            let feeds_rows = |usage: tosa_dialect::Use<'_>| {
                members.contains(&usage.op.id()) && (usage.op != last || usage.operand == 0)
            };
            let keeps_rows = match op.kind() {
                OpKind::MatMul => true,
                OpKind::Reshape => has_all_rows(op.operand(0)),
                _ if op.has_traits(Traits::REDUCTION) => {
                    Some(op.axis() + 1) == op.operand(0).rank()
                }
                _ => op.has_traits(Traits::ELEMENTWISE),
            };
            if keeps_rows
                && has_all_rows(op.result(0))
                && !op.is_unused()
                && op.result(0).uses().all(feeds_rows)
            {
                members.insert(op.id());
                ops.push(op);
            }
        }
        // Each tile would pack constant weights again.
        if [ops[0], ops[ops.len() - 1]].iter().any(|matmul| is_constant(matmul.operand(1))) {
            return None;
        }
        let is_between = |op: &&Op<'_>| op.kind() != OpKind::MatMul;
        let mut operands = ops.iter().filter(is_between).flat_map(|&op| {
            op.operands().take(count_data_operands(op)).map(move |value| (op, value))
        });
        operands
            .all(|(op, value)| value.rank() == op.result(0).rank() || op.kind() == OpKind::Reshape)
            .then(|| Self { ops: ops.into_iter().rev().map(Op::id).collect_vec(), shape })
    }

    fn split_into_tiles(&self, module: &mut Module, target: &Target) {
        let ([batch_size, rows, _], last) = (self.shape, self.ops[self.ops.len() - 1]);
        let bytes_per_batch =
            module.op(last).operand(0).ty().byte_size().unwrap_or(0) / batch_size as usize;
        let tile_count = bytes_per_batch
            .div_ceil(target.attention_tile_bytes())
            .min(MAX_TILES / batch_size as usize);
        if tile_count == 0 {
            return;
        }
        // Round up to a multiple of the GEMM microkernel's MR.
        let tile_rows = (rows as usize).div_ceil(tile_count).next_multiple_of(6) as i64;
        let rewriter = &mut Rewriter::before(module, last);
        let mut batch_results = Vec::new();
        for batch_index in 0..batch_size {
            let mut operands = HashMap::default();
            let starts = (0..rows).step_by(tile_rows as usize);
            let tiles: Vec<_> = starts
                .map(|row| {
                    self.emit_tile(
                        rewriter,
                        &mut operands,
                        batch_index,
                        [row, tile_rows.min(rows - row)],
                    )
                })
                .collect_vec();
            batch_results.push(rewriter.concat(&tiles, 1));
        }
        let result = rewriter.concat(&batch_results, 0);
        module.replace_op(last, &[result]);
        self.ops.iter().rev().skip(1).for_each(|&op| module.erase(op));
    }

    /// Clones the ops for `rows`, given as `[first, count]`, of one batch element. `rhs_slices`
    /// caches the right-hand matmul operands of that element.
    fn emit_tile(
        &self,
        rewriter: &mut Rewriter<'_>,
        rhs_slices: &mut HashMap<ValueId, ValueId>,
        batch_index: i64,
        rows: [i64; 2],
    ) -> ValueId {
        let (mut value_map, mut result) = (HashMap::default(), None);
        for &id in &self.ops {
            let op = rewriter.op(id);
            let (kind, attrs, location, old) =
                (op.kind(), op.attrs().clone(), op.location().clone(), op.result(0).id());
            let (full_shape, data_count, ty) = (
                op.result(0).shape().unwrap_or_default(),
                count_data_operands(op),
                op.result(0).ty(),
            );
            let mut operands: Vec<_> = op.operand_ids().collect_vec();
            for (index, operand) in operands.iter_mut().enumerate().take(data_count) {
                *operand = match value_map.get(operand) {
                    Some(&tile) => tile,
                    None if kind == OpKind::MatMul && index == 1 => {
                        *rhs_slices.entry(*operand).or_insert_with(|| {
                            slice_tile(rewriter, *operand, full_shape, batch_index, None)
                        })
                    }
                    // The operand of a reshape has its own batch dimensions.
                    None if kind == OpKind::Reshape => {
                        slice_tile(rewriter, *operand, &[], batch_index, Some(rows))
                    }
                    None => slice_tile(rewriter, *operand, full_shape, batch_index, Some(rows)),
                };
            }
            let mut new = NewOp::new(kind)
                .attrs(attrs)
                .location(location)
                .result(ty.with_shape(&[1, rows[1], full_shape[full_shape.len() - 1]]));
            if kind.def().traits.contains(Traits::REDUCTION) {
                new = new.attr(Name::Axis, Attr::i32(2));
            }
            let tile = if kind == OpKind::Reshape {
                operands[0]
            } else {
                rewriter.module_mut().insert_value(
                    InsertionPoint::Before(self.ops[self.ops.len() - 1]),
                    new.operands(operands),
                )
            };
            value_map.insert(old, tile);
            result = Some(tile);
        }
        result.expect("there are two matmuls")
    }
}

/// Returns the slice of `value` for one batch element and its `[first, count]` rows, where `value`
/// broadcasts to `full_shape`.
fn slice_tile(
    rewriter: &mut Rewriter<'_>,
    value: ValueId,
    full_shape: &[i64],
    mut batch_index: i64,
    rows: Option<[i64; 2]>,
) -> ValueId {
    let mut sizes = rewriter.value(value).shape().unwrap_or_default().to_vec();
    let (mut starts, rank) = (vec![0; sizes.len()], sizes.len());
    let full_shape = if full_shape.len() == rank { full_shape.to_vec() } else { sizes.clone() };
    for axis in (0..rank - 2).rev() {
        (starts[axis], sizes[axis]) = (batch_index % full_shape[axis] % sizes[axis], 1);
        batch_index /= full_shape[axis];
    }
    if let Some([first, count]) = rows.filter(|_| sizes[rank - 2] > 1) {
        (starts[rank - 2], sizes[rank - 2]) = (first, count);
    }
    let ty = rewriter.value(value).ty().with_shape(&sizes);
    let slice = rewriter.slice(value, &starts, &sizes, ty);
    rewriter.reshape(slice, &[1, sizes[rank - 2], sizes[rank - 1]])
}
