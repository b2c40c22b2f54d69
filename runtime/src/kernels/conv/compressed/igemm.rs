//! An indirect GEMM with compressed weights. Each K block of a panel is widened into scratch memory, and
//! the `f32` tiles read it from there. The results have the bits that expanded weights give.

use crate::kernels::conv::compressed::decode::{Decoder, PanelLoop, dispatch_element, load_scales};
use crate::kernels::conv::compressed::format::MatrixFormat;
use crate::kernels::conv::compressed::gemv::multiply_panel;
use crate::kernels::conv::igemm::Igemm;
use crate::kernels::conv::igemm::indirection::{IndirectionBuffer, Table};
use crate::kernels::conv::igemm::k_block::KBlock;
use crate::kernels::conv::igemm::kernel::{IgemmJob, TaskRange};
use crate::microkernel::config::{MAX_MR, dispatch_tiles};
use crate::microkernel::tile::WeightCursor;
use crate::microkernel::{
    Activation, F32Gemm, KSegment, PANEL_BYTES, PANEL_CHANNELS, PANEL_VECTORS,
};
use crate::simd::unroll;
use crate::simd::vector::{VECTOR_BYTES, Vector};
use crate::step::job::{Job, run_tasks};
use crate::step::{Context, Kernel};
use crate::to_rust::ToRust;
use crate::types::{ElementType, KernelFault};
use core::ops::Range;

/// An [`Igemm`] whose weights are in `format`, which must have full panels.
///
/// # Over-read
///
/// `weights`: 48 bytes. The other tensors: as for [`Igemm`].
#[derive(Clone)]
pub struct CompressedIgemm<L> {
    /// The operands, with the image and panel strides of `format`. Each segment is one K block, and none
    /// may be empty.
    pub igemm: Igemm<F32Gemm, Activation, L>,
    /// The format of the weights.
    pub format: MatrixFormat,
    /// Whether each pixel is computed as in a [`CompressedGemv`](super::CompressedGemv) instead, which is
    /// faster for very few. The segments must then be contiguous.
    pub runs_as_gemv: bool,
}

impl_to_rust! { CompressedIgemm<L> { igemm, format, runs_as_gemv } }

impl<L: AsRef<[KSegment]> + ToRust> Kernel for CompressedIgemm<L> {
    /// The scratch holds the spilled accumulators, and then the widened block.
    fn scratch_bytes(&self) -> usize {
        let lengths = self.igemm.segments.as_ref().iter().map(|segment| segment.length);
        self.igemm.blocking.spill_bytes() + lengths.max().unwrap_or(0) * PANEL_BYTES
    }

    #[inline]
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = CompressedIgemmJob {
            igemm: self.igemm.resolve(context, 4),
            format: &self.format,
            runs_as_gemv: self.runs_as_gemv,
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, job.igemm.task_count(), self.igemm.is_parallel) };
        Ok(())
    }
}

struct CompressedIgemmJob<'a> {
    igemm: IgemmJob<'a, F32Gemm, Activation>,
    format: &'a MatrixFormat,
    runs_as_gemv: bool,
}

// SAFETY: each task writes its own pixels and panels of the output.
unsafe impl Job for CompressedIgemmJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let mut indirection = IndirectionBuffer::uninit();
        let range = self.igemm.prepare_task::<V>(task, &mut indirection, scratch);
        for panel in range.panels.clone() {
            // SAFETY: `range` is a task of this job, and has this panel.
            unsafe {
                match self.runs_as_gemv {
                    true => self.compute_panel_by_pixel::<V>(&range, panel),
                    false => self.compute_panel::<V>(&range, panel),
                }
            }
        }
    }
}

