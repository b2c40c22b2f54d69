//! The exact `rescale` and `clamp` of `i32` accumulators to 8 bits, by the cheapest exact scheme.
//!
//! Let `x` be an accumulator, `m` the multiplier, `s` the shift, and `n` the rounding offset of double
//! rounding, ±2^30.
//!
//! **One float.** The accumulator starts at the bits of a float between 2^23 and 2^24, so that it ends as
//! the bits of that float plus `x`. One fused multiply-add, whose result lies in the same range, then
//! scales and rounds. Every operation is monotone, so the planner only has to find constants that are
//! correct on both sides of each `x` at which the result changes.
//!
//! **Two floats**, where the hardware can round down. The result is `(z + 1) >> 1`, for
//! `z = floor((x·m + n) / 2^(s−1))`. Split `m` into its upper 24 and lower 7 bits, `high` and `low`,
//! each an exact float. For `|x| ≤ 2^23`, `|x·low + n| ≤ 2^31`, so rounding that down to a float keeps
//! every multiple of 2^7. As `x·high` is such a multiple, the floor is unchanged, and rounding the
//! second multiply-add down does not change it either. Larger accumulators saturate.
//!
//! **High product**, in place of two floats on other hardware. For `|x| < 2^29`, the high word of
//! `4x·m` is `floor(x·m / 2^30)`. At that scale `n` is ±1 and half the divisor is 2^(s−31), so the rest
//! takes 32 bits.
//!
//! WebAssembly has no fused multiply-add, and computes the one float in `f64`.

use crate::microkernel::epilogue::{Epilogue, OutputTile};
use crate::microkernel::tile::Microkernel;
use crate::simd::unroll;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};

/// How a panel is rescaled. An instruction set that lacks a float scheme falls back to integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequantizationScheme {
    /// 64-bit products.
    Integers,
    /// The float parameters are `high`, `low` and `n`, each divided by 2^(s−1). The high product must be
    /// exact too: `s` must be in `31..=61`.
    TwoFloats,
    /// The float parameters are the scale, the addend, and the accumulator's initial float.
    OneFloat,
}

/// The float that [`RequantizationScheme::OneFloat`] produces for an output of 0: 1.5 · 2^23.
pub const MAGIC_BIAS: f32 = 12_582_912.0;

/// Indices of the parameter vectors; see [`Requantize`].
const FLOAT_PARAMS: usize = 3;
const INTEGER_PARAMS: usize = 6;
const SCHEME_PARAM: usize = 9;

/// Rescales and clamps accumulators to `u8`. Twice the result, before the clamp, must fit in 32 bits.
///
/// The ten parameter vectors are: the three initial accumulators, the scheme's three floats, `m`, `n`, `s`,
/// and the [`RequantizationScheme`], which must be uniform across a tile.
#[derive(Clone, Copy)]
pub struct Requantize {
    /// The `u8` output for an accumulator of zero.
    pub zero_point: u8,
    /// The clamp's lower bound, as `u8`.
    pub min: u8,
    /// The clamp's upper bound, as `u8`.
    pub max: u8,
    /// Whether 128 is subtracted after the clamp, which gives `i8`.
    pub is_signed: bool,
}

impl_to_rust! { Requantize { zero_point, min, max, is_signed } }

type Tile<V, const MR: usize, const NR_VECTORS: usize> = [[V; NR_VECTORS]; MR];

/// Narrows a tile to `u8` with saturation, within each 16-byte block, and applies `adjust` to the
/// intermediate `i16`. Each result vector holds `4 / NR_VECTORS` rows.
#[inline(always)]
fn pack_tile<V: Vector, const MR: usize, const NR_VECTORS: usize>(
    tile: Tile<V, MR, NR_VECTORS>,
    adjust: impl Fn(V) -> V,
) -> [V; MR] {
    let mut packed = [V::splat_i32(0); MR];
    unroll!(index < MR.div_ceil(4 / NR_VECTORS), {
        let mut sources = [V::splat_i32(0); 4];
        unroll!(source < 4, {
            let row = index * (4 / NR_VECTORS) + source / NR_VECTORS;
            sources[source] = tile[row.min(MR - 1)][source % NR_VECTORS]
        });
        let [a, b, c, d] = sources;
        packed[index] = adjust(a.pack_i16(b)).pack_u8(adjust(c.pack_i16(d)));
    });
    packed
}

/// Loads three parameter vectors of accumulator vector `vector`, from index `first` on.
///
/// # Safety
///
/// The parameters of `vector + 1` vectors must be readable at `params`, and `first` must be at most 7.
#[inline(always)]
unsafe fn load_params<V: Vector>(params: *const u8, vector: usize, first: usize) -> [V; 3] {
    // SAFETY: `first + 2 < CHANNEL_VECTORS`, so all three belong to `vector`.
    unsafe {
        let start = params.add((vector * Requantize::CHANNEL_VECTORS + first) * VECTOR_BYTES);
        [V::load(start), V::load(start.add(VECTOR_BYTES)), V::load(start.add(2 * VECTOR_BYTES))]
    }
}

