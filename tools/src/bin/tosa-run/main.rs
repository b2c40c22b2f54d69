//! Runs a TOSA model, checks its results and times it.

mod args;
mod benchmark;
mod check;
mod compare;
mod error;
mod inputs;
mod intermediates;
mod load;
mod outputs;
mod plugin;
mod values;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{CommandFactory, Parser};
use tosa_exec::{Model, Session, Tensor};
use tosa_opt::cli::{self, CliError, Output};
use tosa_parser::Source;

use args::{Args, TimingArgs};
use check::ReferenceCheck;
use compare::RelativeTo;
use error::RunError;
use outputs::Destinations;

/// Enough to load a model of a few megabytes. Weights and tensors have their own mappings.
const HEAP_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    cli::reserve_heap(HEAP_BYTES);
    cli::allow_signal_cleanup();
    cli::report_result(args::PROGRAM, run_command(&Args::parse()))
}

fn run_command(args: &Args) -> Result<(), CliError> {
    if let Some(shell) = args.completions {
        return cli::print_completions(shell, Args::command());
    }
    if matches!(args.execution.backend, args::Backend::Rust) {
        cli::install_signal_cleanup();
    }
    let start = Instant::now();
    let source = cli::open_source(args.file.as_deref().expect("clap requires the file"))?;
    run_model(args, &source, start).map_err(|error| match error {
        RunError::Diagnostics(diagnostics) => cli::report_diagnostics(&source, &diagnostics),
        RunError::Cli(error) => error,
    })
}

fn run_model(args: &Args, source: &Source, start: Instant) -> Result<(), RunError> {
    let Args { tensors, execution, checks, .. } = args;
    let module = load::parse_module(source, checks.strict, checks.tosa_version)?;
    let original_module = checks.compare_with.as_ref().map(|_| module.clone());
    let model = Model::new(module, load::build_options(execution, checks.strict)?)?;
    let planning_time = start.elapsed();

    let inputs = inputs::read_inputs(tensors, &model)?;
    let expected = check::read_expected_outputs(&checks.expected_output, &model)?;
    let output_flags =
        values::scale_files::add_scale_files(&tensors.output, model.outputs(), false);
    let destinations =
        Destinations::parse(&output_flags, model.outputs(), args.prints_results_by_default())?;

    let session_start = Instant::now();
    let mut session = model.session()?;
    session.set_inputs(&inputs)?;
    let load_time = planning_time + session_start.elapsed();

    write_stdout(|out| writeln!(out, "EXEC @{}", model.function().escape_debug()))?;
    let results = run_inferences(args, &mut session)?;
    let (tolerance, inference_count) = (checks.tolerance, execution.repeat.get());
    if let Some(module) = original_module {
        ReferenceCheck { module, inputs: &inputs, tolerance, inference_count }
            .check_session(&mut session, &results)?;
        write_stdout(|out| {
            writeln!(out, "[SUCCESS] every step and result agrees with the reference.")
        })?;
    }
    if !checks.expected_output.is_empty() {
        check::check_results(model.outputs(), &results, &expected, tolerance, RelativeTo::Element)?;
        write_stdout(|out| writeln!(out, "[SUCCESS] every result is as expected."))?;
    }
    let files = destinations.write_files(&results)?;
    write_stdout(|out| destinations.print_results(&results, tensors.print_limit, out))?;
    report_timing(&args.timing, &mut session, load_time)?;
    Ok(Output::commit_all(files)?)
}

/// Runs `--repeat` inferences, and returns the results of the last.
fn run_inferences(args: &Args, session: &mut Session) -> Result<Vec<Tensor>, RunError> {
    (1..args.execution.repeat.get()).try_for_each(|_| session.infer())?;
    match &args.tensors.save_intermediates {
        Some(directory) => intermediates::infer_and_save(session, directory)?,
        None => session.infer()?,
    }
    let results = session.outputs()?.iter().map(|(_, view)| Tensor::from_view(view));
    Ok(results.collect::<Result<_, _>>()?)
}

fn report_timing(
    args: &TimingArgs,
    session: &mut Session,
    load_time: Duration,
) -> Result<(), RunError> {
    if args.profile {
        let profile = tosa_opt::Profile::measure(session)?;
        write_stdout(|out| write!(out, "{profile}"))?;
    }
    if let Some(duration) = args.benchmark {
        let timing = benchmark::Timing::measure(session, duration, load_time)?;
        let line = if args.json { timing.to_json() } else { timing.to_string() };
        write_stdout(|out| writeln!(out, "{line}"))?;
    }
    Ok(())
}

/// Ignores a broken pipe, so that the run still writes its files and returns its exit status.
fn write_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), CliError> {
    match Output::write_and_commit(Path::new("-"), write) {
        Err(CliError::BrokenPipe) => Ok(()),
        result => result,
    }
}
