//! Measures each step of a model.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tosa_dialect::sort::sort_by;

use tosa_exec::plan::{Plan, StepInfo};
use tosa_exec::{Error, Session};

const MAX_DURATION: Duration = Duration::from_secs(1);
const MAX_RUN_COUNT: usize = 501;

/// The time and the work of a step, or of a group of steps, in one inference.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepCost {
    /// The wall-clock time of all calls.
    pub microseconds: f64,
    /// The multiply-accumulate operations of all calls.
    pub macs: u64,
    /// The bytes that all calls read and write.
    pub bytes: u64,
    /// The number of calls, which is above 1 in a loop.
    pub calls: u64,
}

impl StepCost {
    fn add(&mut self, other: Self) {
        self.microseconds += other.microseconds;
        self.macs = self.macs.saturating_add(other.macs);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.calls += other.calls;
    }

    fn format_columns(self, total: Self) -> String {
        let Self { microseconds, macs, bytes, calls } = self;
        let percent = 100.0 * microseconds / total.microseconds.max(1e-3);
        let [gmac_per_second, gb_per_second] = [macs, bytes].map(|amount| match amount {
            0 => "-".to_owned(),
            _ => format!("{:.1}", amount as f64 / microseconds.max(1e-3) / 1e3),
        });
        format!(
            "{calls:>6} {microseconds:>11.2} {percent:>5.1} {gmac_per_second:>7} {bytes:>11} {gb_per_second:>7}"
        )
    }
}

/// The median cost of each step. It displays as the tables of `tosa-run --profile`.
#[derive(Debug)]
pub struct Profile {
    plan: Arc<Plan>,
    /// Indexed by [`StepInfo::index`].
    costs: Vec<StepCost>,
}

impl Profile {
    /// Runs inferences on the current inputs of `session` for up to a second, and at least one. They update its
    /// variables and fed-back inputs. If that changes the shapes, only the first inference counts.
    pub fn measure(session: &mut Session) -> Result<Self, Error> {
        let start = Instant::now();
        let (plan, costs) = measure_inference(session)?;
        let mut runs = vec![costs];
        while start.elapsed() < MAX_DURATION && runs.len() < MAX_RUN_COUNT {
            let (next_plan, costs) = measure_inference(session)?;
            if !Arc::ptr_eq(&next_plan, &plan) {
                break;
            }
            runs.push(costs);
        }
        let get_median = |step: usize| {
            let mut costs: Vec<StepCost> = runs.iter().map(|costs| costs[step]).collect();
            sort_by(&mut costs, |a, b| a.microseconds.total_cmp(&b.microseconds));
            costs[costs.len() / 2]
        };
        Ok(Self { costs: (0..runs[0].len()).map(get_median).collect(), plan })
    }

    /// Returns each step that ran, with its cost, in program order.
    pub fn list_steps(&self) -> impl Iterator<Item = (&StepInfo, StepCost)> {
        let infos = self.plan.all_steps().map(|step| &*step.info);
        infos.zip(self.costs.iter().copied()).filter(|(_, cost)| cost.calls > 0)
    }
}

/// Runs one inference, and returns its plan and the cost of each step.
fn measure_inference(session: &mut Session) -> Result<(Arc<Plan>, Vec<StepCost>), Error> {
    let mut costs = Vec::new();
    session.infer_observed(|step| {
        let StepInfo { index, macs, bytes, .. } = *step.info;
        costs.resize(costs.len().max(index + 1), StepCost::default());
        costs[index].add(StepCost {
            microseconds: step.elapsed.as_secs_f64() * 1e6,
            macs,
            bytes,
            calls: 1,
        });
    })?;
    let plan = Arc::clone(session.plan().expect("an inference has a plan"));
    costs.resize(plan.all_steps().count(), StepCost::default());
    Ok((plan, costs))
}

/// Writes a row for each step that ran, then one for each step label, the slowest first.
impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut total, mut label_costs) = (StepCost::default(), HashMap::<&str, StepCost>::new());
        for (info, cost) in self.list_steps() {
            total.add(cost);
            label_costs.entry(&info.label).or_default().add(cost);
        }
        let heading = " calls          us     %  GMAC/s       bytes    GB/s";
        let width =
            self.list_steps().map(|(info, _)| info.kernel.len()).fold("kernel".len(), usize::max);
        writeln!(out, " step {heading}  {:width$}  ops", "kernel")?;
        for (info, cost) in self.list_steps() {
            let (label, columns) = (info.label.escape_debug(), cost.format_columns(total));
            writeln!(
                out,
                "{:>5} {columns}  {:width$}  {label}: {}",
                info.index, info.kernel, info.shapes
            )?;
        }
        writeln!(out, "\n      {heading}  ops")?;
        let mut label_costs = Vec::from_iter(label_costs);
        sort_by(&mut label_costs, |a, b| {
            b.1.microseconds.total_cmp(&a.1.microseconds).then(a.0.cmp(b.0))
        });
        for (label, cost) in label_costs {
            writeln!(out, "      {}  {}", cost.format_columns(total), label.escape_debug())?;
        }
        let (arena, constants) = (self.plan.arena_bytes, self.plan.constant_bytes());
        writeln!(
            out,
            "total {}  arena {arena} B, constants {constants} B",
            total.format_columns(total)
        )
    }
}
