//! An indirect GEMM that exploits activation sparsity. After a ReLU, about half of a trained network's
//! values are zero, mostly in the same channels of adjacent pixels.
//!
//! A task computes, for each tile of a small MR, a mask of the words that are nonzero in any of its pixels,
//! and multiplies only those. If too few are zero, it runs the dense tiles. Both give the same bits: zero
//! times a finite weight can change only the sign of a zero accumulator, which any offset but -0 clears.

use crate::kernels::conv::igemm::indirection::{IndirectionBuffer, Table};
use crate::kernels::conv::igemm::k_block::KBlock;
use crate::kernels::conv::igemm::kernel::{IgemmJob, TaskRange};
use crate::kernels::conv::igemm::{Blocking, Igemm};
use crate::microkernel::gemm::{MASK_WORDS, accumulate_word, compute_nonzero_mask};
use crate::microkernel::{Activation, F32Gemm, KSegment, PANEL_BYTES, PANEL_VECTORS};
use crate::simd::vector::{VECTOR_BYTES, Vector};
use crate::simd::{opaque, prefetch, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::{Context, Kernel};
use crate::to_rust::ToRust;
use crate::types::KernelFault;
use core::ops::Range;

/// The smallest KC, in rows of weights that are actually read. They must stay in L1, so a tile of one row,
/// which reads them most often, has this KC, and the others twice that.
const MIN_KC: usize = 64;

/// The smallest MR of a sparse tile.
const MIN_MR: usize = 1;

/// An [`Igemm`] that skips zero inputs. Its weights must be finite, with a `row_stride` of [`PANEL_BYTES`].
///
/// # Over-read
///
/// `input`: 60 bytes past each segment. The other tensors: as for [`Igemm`].
#[derive(Clone)]
pub struct SparseInputIgemm<L>(pub Igemm<F32Gemm, Activation, L>);

impl_to_rust!(SparseInputIgemm<L>(kernel));

/// Up to [`MASK_WORDS`] words of a segment.
#[derive(Clone, Copy)]
struct Chunk {
    /// The byte offset in a window.
    input_offset: usize,
    /// The byte offset in a panel.
    weights_offset: usize,
    word_count: usize,
    /// The union of all tiles' masks.
    union_mask: u64,
}

impl<L: AsRef<[KSegment]> + ToRust> Kernel for SparseInputIgemm<L> {
    /// The scratch holds the spilled accumulators, the chunks, and then the masks.
    fn scratch_bytes(&self) -> usize {
        let (segments, blocking) = (self.0.segments.as_ref(), self.0.blocking);
        let chunk_count: usize =
            segments.iter().map(|segment| segment.length.div_ceil(MASK_WORDS)).sum();
        let mask_bytes = blocking.pixels_per_task.div_ceil(MIN_MR) * size_of::<u64>();
        compute_spill_bytes(segments, blocking) + chunk_count * (size_of::<Chunk>() + mask_bytes)
    }

    #[inline]
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = SparseJob(self.0.resolve(context, 1));
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, job.0.task_count(), self.0.is_parallel) };
        Ok(())
    }
}

/// Returns 0 if both the dense and the sparse path have a single K block.
#[inline(always)]
fn compute_spill_bytes(segments: &[KSegment], blocking: Blocking) -> usize {
    let is_single_block = segments.len() <= blocking.segments_per_block
        && segments.iter().map(|segment| segment.length).sum::<usize>() <= MIN_KC;
    if is_single_block { 0 } else { blocking.spill_bytes() }
}

struct SparseJob<'a>(IgemmJob<'a, F32Gemm, Activation>);

// SAFETY: each task writes its own pixels and panels of the output.
unsafe impl Job for SparseJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let mut indirection = IndirectionBuffer::uninit();
        let range = self.0.prepare_task::<V>(task, &mut indirection, scratch);
        // SAFETY: `range` is a task of this job, and every MR is at least `MIN_MR`.
        unsafe {
            if const { V::REGISTER_COUNT >= 32 } {
                self.compute_panels::<V, 3, 4>(&range)
            } else if const { V::HAS_MEMORY_OPERANDS } {
                self.compute_panels::<V, MIN_MR, 4>(&range)
            } else if const { V::REGISTER_COUNT >= 8 } {
                self.compute_panels::<V, 2, 2>(&range)
            } else {
                self.compute_panels::<V, 2, 1>(&range)
            }
        }
    }
}

