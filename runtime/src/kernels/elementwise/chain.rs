//! Chains of `f32` arithmetic. A chain is one instruction for several ops, each of which consumes
//! the previous result. That running value stays in vector registers, one tile at a time, and each
//! operand's [`Opcode`] updates it.

use crate::kernels::elementwise::block::{Cursor, operation};
use crate::kernels::elementwise::instruction::{Block, Opcode, Operand, Operation};
use crate::microkernel::tile::load_vectors;
use crate::simd::bundle::Bundle;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, store_up_to};
use crate::simd::{Level, Vectorized, math, opaque, prefetch, unroll};
use core::ops::Range;

/// The maximum number of vectors in a tile. A block of short rows should have this many rows.
pub const MAX_TILE_VECTORS: usize = 16;

/// The function of [`Opcode::Apply`]: an instantiation of [`map_vectors`]. It is called through a pointer, so
/// that all functions share one instantiation of the chain's interpreter.
type ChainFunction = unsafe fn(*const u8, *mut u8, usize);

/// The vectors that a lone function maps after each batch of prefetches.
const STRIP_VECTORS: usize = 32;

/// The fewest vectors in a row that a lone function maps without tiles.
pub const MIN_STRIP_VECTORS: usize = 4;

/// A lanewise function of one `f32`.
trait UnaryFunction {
    /// Whether the result is `evaluate(x) * x`.
    const IS_GATE: bool;

    fn evaluate<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N>;
}

operation! {
    /// A chain without a function.
    struct ArithmeticF32, |block| run_chain::<V>(block, None)
}

macro_rules! chain {
    (struct $name:ident($x:ident) = $body:expr) => {
        chain!(struct $name($x) = $body, is_gate: false);
    };
    (struct $name:ident($x:ident) = $body:expr, is_gate: $is_gate:literal) => {
        operation! {
            #[doc = concat!("A chain whose function evaluates `", stringify!($body), "`.")]
            struct $name, |block| run_chain::<V>(block, Some(map_vectors::<V, $name>))
        }

        impl UnaryFunction for $name {
            const IS_GATE: bool = $is_gate;

            #[inline(always)]
            fn evaluate<V: Vector, const N: usize>($x: Bundle<V, N>) -> Bundle<V, N> {
                $body
            }
        }
    };
}

chain!(struct SqrtF32(x) = x.sqrt());
chain!(struct ExpF32(x) = math::exp(x));
chain!(struct LogF32(x) = math::log(x));
chain!(struct PowHalfF32(x) = math::pow_half(x));
chain!(struct SigmoidF32(x) = math::sigmoid(x));
chain!(struct TanhF32(x) = math::tanh(x));
chain!(struct ErfF32(x) = math::erf(x));
chain!(struct SiluF32(x) = math::sigmoid(x), is_gate: true);
chain!(struct GeluF32(x) = math::normal_cdf(x), is_gate: true);
chain!(struct SinF32(x) = math::shifted_sin(x, 0.0));
chain!(struct CosF32(x) = math::shifted_sin(x, 0.5));

/// Applies `F` to `count` vectors. Four registers at a time hide its latency.
///
/// # Safety
///
/// That many vectors must be readable at `source`, and writable at `destination`, which may be equal.
unsafe fn map_vectors<V: Vector, F: UnaryFunction>(
    source: *const u8,
    destination: *mut u8,
    count: usize,
) {
    V::with_target_features(
        #[inline(always)]
        // SAFETY: each call continues from where the previous one ended, up to `count`.
        move || unsafe {
            let mut first = 0;
            if const { V::REGISTER_COUNT >= 32 } {
                first = map_bundles::<V, F, 4>(source, destination, first..count);
            } else if const { V::REGISTER_COUNT >= 8 && !V::IS_NEON } {
                first = map_bundles::<V, F, 2>(source, destination, first..count);
            }
            map_bundles::<V, F, 1>(source, destination, first..count);
        },
    )
}

