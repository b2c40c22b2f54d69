//! One K block of an indirect GEMM: each tile is initialized or reloaded, accumulated, and then spilled or
//! passed to the epilogue.

use crate::kernels::conv::igemm::indirection::{IndirectionBuffer, Table};
use crate::microkernel::config::{Panel, TileSet};
use crate::microkernel::epilogue::OutputTile;
use crate::microkernel::gemm::{is_unrolled, reduce_kr_lanes, round_to_iterations};
use crate::microkernel::tile::WeightCursor;
use crate::microkernel::{Epilogue, KSegment, Microkernel, PANEL_BYTES, Product};
use crate::simd::unroll;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use core::marker::PhantomData;
use core::ops::Range;

/// The most steps of a [short K](Panel::has_short_k).
const MAX_SHORT_K_STEPS: usize = 64;

/// The steps of the rows of one [pass](Panel::count_pass_rows), whose inputs take 12 KiB.
const PASS_STEPS: usize = 3 << 10;

/// A row counts as at least this many steps, for the cache lines of its outputs.
const MIN_PASS_STEPS: usize = 16;

/// The MR that is assumed when the prefetching of a K block is divided among tiles.
const PREFETCH_MR: usize = 6;

/// The output bytes of one accumulator vector.
pub const fn bytes_per_vector<M: Microkernel, E: Epilogue>() -> usize {
    E::OUTPUT_BYTES_PER_VECTOR / M::KR
}

/// Some segments of the window, for one task's pixels and one panel. Addresses are those of the panel's
/// first channel in the task's image.
#[derive(Clone)]
pub(crate) struct KBlock<'a, M, E> {
    pub microkernel: PhantomData<M>,
    pub indirection: &'a IndirectionBuffer,
    pub input: *const u8,
    pub output: *mut u8,
    pub residual: Option<*const u8>,
    /// The bytes from `output` to the end of the pixel.
    pub remaining_bytes: usize,
    pub vector_count: usize,
    pub channel_params: *const u8,
    /// The stride of 16 channels in `channel_params`.
    pub params_stride: usize,
    pub epilogue: &'a E,
    pub segments: &'a [KSegment],
    pub weights: WeightCursor,
    /// The rows of weights that `segments` consume.
    pub step_count: usize,
    /// The accumulators between K blocks, [`PANEL_BYTES`] for each pixel.
    pub spill: *mut u8,
    pub has_previous: bool,
    pub has_next: bool,
}

impl<M: Microkernel, E: Epilogue> Panel for KBlock<'_, M, E> {
    const TILE_SET: TileSet = match (M::IS_INTERLEAVED, M::KR, M::INPUT_BYTES_PER_VECTOR) {
        _ if matches!(M::PRODUCT, Product::BytePairs) => TileSet::BytePairs,
        (true, ..) => TileSet::Interleaved,
        (_, 2.., _) => TileSet::SplitK,
        (.., 0) => TileSet::Gemm,
        _ => TileSet::Channelwise,
    };
    const MULTIPLIES_BYTES: bool = M::USES_INT8_DOT;

    #[inline(always)]
    fn has_short_k(&self) -> bool {
        // All K blocks need the same tiles, whose rows past the last pixel are spilled too.
        let is_only_block = !(self.has_previous || self.has_next);
        E::OUTPUT_BYTES_PER_VECTOR == VECTOR_BYTES
            && self.step_count <= MAX_SHORT_K_STEPS
            && is_only_block
    }

    #[inline(always)]
    fn count_pass_rows(&self) -> usize {
        (PASS_STEPS >> self.step_count.max(MIN_PASS_STEPS).next_power_of_two().ilog2()).max(1)
    }

    #[inline(always)]
    unsafe fn compute_tiles<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        rows: Range<usize>,
        first_vector: usize,
    ) {
        // SAFETY: each call has this method's contract, and each copy describes the same block.
        unsafe {
            // With these constants, a pointwise convolution's tiles have few branches and spills. Those would take a
            // twentieth of the time of a short K.
            if const { MR == 6 && is_unrolled::<V, M, MR>() && M::INPUT_BYTES_PER_VECTOR == 0 }
                && self.is_single_unrolled_loop()
            {
                let KSegment { offset, length } = self.segments[0];
                let segments = &[KSegment { offset: 0, length: round_to_iterations::<M>(length) }];
                let input = self.input.wrapping_add(offset);
                let mut block = KBlock {
                    input,
                    segments,
                    has_previous: false,
                    has_next: false,
                    ..self.clone()
                };
                // Each assignment below changes no value: it makes the field a constant in that inlined copy.
                // If only half of the vector is stored, the compiler then removes the other half's products.
                let half_end = first_vector * VECTOR_BYTES + VECTOR_BYTES / 2;
                if const { M::KR == 1 } && block.remaining_bytes == half_end {
                    block.remaining_bytes = half_end;
                    return block.multiply_tiles::<V, MR, NR_VECTORS>(rows, first_vector);
                }
                if const { M::KR == 1 } && block.weights.row_stride == PANEL_BYTES {
                    block.weights.row_stride = PANEL_BYTES;
                    return block.multiply_tiles::<V, MR, NR_VECTORS>(rows, first_vector);
                }
                return block.multiply_tiles::<V, MR, NR_VECTORS>(rows, first_vector);
            }
            self.multiply_tiles::<V, MR, NR_VECTORS>(rows, first_vector)
        }
    }
}

