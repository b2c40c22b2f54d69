//! Measures whether threads speed up a small model. That depends on the inter-core latency, which
//! changes when the scheduler migrates a thread, and on the idle time between runs.

use core::time::Duration;

/// The minimum length of a trial. The time is long enough to wake a sleeping thread.
const MIN_TRIAL_RUNS: u32 = 8;
const MIN_TRIAL_TIME: Duration = Duration::from_micros(500);

/// The runs in which the other cores' caches and branch predictors warm up. Their first runs take up to twice as
/// long as later ones.
const MAX_WARM_UP_RUNS: u32 = 48;

/// A trial's time has converged after this many runs without an improvement.
const CONVERGENCE_RUNS: u32 = 10;

/// The faster mode stays selected for this many runs per run of the last trial.
const UNTIMED_RUN_FACTOR: u32 = 200;

/// A run of at least this duration always benefits from threads, unless page faults inflated it.
const LONG_RUN_TIME: Duration = Duration::from_millis(1);

/// Selects single- or multi-threaded execution for each run, by periodically timing a trial of each.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadingAutotuner {
    /// Whether the next run is single-threaded.
    pub is_serial: bool,
    /// The number of runs before the next trial.
    untimed_runs: u32,
    trial: Trial,
    /// The minimum time of the multi-threaded trial, once that has finished.
    parallel_time: Option<Duration>,
    /// The minimum time of the last single-threaded trial, or zero.
    serial_time: Duration,
}

/// Consecutive timed runs in one mode.
#[derive(Clone, Copy, Debug, Default)]
struct Trial {
    run_count: u32,
    total_time: Duration,
    min_time: Duration,
    /// The runs since `min_time` last fell by more than noise.
    stable_run_count: u32,
}

impl Trial {
    fn record_time(&mut self, time: Duration) {
        (self.run_count, self.total_time) = (self.run_count + 1, self.total_time + time);
        // The first run is excluded: it may have to wake the threads, or only reset the variables.
        if self.run_count <= 2 {
            self.min_time = time;
            return;
        }
        let is_improvement = time + time / 64 < self.min_time;
        self.stable_run_count = if is_improvement { 0 } else { self.stable_run_count + 1 };
        self.min_time = self.min_time.min(time);
    }
}

impl ThreadingAutotuner {
    /// Returns whether the caller must time the next run, and pass that to [`Self::record_time`].
    pub fn begin_run(&mut self) -> bool {
        if self.untimed_runs > 0 {
            self.untimed_runs -= 1;
            return false;
        }
        self.is_serial = self.parallel_time.is_some();
        true
    }

    /// Records the duration of a timed run.
    pub fn record_time(&mut self, time: Duration) {
        if time >= LONG_RUN_TIME && (self.is_serial || self.trial.run_count > 1) {
            *self = Self { untimed_runs: UNTIMED_RUN_FACTOR, ..Self::default() };
            return;
        }
        self.trial.record_time(time);
        if !self.is_trial_complete() {
            return;
        }
        let Trial { run_count, min_time, .. } = self.trial;
        *self = match self.parallel_time {
            None => Self { parallel_time: Some(min_time), ..Self::default() },
            Some(parallel_time) => Self {
                // Multi-threaded times have a higher variance, so they must win by a margin.
                is_serial: min_time < parallel_time + parallel_time / 8,
                untimed_runs: run_count.saturating_mul(UNTIMED_RUN_FACTOR),
                serial_time: min_time,
                ..Self::default()
            },
        };
    }

    fn is_trial_complete(&self) -> bool {
        let Trial { run_count, total_time, min_time, stable_run_count } = self.trial;
        // The warm-up has plateaus, and continuing past one costs little unless threads are much slower.
        let is_competitive = min_time < self.serial_time + self.serial_time / 4;
        let may_improve = !self.is_serial
            && run_count < MAX_WARM_UP_RUNS
            && (is_competitive || stable_run_count < CONVERGENCE_RUNS);
        run_count >= MIN_TRIAL_RUNS && total_time >= MIN_TRIAL_TIME && !may_improve
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns how many of 10,000 runs with the given durations are single-threaded.
    fn count_serial_runs(
        autotuner: &mut ThreadingAutotuner,
        serial_us: u64,
        parallel_us: u64,
    ) -> usize {
        let run = |_: &u32| {
            let (is_timed, is_serial) = (autotuner.begin_run(), autotuner.is_serial);
            if is_timed {
                autotuner.record_time(Duration::from_micros(if is_serial {
                    serial_us
                } else {
                    parallel_us
                }));
            }
            is_serial
        };
        (0..10_000).filter(run).count()
    }

    #[test]
    fn selects_the_faster_mode_and_adapts_to_a_change() {
        let mut autotuner = ThreadingAutotuner::default();
        assert!(count_serial_runs(&mut autotuner, 80, 130) > 9900);
        assert!(count_serial_runs(&mut autotuner, 80, 50) < 1700);
        assert!(count_serial_runs(&mut autotuner, 80, 50) < 100);
    }

    /// Runs a trial of each mode. `get_parallel_us` takes the number of earlier multi-threaded runs.
    fn run_trials(autotuner: &mut ThreadingAutotuner, get_parallel_us: impl Fn(u64) -> u64) {
        let mut parallel_times = (0..).map(get_parallel_us);
        autotuner.untimed_runs = 0;
        while autotuner.begin_run() {
            let time = if autotuner.is_serial { 160 } else { parallel_times.next().unwrap() };
            autotuner.record_time(Duration::from_micros(time));
        }
    }

    #[test]
    fn threads_that_warm_up_slowly_are_selected() {
        let mut autotuner = ThreadingAutotuner::default();
        run_trials(&mut autotuner, |run| 200_u64.saturating_sub(3 * run).max(110));
        assert!(!autotuner.is_serial);
    }

    #[test]
    fn threads_with_a_long_plateau_are_selected_by_the_second_trial() {
        let mut autotuner = ThreadingAutotuner::default();
        for _ in 0..2 {
            run_trials(&mut autotuner, |run| if run < 25 { 180 } else { 120 });
        }
        assert!(!autotuner.is_serial);
    }

    #[test]
    fn long_runs_stay_parallel_after_one_short_run() {
        let mut autotuner = ThreadingAutotuner::default();
        autotuner.record_time(Duration::ZERO);
        assert_eq!(count_serial_runs(&mut autotuner, 9000, 5000), 0);
    }
}
