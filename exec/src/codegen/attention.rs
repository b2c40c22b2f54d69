//! Builds the attention kernel.

use super::address::AddressResolver;
use crate::lir::attention::AttentionOp;
use std::array::from_fn;
use tosa_runtime::kernels::attention::params::Attention;

pub(super) fn build_attention(
    op: &AttentionOp,
    resolver: AddressResolver<'_>,
    is_parallel: bool,
) -> Attention {
    let [query_count, key_count, key_depth, value_depth] = op.get_sizes();
    Attention {
        batch_shape: op.output.layout.leading_shape(),
        query_count,
        key_count,
        key_depth,
        value_depth,
        queries: resolver.resolve_view(&op.queries),
        keys: resolver.resolve_view(&op.keys),
        values: resolver.resolve_view(&op.values),
        query_scale_bits: op.query_scale.to_bits(),
        score_ops: from_fn(|index| Some(op.score_ops.get(index)?.0)),
        masks: from_fn(|index| Some(resolver.resolve_view(op.score_ops.get(index)?.1.as_ref()?))),
        is_safe_softmax: op.is_safe_softmax,
        output: resolver.resolve_view(&op.output),
        queries_per_task: op.queries_per_task,
        is_parallel,
    }
}