/// Applies `F` to the whole bundles of `vectors`, and returns the index after them.
///
/// # Safety
///
/// As for [`map_vectors`] with a `count` of `vectors.end`.
#[inline(always)]
unsafe fn map_bundles<V: Vector, F: UnaryFunction, const N: usize>(
    source: *const u8,
    destination: *mut u8,
    Range { start: mut first, end }: Range<usize>,
) -> usize {
    while first + N <= end {
        // SAFETY: the `N` vectors are below `end`, and are all loaded before any is stored.
        unsafe {
            let mut results =
                F::evaluate(Bundle(load_vectors::<V, N>(source.add(first * VECTOR_BYTES))));
            if F::IS_GATE {
                // Loading the inputs again is faster than spilling them.
                results =
                    results.mul(Bundle(load_vectors(source.add(opaque(first) * VECTOR_BYTES))));
            }
            unroll!(index < N, {
                results.0[index].store(destination.add((first + index) * VECTOR_BYTES))
            });
        }
        first = opaque(first + N);
    }
    first
}

/// The maximum of `x` and a `bound` that is not NaN, with -0 below +0. A NaN in `x` propagates.
#[inline(always)]
pub(crate) fn apply_lower_bound<V: Vector>(x: V, bound: V) -> V {
    // The maximum has a sign bit only if `bound` has one.
    bound.max(x).and(bound.or(V::splat_i32(i32::MAX)))
}

/// The minimum of `x` and a `bound` that is not NaN, with -0 below +0. A NaN in `x` propagates.
#[inline(always)]
pub(crate) fn apply_upper_bound<V: Vector>(x: V, bound: V) -> V {
    // The minimum has a sign bit if `bound` has one.
    bound.min(x).or(bound.and(V::splat_i32(i32::MIN)))
}

/// Runs the chain with the largest tile size that fits the block.
///
/// # Safety
///
/// `block` must be [valid](Operation::run), with 32-bit lanes in all operands and the result.
#[inline(always)]
unsafe fn run_chain<V: Vector>(block: &Block<'_>, function: Option<ChainFunction>) {
    // SAFETY: `block` is passed on unchanged, and `try_run_tiles` has the same contract.
    unsafe {
        let is_done = function.is_some_and(|function| try_run_function(block, function))
            || const { V::REGISTER_COUNT >= 32 }
                && try_run_tiles::<V, MAX_TILE_VECTORS>(block, function)
            || const { V::REGISTER_COUNT >= 8 } && try_run_tiles::<V, 4>(block, function);
        if !is_done {
            try_run_tiles::<V, 1>(block, function);
        }
    }
}

/// Runs a chain that is only `function` on long rows that it can store as whole vectors, without tiles. Returns false for any
/// other.
///
/// # Safety
///
/// As for [`run_chain`].
#[inline(never)]
unsafe fn try_run_function(block: &Block<'_>, function: ChainFunction) -> bool {
    let (input, result, vector_count) =
        (block.operand(0), block.result(), block.column_count.div_ceil(LANES));
    if block.operands.len() != 2
        || [input.vector_stride, result.vector_stride] != [VECTOR_BYTES; 2]
        || vector_count * LANES != block.column_count && !result.is_register
        || vector_count < MIN_STRIP_VECTORS
    {
        return false;
    }
    for row in 0..block.row_count {
        let next_row = block.prefetch_address.wrapping_add(row * block.prefetch_row_stride);
        for first in (0..vector_count).step_by(STRIP_VECTORS) {
            let end = vector_count.min(first + STRIP_VECTORS);
            (first..end).for_each(|vector| prefetch(next_row.wrapping_add(vector * VECTOR_BYTES)));
            // SAFETY: the vectors are consecutive in both rows, and within the block's columns or a register's padding.
            unsafe { function(input.address(row, first), result.address(row, first), end - first) };
        }
    }
    true
}

