//! Divides an attention step into tasks, each of which computes some queries of one head.

use crate::kernels::attention::head::{BoundScoreOp, Head, Matrix};
use crate::kernels::attention::params::{
    ATTENTION_RANK, Attention, BATCH_RANK, MAX_SCORE_OPS, ScoreOp,
};
use crate::kernels::attention::{online, two_pass};
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The most queries that are faster one by one than in the lanes of a partly filled vector.
const MAX_TWO_PASS_QUERIES: usize = 8;

/// Heads are split until each worker has this many tasks, which evens out their loads.
const MIN_TASKS_PER_WORKER: usize = 2;

impl Attention {
    /// Returns the number of leading queries of each head that the online algorithm computes.
    fn count_online_queries(&self) -> usize {
        let remainder = self.query_count % LANES;
        self.query_count - if remainder <= MAX_TWO_PASS_QUERIES { remainder } else { 0 }
    }
}

impl Kernel for Attention {
    fn scratch_bytes(&self) -> usize {
        let online_count = self.count_online_queries();
        let online_length = match online_count.min(self.queries_per_task) {
            0 => 0,
            query_count => online::count_scratch_vectors(self, query_count),
        };
        let two_pass_length =
            two_pass::count_scratch_vectors(self, self.query_count - online_count);
        online_length.max(two_pass_length) * VECTOR_BYTES
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let head_count: usize = self.batch_shape.iter().product();
        let worker_count = if self.is_parallel { context.workers.count() } else { 1 };
        let (unit_length, unit_count, min_task_count) = match self.count_online_queries() {
            // Each task reads all keys and values, which takes most of the time of a few queries.
            0 => (1, self.query_count, worker_count),
            count if worker_count == 1 => (LANES, count.div_ceil(LANES), 1),
            count => (LANES, count.div_ceil(LANES), worker_count * MIN_TASKS_PER_WORKER),
        };
        let tasks_per_head = (unit_count * unit_length)
            .div_ceil(self.queries_per_task)
            .max(min_task_count.div_ceil(head_count))
            .min(unit_count);
        let job = AttentionJob { step: self, context, unit_length, unit_count, tasks_per_head };
        // SAFETY: `job` is this step, with the context that it is valid for.
        unsafe { run_tasks(context, &job, head_count * tasks_per_head, self.is_parallel) };
        Ok(())
    }
}

/// The tasks of a head share its `unit_count` units of `unit_length` queries evenly. The last one also
/// takes the queries that remain.
struct AttentionJob<'a> {
    step: &'a Attention,
    context: &'a Context<'a>,
    unit_length: usize,
    unit_count: usize,
    tasks_per_head: usize,
}

impl AttentionJob<'_> {
    fn resolve_head(&self, head: usize) -> Head<'_> {
        let step = self.step;
        let batch_index = unravel_index(head, step.batch_shape);
        let resolve = |operand: StridedRef<ATTENTION_RANK>| Matrix {
            address: operand.slice_from(&batch_index).resolve(self.context),
            row_stride: operand.strides[BATCH_RANK],
            column_stride: operand.strides[BATCH_RANK + 1],
        };
        let (score_scale, first_op) = match step.score_ops[0] {
            Some(ScoreOp::Scale { factor_bits }) => (f32::from_bits(factor_bits), 1),
            _ => (1.0, 0),
        };
        let mut score_ops = [None; MAX_SCORE_OPS];
        for (bound, index) in score_ops.iter_mut().zip(first_op..MAX_SCORE_OPS) {
            let mask = step.masks[index].map(resolve);
            *bound = step.score_ops[index].map(|op| BoundScoreOp { op, mask });
        }
        let [queries, keys, values, output] =
            [step.queries, step.keys, step.values, step.output].map(resolve);
        Head { step, queries, keys, values, score_scale, score_ops, output }
    }
}

// SAFETY: each task writes the output rows of its own queries.
unsafe impl Job for AttentionJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let Self { step, unit_length, unit_count, tasks_per_head, .. } = *self;
        let (head, part) = (self.resolve_head(task / tasks_per_head), task % tasks_per_head);
        let get_start = |part: usize| match part == tasks_per_head {
            true => step.query_count,
            false => {
                (part * (unit_count / tasks_per_head) + part.min(unit_count % tasks_per_head))
                    * unit_length
            }
        };
        let (start, end) = (get_start(part), get_start(part + 1));
        let online_end = step.count_online_queries().clamp(start, end);
        // SAFETY: the worker's scratch is aligned and has `scratch_bytes`, in which any bits are vectors.
        // The head is valid, and has the queries up to `end`.
        unsafe {
            let length = step.scratch_bytes() / VECTOR_BYTES;
            let scratch = core::slice::from_raw_parts_mut(scratch.cast::<V>(), length);
            if start < online_end {
                online::compute_queries(&head, start..online_end, scratch);
            }
            if online_end < end {
                two_pass::compute_queries(&head, online_end..end, scratch);
            }
        }
    }
}
