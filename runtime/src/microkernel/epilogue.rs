//! Epilogues: how a tile's accumulators are initialized, converted to outputs and stored.

use crate::microkernel::tile::Microkernel;
use crate::simd::subvector::load_subvector;
use crate::simd::vector::{VECTOR_BYTES, Vector, deinterleave_lanes, store_up_to};
use crate::simd::{opaque, unroll};
use crate::to_rust::ToRust;

/// The addresses of a tile's output rows.
pub struct OutputTile<const MR: usize> {
    pub(crate) rows: [*mut u8; MR],
    pub(crate) residual_rows: Option<[*const u8; MR]>,
    /// The bytes to store in each row.
    pub(crate) row_bytes: usize,
}

impl<const MR: usize> OutputTile<MR> {
    /// Stores 32-bit outputs.
    ///
    /// # Safety
    ///
    /// Each row must be valid for writes of `row_bytes`, which must exceed `NR_VECTORS - 1` vectors.
    #[inline(always)]
    pub(crate) unsafe fn store<V: Vector, const NR_VECTORS: usize>(
        &self,
        values: [[V; NR_VECTORS]; MR],
    ) {
        const HALF: usize = VECTOR_BYTES / 2;
        let last_offset = (NR_VECTORS - 1) * VECTOR_BYTES;
        // SAFETY: only the last vector can cross `row_bytes`, and it is then stored partially.
        unsafe {
            if self.row_bytes >= NR_VECTORS * VECTOR_BYTES {
                return unroll!(row < MR, {
                    unroll!(vector < NR_VECTORS, {
                        values[row][vector].store(self.rows[row].add(vector * VECTOR_BYTES))
                    });
                });
            }
            // Without masked stores, only a constant count keeps the values in registers.
            if const { V::REGISTER_COUNT < 32 && NR_VECTORS == 1 } && self.row_bytes == HALF {
                return unroll!(row < MR, {
                    values[row][0].store_partial::<HALF>(self.rows[row], 0, HALF)
                });
            }
            // The barrier keeps this rare path's arithmetic out of the caller's loops.
            let last_bytes = opaque(self.row_bytes - last_offset);
            unroll!(row < MR, {
                unroll!(vector < NR_VECTORS, {
                    if vector < NR_VECTORS - 1 {
                        values[row][vector].store(self.rows[row].add(vector * VECTOR_BYTES));
                    }
                });
                values[row][NR_VECTORS - 1].store_partial::<VECTOR_BYTES>(
                    self.rows[row].add(last_offset),
                    0,
                    last_bytes,
                );
            });
        }
    }
}

/// The operations that are fused after a microkernel.
///
/// Their *channel parameters* are packed as `[channel / 16][CHANNEL_VECTORS][channel % 16]` words.
pub trait Epilogue: Copy + ToRust + Send + Sync + 'static {
    /// The parameter vectors for each 16 channels.
    const CHANNEL_VECTORS: usize;
    /// The output bytes of one accumulator vector.
    const OUTPUT_BYTES_PER_VECTOR: usize = VECTOR_BYTES;

    /// Loads the initial accumulator of 16 channels. By default the parameters begin with one for each
    /// [`Int8Dot`](crate::simd::vector::Int8Dot), and other products take the first.
    ///
    /// # Safety
    ///
    /// `params` must be valid for reads of `CHANNEL_VECTORS` vectors.
    #[inline(always)]
    unsafe fn load_initial<V: Vector, M: Microkernel>(params: *const u8) -> V {
        let index = if M::USES_INT8_DOT { V::INT8_DOT as usize } else { 0 };
        // SAFETY: every epilogue with this default has the three initial accumulators.
        unsafe { V::load(params.add(index * VECTOR_BYTES)) }
    }

    /// Applies the epilogue to `acc`, and stores the tile.
    ///
    /// # Safety
    ///
    /// `params` must be valid for reads of `NR_VECTORS * CHANNEL_VECTORS` vectors, each residual row
    /// for reads of `NR_VECTORS` vectors, and each output row for writes of `row_bytes`. Unless `M` is
    /// interleaved, `row_bytes` must include an output of the last vector.
    unsafe fn store<V: Vector, M: Microkernel, const MR: usize, const NR_VECTORS: usize>(
        &self,
        acc: [[V; NR_VECTORS]; MR],
        params: *const u8,
        output: OutputTile<MR>,
    );
}

/// The `f32` epilogue: `x = accumulator * scale + offset + residual`, then a clamp or a hard swish.
///
/// The channel parameters are the scales and the offsets. Both apply to the finished accumulator. Folded
/// into the weights, a scale could overflow or underflow, and as the initial accumulator an offset would
/// round every product at its own magnitude.
#[derive(Clone, Copy)]
pub struct Activation {
    /// The bits of the clamp's lower bound. The clamp propagates NaN.
    pub min_bits: u32,
    /// The bits of the clamp's upper bound.
    pub max_bits: u32,
    /// If set, the output is a hard swish instead of `clamp(x)`.
    pub hard_swish: Option<HardSwishParams>,
}

impl_to_rust! { Activation { min_bits, max_bits, hard_swish } }

/// The constants of `x * clamp(x + offset) * scale`.
#[derive(Clone, Copy)]
pub struct HardSwishParams {
    /// The bits of the `f32` offset.
    pub offset_bits: u32,
    /// The bits of the `f32` scale.
    pub scale_bits: u32,
}

