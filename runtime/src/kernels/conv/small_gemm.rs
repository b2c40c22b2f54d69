//! Batches of `f32` matrix products with at most 16 columns. A row takes only a few cycles, so the step has
//! no indirection buffer and no blocking, and a task covers many matrices.

use crate::microkernel::epilogue::OutputTile;
use crate::microkernel::narrow_gemm::{NarrowProduct, NarrowRows};
use crate::microkernel::{Activation, Epilogue, F32Gemm};
use crate::simd::vector::{BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;
use core::ops::Range;

/// Matrix products whose output rows fit one vector. The sums are in the order of [`F32Gemm`].
///
/// # Over-read
///
/// `weights` and `residual`: 60 bytes past each row. `input`: 12 bytes, if an output row fits a block.
#[derive(Clone)]
pub struct SmallGemm {
    /// The number of matrices, and the rows of each.
    pub output_shape: [usize; 2],
    /// The size of an output row, at most [`VECTOR_BYTES`].
    pub row_bytes: usize,
    /// The number of products in each sum.
    pub depth: usize,
    /// The contiguous rows of the left matrices.
    pub input: StridedRef<2>,
    /// The contiguous rows of the right matrices.
    pub weights: StridedRef<2>,
    /// The parameters of the epilogue.
    pub channel_params: BufferRef,
    /// The fused operations.
    pub epilogue: Activation,
    /// A tensor that the epilogue adds. It may alias `output` exactly.
    pub residual: Option<StridedRef<2>>,
    /// The output rows.
    pub output: StridedRef<2>,
    /// The number of rows that one task computes, counted across the matrices.
    pub rows_per_task: usize,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    SmallGemm {
        output_shape, row_bytes, depth, input, weights, channel_params, epilogue, residual, output,
        rows_per_task, is_parallel,
    }
}

impl Kernel for SmallGemm {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = SmallGemmJob {
            step: self,
            input: self.input.resolve(context),
            weights: self.weights.resolve(context),
            channel_params: context.address(self.channel_params, 0),
            residual: self.residual.map(|residual| residual.resolve(context).cast_const()),
            output: self.output.resolve(context),
        };
        let task_count = (self.output_shape[0] * self.output_shape[1]).div_ceil(self.rows_per_task);
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct SmallGemmJob<'a> {
    step: &'a SmallGemm,
    input: *const u8,
    weights: *const u8,
    channel_params: *const u8,
    residual: Option<*const u8>,
    output: *mut u8,
}

// SAFETY: each task writes its own rows of the output.
unsafe impl Job for SmallGemmJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let SmallGemm { output_shape: [matrix_count, row_count], row_bytes, rows_per_task, .. } =
            *self.step;
        let rows = task * rows_per_task..(matrix_count * row_count).min((task + 1) * rows_per_task);
        // SAFETY: `rows` are those of this task, and each arm's width covers `row_bytes`.
        unsafe {
            match row_bytes {
                ..=BLOCK_BYTES if self.residual.is_none() => self.compute_narrow_rows::<V>(rows),
                33.. => self.compute_rows::<V, 4, VECTOR_BYTES>(rows),
                _ if row_count <= 4 => self.compute_rows::<V, 4, 32>(rows),
                _ => self.compute_rows::<V, 8, 32>(rows),
            }
        }
    }
}

