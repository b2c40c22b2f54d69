//! Times each stage, counts the ops around each pass, and drives the IR dumps.

use std::time::{Duration, Instant};

use crate::cli::{self, CliError};
use tosa_dialect::Op;
use tosa_passes::{PassDef, PassInstrumentation};

use super::arguments::Arguments;
use super::ir_dump::IrDumper;

pub struct Instrumentation<'a> {
    arguments: &'a Arguments,
    start: Instant,
    /// The total time of each stage, in order of first execution.
    stages: Vec<(&'static str, Duration)>,
    /// For each pass in order of first execution, the total number of ops before and after it.
    op_counts: Vec<(&'static str, [usize; 2])>,
    dumper: IrDumper<'a>,
}

impl<'a> Instrumentation<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        let (stages, op_counts, dumper) = (Vec::new(), Vec::new(), IrDumper::new(arguments));
        Self { arguments, start: Instant::now(), stages, op_counts, dumper }
    }

    /// Runs `action`, and adds its duration to `stage`.
    pub fn measure<T>(&mut self, stage: &'static str, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = action();
        self.add_time(stage, start.elapsed());
        result
    }

    fn add_time(&mut self, stage: &'static str, elapsed: Duration) {
        *get_total(&mut self.stages, stage) += elapsed;
    }

    /// Adds the ops within `op` to the count before (`column` 0) or after (1) `pass`.
    fn count_ops(&mut self, pass: &PassDef, op: Op<'_>, column: usize) {
        if self.arguments.passes.mlir_pass_statistics {
            get_total(&mut self.op_counts, pass.display_name)[column] += op.walk().count();
        }
    }

    /// Prints the reports that the flags ask for. Fails if an IR dump could not be written.
    pub fn finish(self) -> Result<(), CliError> {
        if self.arguments.passes.mlir_pass_statistics {
            self.print_statistics();
        }
        if self.arguments.passes.mlir_timing {
            self.print_timing();
        }
        self.dumper.finish()
    }

    fn print_statistics(&self) {
        let mut report = format_banner("Pass statistics report");
        for (name, [before, after]) in &self.op_counts {
            report +=
                &format!("{name}\n  (S) {before} num-ops-before\n  (S) {after} num-ops-after\n");
        }
        cli::write_stderr(report + "\n");
    }

    /// Prints the timing report in `mlir-opt`'s format.
    fn print_timing(&self) {
        let total = self.start.elapsed();
        let rest = total.saturating_sub(self.stages.iter().map(|stage| stage.1).sum());
        let mut report = format!(
            "{}  Total Execution Time: {:.4} seconds\n\n  ----Wall Time----  ----Name----\n",
            format_banner("Execution time report"),
            total.as_secs_f64(),
        );
        for (name, time) in self.stages.iter().copied().chain([("Rest", rest), ("Total", total)]) {
            let percentage = 100.0 * time.div_duration_f64(total);
            report += &format!("  {:8.4} ({percentage:5.1}%)  {name}\n", time.as_secs_f64());
        }
        cli::write_stderr(report);
    }
}

/// Returns the entry of `totals` for `name`, which is appended if it is new.
fn get_total<'t, T: Default>(
    totals: &'t mut Vec<(&'static str, T)>,
    name: &'static str,
) -> &'t mut T {
    let index = totals.iter().position(|entry| entry.0 == name).unwrap_or_else(|| {
        totals.push((name, T::default()));
        totals.len() - 1
    });
    &mut totals[index].1
}

fn format_banner(title: &str) -> String {
    let separator = format!("==={:-<73}===", "");
    format!("{separator}\n{:25}... {title} ...\n{separator}\n", "")
}

impl PassInstrumentation for Instrumentation<'_> {
    fn before_pass(&mut self, pass: &PassDef, op: Op<'_>) {
        self.count_ops(pass, op, 0);
        self.dumper.dump_before(pass, op);
    }

    fn after_pass(&mut self, pass: &PassDef, op: Op<'_>, elapsed: Duration) {
        self.add_time(pass.display_name, elapsed);
        self.count_ops(pass, op, 1);
        self.dumper.dump_after(pass, op);
    }

    fn after_pass_failed(&mut self, pass: &PassDef, op: Op<'_>) {
        self.dumper.dump_after_failure(pass, op);
    }
}
