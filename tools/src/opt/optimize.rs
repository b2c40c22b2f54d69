//! `tosa-opt` as a function from a program in memory to text.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use tosa_dialect::InternArena;
use tosa_exec::{Error, ErrorKind};
use tosa_parser::Source;
use tosa_passes::{PassRegistry, Pipeline};

use super::arguments::{Arguments, PROGRAM};
use super::command_line::parse_arguments;
use super::driver::{parse_and_transform, parse_patterns, register_passes_and_build_command};
use super::instrumentation::Instrumentation;
use super::output::Artifact;
use crate::cli::CliError;
use crate::load::{locate_error, open_source};

/// Returns the text that `tosa-opt` prints for `source` and `flags`.
///
/// ```
/// let text = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
///   %0 = tosa.identity %x : (tensor<2xf32>) -> tensor<2xf32>
///   return %x : tensor<2xf32>
/// }";
/// let optimized = tosa_opt::optimize(&tosa_opt::Source::new("model.mlir", text), &["--cse".into()])?;
/// assert!(!optimized.contains("tosa.identity"));
/// # Ok::<(), tosa_opt::Error>(())
/// ```
///
/// Flags that select another input or output than these, such as `-o` and `--emit-crate`, are errors.
pub fn optimize(source: &Source, flags: &[OsString]) -> Result<String, Error> {
    let transform = || {
        let (arguments, pipeline) = parse_flags(flags)?;
        let mut instrumentation = Instrumentation::new(&arguments);
        let range = 0..source.byte_count();
        let artifact =
            parse_and_transform(source, range, &arguments, &pipeline, &mut instrumentation)
                .and_then(|module| Artifact::new(module, &arguments))
                .map_err(|diagnostics| locate_error(source, diagnostics))?;
        let mut text = Vec::new();
        artifact.write_to(&mut text, &arguments)?;
        if let Err(CliError::Message(message)) = instrumentation.finish() {
            return Err(io::Error::other(message).into());
        }
        Ok(String::from_utf8(text).map_err(io::Error::other)?)
    };
    // SAFETY: `parse_flags` keeps the parser on this thread. The module and the pipeline are dropped
    // inside the arena, and the result holds no IR.
    unsafe { InternArena::new(None).enter(transform) }
}

fn parse_flags(flags: &[OsString]) -> Result<(Arguments, Pipeline), Error> {
    let mut registry = PassRegistry::default();
    let command = register_passes_and_build_command(&mut registry)
        .expect("the built-in passes have distinct names");
    let words = [&[PROGRAM.into()], flags].concat();
    let (mut arguments, mut pipeline) =
        parse_arguments(command, &registry, &words).map_err(|error| {
            ErrorKind::Flags(error.to_string().trim_start_matches("error: ").trim_end().to_owned())
        })?;
    if let Some(flag) = find_program_only_flag(&arguments) {
        return Err(ErrorKind::Flags(format!("only the program {PROGRAM} accepts {flag}")).into());
    }
    arguments.passes.mlir_disable_threading = true;
    pipeline.load_patterns(|path| {
        let source = open_source(path)?;
        parse_patterns(&source).map_err(|diagnostics| locate_error(&source, diagnostics))
    })?;
    Ok((arguments, pipeline))
}

fn find_program_only_flag(arguments: &Arguments) -> Option<&'static str> {
    let flags = [
        (arguments.file != Path::new("-"), "an input file"),
        (arguments.output != Path::new("-"), "-o"),
        (arguments.emit.is_enabled(), "--emit-rust, --emit-crate and --emit-tosa"),
        (arguments.input.split_input_file.is_some(), "--split-input-file"),
        (arguments.input.verify_diagnostics.is_some(), "--verify-diagnostics"),
        (arguments.passes.dump_pass_pipeline, "--dump-pass-pipeline"),
        (arguments.completions.is_some(), "--completions"),
        (arguments.list_passes, "--list-passes"),
    ];
    flags.into_iter().find_map(|(is_set, flag)| is_set.then_some(flag))
}
