//! Fused elementwise ops and reductions, as one step.
//!
//! The step interprets a short program on one block of rows and columns at a time. Each instruction
//! is a vector loop, and the intermediate values, in scratch areas called *registers*, stay in L1.

use crate::kernels::elementwise::faults::{StepFaults, TaskFaults};
use crate::kernels::elementwise::instruction::{Block, Op, Opcode, Operand};
use crate::step::job::parallel_for;
use crate::step::strided::{count_chunks, unravel_index};
use crate::step::{Context, Kernel, StridedRef};
use crate::to_rust::ToRust;
use crate::types::KernelFault;

/// The dimensions of a fused step: four outer ones, the rows and the columns.
pub const FUSED_RANK: usize = 6;

/// A program, and the tensors that it runs on. Each instruction's block must be
/// [valid](crate::kernels::elementwise::instruction::Operation::run) for its operation.
#[derive(Clone)]
pub struct FusedElementwise<T, L> {
    /// The number of elements along each dimension.
    pub shape: [usize; FUSED_RANK],
    /// The number of rows in a block.
    pub block_rows: usize,
    /// The number of columns in a block. A reduction along rows needs whole rows.
    pub block_columns: usize,
    /// The operands and the result, as [`StridedRef`].
    pub tensors: T,
    /// The index of the tensor whose next block is prefetched.
    pub prefetched_tensor: usize,
    /// The [`Operand`]s of the instructions.
    pub program: L,
    /// The total size of the registers, at the start of the scratch.
    pub register_bytes: usize,
    /// Whether the result accumulates over all rows, so that one task must process them in order.
    pub reduces_across_rows: bool,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    FusedElementwise<T, L> {
        shape, block_rows, block_columns, tensors, prefetched_tensor, program, register_bytes,
        reduces_across_rows, is_parallel,
    }
}

impl<T, L> Kernel for FusedElementwise<T, L>
where
    T: AsRef<[StridedRef<FUSED_RANK>]> + ToRust,
    L: AsRef<[Operand]> + ToRust,
{
    fn scratch_bytes(&self) -> usize {
        self.register_bytes + size_of::<*mut u8>() * (1 + self.tensors.as_ref().len())
    }

    #[inline]
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let (tensors, program) = (self.tensors.as_ref(), self.program.as_ref());
        // SAFETY: this is the same step with its lists borrowed, so it is valid for `context` too.
        unsafe {
            FusedElementwise {
                shape: self.shape,
                block_rows: self.block_rows,
                block_columns: self.block_columns,
                tensors,
                prefetched_tensor: self.prefetched_tensor,
                program,
                register_bytes: self.register_bytes,
                reduces_across_rows: self.reduces_across_rows,
                is_parallel: self.is_parallel,
            }
            .run_blocks(context)
        }
    }
}

impl FusedElementwise<&[StridedRef<FUSED_RANK>], &[Operand]> {
    /// # Safety
    ///
    /// The step must be [valid](Kernel::run) for `context`.
    unsafe fn run_blocks(&self, context: &Context<'_>) -> Result<(), KernelFault> {
        let [a, b, c, d, total_rows, total_columns] = self.shape;
        let Self { block_rows, block_columns, .. } = *self;
        let task_rows = if self.reduces_across_rows { total_rows } else { block_rows };
        let (row_tasks, column_tasks) =
            (count_chunks(total_rows, task_rows), count_chunks(total_columns, block_columns));
        let task_shape = [a, b, c, d, row_tasks, column_tasks];
        let step_faults = StepFaults::default();
        let run_task = |task: usize, scratch: *mut u8| {
            let [a, b, c, d, row_task, column_task] = unravel_index(task, task_shape);
            let (mut row, column) = (row_task * task_rows, column_task * block_columns);
            let end_row = total_rows.min(row + task_rows);
            let areas = scratch.wrapping_add(self.register_bytes).cast::<*mut u8>();
            let faults = &TaskFaults::default();
            while row < end_row {
                faults.begin_block();
                let row_count = block_rows.min(end_row - row);
                let column_count = block_columns.min(total_columns - column);
                // SAFETY: `scratch_bytes` reserves an address for each area after the registers. The
                // block lies within `shape`, so its offsets are in bounds and, as the step is valid, it
                // is valid for each instruction. `first <= last < program.len()`.
                unsafe {
                    areas.write(scratch);
                    for (index, tensor) in self.tensors.iter().enumerate() {
                        let offset = tensor.offset_of(&[a, b, c, d, row, column]);
                        areas.add(1 + index).write(tensor.resolve(context).add(offset));
                    }
                    let [.., row_stride, column_stride] =
                        self.tensors[self.prefetched_tensor].strides;
                    let next_offset = if column_count < total_columns {
                        block_columns * column_stride
                    } else {
                        block_rows * row_stride
                    };
                    let next_block =
                        (*areas.add(1 + self.prefetched_tensor)).wrapping_add(next_offset);
                    let mut first = 0;
                    for (last, Operand { opcode, address }) in self.program.iter().enumerate() {
                        let (operation, row_count, column_count) = match opcode {
                            Opcode::Store(Op(operation)) => (operation, row_count, column_count),
                            Opcode::StorePerRow(Op(operation)) => (operation, 1, row_count),
                            Opcode::StoreFlat(Op(operation)) => {
                                (operation, 1, row_count * column_count)
                            }
                            _ => continue,
                        };
                        let block = Block {
                            areas,
                            operands: self.program.get_unchecked(first..last),
                            result: address,
                            row_count,
                            column_count,
                            is_first: row == 0,
                            faults,
                            prefetch_address: next_block,
                            prefetch_row_stride: row_stride,
                        };
                        operation.run(context.level, &block);
                        first = last + 1;
                    }
                }
                row += block_rows;
            }
            if let Some(fault) = faults.first() {
                // SAFETY: the tasks run concurrently only if `IS_THREAD_SAFE`.
                unsafe { step_faults.report(task, fault) };
            }
        };
        let is_parallel = self.is_parallel && StepFaults::IS_THREAD_SAFE;
        // SAFETY: each task writes its own block of the result, and only reads the context.
        unsafe { parallel_for(context, task_shape.iter().product(), is_parallel, run_task) };
        step_faults.into_result()
    }
}
