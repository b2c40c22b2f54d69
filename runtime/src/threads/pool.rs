//! A thread pool for steps that last microseconds. It is the one module that needs `std`.

use crate::threads::autotune::ThreadingAutotuner;
use crate::threads::{SingleThreaded, Workers};
use core::any::Any;
use core::cell::{Cell, RefCell};
use core::panic::AssertUnwindSafe;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use core::time::Duration;
use std::boxed::Box;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Instant;
use std::vec::Vec;

extern crate std;

type Work<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// An idle worker spins for this long, and then yields between polls.
const WORKER_SPIN_TIME: Duration = Duration::from_micros(50);
/// An idle worker sleeps after this long. Waking it takes tens of microseconds.
const WORKER_SLEEP_TIMEOUT: Duration = Duration::from_millis(1);
/// A waiting caller sleeps after this long, which frees its core for a preempted worker.
const CALLER_SLEEP_TIMEOUT: Duration = Duration::from_micros(200);

/// The cap on [`ContentionTracker::credit`].
const MAX_CREDIT: Duration = Duration::from_millis(20);
/// When the credit is exhausted, steps run serially for this multiple of the last wait time.
const BACKOFF_FACTOR: u32 = 30;
const MAX_BACKOFF: Duration = Duration::from_millis(500);

/// A work-stealing pool that includes the calling thread. The other threads start on first use.
///
/// Each worker first runs a contiguous range of the tasks, so that consecutive steps find their
/// data in its cache, and then steals from the others. The caller never waits for a worker that has
/// claimed no task, and backs off to serial execution under CPU contention.
///
/// A forked child inherits none of the threads, so the pool starts new ones there.
pub struct Pool {
    worker_count: usize,
    threads: RefCell<Option<WorkerThreads>>,
    /// Mutably borrowed throughout `split`, which rules out reentrant calls.
    contention: RefCell<ContentionTracker>,
    autotuner: Cell<ThreadingAutotuner>,
}

/// The running threads of a pool.
struct WorkerThreads {
    shared: Arc<SharedState>,
    handles: Vec<JoinHandle<()>>,
    /// The process that started the threads.
    process_id: u32,
}

/// Detects CPU contention: workers that are preempted in a task cost more time than they save.
struct ContentionTracker {
    /// The time that the workers have saved, minus the time that the caller has waited for them.
    credit: Duration,
    backoff_until: Option<Instant>,
}

impl ContentionTracker {
    /// Records a step in which the caller ran tasks for `work_time`, which estimates the time
    /// saved, and then waited `wait_time` for the workers.
    fn record_step(&mut self, work_time: Duration, wait_time: Duration) {
        let balance = (self.credit + work_time).checked_sub(wait_time);
        self.credit = balance.unwrap_or_default().min(MAX_CREDIT);
        if balance.is_none() && wait_time > CALLER_SLEEP_TIMEOUT {
            self.backoff_until =
                Some(Instant::now() + (BACKOFF_FACTOR * wait_time).min(MAX_BACKOFF));
        }
    }
}

struct SharedState {
    queues: Box<[WorkQueue]>,
    progress: Progress,
    work_available: Event,
    is_shutting_down: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// One worker's unclaimed tasks, on a cache line of their own.
#[derive(Default)]
#[repr(align(128))]
struct WorkQueue {
    /// The first task index in the low 32 bits, and the exclusive end in the high 32 bits.
    range: AtomicU64,
    /// The address of the caller's [`Work`], valid until every claimed task is counted as finished.
    work: AtomicPtr<()>,
}

#[derive(Default)]
#[repr(align(128))]
struct Progress {
    /// The wrapping total of the tasks that the spawned threads have finished.
    finished_count: AtomicUsize,
    has_panicked: AtomicBool,
    task_finished: Event,
}

/// Waits for a condition on `SeqCst` atomics: spins, then yields, then sleeps until notified.
#[derive(Default)]
struct Event {
    sleeper_count: AtomicUsize,
    mutex: Mutex<()>,
    condvar: Condvar,
}

impl Pool {
    /// Creates a pool of `worker_count` workers, including the calling thread.
    pub fn new(worker_count: usize) -> Self {
        Self {
            worker_count: worker_count.max(1),
            threads: RefCell::new(None),
            contention: RefCell::new(ContentionTracker { credit: MAX_CREDIT, backoff_until: None }),
            autotuner: Cell::default(),
        }
    }
}

impl WorkerThreads {
    /// If a thread cannot be spawned, the other workers steal its tasks.
    fn start(worker_count: usize) -> Self {
        let shared = Arc::new(SharedState {
            queues: (0..worker_count).map(|_| WorkQueue::default()).collect(),
            progress: Progress::default(),
            work_available: Event::default(),
            is_shutting_down: AtomicBool::new(false),
            panic: Mutex::new(None),
        });
        let spawn = |worker| {
            let shared = Arc::clone(&shared);
            thread::Builder::new()
                .name("tosa-worker".into())
                .spawn(move || shared.run_worker(worker))
        };
        let handles = (1..worker_count).map_while(|worker| spawn(worker).ok()).collect();
        Self { shared, handles, process_id: get_process_id() }
    }