impl SmallGemmJob<'_> {
    /// # Safety
    ///
    /// The job must be that of a valid step without a residual, whose output rows fit a block, and `rows` must be
    /// those of one task.
    #[inline(always)]
    unsafe fn compute_narrow_rows<V: Vector>(self, mut rows: Range<usize>) {
        let SmallGemm { input, weights, output, epilogue, row_bytes, depth, .. } = *self.step;
        let row_count = self.step.output_shape[1];
        while !rows.is_empty() {
            let index @ [matrix, first_row] = [rows.start / row_count, rows.start % row_count];
            let part = NarrowRows {
                matrix_count: if first_row == 0 { (rows.len() / row_count).max(1) } else { 1 },
                row_count: rows.len().min(row_count - first_row),
                word_count: depth,
                input: self.input.wrapping_add(input.offset_of(&index)),
                input_strides: input.strides,
                output: self.output.wrapping_add(output.offset_of(&index)),
                output_strides: output.strides,
                row_bytes,
            };
            // SAFETY: `part` has only rows of the task. The over-reads cover a block at each input and weight,
            // and the parameters are a vector of scales and one of offsets.
            unsafe {
                let product = NarrowF32Product {
                    weights: self.weights.wrapping_add(matrix * weights.strides[0]),
                    weight_strides: weights.strides,
                    scales: V::load_blocks([self.channel_params; 4]),
                    offsets: V::load_blocks([self.channel_params.add(VECTOR_BYTES); 4]),
                    epilogue,
                };
                part.multiply::<V, _>(&product);
            }
            rows.start += part.matrix_count * part.row_count;
        }
    }

    /// Computes `rows` in tiles of `MR`. Only the first `WIDTH` bytes of each accumulator are used, so the
    /// compiler drops the other registers of a vector that has several.
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step, `rows` those of one task, and `WIDTH` at least `row_bytes`.
    #[inline(always)]
    unsafe fn compute_rows<V: Vector, const MR: usize, const WIDTH: usize>(
        self,
        rows: Range<usize>,
    ) {
        // A copy, which stores to the output cannot alias.
        let SmallGemm { input, weights, residual, output, epilogue, row_bytes, depth, .. } =
            self.step.clone();
        let [matrix_count, row_count] = self.step.output_shape;
        // Where the next rows overwrite its excess, a row is stored as `WIDTH` bytes.
        let is_dense = residual.is_none()
            && (row_count == 1 || output.strides[1] == row_bytes)
            && (matrix_count == 1 || output.strides[0] == row_count * row_bytes);
        let min_following_rows = match is_dense || row_bytes == WIDTH {
            true => WIDTH.div_ceil(row_bytes) - 1,
            false => usize::MAX,
        };
        let (mut matrix, mut first_row) = (rows.start / row_count, rows.start % row_count);
        let mut remaining = rows.len();
        while remaining > 0 {
            let tile_rows = MR.min(row_count - first_row).min(remaining);
            // Excess rows of a tile repeat the last one.
            let locate_rows = |start: *const u8, [matrix_stride, row_stride]: [usize; 2]| {
                let first = start.wrapping_add(matrix * matrix_stride + first_row * row_stride);
                array_from_fn::<_, MR>(|row| {
                    first.wrapping_add(row.min(tile_rows - 1) * row_stride)
                })
            };
            let (inputs, mut acc) =
                (locate_rows(self.input, input.strides), [[V::splat_f32(-0.0)]; MR]);
            let mut weight_row = self.weights.wrapping_add(matrix * weights.strides[0]);
            remaining -= tile_rows;
            // SAFETY: the rows are the task's, and each has `depth` inputs and rows of weights. A store of
            // `WIDTH` bytes ends within the task's following rows, which are stored later.
            unsafe {
                let mut index = 0;
                while opaque(index) < depth {
                    let factors = V::load(weight_row);
                    unroll!(row < MR, {
                        let factor = V::load_splat(inputs[row].add(4 * index));
                        acc[row][0] = factor.mul_add(factors, acc[row][0]);
                    });
                    (index, weight_row) = (index + 1, weight_row.wrapping_add(weights.strides[1]));
                }
                let mut tile = OutputTile {
                    rows: locate_rows(self.output, output.strides).map(<*const u8>::cast_mut),
                    residual_rows: match (self.residual, residual) {
                        (Some(start), Some(tensor)) => Some(locate_rows(start, tensor.strides)),
                        _ => None,
                    },
                    row_bytes: WIDTH,
                };
                if remaining >= min_following_rows {
                    epilogue.store::<V, F32Gemm, MR, 1>(acc, self.channel_params, tile);
                } else {
                    // A store of a variable size would otherwise keep all lanes in use.
                    unroll!(row < MR, {
                        let lanes = acc[row][0].to_lanes::<u32, LANES>();
                        acc[row][0] = V::from_lanes::<u32, LANES>(array_from_fn(|lane| {
                            if lane < WIDTH / 4 { lanes[lane] } else { 0 }
                        }));
                    });
                    tile.row_bytes = row_bytes;
                    epilogue.store::<V, F32Gemm, MR, 1>(acc, self.channel_params, tile);
                }
            }
            first_row += tile_rows;
            if first_row == row_count {
                (matrix, first_row) = (matrix + 1, 0);
            }
        }
    }
}

struct NarrowF32Product<V> {
    weights: *const u8,
    weight_strides: [usize; 2],
    scales: V,
    offsets: V,
    epilogue: Activation,
}

impl<V: Vector> NarrowProduct<V> for NarrowF32Product<V> {
    /// -0, as for [`F32Gemm`].
    const INITIAL_BITS: i32 = i32::MIN;
    const INPUT_WORD_BYTES: usize = size_of::<f32>();

    #[inline(always)]
    unsafe fn prepare_weights(&self, matrix: usize) -> (*const u8, usize) {
        (self.weights.wrapping_add(matrix * self.weight_strides[0]), self.weight_strides[1])
    }

    #[inline(always)]
    fn accumulate(acc: V, inputs: V, weights: V) -> V {
        inputs.mul_add(weights, acc)
    }

    #[inline(always)]
    fn apply_epilogue<const VECTORS: usize>(&self, acc: &mut [V; VECTORS]) {
        unroll!(vector < VECTORS, { acc[vector] = acc[vector].mul_add(self.scales, self.offsets) });
        self.epilogue.apply(core::array::from_mut(acc));
    }
}
