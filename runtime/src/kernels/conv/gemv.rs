//! A vector times a constant matrix: a fully connected layer at batch 1. Such a step often takes only
//! 100 ns, so it has neither the indirection buffer nor the blocking of an indirect GEMM.

use crate::microkernel::epilogue::OutputTile;
use crate::microkernel::gemm::{
    MASK_WORDS, accumulate_word, add_accumulators, compute_nonzero_mask,
};
use crate::microkernel::{Epilogue, GemmMicrokernel, PANEL_BYTES, PANEL_VECTORS};
use crate::simd::vector::{Int8Dot, VECTOR_BYTES, Vector, make_sign_mask};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;
use core::ops::Range;

/// The parts of K that are read in turns. One core reads memory a third faster from four streams of
/// addresses than from one.
pub(super) const STREAM_COUNT: usize = 4;

/// Returns true if int8 products take the magnitudes of the inputs, which all channels share, instead of those of the
/// weights. A sum then differs from that of [`Int8Dot::Signed`] by the sum of the negative inputs.
const fn shares_magnitudes<V: Vector, M: GemmMicrokernel>() -> bool {
    M::USES_INT8_DOT && matches!(V::INT8_DOT, Int8Dot::Magnitude)
}

/// A vector-matrix product in `f32` or int8, by a microkernel with `KR = 1`.
///
/// # Over-read
///
/// `input`: 60 bytes if `skips_zeros`. `residual`: 60 bytes. The others: none.
#[derive(Clone)]
pub struct Gemv<M, E> {
    /// The multiply-add.
    pub microkernel: M,
    /// The input vector.
    pub input: StridedRef<0>,
    /// The length of `input` in four-byte words.
    pub k_words: usize,
    /// Contiguous [panels](crate::microkernel#packed-weights) of `k_words` rows.
    pub weights: BufferRef,
    /// The parameters of the [`Epilogue`], with the stride of 16 channels.
    pub channel_params: StridedRef<1>,
    /// The fused operations.
    pub epilogue: E,
    /// A vector that an `f32` epilogue adds. It may alias `output` exactly.
    pub residual: Option<StridedRef<0>>,
    /// The output vector.
    pub output: StridedRef<0>,
    /// The size of `output`.
    pub output_bytes: usize,
    /// Whether the weights of zero `f32` inputs are skipped. The weights must then be finite.
    pub skips_zeros: bool,
    /// Whether the panels run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    Gemv<M, E> {
        microkernel, input, k_words, weights, channel_params, epilogue, residual, output,
        output_bytes, skips_zeros, is_parallel,
    }
}

impl<M: GemmMicrokernel, E: Epilogue> Kernel for Gemv<M, E> {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let (job, task_count) = self.resolve(context);
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

impl<M: GemmMicrokernel, E: Epilogue> Gemv<M, E> {
    /// Returns the job and its task count.
    #[inline(always)]
    pub(super) fn resolve(&self, context: &Context<'_>) -> (GemvJob<'_, M, E>, usize) {
        let panel_count = self.output_bytes.div_ceil(PANEL_VECTORS * E::OUTPUT_BYTES_PER_VECTOR);
        let task_count =
            if self.is_parallel && context.workers.count() > 1 { panel_count } else { 1 };
        let job = GemvJob {
            step: self,
            input: self.input.resolve(context),
            weights: context.address(self.weights, 0),
            channel_params: self.channel_params.resolve(context),
            residual: self.residual.map(|residual| residual.resolve(context).cast_const()),
            output: self.output.resolve(context),
            panels_per_task: if task_count == 1 { panel_count } else { 1 },
        };
        (job, task_count)
    }
}

pub(super) struct GemvJob<'a, M, E> {
    step: &'a Gemv<M, E>,
    pub input: *const u8,
    pub weights: *const u8,
    channel_params: *const u8,
    residual: Option<*const u8>,
    output: *mut u8,
    panels_per_task: usize,
}

// SAFETY: each task writes its own panels of the output.
unsafe impl<M: GemmMicrokernel, E: Epilogue> Job for GemvJob<'_, M, E> {
    const USES_INT8_DOT: bool = M::USES_INT8_DOT;

    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let vector_count = self.count_vectors();
        let excess = if const { shares_magnitudes::<V, M>() } {
            // SAFETY: the job is that of a valid step.
            unsafe { self.sum_negative_inputs() }
        } else {
            0
        };
        for panel in self.list_panels(task) {
            // SAFETY: each arm passes the panel's own width.
            unsafe {
                match vector_count - panel * PANEL_VECTORS {
                    1 => self.compute_panel::<V, 1, 4>(panel, excess),
                    2 => self.compute_panel::<V, 2, 2>(panel, excess),
                    3 => self.compute_panel::<V, 3, 2>(panel, excess),
                    _ => self.compute_panel::<V, 4, 1>(panel, excess),
                }
            }
        }
    }
}