impl SparseJob<'_> {
    /// # Safety
    ///
    /// `range` must be a task of this job, which must be that of a valid step. `MR` must be at least `MIN_MR`.
    #[inline(always)]
    unsafe fn compute_panels<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        range: &TaskRange<'_>,
    ) {
        // SAFETY: the masks and the blocks are of the same task and MR, and only full panels use the masks.
        unsafe {
            let masks = self.compute_masks::<V, MR>(range);
            for panel in range.panels.clone() {
                let block = self.0.begin_panel(range, panel);
                match &masks {
                    Some(masks) if block.vector_count == PANEL_VECTORS => {
                        masks.compute_panel::<V, MR, NR_VECTORS>(block)
                    }
                    _ => self.0.compute_panel::<V>(block, range.pixel_count),
                }
            }
        }
    }

    /// Returns the masks of a task's tiles, or `None` if too many words are nonzero.
    ///
    /// # Safety
    ///
    /// As for [`SparseJob::compute_panels`].
    #[inline(always)]
    unsafe fn compute_masks<V: Vector, const MR: usize>(
        &self,
        range: &TaskRange<'_>,
    ) -> Option<NonzeroMasks<'_>> {
        let IgemmJob { segments, blocking, weights_layout, .. } = self.0;
        let input = self.0.begin_panel(range, 0).input;
        let chunks =
            range.scratch.wrapping_add(compute_spill_bytes(segments, blocking)).cast::<Chunk>();
        let (mut chunk_count, mut k_words) = (0, 0);
        // The fewer rows a tile has, the more it is bound by its loads.
        let (max_sixteenths, kc) = ([11, 12, 14][MR - 1], MIN_KC * MR.min(2));
        // SAFETY: `scratch_bytes` counts these chunks, and a mask for each chunk and `MIN_MR` pixels. A
        // chunk lies within a segment, so its last vector is within the input's over-read.
        unsafe {
            for &KSegment { offset, length } in segments {
                for first_word in (0..length.div_ceil(MASK_WORDS)).map(|chunk| chunk * MASK_WORDS) {
                    chunks.add(chunk_count).write(Chunk {
                        input_offset: offset + 4 * first_word,
                        weights_offset: (k_words + first_word) * PANEL_BYTES,
                        word_count: MASK_WORDS.min(length - first_word),
                        union_mask: 0,
                    });
                    chunk_count += 1;
                }
                k_words += length;
            }
            let masks = chunks.add(chunk_count).cast::<u64>();
            let chunks = core::slice::from_raw_parts_mut(chunks, chunk_count);
            let (tile_count, mut nonzero_count) = (range.pixel_count.div_ceil(MR), 0);
            for tile in 0..tile_count {
                let windows = range.indirection.get_rows::<MR>(Table::Input, input, tile * MR);
                for (index, chunk) in chunks.iter_mut().enumerate() {
                    let mask = compute_nonzero_mask::<V, MR>(
                        windows,
                        chunk.input_offset,
                        chunk.word_count,
                    );
                    masks.add(tile * chunk_count + index).write(mask);
                    chunk.union_mask |= mask;
                    nonzero_count += mask.count_ones() as usize;
                }
                // The last term tolerates first tiles that are a little denser than the rest.
                if 16 * nonzero_count > max_sixteenths * (tile + 1) * k_words + k_words / 2 {
                    return None;
                }
            }
            let used_rows: usize =
                chunks.iter().map(|chunk| chunk.union_mask.count_ones() as usize).sum();
            Some(NonzeroMasks {
                chunks,
                masks,
                pixel_count: range.pixel_count,
                chunks_per_block: if used_rows <= kc {
                    chunk_count
                } else {
                    (kc * chunk_count).div_ceil(used_rows + used_rows / 8)
                },
                panel_stride: weights_layout.panel_stride,
                prefetch_rows: if blocking.prefetches_weights {
                    MASK_WORDS.div_ceil(tile_count)
                } else {
                    0
                },
            })
        }
    }
}

/// The words that each tile of a task must multiply.
struct NonzeroMasks<'a> {
    chunks: &'a [Chunk],
    /// `[tile][chunk]`.
    masks: *const u64,
    pixel_count: usize,
    chunks_per_block: usize,
    panel_stride: usize,
    /// The rows of a later chunk's weights that each tile prefetches.
    prefetch_rows: usize,
}

