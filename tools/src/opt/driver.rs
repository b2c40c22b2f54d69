//! Reads the input, runs the pipeline and writes the output.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use crate::cli::{self, CliError, Output};
use clap::Command;
use tosa_dialect::{Diagnostic, Module, print};
use tosa_parser::Source;
use tosa_passes::{PassRegistry, Pipeline, SubgraphPatterns};

use super::arguments::{Arguments, PROGRAM};
use super::command_line::{build_command, list_passes, parse_arguments};
use super::expectations::check_expectations;
use super::flatbuffer_passes::FLATBUFFER_PASSES;
use super::instrumentation::Instrumentation;
use super::output::Artifact;
use super::roundtrip::verify_roundtrip;

/// Enough for a module of about 100,000 ops.
const HEAP_BYTES: usize = 60 << 20;

/// Runs the `tosa-opt` program with the passes of `registry` and those of the planner, and returns
/// its exit status. Like MLIR's `MlirOptMain`, this is the whole `main` of a custom `tosa-opt`:
///
/// ```no_run
/// use tosa_opt::passes::PassRegistry;
///
/// fn main() -> std::process::ExitCode {
///     tosa_opt::opt_main(PassRegistry::default())
/// }
/// ```
///
/// It reads the arguments of the process, and exits the process on `--help` or a usage error. It
/// fails if the flag of a pass equals another flag of the program.
pub fn opt_main(registry: PassRegistry) -> ExitCode {
    opt_main_with(registry, &Vec::from_iter(std::env::args_os()))
}

/// Like [`opt_main`], for the command line `words`, which begins with the name of the program.
pub fn opt_main_with(mut registry: PassRegistry, words: &[OsString]) -> ExitCode {
    cli::reserve_heap(HEAP_BYTES);
    cli::allow_signal_cleanup();
    let command = register_passes_and_build_command(&mut registry);
    cli::report_result(PROGRAM, command.and_then(|command| run_command(command, &registry, words)))
}

/// Adds the program's own passes to `registry`, and returns the definition of the command line.
pub(super) fn register_passes_and_build_command(
    registry: &mut PassRegistry,
) -> Result<Command, CliError> {
    let mut passes = tosa_exec::PLANNER_PASSES.iter().chain(&FLATBUFFER_PASSES);
    passes.try_for_each(|pass| registry.register(pass)).map_err(CliError::new)?;
    build_command(registry)
}

fn run_command(
    command: Command,
    registry: &PassRegistry,
    words: &[OsString],
) -> Result<(), CliError> {
    let (arguments, mut pipeline) =
        parse_arguments(command.clone(), registry, words).unwrap_or_else(|error| error.exit());
    if arguments.passes.dump_pass_pipeline {
        let count = pipeline.pass_count();
        cli::write_stderr(format_args!("Pass Manager with {count} passes:\n{pipeline}\n\n"));
    }
    match arguments.completions {
        Some(shell) => cli::print_completions(shell, command),
        None if arguments.list_passes => {
            Output::write_and_commit(Path::new("-"), |out| write!(out, "{}", list_passes(registry)))
        }
        None => {
            pipeline.load_patterns(read_patterns).and_then(|()| run(&arguments, &pipeline, words))
        }
    }
}

