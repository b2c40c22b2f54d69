//! Simplifies the index computation of a gather. PyTorch's exporter tiles each coordinate to the
//! result shape, concatenates them, and sums their products with the strides. As a sum of
//! broadcasts, only the final tensor is large.

use super::constants::{get_constant_elements, is_zero_operand};
use crate::collect::CollectVec;
use tosa_dialect::{Module, NewOp, Op, OpId, OpKind, Type, Value, ValueId};
use tosa_passes::Rewriter;

/// A linear index: the sum of each coordinate times its stride.
struct Linearization {
    /// Each coordinate as it was before any tiling, and its stride.
    terms: Vec<(ValueId, i64)>,
    /// The ops that become dead, users first. The tiles may have other uses.
    replaced: Vec<OpId>,
}

pub(super) fn simplify_gather_indices(module: &mut Module, function: OpId) {
    let sums = module.op(function).walk().filter(|op| op.kind() == OpKind::ReduceSum);
    for id in sums.map(Op::id).collect_vec() {
        let Some(Linearization { terms, replaced }) = Linearization::match_sum(module.op(id))
        else {
            continue;
        };
        let shape = module.op(id).result(0).shape().unwrap_or_default().to_vec();
        let rewriter = &mut Rewriter::before(module, id);
        let products =
            terms.into_iter().map(|term| multiply_by_stride(rewriter, term)).collect_vec();
        let sum =
            products.into_iter().reduce(|sum, product| add_with_broadcast(rewriter, sum, product));
        let indices = rewriter.reshape(sum.expect("a concat has an operand"), &shape);
        module.replace_op(id, &[indices]);
        for op in replaced {
            if module.contains(op) && module.op(op).result(0).use_count() == 0 {
                module.erase(op);
            }
        }
    }
}

impl Linearization {
    fn match_sum(sum: Op<'_>) -> Option<Self> {
        let product =
            sum.operand(0).produced_by(OpKind::Mul).filter(|&op| is_zero_operand(op, 2))?;
        let reshape = product.operand(0).produced_by(OpKind::Reshape)?;
        let concat = reshape.operand(0).produced_by(OpKind::Concat)?;
        let (shape, count) = (concat.result(0).shape()?, concat.operand_count() as i64);
        let ends_in_coordinates =
            |value: Value<'_>| value.shape().and_then(<[_]>::last) == Some(&count);
        let strides = get_constant_elements(product.operand(1))
            .filter(|strides| strides.element_count() as i64 == count)?;
        let is_match = [concat, product].iter().all(|op| op.result(0).ty().element() == Type::I32)
            && [concat.result(0), reshape.result(0), product.operand(1)]
                .into_iter()
                .all(ends_in_coordinates)
            && product.result(0).shape() == reshape.result(0).shape()
            && concat.operands().all(|part| part.dim(concat.axis()) == 1)
            && [sum, concat].iter().all(|op| op.result(0).rank() == Some(op.axis() + 1));

        let parts = concat.operands().map(skip_broadcast_tile).collect_vec();
        // The sum has the whole shape only if some coordinate varies along each dimension.
        let is_spanned = |axis: usize| parts.iter().any(|part| part.dim(axis) == shape[axis]);
        let tiles = concat.operands().filter_map(|part| part.produced_by(OpKind::Tile));
        (is_match && (0..concat.axis()).all(is_spanned)).then_some(Self {
            terms: parts.iter().map(|part| part.id()).zip(strides.to_ints()?).collect_vec(),
            replaced: [product, reshape, concat].into_iter().chain(tiles).map(Op::id).collect_vec(),
        })
    }
}

/// Returns the input of the tile that produces `value`, if that tile only broadcasts.
fn skip_broadcast_tile(value: Value<'_>) -> Value<'_> {
    let broadcasts = |source: &Value<'_>| {
        (0..value.rank().unwrap_or_default())
            .all(|axis| [1, value.dim(axis)].contains(&source.dim(axis)))
    };
    value.produced_by(OpKind::Tile).map(|tile| tile.operand(0)).filter(broadcasts).unwrap_or(value)
}

fn multiply_by_stride(
    rewriter: &mut Rewriter<'_>,
    (coordinate, stride): (ValueId, i64),
) -> ValueId {
    let rank = rewriter.value(coordinate).rank().unwrap_or_default();
    let [stride, shift] =
        [rewriter.scalar(rank, Type::I32, stride), rewriter.scalar(1, Type::I8, 0)];
    rewriter.insert_same_type(OpKind::Mul, &[coordinate, stride, shift])
}

fn add_with_broadcast(rewriter: &mut Rewriter<'_>, a: ValueId, b: ValueId) -> ValueId {
    let [first, second] = [a, b].map(|value| rewriter.value(value).shape().unwrap_or_default());
    let shape = first.iter().zip(second).map(|(&a, &b)| if a == 1 { b } else { a }).collect_vec();
    rewriter
        .insert(NewOp::new(OpKind::Add).operands([a, b]).result(Type::tensor(&shape, Type::I32)))
}