impl<M: Microkernel, E: Epilogue> KBlock<'_, M, E> {
    /// Returns true if the block is all of K, as one segment that an unrolled loop covers.
    #[inline(always)]
    fn is_single_unrolled_loop(&self) -> bool {
        let is_whole = |length| round_to_iterations::<M>(length) == length;
        matches!(*self.segments, [segment] if is_whole(segment.length))
            && !(self.has_previous || self.has_next)
    }

    /// # Safety
    ///
    /// As for [`Panel::compute_tiles`].
    #[inline(always)]
    unsafe fn multiply_tiles<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        rows: Range<usize>,
        first_vector: usize,
    ) {
        let (segments, weights) = (self.segments, self.weights);
        let row = weights.row.wrapping_add(first_vector * VECTOR_BYTES);
        let (prefetch_bytes, row_tiles) =
            (self.step_count * weights.prefetch_stride, self.count_row_tiles::<V>());
        let first_prefetch = weights.prefetch_address.wrapping_add(first_vector * prefetch_bytes);
        let row_prefetch_bytes = prefetch_bytes * row_tiles / PREFETCH_MR;
        // SAFETY: the rows and vectors are within the panel. `windows` are window origins of a valid step,
        // so `segments` are readable there, and the panel has a row of weights for each step.
        unsafe {
            self.compute_tiles_with::<V, MR, NR_VECTORS>(
                rows,
                first_vector,
                #[inline(always)]
                |acc, windows, first_row| {
                    let prefetch_address =
                        first_prefetch.wrapping_add(first_row * row_prefetch_bytes);
                    M::accumulate(
                        acc,
                        windows,
                        segments,
                        WeightCursor { row, prefetch_address, ..weights },
                    );
                },
            );
        }
    }

    /// Returns the bytes that a step prefetches, so that each tile of `pixel_count` pixels covers an equal part of the next K
    /// block, whose rows have `row_bytes`.
    #[inline(always)]
    pub fn divide_prefetch<V: Vector>(&self, row_bytes: usize, pixel_count: usize) -> usize {
        let tile_count = pixel_count.div_ceil(PREFETCH_MR) * self.count_row_tiles::<V>();
        row_bytes.div_ceil(tile_count).min(VECTOR_BYTES)
    }

    /// Returns the number of tiles across the panel.
    #[inline(always)]
    fn count_row_tiles<V: Vector>(&self) -> usize {
        if const { V::REGISTER_COUNT >= 32 } { 1 } else { self.vector_count }
    }

    /// [`Panel::compute_tiles`], with `accumulate(acc, windows, first_row)` as the microkernel.
    ///
    /// # Safety
    ///
    /// As for [`Panel::compute_tiles`]. If `has_previous` or `has_next`, `spill` must be valid for reads
    /// and writes of `rows.end + MR` rows.
    #[inline(always)]
    pub unsafe fn compute_tiles_with<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        rows: Range<usize>,
        first_vector: usize,
        accumulate: impl Fn(&mut [[V; NR_VECTORS]; MR], [*const u8; MR], usize),
    ) {
        let output_offset = first_vector * bytes_per_vector::<M, E>();
        let input = self.input.wrapping_add(first_vector * M::INPUT_BYTES_PER_VECTOR);
        let channel = first_vector * LANES / M::KR;
        let params = self
            .channel_params
            .wrapping_add(channel / LANES * self.params_stride + channel % LANES * 4);
        let has_k_blocks = const { matches!(Self::TILE_SET, TileSet::Gemm | TileSet::SplitK) };
        // Copies, which stores to the output cannot alias.
        let (epilogue, &Self { indirection, output, residual, remaining_bytes, .. }) =
            (*self.epilogue, self);
        let mut first_row = rows.start;
        while first_row < rows.end {
            let spill =
                self.spill.wrapping_add(first_row * PANEL_BYTES + first_vector * VECTOR_BYTES);
            let spill_address = |row: usize, vector: usize| {
                spill.wrapping_add(row * PANEL_BYTES + vector * VECTOR_BYTES)
            };
            let mut acc = [[V::splat_i32(0); NR_VECTORS]; MR];
            // SAFETY: the spill rows end before `first_row + MR`. The indirection buffer has `first_row`,
            // and yields only pixels of the task. Stores end at the pixel's end, and the loads of
            // parameters and residuals are within the over-reads that `Igemm` documents.
            unsafe {
                if has_k_blocks && self.has_previous {
                    unroll!(row < MR, {
                        unroll!(vector < NR_VECTORS, {
                            acc[row][vector] = V::load(spill_address(row, vector))
                        });
                    });
                } else if const { M::KR == 1 } {
                    unroll!(vector < NR_VECTORS, {
                        let initial =
                            E::load_initial::<V, M>(params.add(vector * self.params_stride));
                        unroll!(row < MR, { acc[row][vector] = initial });
                    });
                }
                accumulate(
                    &mut acc,
                    indirection.get_rows(Table::Input, input, first_row),
                    first_row,
                );
                if has_k_blocks && self.has_next {
                    unroll!(row < MR, {
                        unroll!(vector < NR_VECTORS, {
                            acc[row][vector].store(spill_address(row, vector))
                        });
                    });
                    first_row += MR;
                    continue;
                }
                let output_rows =
                    indirection.get_rows(Table::Output, output.add(output_offset), first_row);
                let output = OutputTile {
                    rows: output_rows.map(<*const u8>::cast_mut),
                    residual_rows: residual.map(|residual| {
                        indirection.get_rows(
                            Table::Residual,
                            residual.add(output_offset),
                            first_row,
                        )
                    }),
                    row_bytes: (remaining_bytes - output_offset)
                        .min(NR_VECTORS * bytes_per_vector::<M, E>()),
                };
                if const { M::KR == 1 } {
                    epilogue.store::<V, M, MR, NR_VECTORS>(acc, params, output);
                } else if const { NR_VECTORS <= M::KR } {
                    let acc =
                        reduce_kr_lanes::<V, M, _, _, _>(acc, [E::load_initial::<V, M>(params)]);
                    epilogue.store::<V, M, MR, 1>(acc, params, output);
                } else {
                    let initial = [
                        E::load_initial::<V, M>(params),
                        E::load_initial::<V, M>(params.add(self.params_stride)),
                    ];
                    let acc = reduce_kr_lanes::<V, M, _, _, _>(acc, initial);
                    epilogue.store::<V, M, MR, 2>(acc, params, output);
                }
            }
            first_row += MR;
        }
    }
}