impl_to_rust! { HardSwishParams { offset_bits, scale_bits } }

impl Activation {
    /// The size of the parameters of 16 channels.
    pub const CHANNEL_BYTES: usize = 2 * VECTOR_BYTES;

    /// Returns `acc * scale + offset` for 16 channels.
    ///
    /// # Safety
    ///
    /// `params` must be valid for reads of [`Activation::CHANNEL_BYTES`].
    #[inline(always)]
    unsafe fn apply_affine<V: Vector>(acc: V, params: *const u8) -> V {
        // SAFETY: the two vectors are the `CHANNEL_BYTES` of the contract.
        unsafe { acc.mul_add(V::load(params), V::load(params.add(VECTOR_BYTES))) }
    }

    /// Returns the scales and the offsets of the subvector at byte `offset` of a pixel.
    ///
    /// # Safety
    ///
    /// `params` must be those of channel 0, and be readable up to that subvector's channels.
    #[inline(always)]
    pub(crate) unsafe fn load_affine_subvector<V: Vector>(
        params: *const u8,
        offset: usize,
    ) -> [V; 2] {
        // SAFETY: both subvectors are within the `CHANNEL_BYTES` of those channels.
        unsafe {
            let scales =
                params.add(offset / VECTOR_BYTES * Self::CHANNEL_BYTES + offset % VECTOR_BYTES);
            [load_subvector(scales), load_subvector(scales.add(VECTOR_BYTES))]
        }
    }

    /// Applies the clamp or the hard swish.
    #[inline(always)]
    pub(crate) fn apply<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        self,
        acc: &mut [[V; NR_VECTORS]; MR],
    ) {
        let (min, max) = (V::splat_i32(self.min_bits as i32), V::splat_i32(self.max_bits as i32));
        let Some(HardSwishParams { offset_bits, scale_bits }) = self.hard_swish else {
            return unroll!(row < MR, {
                unroll!(vector < NR_VECTORS, {
                    acc[row][vector] = max.min(min.max(acc[row][vector]))
                });
            });
        };
        unroll!(row < MR, {
            unroll!(vector < NR_VECTORS, {
                let x = acc[row][vector];
                let clamped = max.min(min.max(x.add(V::splat_i32(offset_bits as i32))));
                acc[row][vector] = x.mul(clamped).mul(V::splat_i32(scale_bits as i32));
            });
        });
    }
}

impl Epilogue for Activation {
    const CHANNEL_VECTORS: usize = 2;

    /// -0 is the identity of addition, so an average of -0 keeps its sign.
    #[inline(always)]
    unsafe fn load_initial<V: Vector, M: Microkernel>(_params: *const u8) -> V {
        V::splat_f32(-0.0)
    }

    #[inline(always)]
    unsafe fn store<V: Vector, M: Microkernel, const MR: usize, const NR_VECTORS: usize>(
        &self,
        mut acc: [[V; NR_VECTORS]; MR],
        params: *const u8,
        output: OutputTile<MR>,
    ) {
        unroll!(vector < NR_VECTORS, {
            let params = params.wrapping_add(vector * Self::CHANNEL_BYTES);
            unroll!(row < MR, {
                // SAFETY: the contract covers the parameters of `NR_VECTORS` vectors.
                acc[row][vector] = unsafe { Self::apply_affine(acc[row][vector], params) }
            });
        });
        // All residual loads precede the stores, so the output may alias the residual.
        if let Some(residual_rows) = output.residual_rows {
            unroll!(row < MR, {
                unroll!(vector < NR_VECTORS, {
                    // SAFETY: each residual row has `NR_VECTORS` readable vectors.
                    let residual =
                        unsafe { V::load(residual_rows[row].add(vector * VECTOR_BYTES)) };
                    acc[row][vector] = acc[row][vector].add(residual);
                });
            });
        }
        self.apply(&mut acc);
        // SAFETY: no float microkernel is interleaved, so the writable `row_bytes` reach the last vector.
        unsafe { output.store(acc) }
    }
}

/// Stores the accumulators unchanged. The channel parameters are the three initial accumulators.
#[derive(Clone, Copy)]
pub struct NoEpilogue;

impl_to_rust!(NoEpilogue);

impl Epilogue for NoEpilogue {
    const CHANNEL_VECTORS: usize = 3;

    #[inline(always)]
    unsafe fn store<V: Vector, M: Microkernel, const MR: usize, const NR_VECTORS: usize>(
        &self,
        acc: [[V; NR_VECTORS]; MR],
        _params: *const u8,
        output: OutputTile<MR>,
    ) {
        if const { !M::IS_INTERLEAVED } {
            // SAFETY: `M` is not interleaved, so the writable `row_bytes` reach the last vector.
            return unsafe { output.store(acc) };
        }
        unroll!(row < MR, {
            let vectors = deinterleave_lanes(acc[row]);
            unroll!(vector < NR_VECTORS, {
                let offset = vector * VECTOR_BYTES;
                if offset < output.row_bytes {
                    let remaining_bytes = output.row_bytes - offset;
                    // SAFETY: the store ends at or before `row_bytes`.
                    unsafe {
                        store_up_to(vectors[vector], output.rows[row].add(offset), remaining_bytes)
                    };
                }
            });
        });
    }
}