/// Runs the chain in tiles of `N` vectors, or returns false if the block is smaller than a tile.
///
/// # Safety
///
/// `block` must be [valid](Operation::run), with 32-bit lanes in all operands and the result.
#[inline(always)]
unsafe fn try_run_tiles<V: Vector, const N: usize>(
    block: &Block<'_>,
    function: Option<ChainFunction>,
) -> bool {
    let (row_count, column_count) = (block.row_count, block.result_column_count());
    let vector_count = column_count.div_ceil(LANES);
    if row_count < N && vector_count < N {
        return false;
    }
    let is_vertical = vector_count < N
        || row_count >= N
            && 8 * row_count.div_ceil(N) * vector_count < 7 * vector_count.div_ceil(N) * row_count;
    let [height, width] = if is_vertical { [N, 1] } else { [1, N] };
    // SAFETY: every tile lies within the block. Each is loaded before it is stored, and its overlap
    // is discarded, so the result may alias an operand.
    V::with_target_features(
        #[inline(always)]
        move || unsafe {
            let (result, mut row) = (block.result(), 0);
            while row < row_count {
                let mut vector = 0;
                while vector < vector_count {
                    // The last tile overlaps the previous one, and skips that overlap when storing.
                    let tile = Tile {
                        row: row.min(row_count - height),
                        vector: vector.min(vector_count - width),
                        is_vertical,
                    };
                    let overlap = row - tile.row + vector - tile.vector;

                    let values = tile.evaluate_chain::<V, N>(block, function).0;
                    let remaining_lanes = column_count - (tile.vector + width - 1) * LANES;
                    tile.store(
                        values,
                        result,
                        overlap,
                        if result.is_register { LANES } else { remaining_lanes },
                    );
                    vector += width;
                }
                row += height;
            }
        },
    );
    true
}

/// Consecutive vectors of one row, or, if `is_vertical`, one vector of consecutive rows.
#[derive(Clone, Copy)]
struct Tile {
    row: usize,
    vector: usize,
    is_vertical: bool,
}

/// The address of a tile's first vector in one operand, and the byte stride to each further vector.
#[derive(Clone, Copy)]
struct TileOperand {
    start: *mut u8,
    stride: usize,
}

impl Tile {
    #[inline(always)]
    fn locate_operand(self, cursor: Cursor) -> TileOperand {
        let stride = if self.is_vertical { cursor.row_stride } else { cursor.vector_stride };
        TileOperand { start: cursor.address(self.row, self.vector), stride }
    }

    /// # Safety
    ///
    /// The tile's `N` vectors must lie within `block`, and be readable in each operand.
    #[inline(always)]
    unsafe fn evaluate_chain<V: Vector, const N: usize>(
        self,
        block: &Block<'_>,
        function: Option<ChainFunction>,
    ) -> Bundle<V, N> {
        let mut operands = block.operands[1..].iter();
        // SAFETY: every load is one of the tile's `N` vectors in an operand.
        unsafe {
            let mut x = load::<V, N>(self.locate_operand(block.operand(0)));
            while let Some(&Operand { opcode, address }) = operands.next() {
                let y = self.locate_operand(block.cursor(address));
                macro_rules! update {
                    (|$x:ident, $y:ident| $body:expr) => {
                        combine(
                            &mut x,
                            y,
                            #[inline(always)]
                            |$x, $y| $body,
                        )
                    };
                }
                match opcode {
                    Opcode::Load
                    | Opcode::Convert(_)
                    | Opcode::Store(_)
                    | Opcode::StorePerRow(_)
                    | Opcode::StoreFlat(_) => x = load(y),
                    Opcode::Add => update!(|x, y| x.add(y)),
                    Opcode::Sub => update!(|x, y| x.sub(y)),
                    Opcode::ReverseSub => update!(|x, y| y.sub(x)),
                    Opcode::Mul => update!(|x, y| x.mul(y)),
                    Opcode::ReverseDiv => update!(|x, y| y.div(x)),
                    Opcode::Max => update!(|x, y| apply_lower_bound(x, y)),
                    Opcode::Min => update!(|x, y| apply_upper_bound(x, y)),
                    Opcode::ScaleNegative => {
                        update!(|x, y| x.less_than(V::splat_i32(0)).select(x.mul(y), x))
                    }
                    Opcode::ScaleNonPositive => {
                        update!(|x, y| V::splat_i32(0).less_than(x).select(x, x.mul(y)))
                    }
                    Opcode::Apply => {
                        if let Some(function) = function {
                            x = self.apply(function, x, block);
                        }
                    }
                    Opcode::SelectIf | Opcode::SelectUnless => {
                        let Some(&Operand { address: other, .. }) = operands.next() else {
                            break;
                        };
                        let invert_mask =
                            V::splat_i32(-i32::from(matches!(opcode, Opcode::SelectUnless)));
                        let other = self.locate_operand(block.cursor(other));
                        if N > 1 && y.stride == 0 {
                            let mask =
                                V::splat_i32(0).less_than_i32(V::load(y.start)).xor(invert_mask);
                            combine(
                                &mut x,
                                other,
                                #[inline(always)]
                                |x, y| mask.select(y, x),
                            );
                        } else {
                            unroll!(index < N, {
                                let mask = V::splat_i32(0)
                                    .less_than_i32(V::load(y.start.add(index * y.stride)))
                                    .xor(invert_mask);
                                x.0[index] = mask.select(
                                    V::load(other.start.add(index * other.stride)),
                                    x.0[index],
                                );
                            });
                        }
                    }
                }
            }
            x
        }
    }