impl CompressedIgemmJob<'_> {
    /// # Safety
    ///
    /// `range` must be a task of this job, which must be that of a valid step, and must include `panel`.
    #[inline(always)]
    unsafe fn compute_panel<V: Vector>(&self, range: &TaskRange<'_>, panel: usize) {
        let (format, mut block) = (self.format, self.igemm.begin_panel(range, panel));
        let (weights, mut rows) = (block.weights.row, 0..0);
        let widened = range.scratch.wrapping_add(self.igemm.blocking.spill_bytes());
        let row_bytes = PANEL_CHANNELS * format.element.bits() as usize / 8;
        let prefetch_stride = block.divide_prefetch::<V>(
            row_bytes + format.header_bytes() / format.group_rows,
            range.pixel_count,
        );
        for segment in self.igemm.segments {
            rows = rows.end..rows.end + segment.length;
            let next_offset = rows.end / format.group_rows * format.group_bytes()
                + rows.end % format.group_rows * row_bytes;
            block.segments = core::slice::from_ref(segment);
            (block.step_count, block.has_next) = (segment.length, rows.end < format.row_count);
            block.weights = WeightCursor {
                prefetch_address: weights.wrapping_add(next_offset),
                prefetch_stride,
                ..WeightCursor::new(widened, PANEL_BYTES)
            };
            // SAFETY: the segments have the format's rows, the scratch has room for the spilled
            // accumulators and the longest segment, and the counts are the block's own.
            unsafe {
                let widening = Widening { format, weights, rows: rows.clone(), output: widened };
                dispatch_element::<V>(format.element, widening);
                round_products::<V>(format.product, widened, segment.length * PANEL_VECTORS);
                dispatch_tiles::<V, _>(&block, range.pixel_count, block.vector_count);
            }
            block.has_previous = true;
        }
    }

    /// Writes each pixel's sums where the tiles spill theirs, and runs the tiles only for the epilogue.
    ///
    /// # Safety
    ///
    /// As for [`CompressedIgemmJob::compute_panel`].
    #[inline(always)]
    unsafe fn compute_panel_by_pixel<V: Vector>(&self, range: &TaskRange<'_>, panel: usize) {
        let block = KBlock { has_previous: true, ..self.igemm.begin_panel(range, panel) };
        let input = block.input.wrapping_add(self.igemm.segments[0].offset);
        // SAFETY: each window has the format's rows from the first segment on, and the spilled accumulators
        // have `MAX_MR` more rows than the task. The counts are the block's own.
        unsafe {
            for row in 0..range.pixel_count + MAX_MR {
                let sums = block.spill.add(row * PANEL_BYTES);
                if row < range.pixel_count {
                    let [window] = range.indirection.get_rows(Table::Input, input, row);
                    multiply_panel::<V>(self.format, window, block.weights.row, sums);
                } else {
                    // A tile that extends past the last pixel stores that pixel again.
                    sums.copy_from_nonoverlapping(sums.sub(PANEL_BYTES), PANEL_BYTES);
                }
            }
            dispatch_tiles::<V, _>(&block, range.pixel_count, block.vector_count);
        }
    }
}

/// Writes the `rows` of the panel `weights` to `output` as `f32`.
struct Widening<'a> {
    format: &'a MatrixFormat,
    weights: *const u8,
    rows: Range<usize>,
    output: *mut u8,
}

impl PanelLoop for Widening<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector, const INDEX: usize>(self) {
        V::with_target_features(
            #[inline(always)]
            move || {
                let (group_rows, group_bytes) = (self.format.group_rows, self.format.group_bytes());
                let mut group =
                    self.weights.wrapping_add(self.rows.start / group_rows * group_bytes);
                let mut row = self.rows.start % group_rows;
                for index in 0..self.rows.len() {
                    // SAFETY: the panel has this row, and `output` has room for it.
                    unsafe {
                        let input = group.add(
                            Decoder::<INDEX>::HEADER_BYTES + row * Decoder::<INDEX>::ROW_BYTES,
                        );
                        unroll!(vector < PANEL_VECTORS, {
                            Decoder::<INDEX>::decode::<V>(group, input, vector)
                                .mul(load_scales(group, vector))
                                .store(self.output.add(index * PANEL_BYTES + vector * VECTOR_BYTES))
                        });
                    }
                    row += 1;
                    if row == group_rows {
                        (group, row) = (group.wrapping_add(group_bytes), 0);
                    }
                }
            },
        )
    }
}

/// Rounds the `vector_count` vectors of `f32` at `products` to the precision of `element`.
///
/// # Safety
///
/// Those vectors must be readable and writable.
#[inline(always)]
unsafe fn round_products<V: Vector>(element: ElementType, products: *mut u8, vector_count: usize) {
    if element == ElementType::F32 {
        return;
    }
    for vector in 0..vector_count {
        let address = products.wrapping_add(vector * VECTOR_BYTES);
        // SAFETY: `vector < vector_count`.
        let x = unsafe { V::load(address) };
        let rounded = if element == ElementType::F16 {
            x.narrow_f16().widen_f16()
        } else {
            // A product of two `bf16` that is NaN has no low bits, so it does not carry.
            let last_bit = x.shift_right(V::splat_i32(16)).and(V::splat_i32(1));
            x.add_i32(last_bit).add_i32(V::splat_i32(0x7fff)).and(V::splat_i32(-0x10000))
        };
        // SAFETY: as for the load.
        unsafe { rounded.store(address) };
    }
}
