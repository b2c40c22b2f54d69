//! Properties of generated Rust files and C crates.

use super::{
    create_command, create_tosa_opt_command, get_example_models, is_installed, run_successfully,
};
use std::fs;
use std::path::{Path, PathBuf};

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/embedding/fixtures").join(name)
}

fn run_emitter(directory: &Path, model: &Path, flags: &[&str]) -> String {
    run_successfully(create_tosa_opt_command(directory).arg(model).arg("--emit-rust").args(flags))
}

/// Writes a model that adds the constants 0, 1, 2, ... to its input. They take 1 MiB, which exceeds
/// the stack size in `program.rs`.
fn write_large_model(directory: &Path) -> PathBuf {
    let hex: String = (0..1_u32 << 18).map(|value| format!("{:08X}", value.swap_bytes())).collect();
    let ty = "tensor<262144xi32>";
    let text = format!(
        "func.func @main(%x: {ty}) -> {ty} {{
           %w = \"tosa.const\"() <{{values = dense<\"0x{hex}\"> : {ty}}}> : () -> {ty}
           %y = tosa.add %x, %w : ({ty}, {ty}) -> {ty}
           return %y : {ty}
         }}"
    );
    let path = directory.join("large.mlir");
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn emitted_code_builds_without_std_or_warnings() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    run_emitter(directory, &get_example_models(), &["-o", "registry.rs"]);
    run_emitter(directory, &get_fixture_path("names.mlir"), &["-o", "names.rs"]);
    run_emitter(
        directory,
        &get_fixture_path("stateful.mlir"),
        &["--emit-threads", "-o", "stateful.rs"],
    );
    let library = "//! Models.\n#![no_std]\n#![warn(missing_docs)]\n\n\
                   mod names;\nmod registry;\n\n/// Public.\npub mod stateful {\n    include!(\"stateful.rs\");\n}\n";
    fs::write(directory.join("lib.rs"), library).unwrap();

    let checker = if is_installed("clippy-driver") { "clippy-driver" } else { "rustc" };
    for edition in ["2015", "2018", "2021", "2024"] {
        run_successfully(create_command(checker, directory).args([
            "--edition",
            edition,
            "--crate-type=lib",
            "--emit=metadata",
            "-Dwarnings",
            "lib.rs",
        ]));
    }
    if is_installed("rustfmt") {
        run_successfully(create_command("rustfmt", directory).args([
            "--edition=2024",
            "--check",
            "lib.rs",
        ]));
    }
}

#[test]
fn steps_are_annotated_and_lines_are_wrapped() {
    let directory = tempfile::tempdir().unwrap();
    let text = run_emitter(directory.path(), &get_example_models().join("policy.mlir"), &[]);
    let model_lines: Vec<_> = text
        .lines()
        .skip_while(|&line| line != "mod tosa_model {")
        .take_while(|&line| line != "}")
        .collect();
    assert!(
        model_lines
            .iter()
            .any(|line| line.contains("run.step(&MATMUL") && line.contains("xf32 -> 1x"))
    );
    for line in model_lines {
        assert!(line.split(" // ").next().unwrap().len() <= 100, "{line}");
    }
}

#[test]
fn several_models_run_in_one_program() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    run_emitter(directory, &get_fixture_path("names.mlir"), &["-o", "names.rs"]);
    run_emitter(directory, &get_fixture_path("stateful.mlir"), &["-o", "stateful.rs"]);
    run_emitter(directory, &get_fixture_path("faults.mlir"), &["-o", "faults.rs"]);
    run_emitter(directory, &write_large_model(directory), &["--emit-threads", "-o", "large.rs"]);
    assert!(fs::metadata(directory.join("large.weights")).unwrap().len() >= 1 << 20);
    fs::copy(get_fixture_path("program.rs"), directory.join("program.rs")).unwrap();
    run_successfully(create_command("rustc", directory).args([
        "--edition=2021",
        "-Dwarnings",
        "program.rs",
    ]));
    assert_eq!(
        run_successfully(&mut create_command(directory.join("program"), directory)),
        "all passed\n"
    );
}

#[test]
fn standard_output_and_file_output_are_identical() {
    let directory = tempfile::tempdir().unwrap();
    let model = get_example_models().join("policy.mlir");
    run_emitter(directory.path(), &model, &["-o", "policy.rs"]);
    assert!(
        run_emitter(directory.path(), &model, &[])
            == fs::read_to_string(directory.path().join("policy.rs")).unwrap()
    );
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

#[test]
fn large_weights_are_inline_on_standard_output() {
    let directory = tempfile::tempdir().unwrap();
    let text = run_emitter(directory.path(), &write_large_model(directory.path()), &[]);
    assert!(text.contains(r"\xff\xff\x03\x00") && !text.contains("include_bytes!"));
}

#[test]
fn names_are_escaped_in_the_c_crate() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    run_successfully(
        create_tosa_opt_command(directory).arg(get_fixture_path("names.mlir")).args([
            "--emit-crate",
            "--emit-threads",
            "-o",
            "1 odd-name",
        ]),
    );
    let library = directory.join("1 odd-name");
    let checker = if is_installed("clippy-driver") { "clippy-driver" } else { "rustc" };
    let flags = [
        "--edition=2024",
        "--crate-type=lib",
        "--emit=metadata",
        "-Dwarnings",
        r#"--cfg=feature="std""#,
    ];
    run_successfully(create_command(checker, &library).args(flags).arg("src/lib.rs"));
    if is_installed("rustfmt") {
        run_successfully(create_command("rustfmt", &library).args([
            "--edition=2024",
            "--check",
            "src/lib.rs",
        ]));
    }
    if is_installed("cc") {
        let flags =
            ["-std=c99", "-Wall", "-Werror", "-fsyntax-only", "-xc", "include/tosa_1_odd_name.h"];
        run_successfully(create_command("cc", &library).args(flags));
    }
}

#[test]
fn a_crate_does_not_replace_handwritten_files() {
    let directory = tempfile::tempdir().unwrap();
    let run_emitter = || {
        let mut command = create_tosa_opt_command(directory.path());
        command.arg(get_example_models()).args(["--emit-crate", "-o", "models"]);
        command
    };
    run_successfully(&mut run_emitter());
    run_successfully(&mut run_emitter());
    let manifest = directory.path().join("models/Cargo.toml");
    fs::write(&manifest, "[package]\n").unwrap();
    assert_eq!(run_emitter().output().unwrap().status.code(), Some(1));
    assert_eq!(fs::read_to_string(manifest).unwrap(), "[package]\n");
}
