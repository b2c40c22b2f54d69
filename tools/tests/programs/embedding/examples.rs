//! Builds and runs everything in `examples/`.

use super::{
    create_command, create_tosa_opt_command, get_example_models, get_repository_root, is_installed,
    run_successfully,
};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn create_cargo_command(directory: &Path, subcommand: &str) -> Command {
    let mut cargo = create_command(env!("CARGO"), directory);
    cargo.args([subcommand, "--quiet", "--offline", "--target-dir=target"]);
    cargo
}

/// Preserves the timestamp of an unchanged file, so that Cargo does not rebuild it.
fn write_if_changed(path: &Path, contents: &[u8]) {
    if fs::read(path).ok().as_deref() != Some(contents) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
}

/// Copies the examples with the workspace's lock file, so that they build offline.
fn copy_examples() -> PathBuf {
    let (original, copy) = (
        get_repository_root().join("examples"),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("examples"),
    );
    let sources = walkdir::WalkDir::new(&original)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target");
    for entry in sources.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let mut contents = fs::read(entry.path()).unwrap();
        if entry.file_name() == "Cargo.toml" {
            let library = format!("{:?}", env!("CARGO_MANIFEST_DIR"));
            contents =
                String::from_utf8(contents).unwrap().replace(r#""../tools""#, &library).into();
        }
        write_if_changed(&copy.join(entry.path().strip_prefix(&original).unwrap()), &contents);
    }
    fs::copy(get_repository_root().join("Cargo.lock"), copy.join("Cargo.lock")).unwrap();
    copy
}

#[test]
fn the_rust_examples_run() {
    let examples = copy_examples();
    run_successfully(&mut create_cargo_command(&examples, "build"));
    let run = |name: &str| {
        run_successfully(&mut create_command(examples.join("target/debug").join(name), &examples))
    };
    assert_eq!(run("library"), "one row: [1.0]\nfour rows: [0.0, 1.0, 1.0, 0.0]\n");
    assert_eq!(run("user-kernel"), "closure: [4]\nmethod: [4]\n");
    assert_eq!(
        run("build-script"),
        "inline: 1, scores: [5.0, 9.0]\nxor: Some([1.0])\n\
         nand: no model has that name; the known names are [\"policy\", \"xor\"]\n"
    );
    check_custom_pass(&examples);
}

fn check_custom_pass(examples: &Path) {
    run_successfully(create_cargo_command(examples, "build").arg("--package=custom-pass"));
    let run = |flag: &str| {
        let mut command = create_command(examples.join("target/debug/custom-pass"), examples);
        run_successfully(command.args(["custom-pass/model.mlir", flag]))
    };
    let output = run("--expand-tanh");
    assert!(output.contains("tosa.sigmoid") && !output.contains("tosa.tanh"), "{output}");
    assert_eq!(run("--pass-pipeline=builtin.module(func.func(expand-tanh, cse))"), output);
    assert!(run("--help").contains("Compute tanh with sigmoid"));

    let read = |path: &str| fs::read_to_string(get_repository_root().join(path)).unwrap();
    let source = read("examples/custom-pass/src/main.rs");
    for block in read("docs/writing-passes.md").split("```rust").skip(1) {
        let code = block.split("```").next().unwrap();
        assert!(source.contains(code), "the example does not contain:{code}");
    }
}

/// A build configuration of a generated crate.
struct BuildConfig {
    cargo_flags: &'static [&'static str],
    /// The subdirectory of `target` that receives the library.
    profile_directory: &'static str,
}

const WITH_STD: BuildConfig = BuildConfig { cargo_flags: &[], profile_directory: "debug" };
const BARE: BuildConfig = BuildConfig {
    cargo_flags: &["--profile=bare", "--no-default-features"],
    profile_directory: "bare",
};

/// Builds the crate `name` from the directory `models`, and links `examples/c/{source}` against it.
fn build_c_program(
    directory: &Path,
    models: &Path,
    name: &str,
    BuildConfig { cargo_flags, profile_directory }: BuildConfig,
    source: &str,
) -> Option<Command> {
    let library = directory.join(name);
    run_successfully(create_tosa_opt_command(directory).arg(models).args([
        "--emit-crate",
        "-o",
        name,
    ]));
    run_successfully(create_cargo_command(&library, "build").args(cargo_flags));
    let compiler = if source.ends_with(".cpp") { "c++" } else { "cc" };
    is_installed(compiler).then(|| {
        let files = [
            get_repository_root().join("examples/c").join(source),
            format!("target/{profile_directory}/lib{name}.a").into(),
        ];
        let flags = ["-Wall", "-Wextra", "-Werror", "-Iinclude", "-oprogram", "-pthread", "-ldl"];
        run_successfully(create_command(compiler, &library).args(files).args(flags));
        create_command(library.join("program"), directory)
    })
}

#[test]
fn a_cpp_program_runs_the_c_crate() {
    let directory = tempfile::tempdir().unwrap();
    if let Some(mut decide) =
        build_c_program(directory.path(), &get_example_models(), "policies", WITH_STD, "decide.cpp")
    {
        assert_eq!(
            run_successfully(&mut decide),
            "output inline: i32, rank 1\noutput scores: f32, rank 2\ninline: 1\n"
        );
        assert_eq!(
            decide.arg("nand").output().unwrap().stderr,
            b"no model is named nand; there are: policy xor\n"
        );
    }
}

#[test]
fn a_c_program_passes_a_kernel_to_a_crate_without_std() {
    let (directory, models) =
        (tempfile::tempdir().unwrap(), get_repository_root().join("examples/user-kernel/models"));
    if let Some(mut median) =
        build_c_program(directory.path(), &models, "medians", BARE, "median.c")
    {
        assert_eq!(
            run_successfully(&mut median),
            "step 0, \"sort\": a user kernel failed: no kernel of that name was given\n\
             median: 4\n\
             step 0, \"sort\": a user kernel failed: a value is negative\n"
        );
    }
}
