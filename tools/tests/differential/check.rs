//! Runs a program on the reference back end, and compares each optimized configuration with it.

use crate::graph::{Graph, Value};
use std::sync::Arc;
use tosa_opt::Level;
use tosa_opt::exec::plan::Plan;
use tosa_opt::exec::{ErrorKind, GuardPages};
use tosa_opt::{Backend, Error, Options, Session, Source, Target, Tensor, load_source};

/// The permitted error of a float: `relative` times the largest finite magnitude in its tensor, or
/// times `min_magnitude` if that is larger.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub min_magnitude: f64,
}

impl From<f64> for Tolerance {
    fn from(relative: f64) -> Self {
        Self { relative, min_magnitude: 0.0 }
    }
}

/// Returns `count` seeds, times `TOSA_TEST_SEEDS`, starting at `TOSA_TEST_FIRST_SEED`. Prints each,
/// so that `--nocapture` identifies a program that hits a guard page.
pub fn get_seeds(count: u64) -> impl Iterator<Item = u64> {
    let read_variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first_seed = read_variable("TOSA_TEST_FIRST_SEED").unwrap_or(0);
    let count = count * read_variable("TOSA_TEST_SEEDS").unwrap_or(1);
    (first_seed..first_seed + count).inspect(|seed| eprintln!("seed {seed}"))
}

pub fn create_session(text: &str, options: Options) -> Session {
    let source = Source::new("random.mlir", text.as_bytes().to_vec());
    load_source(&source, options).unwrap_or_else(|error| panic!("{error}")).session().unwrap()
}

pub fn create_plan(graph: &Graph, results: &[&Value]) -> Arc<Plan> {
    create_plan_for(Target::GENERIC, graph, results)
}

/// Returns the kernel of each step that computes `result`.
pub fn list_kernels(graph: &Graph, result: &Value) -> Vec<&'static str> {
    create_plan(graph, &[result]).all_steps().map(|step| step.info.kernel).collect()
}

/// As [`check_results`], and asserts that no step runs a reference kernel. Returns the kernels.
#[track_caller]
pub fn check_optimized(graph: &Graph, result: &Value, tolerance: f64) -> Vec<&'static str> {
    let (labels, kernels) =
        (check_results(graph, &[result], tolerance), list_kernels(graph, result));
    assert!(!kernels.contains(&"reference"), "{kernels:?} for {labels:?}");
    kernels
}

pub fn create_plan_for(target: Target, graph: &Graph, results: &[&Value]) -> Arc<Plan> {
    let options = Options { target: Some(target), ..Options::default() };
    Arc::clone(create_session(&graph.format_module(results), options).plan().unwrap())
}

/// Each instruction set on one thread, and the fastest on several threads with guard pages. Those three
/// runs have the plans of the most different targets. Then the plan for a scalar core, with guard pages.
pub fn list_configurations() -> impl Iterator<Item = Options> {
    let multithreaded = [
        (3, GuardPages::After, Target::X86_64_V3.with_cache_sizes(0, 0)),
        (2, GuardPages::After, Target::AARCH64_I8MM.with_cache_sizes(0, 0)),
        (2, GuardPages::Before, Target::GENERIC),
    ];
    let multithreaded = multithreaded.map(|(threads, side, target)| Options {
        threads,
        guard_pages: Some(side),
        target: Some(target),
        ..Options::default()
    });
    let create_options = |level| Options { level, threads: 1, ..Options::default() };
    let scalar_core = [GuardPages::After, GuardPages::Before].map(|side| Options {
        guard_pages: Some(side),
        target: Some(Target::CORTEX_M4),
        ..create_options(Level::PORTABLE)
    });
    Level::available().map(create_options).chain(multithreaded).chain(scalar_core)
}

