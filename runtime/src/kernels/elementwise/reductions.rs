//! The reductions of fused programs.
//!
//! A reduction runs along each row if its result has one value per row, and otherwise across the
//! rows. Along a row, the vectors go round-robin to a few independent accumulators, which are then
//! combined, followed by a tree reduction over the lanes.

use crate::kernels::elementwise::block::{Cursor, operation};
use crate::kernels::elementwise::extrema::{
    from_key, min_f32, negate, to_key_nan_high, to_key_nan_low,
};
use crate::kernels::elementwise::instruction::{Block, Operation};
use crate::simd::vector::{LANES, Vector, array_from_fn, mask_first_lanes, pad_to_vector};
use crate::simd::{Level, Vectorized, opaque, unroll};
use core::convert::identity;

/// Reduces the block. `load_encoded(row, vector)` returns 16 lanes, as `N` vectors, in the
/// representation that `combine` works on. `encode` and `decode` convert a stored result to and
/// from that representation.
///
/// # Safety
///
/// The result must be readable and writable, with lanes of `4 * N` bytes, and one value for each
/// row or for each column.
#[inline(always)]
pub(crate) unsafe fn reduce<V: Vector, const N: usize, const ACCUMULATORS: usize>(
    block: &Block<'_>,
    initial: V,
    load_encoded: impl Fn(usize, usize) -> [V; N],
    combine: impl Fn(V, V) -> V,
    encode: impl Fn(V) -> V,
    decode: impl Fn(V) -> V,
) {
    let result = block.result();
    let (full_vector_count, tail_lanes) = (block.column_count / LANES, block.column_count % LANES);
    // SAFETY: the result is accessed only at the block's columns or rows, and partially in the last
    // vector.
    unsafe {
        if result.vector_stride != 0 {
            // Each accumulator takes one of several adjacent vectors. Excess ones repeat the last
            // vector.
            let last = block.column_count.div_ceil(LANES) - 1;
            for first in (0..=last).step_by(ACCUMULATORS) {
                let vectors: [usize; ACCUMULATORS] = array_from_fn(|index| last.min(first + index));
                let mut acc = [[initial; N]; ACCUMULATORS];
                if !block.is_first {
                    unroll!(index < ACCUMULATORS, {
                        // Another task may be writing the lanes past the last column.
                        let totals: [V; N] = match vectors[index] {
                            vector if vector < full_vector_count => result.read(0, vector),
                            vector => result.read_partial(0, vector, tail_lanes),
                        };
                        unroll!(part < N, { acc[index][part] = encode(totals[part]) });
                    });
                }
                for row in 0..block.row_count {
                    let row = opaque(row);
                    unroll!(index < ACCUMULATORS, {
                        accumulate(&mut acc[index], load_encoded(row, vectors[index]), &combine)
                    });
                }
                for (totals, vector) in acc.iter_mut().zip(first..=last) {
                    unroll!(part < N, { totals[part] = decode(totals[part]) });
                    let count = if vector < full_vector_count { LANES } else { tail_lanes };
                    result.write::<V, _>(0, vector, *totals, size_of::<[V; N]>(), count);
                }
            }
            return;
        }
        for row in 0..block.row_count {
            let (mut acc, mut vector) = ([[initial; N]; ACCUMULATORS], 0);
            if tail_lanes > 0 {
                let last = load_encoded(row, full_vector_count);
                unroll!(part < N, {
                    let tail_mask: V =
                        mask_first_lanes((N * tail_lanes).saturating_sub(part * LANES));
                    acc[0][part] = tail_mask.select(last[part], initial);
                });
            }
            if full_vector_count >= 2 * ACCUMULATORS {
                while opaque(vector) + ACCUMULATORS <= full_vector_count {
                    unroll!(index < ACCUMULATORS, {
                        accumulate(&mut acc[index], load_encoded(row, vector + index), &combine)
                    });
                    vector += ACCUMULATORS;
                }
                unroll!(index < ACCUMULATORS, {
                    let other = acc[index];
                    if index > 0 {
                        accumulate(&mut acc[0], other, &combine);
                    }
                });
            }
            while opaque(vector) < full_vector_count {
                accumulate(&mut acc[0], load_encoded(row, vector), &combine);
                vector += 1;
            }
            let mut total = if N == 2 { combine(acc[0][0], acc[0][N - 1]) } else { acc[0][0] };
            total = combine(total, total.shuffle_xor::<8>());
            total = combine(total, total.shuffle_xor::<4>());
            total = combine(total, total.shuffle_xor::<2>());
            if N == 1 {
                total = combine(total, total.shuffle_xor::<1>());
            }
            result.write::<V, _>(row, 0, [decode(total); N], size_of::<[V; N]>(), 1);
        }
    }
}

