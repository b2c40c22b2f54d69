//! The interface through which kernels run tasks in parallel, and its implementations.

pub mod autotune;
#[cfg(any(feature = "std", test))]
pub mod pool;

/// Runs the tasks of one step.
///
/// # Safety
///
/// `split` must call `work` exactly once for each task, and return only after all calls have
/// returned. The worker index must be below `count()`, and distinct among concurrent calls.
/// `with_active_workers` must pass at most `count()` workers.
pub unsafe trait Workers {
    /// The number of workers. It is constant, and at least 1.
    fn count(&self) -> usize;

    /// Calls `work(task, worker)` for each task in `0..task_count`.
    fn split(&self, task_count: usize, work: &(dyn Fn(usize, usize) + Sync));

    /// Calls `inference` once, with these workers or with [`SingleThreaded`] if that is faster.
    #[inline]
    fn with_active_workers<R>(&self, inference: impl FnOnce(&dyn Workers) -> R) -> R
    where
        Self: Sized,
    {
        inference(self)
    }
}

/// Runs every task on the calling thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct SingleThreaded;

// SAFETY: the calls are sequential, and all have worker index 0.
unsafe impl Workers for SingleThreaded {
    fn count(&self) -> usize {
        1
    }

    fn split(&self, task_count: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        (0..task_count).for_each(|task| work(task, 0));
    }
}