fn run(arguments: &Arguments, pipeline: &Pipeline, words: &[OsString]) -> Result<(), CliError> {
    let mut instrumentation = Instrumentation::new(arguments);
    if arguments.emit.is_enabled() {
        let read = |source: &Source| {
            parse_and_transform(
                source,
                0..source.byte_count(),
                arguments,
                pipeline,
                &mut instrumentation,
            )
        };
        arguments.emit.write_output(
            &arguments.file,
            &arguments.output,
            arguments.input.strict,
            words,
            read,
        )?;
        return instrumentation.finish();
    }
    let source = instrumentation.measure("Parser", || cli::open_source(&arguments.file))?;
    let chunks = source.split(arguments.input.split_input_file.as_deref().unwrap_or_default());
    let mut output = Output::create(&arguments.output)?;
    let mut result = Ok(());
    for (index, chunk) in chunks.iter().enumerate() {
        if index > 0 && !arguments.printing.output_split_marker.is_empty() {
            output.append(|out| writeln!(out, "{}", arguments.printing.output_split_marker))?;
        }
        let artifact =
            parse_and_transform(&source, chunk.clone(), arguments, pipeline, &mut instrumentation)
                .and_then(|module| Artifact::new(module, arguments));
        let mut errors = artifact.as_ref().err().cloned().unwrap_or_default();
        if let Some(mode) = arguments.input.verify_diagnostics {
            errors = check_expectations(&source, chunk.clone(), &errors, mode);
        }
        if !errors.is_empty() {
            result = Err(cli::report_diagnostics(&source, &errors));
        }
        if let Ok(artifact) = artifact {
            instrumentation
                .measure("Output", || output.append(|out| artifact.write_to(out, arguments)))?;
            if index + 1 == chunks.len() {
                // The process is about to exit, which is faster than dropping the module.
                std::mem::forget(artifact);
            }
        }
    }
    instrumentation.finish()?;
    result?;
    output.commit()
}

fn read_patterns(path: &Path) -> Result<SubgraphPatterns, CliError> {
    let source = cli::open_source(path)?;
    parse_patterns(&source).map_err(|errors| cli::report_diagnostics(&source, &errors))
}

pub(super) fn parse_patterns(source: &Source) -> Result<SubgraphPatterns, Vec<Diagnostic>> {
    let module = tosa_parser::parse(source, &tosa_parser::Options::default())?;
    tosa_dialect::verify(&module)?;
    Ok(SubgraphPatterns::new(module)?)
}

/// Parses `chunk` of `source` and runs `pipeline` on it.
pub(super) fn parse_and_transform(
    source: &Source,
    chunk: Range<usize>,
    arguments: &Arguments,
    pipeline: &Pipeline,
    instrumentation: &mut Instrumentation<'_>,
) -> Result<Module, Vec<Diagnostic>> {
    let options = tosa_parser::Options {
        allow_unregistered: arguments.input.allow_unregistered_dialect,
        allow_unregistered_flag: Some("--allow-unregistered-dialect"),
        strict: arguments.input.strict,
        keep_locations: arguments.printing.mlir_print_debuginfo,
        use_threads: !arguments.passes.mlir_disable_threading,
    };
    let mut module =
        instrumentation.measure("Parser", || tosa_parser::parse_part(source, chunk, &options))?;
    match verify_and_transform(&mut module, arguments, pipeline, instrumentation) {
        Ok(()) => Ok(module),
        Err(errors) if arguments.printing.mlir_print_op_on_diagnostic => {
            Err(add_op_notes(errors, &module))
        }
        Err(errors) => Err(errors),
    }
}

fn verify_and_transform(
    module: &mut Module,
    arguments: &Arguments,
    pipeline: &Pipeline,
    instrumentation: &mut Instrumentation<'_>,
) -> Result<(), Vec<Diagnostic>> {
    if arguments.input.no_implicit_module && module.root().is_implicit() {
        let count = module.body().ops().count();
        if count != 1 {
            let message = format!("--no-implicit-module needs one top-level op, not {count}");
            return Err(Diagnostic::new(message).into());
        }
    }
    instrumentation.measure("Verifier", || tosa_dialect::verify(module))?;
    if arguments.input.verify_roundtrip {
        verify_roundtrip(module)?;
    }
    module.checkpoint();
    Ok(pipeline.run_instrumented(module, instrumentation)?)
}

/// Adds a note with the op of `module` that each of `errors` points to.
fn add_op_notes(errors: Vec<Diagnostic>, module: &Module) -> Vec<Diagnostic> {
    let describe = print::op_describer(module.root());
    // The ops that an upgrade or a pass inserts share the offset of the op that follows them.
    let ops: HashMap<_, _> =
        module.root().walk().filter_map(|op| Some((op.location().offset?, op))).collect();
    let add_note = |error: Diagnostic| match error.offset.and_then(|offset| ops.get(&offset)) {
        Some(&op) => error.with_note(None, format!("see current operation: {}", describe(op))),
        None => error,
    };
    errors.into_iter().map(add_note).collect()
}
