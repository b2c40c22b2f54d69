//! A vector times a compressed matrix. Its time is that of reading the weights from memory.

use crate::kernels::conv::compressed::decode::{Decoder, PanelLoop, dispatch_element, load_scales};
use crate::kernels::conv::compressed::format::MatrixFormat;
use crate::kernels::conv::gemv::{Gemv, GemvJob, STREAM_COUNT};
use crate::microkernel::{Activation, F32Gemm, PANEL_VECTORS};
use crate::simd::vector::{VECTOR_BYTES, Vector};
use crate::simd::{opaque, prefetch, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::{Context, Kernel};
use crate::types::KernelFault;

/// The size and the alignment of the blocks of weights that are prefetched, one block ahead.
const PREFETCH_BYTES: usize = 64 << 10;

/// The bytes by which a single stream of prefetches leads the loads.
const PREFETCH_DISTANCE: usize = 8 << 10;

/// A [`Gemv`] whose `weights` are in `format`, which must have full panels and `F32` products.
///
/// The scale of a group applies to the sum of its products, which saves a multiplication for each weight.
///
/// # Over-read
///
/// `weights`: 48 bytes. The other tensors: as for [`Gemv`].
#[derive(Clone)]
pub struct CompressedGemv {
    /// The operands. `skips_zeros` is ignored.
    pub gemv: Gemv<F32Gemm, Activation>,
    /// The format of the weights.
    pub format: MatrixFormat,
}

impl_to_rust! { CompressedGemv { gemv, format } }

impl Kernel for CompressedGemv {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let (gemv, task_count) = self.gemv.resolve(context);
        let job = CompressedGemvJob { gemv, format: &self.format };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.gemv.is_parallel) };
        Ok(())
    }
}

struct CompressedGemvJob<'a> {
    gemv: GemvJob<'a, F32Gemm, Activation>,
    format: &'a MatrixFormat,
}

// SAFETY: each task writes its own panels of the output.
unsafe impl Job for CompressedGemvJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let (gemv, format) = (&self.gemv, self.format);
        let (panel_bytes, vector_count) = (format.panel_bytes(), gemv.count_vectors());
        for panel in gemv.list_panels(task) {
            let weights = gemv.weights.wrapping_add(panel * panel_bytes);
            let mut sums = [V::splat_i32(0); PANEL_VECTORS];
            // SAFETY: the panel and the stored vectors are those of the step.
            unsafe {
                multiply_panel::<V>(format, gemv.input, weights, sums.as_mut_ptr().cast());
                for (vector, sum) in (panel * PANEL_VECTORS..vector_count).zip(sums) {
                    gemv.store_vectors::<V, 1>([[sum]], vector);
                }
            }
        }
    }
}

/// Writes the product of the vector `input` and the panel `weights` to `sums`.
///
/// # Safety
///
/// `weights` must be a panel in `format`, `input` must have a word for each of its rows, and `sums` must be
/// valid for reads and writes of `PANEL_BYTES`.
#[inline(always)]
pub(super) unsafe fn multiply_panel<V: Vector>(
    format: &MatrixFormat,
    input: *const u8,
    weights: *const u8,
    sums: *mut u8,
) {
    // SAFETY: the contract covers these addresses.
    unsafe {
        unroll!(vector < PANEL_VECTORS, {
            V::splat_f32(-0.0).store(sums.add(vector * VECTOR_BYTES))
        });
        dispatch_element::<V>(format.element, PanelProduct { format, input, weights, sums })
    }
}

/// Adds the product of `input` and the panel `weights` to the [`PANEL_VECTORS`] vectors at `sums`.
struct PanelProduct<'a> {
    format: &'a MatrixFormat,
    input: *const u8,
    weights: *const u8,
    sums: *mut u8,
}

impl PanelLoop for PanelProduct<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector, const INDEX: usize>(self) {
        V::with_target_features(
            #[inline(always)]
            move || {
                let MatrixFormat { row_count, group_rows, .. } = *self.format;
                let group_bytes = self.format.group_bytes();
                let (mut group, mut first_row) = (self.weights, 0);
                while first_row < row_count {
                    let count = group_rows.min(row_count - first_row);
                    // SAFETY: the group has `count` rows, and the input as many words from `first_row` on.
                    unsafe {
                        let acc =
                            multiply_group::<V, INDEX>(self.input.add(4 * first_row), group, count);
                        unroll!(vector < PANEL_VECTORS, {
                            let sum = self.sums.add(vector * VECTOR_BYTES);
                            acc[vector].mul_add(load_scales(group, vector), V::load(sum)).store(sum)
                        });
                    }
                    group = group.wrapping_add(group_bytes);
                    first_row += count;
                }
            },
        )
    }
}

/// Returns the product of `input` and the first `row_count` rows of `group`, before its scales.
///
/// # Safety
///
/// The group must have that many rows of the decoder's type, and `input` that many words.
#[inline(always)]
unsafe fn multiply_group<V: Vector, const INDEX: usize>(
    input: *const u8,
    group: *const u8,
    row_count: usize,
) -> [V; PANEL_VECTORS] {
    let (header_bytes, row_bytes) = (Decoder::<INDEX>::HEADER_BYTES, Decoder::<INDEX>::ROW_BYTES);
    let rows = group.wrapping_add(header_bytes);
    let mut acc = [V::splat_f32(-0.0); PANEL_VECTORS];
    prefetch_ahead::<V>(group, header_bytes);
    let mut row = 0;
    while row < row_count {
        let end = row_count.min(row + STREAM_COUNT);
        prefetch_ahead::<V>(rows.wrapping_add(row * row_bytes), STREAM_COUNT * row_bytes);
        while row < end {
            // SAFETY: `row < row_count`.
            unsafe {
                let (x, weights) = (V::load_splat(input.add(4 * row)), rows.add(row * row_bytes));
                unroll!(vector < PANEL_VECTORS, {
                    acc[vector] =
                        x.mul_add(Decoder::<INDEX>::decode(group, weights, vector), acc[vector])
                });
            }
            row = opaque(row + 1);
        }
    }
    acc
}

/// Prefetches later weights. Calls for consecutive ranges of `byte_count` bytes at `address` cover them all.
#[inline(always)]
fn prefetch_ahead<V: Vector>(address: *const u8, byte_count: usize) {
    // Zen 5 reads memory fastest as one stream, and Zen 3 as several.
    if const { V::REGISTER_COUNT >= 32 } {
        for line in 0..byte_count / VECTOR_BYTES {
            prefetch(address.wrapping_add(PREFETCH_DISTANCE + line * VECTOR_BYTES));
        }
        return;
    }
    for part in 0..byte_count.div_ceil(STREAM_COUNT * VECTOR_BYTES) {
        prefetch_streams(address.wrapping_add(part * STREAM_COUNT * VECTOR_BYTES));
    }
}

/// Prefetches one cache line from each stream of the block after that of `address`. Calls for addresses
/// that are at most [`STREAM_COUNT`] lines apart cover the block.
#[inline(always)]
fn prefetch_streams(address: *const u8) {
    let offset = address.addr() % PREFETCH_BYTES;
    let line = address.wrapping_add(PREFETCH_BYTES - offset + offset / STREAM_COUNT);
    unroll!(stream < STREAM_COUNT, {
        prefetch(line.wrapping_add(stream * PREFETCH_BYTES / STREAM_COUNT))
    });
}