#[inline(always)]
fn accumulate<V: Vector, const N: usize>(
    totals: &mut [V; N],
    values: [V; N],
    combine: &impl Fn(V, V) -> V,
) {
    unroll!(index < N, { totals[index] = combine(totals[index], values[index]) });
}

macro_rules! reduction {
    (struct $name:ident = $initial:expr, $combine:path $(, $encode:ident, $decode:ident)?) => {
        operation! {
            #[doc = concat!("Combines values with `", stringify!($combine $(of $encode)?), "`.")]
            struct $name, |block| {
                let input = block.operand(0);
                reduce::<V, 1, 4>(
                    block,
                    $initial,
                    #[inline(always)] |row, vector| { let x = input.read(row, vector); $(let x = $encode(x);)? [x] },
                    #[inline(always)] |a, b| $combine(a, b),
                    #[inline(always)] |x| { $(let x = $encode(x);)? x },
                    #[inline(always)] |x| { $(let x = $decode(x);)? x },
                )
            }
        }
    };
}

/// Declares a sum of an `f64` for each lane of the operands.
macro_rules! wide_sum {
    (struct $name:ident($($operand:ident: $type:ty),+) = $body:expr) => {
        operation! {
            #[doc = concat!("The sum of `", stringify!($body), "`.")]
            struct $name, |block| {
                let [$($operand),+] = array_from_fn(|index| block.operand(index));
                reduce::<V, 2, 2>(
                    block,
                    V::from_lanes([-0.0_f64; LANES / 2]),
                    #[inline(always)] |row, vector| {
                        $(let $operand: [$type; LANES] = $operand.read(row, vector);)+
                        array_from_fn(#[inline(always)] |half| V::from_lanes::<f64, 8>(array_from_fn(#[inline(always)] |lane| {
                            $(let $operand = $operand[8 * half + lane];)+
                            $body
                        })))
                    },
                    #[inline(always)] |a, b| a.add_f64(b),
                    identity, identity,
                )
            }
        }
    };
}

wide_sum!(struct SumOfF64(x: f64) = x);
wide_sum!(struct WideSumOfF32(x: f32) = f64::from(x));
wide_sum!(struct WideSquaresOfF32(x: f32, mean: f64) = (f64::from(x) - mean) * (f64::from(x) - mean));

/// Loads 16 bytes, and returns `byte ^ mask` in each lane.
///
/// # Safety
///
/// The 16 bytes of `vector` in `row` must be readable.
#[inline(always)]
unsafe fn load_bytes<V: Vector>(input: Cursor, row: usize, vector: usize, mask: V) -> V {
    // SAFETY: these are the bytes of the contract.
    pad_to_vector::<V, u8>(unsafe { input.read(row, vector) }).widen::<1>().xor(mask)
}

operation! {
    /// The sum of `(byte ^ sign_mask) + offset` in `i32`, whose operands are in that order.
    struct SumOfInt8, |block| {
        let (input, [sign_mask, offset]) = (block.operand(0), array_from_fn(|index| block.operand(1 + index).read::<V>(0, 0)));
        reduce::<V, 1, 4>(
            block,
            V::splat_i32(0),
            #[inline(always)] |row, vector| [load_bytes(input, row, vector, sign_mask).add_i32(offset)],
            #[inline(always)] |a, b| a.add_i32(b),
            identity, identity,
        )
    }
}

operation! {
    /// The sum of the products of two operands, each rounded as by `mul`.
    struct DotOfF32, |block| {
        let [a, b] = array_from_fn(|index| block.operand(index));
        reduce::<V, 1, 4>(
            block,
            V::splat_f32(-0.0),
            #[inline(always)] |row, vector| [a.read::<V>(row, vector).mul(b.read(row, vector))],
            #[inline(always)] |a, b| a.add(b),
            identity, identity,
        )
    }
}