/// Asserts that each configuration matches the reference back end within `tolerance`, and that
/// those with a fused multiply-add match each other exactly. Returns the labels of the steps.
#[track_caller]
pub fn check_results(
    graph: &Graph,
    results: &[&Value],
    tolerance: impl Into<Tolerance>,
) -> Vec<String> {
    let (text, tolerance) = (graph.format_module(results), tolerance.into());
    let listing = truncate_lines(&text);
    // The second inference sees the arena and the variables that the first one leaves.
    let run_twice =
        |session: &mut Session| session.run(&graph.inputs).and_then(|_| session.run(&graph.inputs));
    let options = Options { backend: Backend::Reference, threads: 1, ..Options::default() };
    let mut reference = create_session(&text, options);
    let expected = match graph.variables.is_empty() {
        true => reference.run(&graph.inputs),
        false => run_twice(&mut reference),
    };
    let (mut baselines, mut labels) = ([None, None, None], Vec::new());
    for options in list_configurations() {
        let Options { level, threads, guard_pages, target, .. } = options;
        let mut session = create_session(&text, options);
        let is_scalar_core = target == Some(Target::CORTEX_M4);
        let steps =
            Vec::from_iter(session.plan().unwrap().all_steps().map(|step| step.info.label.clone()));
        let context = format!(
            "{}, {threads} threads, {target:?}, guard pages {guard_pages:?}, steps {steps:?}\n{listing}",
            level.name()
        );
        if !is_scalar_core {
            labels = steps;
        }
        let (actual, expected) = match (run_twice(&mut session), &expected) {
            (Ok(actual), Ok(expected)) => (actual, expected),
            (Err(actual), Err(expected))
                if matches!(
                    (actual.kind(), expected.kind()),
                    (ErrorKind::Fault { .. }, ErrorKind::Fault { .. })
                ) =>
            {
                continue;
            }
            (actual, _) => panic!("got {actual:?}, expected {expected:?}: {context}"),
        };
        let baseline =
            &mut baselines[usize::from(level == Level::PORTABLE) + usize::from(is_scalar_core)];
        let baseline = baseline.get_or_insert_with(|| actual.clone());
        for (index, actual) in actual.iter().enumerate() {
            if let Some(mismatch) = find_mismatch(actual, &expected[index], Some(tolerance)) {
                panic!("result {index} differs from the reference: {mismatch}: {context}");
            }
            if let Some(mismatch) = find_mismatch(actual, &baseline[index], None) {
                panic!("result {index} differs between configurations: {mismatch}: {context}");
            }
        }
    }
    labels
}

/// Asserts that the strict planner, for a vector and a scalar target, gives the same error or the same results as the
/// strict reference back end, which checks every op. Returns the error.
#[track_caller]
pub fn check_strict_results(
    graph: &Graph,
    results: &[&Value],
    tolerance: impl Into<Tolerance>,
) -> Option<Error> {
    let (text, tolerance) = (graph.format_module(results), tolerance.into());
    let listing = truncate_lines(&text);
    let run = |options| {
        create_session(&text, Options { strict: true, threads: 1, ..options }).run(&graph.inputs)
    };
    let expected = run(Options { backend: Backend::Reference, ..Options::default() });
    let describe = |error: &Error| {
        error.diagnostics().iter().map(|error| (error.offset, error.to_string())).next()
    };
    for target in [None, Some(Target::CORTEX_M4)] {
        let actual =
            run(Options { target, guard_pages: Some(GuardPages::After), ..Options::default() });
        let [actual_error, expected_error] =
            [&actual, &expected].map(|result| result.as_ref().err().map(describe));
        assert_eq!(actual_error, expected_error, "{target:?}\n{listing}");
        for (actual, expected) in actual.iter().flatten().zip(expected.iter().flatten()) {
            assert_eq!(
                find_mismatch(actual, expected, Some(tolerance)),
                None,
                "{target:?}\n{listing}"
            );
        }
    }
    expected.err().inspect(|error| assert!(error.is_unpredictable(), "{error}\n{listing}"))
}

/// Shortens the constants of a program, for a failure message.
fn truncate_lines(text: &str) -> String {
    text.lines().map(|line| format!("{line:.300}\n")).collect()
}

/// Checks the last of some exact `values`, and sometimes an earlier one, which gains a second user.
#[track_caller]
pub fn check_chain(graph: &mut Graph, values: &[Value]) {
    let (other, count) = (graph.choose(values), graph.random.usize(1..3));
    check_results(graph, &[&values[values.len() - 1], &other][..count], 0.0);
}

/// Describes the first element that differs. All NaNs are equal. Without a `tolerance`, the signs
/// of zeros must match too.
pub fn find_mismatch(
    actual: &Tensor,
    expected: &Tensor,
    tolerance: Option<Tolerance>,
) -> Option<String> {
    if actual.spec() != expected.spec() {
        return Some(format!("the type is {}, expected {}", actual.spec(), expected.spec()));
    }
    if actual.bytes() == expected.bytes() {
        return None;
    }
    let (actual, expected) = (actual.view(), expected.view());
    let max_error = tolerance.map(|Tolerance { relative, min_magnitude }| {
        let magnitudes = (0..expected.count()).map(|index| expected.get::<f64>(index).abs());
        relative * magnitudes.filter(|value| value.is_finite()).fold(min_magnitude, f64::max)
    });
    (0..expected.count()).find_map(|index| {
        let (left, right) = (actual.get::<f64>(index), expected.get::<f64>(index));
        let is_match = if expected.element.is_float() {
            left.to_bits() == right.to_bits()
                || left.is_nan() && right.is_nan()
                || max_error.is_some_and(|max_error| (left - right).abs() <= max_error)
        } else {
            actual.get::<i64>(index) == expected.get::<i64>(index)
        };
        (!is_match).then(|| format!("element {index} is {left:?}, expected {right:?}"))
    })
}
