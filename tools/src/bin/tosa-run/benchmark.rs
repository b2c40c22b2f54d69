//! `--benchmark`: measures the latency of whole inferences.

use std::fmt;
use std::time::{Duration, Instant};
use tosa_dialect::sort::sort_by;

use tosa_exec::{Error, Session};

/// Shorter inferences are timed in batches, which amortizes the cost of reading the clock.
const MIN_SAMPLE_DURATION: Duration = Duration::from_micros(20);
/// The duration of the warm-up, as a fraction of the measured duration.
const WARM_UP_FRACTION: f64 = 0.1;
/// Bounds the memory for samples: a longer benchmark uses larger batches.
const MAX_SAMPLE_COUNT: u32 = 1_000_000;

/// Latency statistics of one inference.
pub struct Timing {
    median_us: f64,
    min_us: f64,
    p90_us: f64,
    run_count: usize,
    load_time: Duration,
}

impl Timing {
    /// Runs inferences for `duration` after a warm-up, and at least one.
    pub fn measure(
        session: &mut Session,
        duration: Duration,
        load_time: Duration,
    ) -> Result<Self, Error> {
        let warm_up_duration = duration.mul_f64(WARM_UP_FRACTION).min(Duration::from_secs(1));
        let warm_up_min_us = collect_samples(session, 1, warm_up_duration)?[0];
        let sample_us = MIN_SAMPLE_DURATION.max(duration / MAX_SAMPLE_COUNT).as_secs_f64() * 1e6;
        let batch_size = (sample_us / warm_up_min_us.max(0.01)).ceil() as usize;
        let samples = collect_samples(session, batch_size, duration)?;
        Ok(Self {
            median_us: samples[samples.len() / 2],
            min_us: samples[0],
            p90_us: samples[samples.len() * 9 / 10],
            run_count: samples.len() * batch_size,
            load_time,
        })
    }

    /// Formats the statistics as one line of JSON.
    pub fn to_json(&self) -> String {
        let Self { median_us, min_us, p90_us, run_count, load_time } = self;
        format!(
            "{{\"median_us\": {median_us:.4}, \"load_s\": {:.6}, \"runs\": {run_count}, \
             \"min_us\": {min_us:.4}, \"p90_us\": {p90_us:.4}}}",
            load_time.as_secs_f64()
        )
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { median_us, min_us, p90_us, run_count, load_time } = self;
        write!(
            out,
            "median {median_us:.2} us, min {min_us:.2} us, 90th percentile {p90_us:.2} us \
             over {run_count} runs; loaded in {:.3} s",
            load_time.as_secs_f64()
        )
    }
}

/// Returns the microseconds per inference of each batch, in ascending order.
fn collect_samples(
    session: &mut Session,
    batch_size: usize,
    duration: Duration,
) -> Result<Vec<f64>, Error> {
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.is_empty() || start.elapsed() < duration {
        let batch_start = Instant::now();
        (0..batch_size).try_for_each(|_| session.infer())?;
        samples.push(batch_start.elapsed().as_secs_f64() * 1e6 / batch_size as f64);
    }
    sort_by(&mut samples, f64::total_cmp);
    Ok(samples)
}
