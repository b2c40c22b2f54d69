//! Distributes a step's tasks over the workers, and dispatches each to the context's instruction set.

use crate::simd::Vectorized;
use crate::simd::vector::Vector;
use crate::step::context::Context;

/// A step with its addresses resolved, divided into tasks.
///
/// # Safety
///
/// Tasks may run concurrently: none may write memory whose value another uses.
pub(crate) unsafe trait Job {
    /// See [`Vectorized::USES_INT8_DOT`]. A job that calls [`Vector::dot_u8i8`] must set it.
    const USES_INT8_DOT: bool = false;
    /// See [`Vectorized::REPLACES_INT8_DOT`].
    const REPLACES_INT8_DOT: bool = false;
    /// See [`Vectorized::IS_FOR_ARM`].
    const IS_FOR_ARM: bool = false;

    /// # Safety
    ///
    /// The job must be resolved from a step that is [valid](crate::step::Kernel::run) for the context,
    /// `task` must be below the job's task count, and `scratch` must be the calling worker's.
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8);
}

struct Task<'a, J> {
    job: &'a J,
    index: usize,
    scratch: *mut u8,
}

impl<J: Job> Vectorized for Task<'_, J> {
    const USES_INT8_DOT: bool = J::USES_INT8_DOT;
    const REPLACES_INT8_DOT: bool = J::REPLACES_INT8_DOT;
    const IS_FOR_ARM: bool = J::IS_FOR_ARM;

    #[inline(always)]
    fn run<V: Vector>(self) {
        V::with_target_features(
            #[inline(always)]
            // SAFETY: only `run_tasks` constructs a `Task`, from a valid job, index and scratch.
            move || unsafe { self.job.run::<V>(self.index, self.scratch) },
        );
    }
}

/// Lets other threads call a closure that captures raw pointers.
struct AssertSync<T>(T);

// SAFETY: only `parallel_for` constructs one, from a closure that may be called concurrently.
unsafe impl<T> Sync for AssertSync<T> {}

/// Calls `body(task, scratch)` for each task below `task_count`, on all workers if `is_parallel`.
///
/// # Safety
///
/// Concurrent calls of `body` for different tasks must be free of data races.
#[inline(always)]
pub(crate) unsafe fn parallel_for(
    context: &Context<'_>,
    task_count: usize,
    is_parallel: bool,
    body: impl Fn(usize, *mut u8),
) {
    if is_parallel && task_count > 1 {
        let body = &AssertSync(|task, worker| body(task, context.scratch(worker)));
        context.workers.split(task_count, &move |task, worker: usize| (body.0)(task, worker));
    } else {
        (0..task_count).for_each(|task| body(task, context.scratch(0)));
    }
}

/// Runs the tasks of `job` with the context's instruction set.
///
/// # Safety
///
/// `job` must be resolved from a step that is [valid](crate::step::Kernel::run) for `context`, and must
/// have `task_count` tasks.
#[inline(always)]
pub(crate) unsafe fn run_tasks(
    context: &Context<'_>,
    job: &impl Job,
    task_count: usize,
    is_parallel: bool,
) {
    let level = context.level;
    let body = |index, scratch| level.run(Task { job, index, scratch });
    // SAFETY: implementing `Job` guarantees that the tasks may run concurrently.
    unsafe { parallel_for(context, task_count, is_parallel, body) }
}