operation! {
    /// The product of floats, in the order of their indices. Lanes that took every 16th factor of a row
    /// could overflow and underflow where no partial product does.
    struct ProductOfF32, |block| {
        let (input, result) = (block.operand(0), block.result());
        if result.vector_stride != 0 {
            return reduce::<V, 1, 4>(
                block,
                V::splat_f32(1.0),
                #[inline(always)] |row, vector| [input.read(row, vector)],
                #[inline(always)] |a, b| a.mul(b),
                identity, identity,
            );
        }
        // Several rows at once hide the latency of the products. Excess ones repeat the last row.
        const ROWS: usize = 4;
        let locate_column = |column: usize| column / LANES * input.vector_stride + column % LANES * size_of::<f32>();
        for first in (0..block.row_count).step_by(ROWS) {
            let rows: [_; ROWS] = array_from_fn(|index| input.address((first + index).min(block.row_count - 1), 0));
            let (mut pairs, mut column) = ([V::from_lanes([1.0_f64; 8]); ROWS / 2], 0);
            while opaque(column) + 8 <= block.column_count {
                let offset = locate_column(column);
                unroll!(pair < ROWS / 2, {
                    let octets = array_from_fn(|index| rows[2 * pair + index].add(offset).cast_const());
                    pairs[pair] = pairs[pair].mul_f64(multiply_octets(octets))
                });
                column += 8;
            }
            let mut products: [_; ROWS] = array_from_fn(|index| pairs[index / 2].to_lanes::<f64, 8>()[index % 2]);
            for column in column..block.column_count {
                let offset = locate_column(column);
                unroll!(index < ROWS, { products[index] *= f64::from(rows[index].add(offset).cast::<f32>().read_unaligned()) });
            }
            for (&product, row) in products.iter().zip(first..block.row_count) {
                result.write::<V, V>(row, 0, V::splat_f32(product as f32), size_of::<V>(), 1);
            }
        }
    }
}

/// Returns the `f64` products of the eight floats at each of `rows`, in each block. No product of four floats leaves the
/// range of `f64`, and the others are of adjacent floats.
///
/// # Safety
///
/// Eight floats must be readable at each row.
#[inline(always)]
unsafe fn multiply_octets<V: Vector>(rows: [*const u8; 2]) -> V {
    let [first, second]: [V; 2] = array_from_fn(
        #[inline(always)]
        |row| {
            // SAFETY: the unaligned read covers exactly those floats.
            let factors = unsafe { rows[row].cast::<[f32; 8]>().read_unaligned() };
            // Without the barrier, the optimizer moves the shuffles into scalar conversions.
            V::from_lanes::<f64, 8>(array_from_fn(|lane| factors[lane].into())).keep_order()
        },
    );
    let [even, odd] = first.zip_blocks::<8>(second);
    let pairs = even.mul_f64(odd);
    let quads = pairs.mul_f64(pairs.shuffle_xor::<8>());
    quads.mul_f64(quads.shuffle_xor::<4>())
}

/// Declares a reduction of `i64` lanes.
macro_rules! wide_reduction {
    (struct $name:ident = $initial:expr, $combine:ident) => {
        operation! {
            #[doc = concat!("Combines `i64` values with `", stringify!($combine), "`.")]
            struct $name, |block| {
                let input = block.operand(0);
                reduce::<V, 2, 2>(
                    block,
                    V::splat_i64($initial),
                    #[inline(always)] |row, vector| input.read(row, vector),
                    #[inline(always)] |a, b| {
                        let (a, b) = (a.to_lanes::<i64, 8>(), b.to_lanes::<i64, 8>());
                        V::from_lanes::<i64, 8>(array_from_fn(|lane| a[lane].$combine(b[lane])))
                    },
                    identity, identity,
                )
            }
        }
    };
}

wide_reduction!(struct SumOfI64 = 0, wrapping_add);
wide_reduction!(struct MaxOfI64 = i64::MIN, max);
wide_reduction!(struct MinOfI64 = i64::MAX, min);

reduction!(struct ProductOfI32 = V::splat_i32(1), V::mul_i32);
reduction!(struct SumOfF32 = V::splat_f32(-0.0), V::add);
reduction!(struct SumOfI32 = V::splat_i32(0), V::add_i32);
reduction!(struct MaxOfI32 = V::splat_i32(i32::MIN), V::max_i32);
reduction!(struct MinOfI32 = V::splat_i32(i32::MAX), V::min_i32);
reduction!(struct MaxOfF32 = V::splat_f32(f32::INFINITY), min_f32, negate, negate);
reduction!(struct MinOfF32 = V::splat_f32(f32::INFINITY), min_f32);
reduction!(struct MaxNumberOfF32 = V::splat_i32(i32::MIN), V::max_i32, to_key_nan_low, from_key);
reduction!(struct MinNumberOfF32 = V::splat_i32(i32::MAX), V::min_i32, to_key_nan_high, from_key);