/// Maps each accumulator through `scale`, with its channels' float parameters.
///
/// # Safety
///
/// The parameters of `NR_VECTORS` vectors must be readable at `params`.
#[inline(always)]
unsafe fn scale_with_floats<V: Vector, const MR: usize, const NR_VECTORS: usize>(
    mut acc: Tile<V, MR, NR_VECTORS>,
    params: *const u8,
    scale: impl Fn(V, [V; 3]) -> V,
) -> Tile<V, MR, NR_VECTORS> {
    unroll!(vector < NR_VECTORS, {
        // SAFETY: `vector < NR_VECTORS`.
        let floats = unsafe { load_params(params, vector, FLOAT_PARAMS) };
        unroll!(row < MR, { acc[row][vector] = scale(acc[row][vector], floats) });
    });
    acc
}

/// # Safety
///
/// The parameters of `NR_VECTORS` vectors must be readable at `params`.
#[inline(always)]
unsafe fn scale_with_high_product<V: Vector, const MR: usize, const NR_VECTORS: usize>(
    mut acc: Tile<V, MR, NR_VECTORS>,
    params: *const u8,
) -> Tile<V, MR, NR_VECTORS> {
    let thirty = V::splat_i32(30);
    unroll!(vector < NR_VECTORS, {
        // SAFETY: `vector < NR_VECTORS`.
        let [multiplier, offset, shift] =
            unsafe { load_params::<V>(params, vector, INTEGER_PARAMS) };
        let (offset, shift) = (offset.shift_right(thirty), shift.sub_i32(thirty));
        unroll!(row < MR, {
            acc[row][vector] = acc[row][vector].mul_shift_high(multiplier, offset, shift)
        });
    });
    acc
}

/// Rescales rows of `vector_count` accumulators in place. All tile sizes share one instantiation.
/// `has_float_bias` says that the accumulators started at the float of the one-float scheme.
///
/// # Safety
///
/// The parameters of `vector_count` vectors must be readable at `params`.
#[inline(always)]
unsafe fn scale_with_integers<V: Vector>(
    acc: &mut [V],
    vector_count: usize,
    params: *const u8,
    has_float_bias: bool,
) {
    V::with_target_features(
        #[inline(always)]
        move || {
            for vector in 0..vector_count {
                // SAFETY: `vector < vector_count`.
                let ([.., float_bias], [multiplier, rounding_offset, shift]) = unsafe {
                    (
                        load_params::<V>(params, vector, FLOAT_PARAMS),
                        load_params::<V>(params, vector, INTEGER_PARAMS),
                    )
                };
                let bias = if has_float_bias { float_bias } else { V::splat_i32(0) };
                for row in acc.chunks_exact_mut(vector_count) {
                    let x = row[vector].sub_i32(bias);
                    row[vector] = x.mul_shift(multiplier, with_sign_of(rounding_offset, x), shift);
                }
            }
        },
    );
}

/// Returns `magnitude`, negated where `sign` is negative.
#[inline(always)]
pub(crate) fn with_sign_of<V: Vector>(magnitude: V, sign: V) -> V {
    let negative_mask = sign.shift_right(V::splat_i32(31));
    magnitude.xor(negative_mask).sub_i32(negative_mask)
}

