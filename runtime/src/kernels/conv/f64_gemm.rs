//! Products of `f64` matrices, with the bits of the reference kernel: each product is rounded, and added in
//! the order of K.

use crate::simd::vector::{VECTOR_BYTES, Vector, array_from_fn, store_up_to};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{count_chunks, unravel_index};
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The columns of a tile and of a task, which are one vector.
const NR: usize = VECTOR_BYTES / size_of::<f64>();

/// The rows of a tile.
const MR: usize = 4;

/// The rows of a task, which share one packed copy of its columns.
const TASK_ROWS: usize = 128;

/// The products of a batch of matrices. It has no over-read.
#[derive(Clone)]
pub struct F64Gemm {
    /// The matrices, rows and columns.
    pub output_shape: [usize; 3],
    /// The number of products in each sum.
    pub depth: usize,
    /// The left and the right matrices, with any strides.
    pub operands: [StridedRef<3>; 2],
    /// The output matrices, whose rows are contiguous.
    pub output: StridedRef<3>,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! { F64Gemm { output_shape, depth, operands, output, is_parallel } }

impl Kernel for F64Gemm {
    /// A vector for each row of a right matrix.
    fn scratch_bytes(&self) -> usize {
        self.depth * VECTOR_BYTES
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let [matrix_count, row_count, column_count] = self.output_shape;
        let job = F64GemmJob {
            step: self,
            operands: array_from_fn(|index| self.operands[index].resolve(context).cast_const()),
            output: self.output.resolve(context),
            task_grid: [
                matrix_count,
                count_chunks(row_count, TASK_ROWS),
                count_chunks(column_count, NR),
            ],
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, job.task_grid.iter().product(), self.is_parallel) };
        Ok(())
    }
}

struct F64GemmJob<'a> {
    step: &'a F64Gemm,
    operands: [*const u8; 2],
    output: *mut u8,
    task_grid: [usize; 3],
}

// SAFETY: each task writes its own rows and columns of the output, and its worker's scratch.
unsafe impl Job for F64GemmJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let F64Gemm { output_shape, depth, operands: [left, right], output, .. } = *self.step;
        let [matrix, row_block, column_block] = unravel_index(task, self.task_grid);
        let (mut first_row, first_column) = (row_block * TASK_ROWS, column_block * NR);
        let end_row = output_shape[1].min(first_row + TASK_ROWS);
        let column_count = NR.min(output_shape[2] - first_column);
        // Excess columns and rows of a tile repeat the last one.
        let columns: [usize; NR] = array_from_fn(|column| {
            right.offset_of(&[matrix, 0, first_column + column.min(column_count - 1)])
        });
        let [left_start, right_start] = self.operands;
        // SAFETY: each load is an element of an operand or one of the `depth` vectors of the scratch, and each
        // store ends with the task's columns.
        unsafe {
            let mut k = 0;
            while opaque(k) < depth {
                let source = right_start.add(k * right.strides[1]);
                let packed = scratch.add(k * VECTOR_BYTES).cast::<u64>();
                unroll!(column < NR, {
                    let bits = source.add(columns[column]).cast::<u64>().read_unaligned();
                    packed.add(column).write_unaligned(bits);
                });
                k += 1;
            }
            while first_row < end_row {
                let rows: [usize; MR] = array_from_fn(|row| (first_row + row).min(end_row - 1));
                let inputs: [*const u8; MR] =
                    array_from_fn(|row| left_start.add(left.offset_of(&[matrix, rows[row], 0])));
                let (mut acc, mut k) = ([V::splat_i32(0); MR], 0);
                while k < depth {
                    let values = V::load(scratch.add(k * VECTOR_BYTES));
                    let offset = opaque(k * left.strides[2]);
                    unroll!(row < MR, {
                        let factors = V::load_splat_pair(inputs[row].add(offset));
                        acc[row] = acc[row].add_f64(values.mul_f64(factors));
                    });
                    k += 1;
                }
                unroll!(row < MR, {
                    let offset = output.offset_of(&[matrix, rows[row], first_column]);
                    store_up_to(acc[row], self.output.add(offset), column_count * size_of::<f64>());
                });
                first_row += MR;
            }
        }
    }
}