    /// Stores all but the first `overlap` vectors. `lane_count` columns remain from the start of
    /// the tile's rightmost vector.
    ///
    /// # Safety
    ///
    /// `lane_count` must be nonzero, and the tile must be writable in `result` up to those columns.
    #[inline(always)]
    unsafe fn store<V: Vector, const N: usize>(
        self,
        values: [V; N],
        result: Cursor,
        overlap: usize,
        lane_count: usize,
    ) {
        let TileOperand { start, stride } = self.locate_operand(result);
        // SAFETY: a rightmost vector is stored in full only if `lane_count >= LANES`.
        unsafe {
            if overlap == 0 && lane_count >= LANES {
                return unroll!(index < N, { values[index].store(start.add(index * stride)) });
            }
            unroll!(index < N, {
                let lane_count =
                    if self.is_vertical || index + 1 == N { lane_count } else { LANES };
                if index >= overlap {
                    store_up_to(values[index], start.add(index * stride), 4 * lane_count);
                }
            });
        }
    }

    /// Applies the chain's function. It is compute-bound, so the next block is prefetched
    /// meanwhile.
    #[inline(always)]
    fn apply<V: Vector, const N: usize>(
        self,
        function: ChainFunction,
        mut x: Bundle<V, N>,
        block: &Block<'_>,
    ) -> Bundle<V, N> {
        let (next_block, row_stride) = (block.prefetch_address, block.prefetch_row_stride);
        let next_block =
            next_block.wrapping_add(self.row * row_stride + self.vector * VECTOR_BYTES);
        let stride = if self.is_vertical { row_stride } else { VECTOR_BYTES };
        unroll!(index < N, { prefetch(next_block.wrapping_add(index * stride)) });
        let vectors = x.0.as_mut_ptr().cast();
        // SAFETY: `x` has `N` vectors.
        unsafe { function(vectors, vectors, N) };
        x
    }
}

/// # Safety
///
/// `N` vectors, `stride` bytes apart, must be readable at `start`.
#[inline(always)]
unsafe fn load<V: Vector, const N: usize>(
    TileOperand { start, stride }: TileOperand,
) -> Bundle<V, N> {
    let mut vectors = [V::splat_i32(0); N];
    // SAFETY: `index < N`.
    unroll!(index < N, { vectors[index] = unsafe { V::load(start.add(index * stride)) } });
    Bundle(vectors)
}

/// Updates each vector of `x` with an operand. An operand with stride 0 is loaded once.
///
/// # Safety
///
/// `N` vectors, `stride` bytes apart, must be readable at `start`.
#[inline(always)]
unsafe fn combine<V: Vector, const N: usize>(
    x: &mut Bundle<V, N>,
    TileOperand { start, stride }: TileOperand,
    op: impl Fn(V, V) -> V,
) {
    // SAFETY: every load is at `start + index * stride`, with `index < N`.
    unsafe {
        if N == 1 || stride == 0 {
            let y = V::load(start);
            unroll!(index < N, { x.0[index] = op(x.0[index], y) });
        } else {
            unroll!(index < N, { x.0[index] = op(x.0[index], V::load(start.add(index * stride))) });
        }
    }
}
