//! The flags of `tosa-opt` that generate code.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tosa_dialect::{Diagnostic, Module};
use tosa_emit::{File, NamedPlan, RustFile, Settings};
use tosa_exec::Target;
use tosa_parser::Source;

use super::error::{CliError, report_diagnostics};
use super::flatbuffer::write_flatbuffer;
use super::input::open_source;
use super::output::Output;
use crate::generate::{Generator, find_models, get_model_name};
use crate::replacement::check_replaceable;

/// The flags that select generated code instead of MLIR text.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Generating code")]
#[command(group(
    clap::ArgGroup::new("code")
        .args(["emit_rust", "emit_crate", "emit_tosa"])
        .conflicts_with_all(["split_input_file", "verify_diagnostics"])
))]
pub struct EmitArgs {
    /// Write the model as one Rust module that needs only `core`; for a directory of models, a registry
    #[arg(long)]
    emit_rust: bool,
    /// Write a crate with a C header to the directory -o DIR, from a model or a directory of models
    #[arg(long)]
    emit_crate: bool,
    /// Write the model as a .tosa flatbuffer
    #[arg(long, conflicts_with = "emit_threads")]
    emit_tosa: bool,
    /// Embed a thread pool in the generated code, which then needs `std`
    #[arg(long, requires = "code")]
    emit_threads: bool,
    /// The CPUs that the generated code, the plan or the summary is for
    #[arg(long, value_name = "NAME", default_value_t, conflicts_with = "emit_tosa")]
    #[arg(value_parser = PossibleValuesParser::new(Target::ALL.iter().map(Target::name)).try_map(|name| name.parse::<Target>()))]
    pub(crate) emit_target: Target,
    /// The function to compile or plan [default: main, or the only public one]
    #[arg(long, value_name = "NAME", requires = "uses_function")]
    pub(crate) function: Option<String>,
}

impl EmitArgs {
    /// Whether one of the `--emit-*` outputs is selected.
    pub fn is_enabled(&self) -> bool {
        self.emit_rust || self.emit_crate || self.emit_tosa
    }

    /// Generates code for the model or the directory of models at `input`. `read` parses each one
    /// and runs the pipeline on it. The code quotes the command line `words`.
    pub fn write_output(
        &self,
        input: &Path,
        output: &Path,
        strict: bool,
        words: &[OsString],
        mut read: impl FnMut(&Source) -> Result<Module, Vec<Diagnostic>>,
    ) -> Result<(), CliError> {
        if self.emit_tosa {
            return write_flatbuffer(input, output, self.function.as_deref(), strict, read);
        }
        let files = if input.is_dir() {
            find_models(input).map_err(|error| CliError::new(format_args!("{error:#}")))?
        } else {
            [(get_model_name(input), input.to_owned())].into()
        };
        let generator = Generator {
            function: self.function.clone(),
            threads: self.emit_threads,
            target: self.emit_target,
        };
        let mut plans = Vec::new();
        for (name, path) in files {
            let source = open_source(&path)?;
            let module =
                read(&source).map_err(|diagnostics| report_diagnostics(&source, &diagnostics))?;
            let plan = generator.create_plan(&name, &source, module, strict);
            plans.push(plan.map_err(|error| report_diagnostics(&source, &error.diagnostics()))?);
        }

        let mut settings = generator.create_settings(format_command_line(words, output));
        if self.emit_crate {
            return write_crate(&plans, &settings, output);
        }
        settings.external_data_prefix = get_external_data_prefix(output);
        let RustFile { text, external_data_files } = match input.is_dir() {
            true => tosa_emit::emit_registry(&plans, &settings),
            false => tosa_emit::emit_module(&plans[0], &settings),
        };
        let mut outputs = Vec::new();
        for file in &external_data_files {
            outputs.push(write_generated_file(file, &output.with_file_name(&file.name), output)?);
        }
        let mut module_output = Output::create(output)?;
        module_output.append(|out| out.write_all(text.as_bytes()))?;
        outputs.push(module_output);
        Output::commit_all(outputs)
    }
}

/// Returns `None` if `output` is a pipe, a device or a symbolic link: external data files are only
/// written next to a regular file.
fn get_external_data_prefix(output: &Path) -> Option<String> {
    let is_regular =
        output != "-" && !output.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
    let name = output.file_name()?.to_str().filter(|_| is_regular)?;
    Some(name.strip_suffix(".rs").unwrap_or(name).to_owned())
}

fn write_crate(plans: &[NamedPlan], settings: &Settings, directory: &Path) -> Result<(), CliError> {
    let Some(name) = directory.file_name().filter(|_| directory != "-") else {
        return Err(CliError::new("--emit-crate needs -o DIR; the crate is named after DIR"));
    };
    let files = tosa_emit::emit_c_crate(&name.to_string_lossy(), plans, settings);
    let module_path = directory.join("src/models.rs");
    // All files are checked first, so that an error creates no directory.
    for file in &files {
        let path = directory.join(&file.name);
        check_replaceable(&path, || file.may_replace(&path, &module_path))
            .map_err(|error| CliError::from_path_write(&path, &error))?;
    }
    for path in ["include", "src"].map(|name| directory.join(name)) {
        fs::create_dir_all(&path).map_err(|error| CliError::from_path_write(&path, &error))?;
    }
    let write_file =
        |file: &File| write_generated_file(file, &directory.join(&file.name), &module_path);
    Output::commit_all(files.iter().map(write_file).collect::<Result<Vec<_>, _>>()?)
}

/// Writes `file` without committing it, so that code and weights are replaced together.
fn write_generated_file(file: &File, path: &Path, module_path: &Path) -> Result<Output, CliError> {
    let mut output = Output::create_derived(path, || file.may_replace(path, module_path))?;
    output.append(|out| file.write_to(out))?;
    Ok(output)
}

/// Returns the command line without `-o`, so that the generated text does not depend on its path.
fn format_command_line(arguments: &[OsString], output: &Path) -> String {
    let mut words = vec!["tosa-opt".to_owned()];
    let mut arguments =
        arguments.iter().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    while let Some(argument) = arguments.next() {
        let flag = argument.strip_prefix('-').map(|flag| flag.trim_start_matches('-'));
        let attached_flag = flag.and_then(|flag| flag.strip_suffix(&*output.to_string_lossy()));
        match (flag, attached_flag) {
            (Some("o" | "output"), _) => _ = arguments.next(),
            (_, Some("o" | "o=" | "output=")) => {}
            _ => words.push(shlex::try_quote(&argument).unwrap_or_default().into_owned()),
        }
    }
    words.join(" ")
}
