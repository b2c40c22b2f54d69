//! `--tosa-decompose-matmul`: rewrites the `matmul` forms of TOSA 1.1 as that of TOSA 1.0.

use tosa_dialect::{Dims, Module, Op, OpId, OpKind, ValueId};

use crate::manager::{Anchor, PassDef};
use crate::rewrite::{Rewriter, substitute};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-decompose-matmul",
    display_name: "TosaDecomposeMatMul",
    summary: "Give each static matmul operands of rank 3 with equal batch sizes",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _| {
        decompose_matmuls(module, function);
        Ok(())
    },
};

/// Rewrites each `matmul` of static operands within `root` that broadcasts, or whose rank is not 3,
/// with reshapes and tiles.
pub fn decompose_matmuls(module: &mut Module, root: OpId) {
    let is_extended = |op: &Op<'_>| {
        let (a, b) = (op.operand(0), op.operand(1));
        a.rank() != Some(3) || b.rank() != Some(3) || a.dim(0) != b.dim(0)
    };
    let matmuls = module.op(root).walk().filter(|op| op.kind() == OpKind::MatMul);
    for id in matmuls.filter(is_extended).map(Op::id).collect::<Vec<_>>() {
        if let Some(value) = decompose(&mut Rewriter::before(module, id), id) {
            substitute(module, module.op(id).result(0).id(), value);
            module.erase(id);
        }
    }
}

fn decompose(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (a_batch, &[rows, depth]) = op.operand(0).ty().static_shape()?.split_last_chunk()?;
    let (b_batch, &[b_depth, columns]) = op.operand(1).ty().static_shape()?.split_last_chunk()?;
    let ty = op.infer_result_types()?[0];
    let shape = ty.static_shape()?;
    let batch = &shape[..shape.len() - 2];
    let broadcasts = |sizes: &[i64]| {
        sizes.iter().rev().zip(batch.iter().rev()).all(|(size, full)| *size == 1 || size == full)
    };
    let row_count = i64::try_from(ty.element_count()?).ok()? / columns;
    if depth != b_depth || !broadcasts(a_batch) || !broadcasts(b_batch) {
        return None;
    }
    let (mut matmul, batch_size) = (op.to_new_op(), row_count / rows);
    // One matrix `b` multiplies the rows of all matrices `a`, and so need not be copied.
    let is_shared = b_batch.iter().all(|&size| size == 1);
    let (batch_size, rows) = if is_shared { (1, row_count) } else { (batch_size, rows) };
    for (operand, sizes) in matmul.operands.iter_mut().zip([[rows, depth], [depth, columns]]) {
        let full = if is_shared { *operand } else { insert_broadcast(rewriter, *operand, batch) };
        *operand = rewriter.reshape(full, &[batch_size, sizes[0], sizes[1]]);
    }
    matmul.results[0] = ty.with_shape(&[batch_size, rows, columns]);
    let product = rewriter.insert(matmul);
    Some(rewriter.reshape(product, shape))
}

/// Tiles the static `matrices` so that their leading dimensions are `batch`.
fn insert_broadcast(rewriter: &mut Rewriter<'_>, matrices: ValueId, batch: &[i64]) -> ValueId {
    let matrices = rewriter.raise_rank(matrices, batch.len() + 2);
    let ty = rewriter.ty(matrices);
    let sizes = ty.shape().unwrap_or_default();
    let full: Dims = batch.iter().chain(&sizes[batch.len()..]).copied().collect();
    if full[..] == *sizes {
        return matrices;
    }
    let multiples: Dims = full.iter().zip(sizes).map(|(full, size)| full / size).collect();
    let multiples = rewriter.const_shape(&multiples);
    rewriter.insert_simple(OpKind::Tile, &[matrices, multiples], ty.with_shape(&full))
}