impl NonzeroMasks<'_> {
    /// Runs all K blocks of a panel.
    ///
    /// # Safety
    ///
    /// `block` must begin a full panel of the task that the masks were computed for, with this `MR`.
    #[inline(always)]
    unsafe fn compute_panel<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        mut block: KBlock<'_, F32Gemm, Activation>,
    ) {
        let mut start = 0;
        while start < self.chunks.len() {
            let end = self.chunks.len().min(start + self.chunks_per_block);
            (block.has_previous, block.has_next) = (start > 0, end < self.chunks.len());
            for column in 0..PANEL_VECTORS / NR_VECTORS {
                let block = &block;
                V::with_target_features(
                    #[inline(always)]
                    // SAFETY: `end <= self.chunks.len()`, and the vectors end at `PANEL_VECTORS`.
                    move || unsafe {
                        self.compute_tiles::<V, MR, NR_VECTORS>(
                            block,
                            start..end,
                            column * NR_VECTORS,
                        )
                    },
                );
            }
            start = end;
        }
    }

    /// # Safety
    ///
    /// As for [`NonzeroMasks::compute_panel`], and `chunks` and the vectors must be in range.
    #[inline(always)]
    unsafe fn compute_tiles<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        block: &KBlock<'_, F32Gemm, Activation>,
        chunks: Range<usize>,
        first_vector: usize,
    ) {
        let weights = block.weights.row.wrapping_add(first_vector * VECTOR_BYTES);
        // A mispredicted branch ends most chunks, so the path to the next one has few loads and no product.
        let (block, &Self { masks, chunks: all_chunks, prefetch_rows, .. }) = (block.clone(), self);
        let prefetching_tiles =
            if prefetch_rows > 0 { MASK_WORDS.div_ceil(prefetch_rows) } else { 0 };
        // SAFETY: each tile has a mask for each chunk, with bits only for that chunk's words. Several K
        // blocks imply more than `MIN_KC` words, so the scratch then has spill rows.
        unsafe {
            block.compute_tiles_with::<V, MR, NR_VECTORS>(
                0..self.pixel_count,
                first_vector,
                #[inline(always)]
                |acc, windows, first_row| {
                    let tile = first_row / MR;
                    for index in chunks.clone() {
                        let chunk = all_chunks.get_unchecked(index);
                        let mut mask = masks.add(tile * all_chunks.len() + index).read();
                        if opaque(tile) < prefetching_tiles {
                            self.prefetch_weights::<NR_VECTORS>(weights, index, opaque(tile));
                        }
                        let (mut inputs, weights) = (windows, weights.add(chunk.weights_offset));
                        unroll!(row < MR, { inputs[row] = windows[row].add(chunk.input_offset) });
                        while mask != 0 {
                            let word = mask.trailing_zeros() as usize;
                            accumulate_word::<V, F32Gemm, MR, NR_VECTORS>(
                                acc,
                                inputs,
                                4 * word,
                                weights.add(word * PANEL_BYTES),
                            );
                            mask &= mask - 1;
                        }
                    }
                },
            );
        }
    }

    /// Prefetches the part of `tile` of the weights that are read one K block after chunk `index`.
    #[inline(always)]
    fn prefetch_weights<const NR_VECTORS: usize>(
        &self,
        weights: *const u8,
        index: usize,
        tile: usize,
    ) {
        let rows = tile * self.prefetch_rows..MASK_WORDS.min((tile + 1) * self.prefetch_rows);
        let index = index + self.chunks_per_block;
        let (chunk, weights) = match self.chunks.get(index) {
            Some(chunk) => (chunk, weights),
            None => {
                (&self.chunks[index - self.chunks.len()], weights.wrapping_add(self.panel_stride))
            }
        };
        for row in rows {
            // An unused row prefetches offset 0, which costs less than an unpredictable branch.
            let offset =
                (chunk.weights_offset + row * PANEL_BYTES) * (chunk.union_mask >> row & 1) as usize;
            unroll!(vector < NR_VECTORS, {
                prefetch(weights.wrapping_add(offset + vector * VECTOR_BYTES))
            });
        }
    }
}