    /// Whether this process is a fork of the one that started the threads. They then do not exist,
    /// and the mutexes in `shared` may be locked forever.
    fn is_inherited(&self) -> bool {
        self.process_id != get_process_id()
    }
}

/// Only Unix forks, and `std::process::id` panics on some other targets.
fn get_process_id() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

// SAFETY: an atomic update assigns each task to one thread, each thread has its own worker index,
// and `split`, which is not reentrant, waits until every claimed task has finished.
unsafe impl Workers for Pool {
    fn count(&self) -> usize {
        self.worker_count
    }

    fn with_active_workers<R>(&self, inference: impl FnOnce(&dyn Workers) -> R) -> R {
        if self.count() == 1 {
            return inference(&SingleThreaded);
        }
        let mut autotuner = self.autotuner.get();
        let start = autotuner.begin_run().then(Instant::now);
        if !autotuner.is_serial {
            self.threads.borrow_mut().take_if(|threads| threads.is_inherited());
        }
        let result = inference(if autotuner.is_serial { &SingleThreaded } else { self });
        if let Some(start) = start {
            autotuner.record_time(start.elapsed());
        }
        self.autotuner.set(autotuner);
        result
    }

    fn split(&self, task_count: usize, work: Work<'_>) {
        let mut contention = self.contention.borrow_mut();
        let start = Instant::now();
        let queue_count = self.worker_count.min(task_count);
        if queue_count < 2
            || u32::try_from(task_count).is_err()
            || contention.backoff_until.is_some_and(|until| start < until)
        {
            return (0..task_count).for_each(|task| work(task, 0));
        }
        let mut threads = self.threads.borrow_mut();
        // `is_inherited` is a system call, so it runs only if `notify_all` would lock a mutex.
        threads.take_if(|threads| {
            threads.shared.work_available.has_sleepers() && threads.is_inherited()
        });
        let shared =
            &*threads.get_or_insert_with(|| WorkerThreads::start(self.worker_count)).shared;
        let SharedState { queues, progress, work_available, panic, .. } = shared;

        let finished_before = progress.finished_count.load(Relaxed);
        let get_first_task =
            |worker: usize| (worker as u64 * task_count as u64).div_ceil(queue_count as u64);
        for (worker, queue) in queues[..queue_count].iter().enumerate().rev() {
            queue.work.store((&raw const work).cast_mut().cast(), Relaxed);
            queue.range.store(get_first_task(worker) | (get_first_task(worker + 1) << 32), SeqCst);
        }
        work_available.notify_all();

        let caller_task_count = shared.drain_queues(0).sum::<usize>();
        let (expected_count, work_time) =
            (finished_before.wrapping_add(task_count - caller_task_count), start.elapsed());
        progress.task_finished.wait_until(CALLER_SLEEP_TIMEOUT, CALLER_SLEEP_TIMEOUT, || {
            progress.finished_count.load(SeqCst) == expected_count
        });
        if caller_task_count < task_count {
            contention.record_step(work_time, start.elapsed() - work_time);
        }
        if progress.has_panicked.load(Relaxed) {
            progress.has_panicked.store(false, Relaxed);
            let payload = lock(panic).take();
            std::panic::resume_unwind(payload.expect("the panicking task stored its payload"));
        }
    }
}

impl Drop for WorkerThreads {
    fn drop(&mut self) {
        let handles = core::mem::take(&mut self.handles);
        if self.is_inherited() {
            // The handles are invalid here: they can be neither joined nor detached.
            return core::mem::forget(handles);
        }
        self.shared.is_shutting_down.store(true, SeqCst);
        self.shared.work_available.notify_all();
        for thread in handles {
            // A task's panic has already reached the caller of `split`.
            let _ = thread.join();
        }
    }
}

impl SharedState {
    fn run_worker(&self, worker: usize) {
        let is_shutting_down = || self.is_shutting_down.load(SeqCst);
        while !is_shutting_down() {
            for finished_count in
                self.drain_queues(worker).filter(|&finished_count| finished_count > 0)
            {
                self.progress.finished_count.fetch_add(finished_count, SeqCst);
                self.progress.task_finished.notify_all();
            }
            let has_tasks = || has_tasks(self.queues[worker].range.load(SeqCst));
            self.work_available.wait_until(WORKER_SPIN_TIME, WORKER_SLEEP_TIMEOUT, || {
                has_tasks() || is_shutting_down()
            });
        }
    }

