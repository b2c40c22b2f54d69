//! The models in `tests/kernels` use every kernel of the runtime, and give the same bits as emitted
//! code and in the interpreter. Those in a subdirectory are emitted for the target of that name.
//!
//! A model must accept any finite inputs without a runtime error or a NaN result, because the
//! payload of a NaN depends on the compiler.

use super::{create_command, create_tosa_opt_command, get_repository_root, run_successfully};
use fastrand::Rng;
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use tosa_opt::{ElementType, Level, Options, Target, Tensor, TensorSpec};
use tosa_runtime::source::FILES;

/// Returns each target that has models, with their directory.
fn list_model_directories() -> impl Iterator<Item = (Target, PathBuf)> {
    let root = get_repository_root().join("tests/kernels");
    let directories = Target::ALL.iter().map(move |&target| match target {
        Target::GENERIC => (target, root.clone()),
        _ => (target, root.join(target.name())),
    });
    directories.filter(|(_, directory)| directory.is_dir())
}

/// Writes the registry `models.rs` of all `models`, and returns its text.
fn emit_registry(target: Target, models: &Path, directory: &Path) -> String {
    let flags =
        ["--emit-rust", "--emit-threads", "--emit-target", target.name(), "-o", "models.rs"];
    run_successfully(create_tosa_opt_command(directory).arg(models).args(flags));
    fs::read_to_string(directory.join("models.rs")).unwrap()
}

/// Returns the first capture group of each match of `pattern` in the runtime's source. The
/// reference kernels are excluded: one adapter runs them all, and it is a kernel itself.
fn search_runtime(pattern: &str) -> BTreeSet<&'static str> {
    let regex = Regex::new(pattern).unwrap();
    let files = FILES
        .iter()
        .filter(|(path, _)| !path.starts_with("reference/") || *path == "reference/adapter.rs");
    let matches = files.flat_map(|(_, text)| regex.captures_iter(text));
    let names = BTreeSet::from_iter(matches.map(|captures| captures.get(1).unwrap().as_str()));
    assert!(!names.is_empty(), "nothing in the runtime's source matches {pattern}");
    names
}

/// Returns the names of the kernels, microkernels, epilogues and fused operations.
fn find_kernel_names() -> BTreeSet<&'static str> {
    // Steps are emitted through `ToRust`, so each public trait that extends it is part of a step.
    let traits = Vec::from_iter(search_runtime(r"(?m)^pub trait (\w+):.*\bToRust\b")).join("|");
    let mut names = search_runtime(&format!(r"(?m)^impl\b.* (?:{traits}) for (\w+)"));
    names.extend(search_runtime(r"(?m)^\w+! ?[({]\s*(?:///.*\s*)*struct (\w+)"));
    names
}

fn sample_input(random: &mut Rng, spec: TensorSpec) -> Tensor {
    let element = spec.element;
    let mut sample_bits = || match element {
        ElementType::Bool => random.u64(..2),
        _ if element.is_float() => element.encode(4.0 * random.f64() - 2.0),
        _ => element.wrap(random.i64(..) >> if random.bool() { 0 } else { 50 }) as u64,
    };
    let sample_bytes = |_| sample_bits().to_le_bytes().into_iter().take(element.size());
    let bytes = Vec::from_iter((0..spec.count()).flat_map(sample_bytes));
    Tensor::from_bytes(spec, &bytes).unwrap()
}

/// Writes random inputs for the model at `path`, and returns the name and the expected contents of
/// each file that `run_models.rs` writes for it.
fn run_interpreter(target: Target, path: &Path, directory: &Path) -> Vec<(String, Tensor)> {
    let model_name = path.file_stem().unwrap().to_str().unwrap();
    let (mut random, mut inputs) = (Rng::with_seed(0), Vec::new());
    for (index, input) in tosa_opt::load(path).unwrap().inputs().iter().enumerate() {
        let spec = TensorSpec { element: input.element, shape: input.fixed_shape().unwrap() };
        let tensor = sample_input(&mut random, spec);
        fs::write(directory.join(format!("{model_name}.{index}.input")), tensor.bytes()).unwrap();
        inputs.push(tensor);
    }
    let mut files = Vec::new();
    for level in Level::available() {
        let options = Options { level, threads: 1, target: Some(target), ..Options::default() };
        let mut session = tosa_opt::load_with(path, options).unwrap().session().unwrap();
        session.run(&inputs).unwrap();
        for (index, output) in session.run(&inputs).unwrap().into_iter().enumerate() {
            files.push((format!("{model_name}.{}.{index}.output", level.name()), output));
        }
    }
    files
}

#[test]
fn models_use_every_kernel() {
    let directory = tempfile::tempdir().unwrap();
    let mut models = String::new();
    for (target, model_directory) in list_model_directories() {
        let registry = emit_registry(target, &model_directory, directory.path());
        models += registry.split_once("\nmod tosa_kernels {").unwrap().0;
    }
    let code = models.lines().filter_map(|line| line.split("//").next());
    let identifiers =
        BTreeSet::from_iter(code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())));
    let kernel_names = find_kernel_names();
    let unused = Vec::from_iter(kernel_names.difference(&identifiers).copied());
    assert!(unused.is_empty(), "no model in tests/kernels uses the kernels {unused:?}");
}

#[test]
fn emitted_kernels_match_the_interpreter_bit_for_bit() {
    list_model_directories().for_each(|(target, models)| check_emitted_models(target, &models));
}

fn check_emitted_models(target: Target, models: &Path) {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    emit_registry(target, models, directory);
    fs::write(directory.join("run_models.rs"), include_str!("fixtures/run_models.rs")).unwrap();
    let paths = models.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let models = paths.filter(|path| path.extension().is_some_and(|name| name == "mlir"));
    let expected_files =
        Vec::from_iter(models.flat_map(|path| run_interpreter(target, &path, directory)));

    // An unoptimized build compiles fastest and has debug assertions, but needs large stacks.
    run_successfully(create_command("rustc", directory).args([
        "--edition=2024",
        "-Dwarnings",
        "run_models.rs",
    ]));
    run_successfully(
        create_command(directory.join("run_models"), directory).env("RUST_MIN_STACK", "67108864"),
    );

    for (name, expected) in expected_files {
        let actual = match fs::read(directory.join(&name)) {
            // The file has no kernels for that instruction set.
            Err(_) if target != Target::GENERIC && !name.contains(".portable.") => continue,
            actual => actual.unwrap(),
        };
        assert_eq!(actual.len(), expected.bytes().len(), "{name}");
        let mismatch = actual.iter().zip(expected.bytes()).position(|(left, right)| left != right);
        assert_eq!(mismatch, None, "byte offset of the first mismatch in {name}");
    }
}
