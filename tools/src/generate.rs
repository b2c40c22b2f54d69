//! Compiles a directory of models to Rust code, for build scripts.

use crate::inspect::format_module;
use crate::load::{create_file_error, locate_error, open_source, parse};
use crate::replacement::{Replacement, check_replaceable};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, io};
use tosa_dialect::Module;
use tosa_dialect::sort::sort;
use tosa_emit::{File, NamedPlan, Settings};
use tosa_exec::{Error, ErrorKind, Model, Options, Target};
use tosa_parser::Source;

const EXTENSIONS: [&str; 3] = ["mlir", "tosa", "tflite"];
/// A model file with this stem is named after its directory.
const DEFAULT_STEM: &str = "model";
const MODULE_NAME: &str = "models.rs";

/// For a build script: compiles the models in `directory` to `models.rs` in Cargo's `OUT_DIR`.
///
/// A model is a file `NAME.mlir` or `NAME/model.mlir`, or the same with `.tosa` or `.tflite`. The
/// generated module has a submodule for each, and `find`, which looks one up by name:
///
/// ```text
/// mod models {
///     include!(concat!(env!("OUT_DIR"), "/models.rs"));
/// }
/// ```
pub fn compile_models(directory: impl AsRef<Path>) -> Result<(), Error> {
    Generator::default().compile_models(directory)
}

/// [`compile_models`] with options.
#[derive(Clone, Debug, Default)]
pub struct Generator {
    /// The entry function of each model. By default `main`, or else the only public one.
    pub function: Option<String>,
    /// Whether to embed the thread pool, which needs `std`.
    pub threads: bool,
    /// The CPUs that the code is tuned for. By default [`Target::GENERIC`].
    pub target: Target,
}

impl Generator {
    /// See [`compile_models`].
    pub fn compile_models(&self, directory: impl AsRef<Path>) -> Result<(), Error> {
        let directory = directory.as_ref();
        let output_directory = env::var_os("OUT_DIR").map(PathBuf::from).ok_or_else(|| {
            create_directory_error(directory, "OUT_DIR is not set; call this from a build script")
        })?;
        println!("cargo::rerun-if-changed={}", directory.display());
        let mut plans = Vec::new();
        for (name, path) in find_models(directory)? {
            let source = open_source(&path)?;
            let plan = self.create_plan(&name, &source, parse(&source)?, false);
            plans.push(plan.map_err(|error| locate_error(&source, error))?);
        }
        let settings = self.create_settings(format!(
            "tosa_opt::compile_models({}) in build.rs",
            directory.display()
        ));
        let module = tosa_emit::emit_registry(
            &plans,
            &Settings { external_data_prefix: Some("models".into()), ..settings },
        );
        let mut replacements = Vec::new();
        for file in
            module.external_data_files.into_iter().chain([File::text(MODULE_NAME, module.text)])
        {
            let path = output_directory.join(&file.name);
            let write_file = || {
                check_replaceable(&path, || {
                    file.may_replace(&path, &output_directory.join(MODULE_NAME))
                })?;
                let (output, replacement) = Replacement::open(&path)?;
                file.write_to(output).map(|()| replacement)
            };
            replacements
                .extend(write_file().map_err(|error| create_file_error("write", &path, error))?);
        }
        Replacement::commit_all(&replacements)
            .map_err(|(path, error)| create_file_error("write", path, error))
    }

    /// Returns the Rust module for the model in `source`, called `name`, with its weights inline.
    pub fn emit_module(&self, name: &str, source: &Source) -> Result<String, Error> {
        let settings = self.create_settings(format!("tosa-opt {} --emit-rust", source.name()));
        format_module(source, &|module| {
            let plan = self.create_plan(name, source, module, false)?;
            Ok(tosa_emit::emit_module(&plan, &settings).text)
        })
    }

    pub(crate) fn create_plan(
        &self,
        name: &str,
        source: &Source,
        module: Module,
        strict: bool,
    ) -> Result<NamedPlan, Error> {
        Model::new(
            module,
            Options {
                function: self.function.clone(),
                strict,
                target: Some(self.target),
                ..Options::default()
            },
        )
        .and_then(|model| NamedPlan::new(name, source.name(), &model))
    }

    pub(crate) fn create_settings(&self, command: String) -> Settings {
        Settings { command, threads: self.threads, target: self.target, ..Settings::default() }
    }
}

/// Returns the path of each model in `directory`, by model name.
pub(crate) fn find_models(directory: &Path) -> Result<BTreeMap<String, PathBuf>, Error> {
    let mut paths = BTreeMap::new();
    for path in
        list_model_files(directory).map_err(|error| create_file_error("read", directory, error))?
    {
        let name = get_model_name(&path);
        if let Some(other) = paths.insert(name.clone(), path.clone()) {
            let (first, second) = (other.display(), path.display());
            let reason = format!("'{first}' and '{second}' have the same model name {name:?}");
            return Err(create_directory_error(directory, &reason));
        }
    }
    if paths.is_empty() {
        let reason =
            "the directory contains no NAME.mlir, NAME.tosa, NAME.tflite or NAME/model.mlir";
        return Err(create_directory_error(directory, reason));
    }
    Ok(paths)
}

fn create_directory_error(path: &Path, reason: &str) -> Error {
    ErrorKind::ModelDirectory { path: path.to_owned(), reason: reason.to_owned() }.into()
}

/// Skips hidden files, such as editor backups and macOS metadata, which have the same extensions.
fn list_model_files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in directory.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.is_dir() {
            let candidates =
                EXTENSIONS.map(|extension| path.join(DEFAULT_STEM).with_extension(extension));
            files.extend(candidates.into_iter().find(|candidate| candidate.is_file()));
        } else if EXTENSIONS.iter().any(|known| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(known))
        }) {
            files.push(path);
        }
    }
    sort(&mut files);
    Ok(files)
}

/// Returns `policy` for `policy.mlir` and for `policy/model.mlir`.
pub(crate) fn get_model_name(path: &Path) -> String {
    let stem = path.file_stem().filter(|&stem| stem != DEFAULT_STEM && stem != "-");
    let name = stem.or_else(|| path.parent()?.file_name());
    name.map_or_else(|| DEFAULT_STEM.to_owned(), |name| name.to_string_lossy().into_owned())
}
