//! Parses the command line with LLVM's conventions, with a flag for each pass.

use std::collections::HashSet;
use std::ffi::OsString;
use tosa_dialect::sort::sort;

use clap::builder::PossibleValuesParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches};
use tosa_dialect::OpKind;
use tosa_passes::{OptionKind, PassDef, PassRegistry, Pipeline};

use super::arguments::Arguments;
use super::flatbuffer_passes::set_default_filenames;
use super::upstream_flags::is_upstream_flag;
use crate::cli::CliError;

/// Returns the arguments in `words`, which begin with the name of the program, and the pipeline that they specify.
pub fn parse_arguments(
    command: Command,
    registry: &PassRegistry,
    words: &[OsString],
) -> Result<(Arguments, Pipeline), clap::Error> {
    let words = normalize_flags(&command, words.iter().cloned());
    let matches = command
        .try_get_matches_from(words)
        .map_err(|error| explain_upstream_flag(error, registry))?;
    let arguments = Arguments::from_arg_matches(&matches)?;
    let text = arguments.passes.pass_pipeline.as_ref().map(|text| {
        // The parser keeps a top-level function in a module, even under `--no-implicit-module`.
        let is_for_function = arguments.input.no_implicit_module
            && text.trim_start().starts_with(OpKind::Func.name());
        if is_for_function { format!("{}({text})", OpKind::Module.name()) } else { text.clone() }
    });
    let mut pipeline = build_pipeline(registry, &matches, text.as_deref())
        .map_err(|message| clap::Error::raw(ErrorKind::InvalidValue, format!("{message}\n")))?;
    pipeline.set_strict(arguments.input.strict);
    pipeline.set_verify_each(arguments.passes.verify_each);
    set_default_filenames(&mut pipeline, &arguments.passes);
    Ok((arguments, pipeline))
}

/// Returns the definition of the command line, with a flag for each pass of `registry`.
pub fn build_command(registry: &PassRegistry) -> Result<Command, CliError> {
    let command = Arguments::command();
    let mut reserved = HashSet::from(["help", "version"]);
    for argument in command.get_arguments() {
        reserved.extend(argument.get_long());
        reserved.insert(argument.get_id().as_str());
    }
    reserved.extend(command.get_groups().map(|group| group.get_id().as_str()));
    let flags = registry.iter().map(|pass| pass.flag);
    if let Some(flag) = flags.clone().find(|flag| reserved.contains(flag)) {
        return Err(CliError::new(format_args!(
            "pass name '{flag}' is reserved by the command line"
        )));
    }
    let accept_passes =
        |argument: Arg| argument.value_parser(PossibleValuesParser::new(flags.clone()));
    Ok(command
        .mut_args(|argument| match argument.get_long() {
            Some("mlir-print-ir-before" | "mlir-print-ir-after") => accept_passes(argument),
            _ => argument,
        })
        .args(registry.iter().map(make_pass_flag)))
}

/// Returns the text of `--list-passes`.
pub fn list_passes(registry: &PassRegistry) -> String {
    let entries = registry.iter().map(|pass| {
        format!("  --{:38} -   {}\n", pass.flag, describe_pass(pass).replace('\n', "\n    "))
    });
    format!("Passes:\n{}", entries.collect::<String>())
}

/// Returns the summary of `pass`, and a line for each of its options.
fn describe_pass(pass: &PassDef) -> String {
    let mut help = pass.summary.to_owned();
    for option in pass.options {
        let value = match option.kind {
            OptionKind::Flag => String::new(),
            OptionKind::Int => "=N".to_owned(),
            OptionKind::Choice(words) => format!("={}", words.join("|")),
            OptionKind::Text => "=...".to_owned(),
            OptionKind::Path => "=FILE".to_owned(),
        };
        help += &format!("\n  {}{value}: {}", option.name, option.summary);
    }
    help
}

fn make_pass_flag(pass: &PassDef) -> Arg {
    Arg::new(pass.flag)
        .long(pass.flag)
        .help(describe_pass(pass))
        .help_heading("Passes")
        .action(ArgAction::Append)
        .value_name("OPTIONS")
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("")
}

/// Converts LLVM's spellings `-flag` and `--flag=false` to those that clap accepts.
fn normalize_flags(command: &Command, words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let is_switch = |name: &str| {
        let mut flags = command.get_arguments();
        flags.any(|flag| flag.get_long() == Some(name) && !flag.get_action().takes_values())
    };
    let mut flags_have_ended = false;
    let normalize = |word: OsString| {
        flags_have_ended |= word == "--";
        let flag = word.to_str().filter(|word| word.starts_with('-') && !flags_have_ended);
        let flag = flag.unwrap_or_default().trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        if name.len() < 2 || !name.starts_with(char::is_alphabetic) {
            return Some(word);
        }
        match value.to_ascii_lowercase().as_str() {
            "false" | "0" if is_switch(name) => None,
            "true" | "1" if is_switch(name) => Some(format!("--{name}").into()),
            _ => Some(format!("--{flag}").into()),
        }
    };
    words.filter_map(normalize).collect()
}

/// Replaces an unknown-flag `error` with a more specific one if only `mlir-opt` has the flag.
fn explain_upstream_flag(error: clap::Error, registry: &PassRegistry) -> clap::Error {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let name = flag.trim_start_matches('-');
    let message = match registry.find(name) {
        _ if error.kind() != ErrorKind::UnknownArgument => return error,
        _ if is_upstream_flag(name) => {
            format!("'--{name}' is a flag of mlir-opt that tosa-opt does not have")
        }
        Err(cause) if tosa_passes::is_upstream_pass(name) => cause.to_string(),
        _ => return error,
    };
    clap::Error::raw(ErrorKind::UnknownArgument, format!("{message}\n"))
}

fn build_pipeline(
    registry: &PassRegistry,
    matches: &ArgMatches,
    text: Option<&str>,
) -> Result<Pipeline, Box<dyn std::error::Error>> {
    let mut occurrences = Vec::new();
    for pass in registry.iter() {
        let indices = matches.indices_of(pass.flag).into_iter().flatten();
        let options = matches.get_many::<String>(pass.flag).into_iter().flatten();
        occurrences
            .extend(indices.zip(options).map(|(index, options)| (index, pass.flag, options)));
    }
    sort(&mut occurrences);
    if let (Some(_), Some((_, flag, _))) = (text, occurrences.first()) {
        return Err(format!(
            "--{flag} cannot be combined with --pass-pipeline; add the pass to the pipeline"
        )
        .into());
    }
    let mut pipeline = Pipeline::parse(registry, text.unwrap_or_default())?;
    for (_, flag, options) in occurrences {
        pipeline.push(flag, options)?;
    }
    Ok(pipeline)
}

#[cfg(test)]
mod tests {
    use tosa_passes::{Anchor, PassDef, PassRegistry};

    use super::{CliError, build_command};

    #[test]
    fn a_pass_cannot_take_the_name_of_another_flag() {
        static SUMMARY: PassDef = PassDef {
            flag: "summary",
            display_name: "Summary",
            summary: "Collides with --summary",
            anchor: Anchor::Any,
            options: &[],
            run: |_, _, _| Ok(()),
        };
        let mut registry = PassRegistry::default();
        assert!(build_command(&registry).is_ok());
        registry.register(&SUMMARY).unwrap();
        let error = build_command(&registry).unwrap_err();
        assert!(matches!(error, CliError::Message(text) if text.contains("'summary' is reserved")));
    }
}
