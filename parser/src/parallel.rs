//! Runs indexed jobs on several threads, and delivers their results in index order.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// With more threads than this, the consumer is the bottleneck.
const MAX_THREADS: usize = 4;
/// The minimum job count that amortizes spawning a thread.
pub(crate) const MIN_JOBS: usize = 16;
/// The maximum number of unconsumed results, which bounds their memory.
const MAX_PENDING_RESULTS: usize = 16;
/// The usual stack size of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// Passes the results of the jobs `0..count` to `consume`, in order.
///
/// Each thread calls `new_worker` once, and then the worker for each job that it claims, in
/// increasing order. The calling thread also runs jobs whenever it would otherwise block.
pub(crate) fn map_in_order<T: Send, W: FnMut(usize) -> T, R>(
    count: usize,
    new_worker: impl Fn() -> W + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
) -> R {
    let state = State { unclaimed: 0..count, results: VecDeque::new() };
    let jobs = JobQueue { state: Mutex::new(state), not_full: Condvar::new() };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    thread::scope(|scope| {
        let mut results = OrderedResults { jobs: &jobs, worker: new_worker() };
        for _ in 1..threads {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            // If a thread cannot be spawned, the others run its jobs.
            _ = builder.spawn_scoped(scope, || jobs.run_worker(new_worker()));
        }
        consume(&mut results)
    })
}

struct JobQueue<T> {
    state: Mutex<State<T>>,
    not_full: Condvar,
}

struct State<T> {
    unclaimed: std::ops::Range<usize>,
    /// The result channel of each claimed job, in job order.
    results: VecDeque<Receiver<T>>,
}

impl<T> State<T> {
    fn is_full(&self) -> bool {
        self.results.len() >= MAX_PENDING_RESULTS && !self.unclaimed.is_empty()
    }

    fn claim(&mut self) -> Option<(usize, SyncSender<T>)> {
        let job = if self.is_full() { None } else { self.unclaimed.next() }?;
        let (sender, receiver) = mpsc::sync_channel(1);
        self.results.push_back(receiver);
        Some((job, sender))
    }
}

impl<T> JobQueue<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_worker(&self, mut worker: impl FnMut(usize) -> T) {
        let claim = || self.not_full.wait_while(self.lock(), |state| state.is_full()).ok()?.claim();
        while let Some((job, sender)) = claim() {
            _ = sender.send(worker(job));
        }
    }
}

struct OrderedResults<'j, T, W> {
    jobs: &'j JobQueue<T>,
    worker: W,
}

impl<T, W: FnMut(usize) -> T> Iterator for OrderedResults<'_, T, W> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let mut state = self.jobs.lock();
        let Some(receiver) = state.results.pop_front() else {
            let job = state.unclaimed.next();
            drop(state);
            return job.map(&mut self.worker);
        };
        drop(state);
        self.jobs.not_full.notify_one();
        loop {
            if let Ok(result) = receiver.try_recv() {
                return Some(result);
            }
            let Some((job, sender)) = self.jobs.lock().claim() else {
                return Some(receiver.recv().expect("no worker panics"));
            };
            _ = sender.send((self.worker)(job));
        }
    }
}

/// Cancels the unclaimed jobs, so that the worker threads exit.
impl<T, W> Drop for OrderedResults<'_, T, W> {
    fn drop(&mut self) {
        self.jobs.lock().unclaimed = 0..0;
        self.jobs.not_full.notify_all();
    }
}