impl<M: GemmMicrokernel, E: Epilogue> GemvJob<'_, M, E> {
    #[inline(always)]
    pub fn count_vectors(&self) -> usize {
        self.step.output_bytes.div_ceil(E::OUTPUT_BYTES_PER_VECTOR)
    }

    #[inline(always)]
    pub fn list_panels(&self, task: usize) -> Range<usize> {
        task * self.panels_per_task..(task + 1) * self.panels_per_task
    }

    /// Returns the wrapping sum of the int8 inputs that are negative as `i8`, that is, below 128 as they are stored.
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step.
    #[inline(always)]
    unsafe fn sum_negative_inputs(&self) -> i32 {
        // SAFETY: the input has `k_words` words.
        let bytes = unsafe { core::slice::from_raw_parts(self.input, 4 * self.step.k_words) };
        let add_magnitude = |sum: i32, &byte| sum.wrapping_add(128_u8.saturating_sub(byte).into());
        bytes.iter().fold(0, add_magnitude).wrapping_neg()
    }

    /// A narrow panel is bound by multiply-add latency, so K is interleaved over `CHAINS` accumulators.
    /// `excess` is subtracted from each sum if [`shares_magnitudes`].
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step, whose panel `panel` is `NR_VECTORS` wide.
    #[inline(always)]
    unsafe fn compute_panel<V: Vector, const NR_VECTORS: usize, const CHAINS: usize>(
        &self,
        panel: usize,
        excess: i32,
    ) {
        let Gemv { k_words, skips_zeros, .. } = *self.step;
        let params_stride = self.step.channel_params.strides[0];
        // SAFETY: every accumulated word is below `k_words`, the last mask stays within the input's
        // over-read, and the stored vectors are the panel's.
        unsafe {
            let weights = self.weights.add(panel * k_words * PANEL_BYTES);
            let params = self.channel_params.add(panel * PANEL_VECTORS * params_stride);
            let mut acc = [[[V::splat_i32(0); NR_VECTORS]; 1]; CHAINS];
            unroll!(vector < NR_VECTORS, {
                let params = params.add(vector * params_stride);
                acc[0][0][vector] = if const { shares_magnitudes::<V, M>() } {
                    let initial = V::load(params.add(Int8Dot::Signed as usize * VECTOR_BYTES));
                    initial.sub_i32(V::splat_i32(excess))
                } else {
                    E::load_initial::<V, M>(params)
                }
            });
            let mut word = 0;
            while const { !M::USES_INT8_DOT && CHAINS == 1 } && skips_zeros && word < k_words {
                let word_count = MASK_WORDS.min(k_words - word);
                let mut mask = compute_nonzero_mask::<V, 1>([self.input], 4 * word, word_count);
                while mask != 0 {
                    self.accumulate(&mut acc[0], weights, word + mask.trailing_zeros() as usize);
                    mask &= mask - 1;
                }
                word += word_count;
            }
            if const { CHAINS == 1 } && word == 0 {
                let stream_words = k_words / STREAM_COUNT;
                while opaque(word) < stream_words {
                    unroll!(stream < STREAM_COUNT, {
                        self.accumulate(&mut acc[0], weights, stream * stream_words + word)
                    });
                    word += 1;
                }
                word *= STREAM_COUNT;
            }
            while opaque(word) + CHAINS <= k_words {
                unroll!(chain < CHAINS, {
                    self.accumulate(&mut acc[chain], weights, word + chain)
                });
                word += CHAINS;
            }
            unroll!(chain < CHAINS, {
                if chain > 0 {
                    if word + chain <= k_words {
                        self.accumulate(&mut acc[chain], weights, word + chain - 1);
                    }
                    unroll!(vector < NR_VECTORS, {
                        acc[0][0][vector] =
                            add_accumulators::<V, M>(acc[0][0][vector], acc[chain][0][vector])
                    });
                }
            });
            self.store_vectors::<V, NR_VECTORS>(acc[0], panel * PANEL_VECTORS);
        }
    }

    /// Applies the epilogue to the accumulators from `first_vector` on, and stores them.
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step, whose output has these vectors.
    #[inline(always)]
    pub unsafe fn store_vectors<V: Vector, const NR_VECTORS: usize>(
        &self,
        acc: [[V; NR_VECTORS]; 1],
        first_vector: usize,
    ) {
        let offset = first_vector * E::OUTPUT_BYTES_PER_VECTOR;
        // SAFETY: the vectors have parameters, and the store ends at `output_bytes`.
        unsafe {
            let params =
                self.channel_params.add(first_vector * self.step.channel_params.strides[0]);
            let output = OutputTile {
                rows: [self.output.add(offset)],
                residual_rows: self.residual.map(|residual| [residual.add(offset)]),
                row_bytes: (self.step.output_bytes - offset)
                    .min(NR_VECTORS * E::OUTPUT_BYTES_PER_VECTOR),
            };
            self.step.epilogue.store::<V, M, 1, NR_VECTORS>(acc, params, output);
        }
    }

    /// # Safety
    ///
    /// `word` must be below `k_words`, and `weights` must be a panel that is `NR_VECTORS` wide.
    #[inline(always)]
    unsafe fn accumulate<V: Vector, const NR_VECTORS: usize>(
        &self,
        acc: &mut [[V; NR_VECTORS]; 1],
        weights: *const u8,
        word: usize,
    ) {
        // SAFETY: the input has `k_words` words, and the panel as many rows.
        unsafe {
            let row = weights.add(word * NR_VECTORS * VECTOR_BYTES);
            if const { shares_magnitudes::<V, M>() } {
                let input = V::load_splat(self.input.add(4 * word)).xor(make_sign_mask(true));
                return unroll!(vector < NR_VECTORS, {
                    let weights = V::load(row.add(vector * VECTOR_BYTES));
                    acc[0][vector] = acc[0][vector].dot_magnitudes(input, weights).keep_order()
                });
            }
            accumulate_word::<V, M, 1, NR_VECTORS>(acc, [self.input], 4 * word, row)
        }
    }
}
