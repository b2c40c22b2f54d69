//! Counts the thresholds below a value with a 16-ary search tree, instead of comparing with each.

use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use crate::step::job::{Job, run_tasks};
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// For each `f32` input, the `i32` number of its thresholds that are less than it. Both are compared
/// as [keys](Bucketize::compute_key), which the CPU's denormals-are-zero flag does not affect.
#[derive(Clone)]
pub struct Bucketize {
    /// The number of inputs.
    pub count: usize,
    /// The `f32` inputs.
    pub input: StridedRef<1>,
    /// Each input's search tree, level by level from the root. A level has every 16th threshold of
    /// the next, beginning with the 16th, and is padded to whole vectors with `i32::MAX`.
    pub trees: StridedRef<1>,
    /// The number of thresholds in a tree's leaf level, which is followed by at least one padding
    /// entry.
    pub threshold_count: usize,
    /// The `i32` counts.
    pub output: StridedRef<1>,
}

impl_to_rust! { Bucketize { count, input, trees, threshold_count, output } }

impl Bucketize {
    /// An integer in the order of the `f32` with these `bits`. Both zeros give 0, and NaN, which
    /// exceeds no threshold, gives `i32::MIN`.
    #[inline(always)]
    pub fn compute_key(bits: i32) -> i32 {
        let (magnitude, sign) = (bits & i32::MAX, bits >> 31);
        if magnitude > f32::INFINITY.to_bits() as i32 {
            i32::MIN
        } else {
            (magnitude ^ sign) - sign
        }
    }

    /// For each level of a tree from the root, returns log2 of the thresholds per entry, and the
    /// level's vector count.
    pub fn levels(threshold_count: usize) -> impl Iterator<Item = (u32, usize)> {
        let depth = threshold_count.max(1).ilog2() / 4 + 1;
        (0..depth).rev().map(move |level| (4 * level, (threshold_count >> (4 * level)) / LANES + 1))
    }
}

impl Kernel for Bucketize {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = BucketizeJob {
            step: self,
            inputs: self.input.resolve(context),
            trees: self.trees.resolve(context),
            outputs: self.output.resolve(context),
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for, and has one
        // task.
        unsafe { run_tasks(context, &job, 1, false) };
        Ok(())
    }
}

struct BucketizeJob<'a> {
    step: &'a Bucketize,
    inputs: *const u8,
    trees: *const u8,
    outputs: *mut u8,
}

// SAFETY: there is one task.
unsafe impl Job for BucketizeJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, _task: usize, _scratch: *mut u8) {
        let Self { step, inputs, trees: mut level, outputs } = *self;
        let Bucketize { count, input, trees, threshold_count, output } = *step;
        // The inner loop is over the inputs, so that their independent searches overlap.
        for (depth, (_, vector_count)) in Bucketize::levels(threshold_count).enumerate() {
            for index in 0..count {
                // SAFETY: `index < count`. No key exceeds the padding, so `node` is a vector of
                // this level.
                unsafe {
                    let result = outputs.add(output.offset_of(&[index])).cast::<u32>();
                    let node = if depth == 0 { 0 } else { result.read() as usize };
                    let entries =
                        V::load(level.add(trees.offset_of(&[index]) + node * VECTOR_BYTES));
                    let bits = inputs.add(input.offset_of(&[index])).cast::<i32>().read_unaligned();
                    let key = V::splat_i32(Bucketize::compute_key(bits));
                    let smaller_count =
                        entries.less_than_i32(key).nonzero_mask().count_ones() as usize;
                    result.write((node * LANES + smaller_count) as u32);
                }
            }
            level = level.wrapping_add(vector_count * VECTOR_BYTES);
        }
    }
}