    /// Empties the queue of `worker` and then the others. Yields the number of tasks run from each.
    fn drain_queues(&self, worker: usize) -> impl Iterator<Item = usize> + '_ {
        (worker..self.queues.len()).chain(0..worker).map(move |owner| {
            let queue = &self.queues[owner];
            let mut finished_count = 0;
            while let Some(task) = queue.claim_task(owner == worker) {
                // SAFETY: `split` stored this address before the range that contains `task`, and
                // does not return before the task is counted as finished.
                let work = unsafe { *queue.work.load(Relaxed).cast::<Work<'_>>() };
                let result = std::panic::catch_unwind(AssertUnwindSafe(|| work(task, worker)));
                if let Err(payload) = result {
                    *lock(&self.panic) = Some(payload);
                    self.progress.has_panicked.store(true, Relaxed);
                }
                finished_count += 1;
            }
            finished_count
        })
    }
}

impl WorkQueue {
    /// Removes a task: from the front for the queue's owner, and from the back for other workers.
    fn claim_task(&self, is_owner: bool) -> Option<usize> {
        let shrink_range =
            |range| has_tasks(range).then(|| if is_owner { range + 1 } else { range - (1 << 32) });
        let range = self.range.fetch_update(SeqCst, Relaxed, shrink_range).ok()?;
        Some(if is_owner { range as u32 as usize } else { (range >> 32) as usize - 1 })
    }
}

fn has_tasks(range: u64) -> bool {
    (range as u32) < (range >> 32) as u32
}

impl Event {
    fn wait_until(
        &self,
        spin_time: Duration,
        sleep_timeout: Duration,
        is_ready: impl Fn() -> bool,
    ) {
        let mut start = None;
        loop {
            for _ in 0..64 {
                if is_ready() {
                    return;
                }
                core::hint::spin_loop();
            }
            match start.get_or_insert_with(Instant::now).elapsed() {
                elapsed if elapsed >= sleep_timeout => break,
                elapsed if elapsed >= spin_time => thread::yield_now(),
                _ => {}
            }
        }
        self.sleeper_count.fetch_add(1, SeqCst);
        drop(self.condvar.wait_while(lock(&self.mutex), |()| !is_ready()));
        self.sleeper_count.fetch_sub(1, SeqCst);
    }

    fn has_sleepers(&self) -> bool {
        self.sleeper_count.load(SeqCst) > 0
    }

    fn notify_all(&self) {
        if self.has_sleepers() {
            // A sleeper holds the mutex from its last check until it sleeps.
            drop(lock(&self.mutex));
            self.condvar.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_runs_once_with_an_exclusive_worker_index() {
        for count in [1, 2, 5] {
            let pool = Pool::new(count);
            let is_busy: Vec<_> = (0..count).map(|_| AtomicBool::new(false)).collect();
            for round in 0..300 {
                let run_counts: Vec<_> = (0..round % 37).map(|_| AtomicUsize::new(0)).collect();
                pool.split(run_counts.len(), &|task, worker| {
                    assert!(!is_busy[worker].swap(true, SeqCst));
                    run_counts[task].fetch_add(1, Relaxed);
                    is_busy[worker].store(false, SeqCst);
                });
                assert!(run_counts.iter().all(|run_counts| run_counts.load(Relaxed) == 1));
            }
        }
    }

    #[test]
    fn sleeping_workers_wake_up() {
        let pool = Pool::new(3);
        let barrier = std::sync::Barrier::new(3);
        for _ in 0..2 {
            pool.split(3, &|_, _| _ = barrier.wait());
            thread::sleep(3 * WORKER_SLEEP_TIMEOUT);
            // The barrier needs three threads, so backoff must stay disabled.
            pool.contention.borrow_mut().backoff_until = None;
        }
    }

    #[test]
    fn backoff_starts_when_wait_time_exceeds_the_credit() {
        let pool = Pool::new(2);
        let mut contention = pool.contention.borrow_mut();
        contention.record_step(MAX_CREDIT / 4, MAX_CREDIT);
        assert!(contention.backoff_until.is_none());
        contention.record_step(MAX_CREDIT / 4, MAX_CREDIT);
        assert!(contention.backoff_until.is_some());
        contention.backoff_until = Some(Instant::now() + Duration::from_secs(3600));
        drop(contention);
        pool.split(50, &|_, worker| assert_eq!(worker, 0));
    }

    #[test]
    fn threads_start_lazily() {
        let pool = Pool::new(4);
        pool.split(1, &|_, worker| assert_eq!(worker, 0));
        assert!(pool.threads.borrow().is_none());
    }

    #[test]
    fn a_task_panic_propagates_and_the_pool_stays_usable() {
        let pool = Pool::new(2);
        let split = || pool.split(8, &|task, _| assert_ne!(task, 7));
        assert!(std::panic::catch_unwind(AssertUnwindSafe(split)).is_err());
        pool.split(7, &|task, _| assert_ne!(task, 7));
    }
}
