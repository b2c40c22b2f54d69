//! Creates the module and the options of a model from the source and the flags.

use tosa_dialect::validate::{Checks, get_full_target_of, validate};
use tosa_dialect::{Diagnostic, Module, SpecVersion};
use tosa_exec::{Backend, Options};
use tosa_opt::cli::CliError;
use tosa_parser::Source;

use crate::args::{self, ExecutionArgs};
use crate::plugin;

/// Parses and verifies `source`. With `strict`, also validates it against that `version` of TOSA.
pub fn parse_module(
    source: &Source,
    strict: bool,
    version: SpecVersion,
) -> Result<Module, Vec<Diagnostic>> {
    let module =
        tosa_parser::parse(source, &tosa_parser::Options { strict, ..Default::default() })?;
    tosa_dialect::verify(&module)?;
    if strict {
        validate(module.root(), &get_full_target_of(version), Checks::STRICT)?;
    }
    Ok(module)
}

pub fn build_options(args: &ExecutionArgs, strict: bool) -> Result<Options, CliError> {
    let defaults = Options::default();
    let options = Options {
        strict,
        function: args.function.as_ref().map(|name| name.trim_start_matches('@').to_owned()),
        threads: args.threads.map_or(defaults.threads, usize::from),
        level: args.simd.unwrap_or(defaults.level),
        backend: match args.backend {
            args::Backend::Direct => Backend::Direct,
            args::Backend::Rust => tosa_emit::rust_backend(),
            args::Backend::Reference => Backend::Reference,
        },
        memory_limit: args.memory_limit.saturating_mul(1 << 20),
        loop_limit: args.loop_limit,
        ..defaults
    };
    args.plugin.iter().try_fold(options, |options, path| {
        plugin::load_plugin(path, options).map_err(|error| {
            CliError::new(format_args!("cannot load the plug-in '{}': {error}", path.display()))
        })
    })
}