impl Requantize {
    /// Rescales a tile and adds the zero point. The result is packed as by [`pack_tile`].
    ///
    /// # Safety
    ///
    /// The parameters of `NR_VECTORS` vectors must be readable at `params`.
    #[inline(always)]
    unsafe fn rescale<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        self,
        acc: Tile<V, MR, NR_VECTORS>,
        params: *const u8,
    ) -> [V; MR] {
        let zero_points = 0x1_0001 * i32::from(self.zero_point);
        // SAFETY: the scheme is a parameter of vector 0, and each callee reads those of `NR_VECTORS`.
        unsafe {
            let scheme = params.add(SCHEME_PARAM * VECTOR_BYTES).read();
            if const { V::HAS_FAST_RESCALE } && scheme == RequantizationScheme::OneFloat as u8 {
                let scaled = scale_with_floats(
                    acc,
                    params,
                    #[inline(always)]
                    |x, [scale, addend, _]| {
                        x.mul_add_integral(scale, addend).sub_i32(V::splat_f32(MAGIC_BIAS))
                    },
                );
                return pack_tile(
                    scaled,
                    #[inline(always)]
                    |scaled| scaled,
                );
            }
            if const { V::HAS_ROUND_DOWN } && scheme == RequantizationScheme::TwoFloats as u8 {
                let doubled = scale_with_floats(
                    acc,
                    params,
                    #[inline(always)]
                    |x, [high, low, rounding_offset]| {
                        x.scale_round_down(
                            high,
                            low,
                            rounding_offset.or(x.and(V::splat_i32(i32::MIN))),
                        )
                    },
                );
                return pack_tile(
                    doubled,
                    #[inline(always)]
                    |z| z.saturating_add_i16(V::splat_i32(2 * zero_points + 0x1_0001)).halve_i16(),
                );
            }
            let zero_points = V::splat_i32(zero_points);
            if const { V::HAS_FAST_RESCALE && !V::HAS_ROUND_DOWN }
                && scheme == RequantizationScheme::TwoFloats as u8
            {
                return pack_tile(
                    scale_with_high_product(acc, params),
                    #[inline(always)]
                    |scaled| scaled.saturating_add_i16(zero_points),
                );
            }
            // A copy, so that taking its address does not spill the float schemes' accumulators.
            let mut scaled = acc;
            let has_float_bias = scheme == RequantizationScheme::OneFloat as u8;
            scale_with_integers(scaled.as_flattened_mut(), NR_VECTORS, params, has_float_bias);
            pack_tile(
                scaled,
                #[inline(always)]
                |scaled| scaled.saturating_add_i16(zero_points),
            )
        }
    }

    /// Returns the tile's 8-bit outputs, packed as by [`pack_tile`].
    ///
    /// # Safety
    ///
    /// The parameters of `NR_VECTORS` vectors must be readable at `params`.
    #[inline(always)]
    pub(crate) unsafe fn apply<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        self,
        acc: Tile<V, MR, NR_VECTORS>,
        params: *const u8,
    ) -> [V; MR] {
        // SAFETY: `rescale` reads the parameters of the same `NR_VECTORS` vectors.
        let mut packed = unsafe { self.rescale(acc, params) };
        if (self.min, self.max, self.is_signed) != (0, u8::MAX, false) {
            let [min, max, sign_mask] = [self.min, self.max, u8::from(self.is_signed) << 7]
                .map(|byte| i32::from_ne_bytes([byte; 4]));
            unroll!(index < MR.div_ceil(4 / NR_VECTORS), {
                let clamped = packed[index].max_u8(V::splat_i32(min)).min_u8(V::splat_i32(max));
                packed[index] = clamped.xor(V::splat_i32(sign_mask));
            });
        }
        packed
    }
}

impl Epilogue for Requantize {
    const CHANNEL_VECTORS: usize = SCHEME_PARAM + 1;
    const OUTPUT_BYTES_PER_VECTOR: usize = LANES;

    #[inline(always)]
    unsafe fn store<V: Vector, M: Microkernel, const MR: usize, const NR_VECTORS: usize>(
        &self,
        acc: Tile<V, MR, NR_VECTORS>,
        params: *const u8,
        output: OutputTile<MR>,
    ) {
        // SAFETY: the contract covers the parameters of `NR_VECTORS` vectors.
        let mut packed = unsafe { self.apply(acc, params) };
        if const { !M::IS_INTERLEAVED } {
            unroll!(index < MR.div_ceil(4 / NR_VECTORS), {
                packed[index] = packed[index].transpose_lanes()
            });
        }
        // SAFETY: both counts are at most the writable `row_bytes`.
        unsafe {
            // Without masked stores, only a constant count keeps the bytes in registers.
            if const { V::REGISTER_COUNT < 32 } && output.row_bytes >= NR_VECTORS * LANES {
                store_rows::<V, MR, NR_VECTORS>(packed, output.rows, NR_VECTORS * LANES)
            } else {
                store_rows::<V, MR, NR_VECTORS>(
                    packed,
                    output.rows,
                    output.row_bytes.min(NR_VECTORS * LANES),
                )
            }
        }
    }
}

/// Stores the first `byte_count` bytes of each row of a packed tile.
///
/// # Safety
///
/// `byte_count` must be in `1..=NR_VECTORS * LANES`, and each row must be valid for writes of that many.
#[inline(always)]
unsafe fn store_rows<V: Vector, const MR: usize, const NR_VECTORS: usize>(
    packed: [V; MR],
    rows: [*mut u8; MR],
    byte_count: usize,
) {
    unroll!(row < MR, {
        let bytes = packed[row / (4 / NR_VECTORS)];
        let start = row % (4 / NR_VECTORS) * NR_VECTORS * LANES;
        // SAFETY: `byte_count` is writable, and at most each arm's width.
        unsafe {
            match const { NR_VECTORS } {
                1 => bytes.store_partial::<16>(rows[row], start, byte_count),
                2 => bytes.store_partial::<32>(rows[row], start, byte_count),
                _ => bytes.store_partial::<64>(rows[row], start, byte_count),
            }
        }
    });
}
