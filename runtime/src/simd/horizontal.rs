//! Reductions across the lanes of a vector.

use crate::simd::hints::unroll;
use crate::simd::vector::Vector;

/// Returns the reduction of all lanes of `x` by the commutative `combine`, in every lane.
#[inline(always)]
pub(crate) fn reduce_lanes<V: Vector>(mut x: V, combine: impl Fn(V, V) -> V) -> V {
    x = combine(x, x.shuffle_xor::<8>());
    x = combine(x, x.shuffle_xor::<4>());
    x = combine(x, x.shuffle_xor::<2>());
    combine(x, x.shuffle_xor::<1>())
}

/// As [`reduce_lanes`] for four vectors, whose results fill each block.
#[inline(always)]
pub(crate) fn reduce_four_vectors<V: Vector>(
    mut vectors: [V; 4],
    combine: impl Fn(V, V) -> V,
) -> V {
    // Where a vector is several registers, this leaves only half of them to shuffle.
    unroll!(index < 4, {
        vectors[index] = combine(vectors[index], vectors[index].shuffle_xor::<8>())
    });
    let blocks = reduce_blocks(vectors, &combine);
    combine(blocks, blocks.shuffle_xor::<4>())
}

/// Returns in lane `i` of each block the reduction of that block of `vectors[i]`.
#[inline(always)]
pub(crate) fn reduce_blocks<V: Vector>(vectors: [V; 4], combine: &impl Fn(V, V) -> V) -> V {
    let ([a, b], [c, d]) =
        (vectors[0].zip_blocks::<4>(vectors[1]), vectors[2].zip_blocks::<4>(vectors[3]));
    let [even, odd] = combine(a, b).zip_blocks::<8>(combine(c, d));
    combine(even, odd)
}
