//! A file that the command line does not name is replaced only if it was generated.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{
    assert_succeeds, create_model_directory, format_model, list_names, tosa_opt, tosa_run,
};

const EMIT_RUST: &[&str] = &["--emit-rust", "-o", "model.rs"];

/// Writes `content` to `path`, and asserts that `command` fails and leaves it unchanged.
#[track_caller]
fn assert_preserved(mut command: Command, path: &Path, content: &[u8]) {
    fs::write(path, content).unwrap();
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && errors.contains("was not generated"), "{errors}");
    assert!(fs::read(path).unwrap() == content);
}

#[test]
fn a_foreign_weights_file_is_preserved() {
    let directory = create_model_directory();
    let (directory, weights) = (directory.path(), directory.path().join("model.weights"));
    assert_preserved(tosa_opt(directory, EMIT_RUST), &weights, b"foreign");
    assert_eq!(list_names(directory), ["model.mlir", "model.weights"]);

    // A generated module next to it does not mark it as generated, even if the size matches.
    fs::remove_file(&weights).unwrap();
    assert_succeeds(tosa_opt(directory, EMIT_RUST));
    let zeros = vec![0; fs::read(&weights).unwrap().len()];
    assert_preserved(tosa_opt(directory, EMIT_RUST), &weights, &zeros);
}

#[test]
fn generated_weights_are_replaced_without_their_module() {
    let directory = create_model_directory();
    let directory = directory.path();
    assert_succeeds(tosa_opt(directory, EMIT_RUST));
    let old_weights = fs::read(directory.join("model.weights")).unwrap();
    fs::remove_file(directory.join("model.rs")).unwrap();
    fs::write(directory.join("model.mlir"), format_model(2)).unwrap();
    assert_succeeds(tosa_opt(directory, EMIT_RUST));
    assert!(fs::read(directory.join("model.weights")).unwrap() != old_weights);
}

#[test]
fn weights_without_a_trailer_are_replaced_if_a_generated_module_declares_them() {
    let directory = create_model_directory();
    let (directory, weights) = (directory.path(), directory.path().join("model.weights"));
    let module = format!(
        "// {} 0.1.0.\n    const BYTES: &[u8; 256] = include_bytes!(\"model.weights\");\n",
        tosa_emit::GENERATED
    );
    fs::write(directory.join("model.rs"), module).unwrap();
    assert_preserved(tosa_opt(directory, EMIT_RUST), &weights, &[0; 255]);
    fs::write(&weights, [[1; 128], [0; 128]].concat()).unwrap();
    assert_succeeds(tosa_opt(directory, EMIT_RUST));
}

#[test]
fn foreign_files_in_a_crate_are_preserved() {
    let directory = create_model_directory();
    let directory = directory.path();
    let emit_crate = || tosa_opt(directory, &["--emit-crate", "-o", "output"]);
    assert_succeeds(emit_crate());
    let sources = directory.join("output/src");
    let weights = list_names(&sources).into_iter().find(|name| name.ends_with(".weights")).unwrap();
    let mention = format!("// This is not {}.\n", tosa_emit::GENERATED);
    for (name, content) in [(&*weights, "foreign"), ("lib.rs", ""), ("exports.rs", &mention)] {
        let generated = fs::read(sources.join(name)).unwrap();
        assert_preserved(emit_crate(), &sources.join(name), content.as_bytes());
        fs::write(sources.join(name), generated).unwrap();
    }
    assert_succeeds(emit_crate());
}

#[test]
#[cfg(unix)]
fn a_dangling_link_in_place_of_the_weights_is_preserved() {
    let directory = create_model_directory();
    let weights = directory.path().join("model.weights");
    std::os::unix::fs::symlink("missing", &weights).unwrap();
    assert_eq!(tosa_opt(directory.path(), EMIT_RUST).output().unwrap().status.code(), Some(1));
    assert_eq!(fs::read_link(weights).unwrap(), Path::new("missing"));
}

#[test]
fn intermediates_replace_only_intermediates() {
    let directory = create_model_directory();
    let (directory, steps) = (directory.path(), directory.path().join("steps"));
    let save =
        |input| tosa_run(directory, &[input, "--save-intermediates=steps", "--output=@out.npy"]);
    assert_succeeds(save("--input=1x1xi32=1"));
    let path = steps.join(list_names(&steps).pop().unwrap());
    assert_succeeds(save("--input=1x1xi32=2"));
    let expectation = format!("--expected_output=@{}", path.display());
    assert_succeeds(tosa_run(directory, &["--input=1x1xi32=2", &expectation]));

    let array = fs::read(directory.join("out.npy")).unwrap();
    assert_preserved(save("--input=1x1xi32=3"), &path, b"foreign");
    assert_preserved(save("--input=1x1xi32=3"), &path, &array);
    // Without the marker, only an equal array is replaced.
    assert_succeeds(save("--input=1x1xi32=2"));
}

#[test]
fn a_build_script_preserves_a_foreign_module() {
    if crate::subprocess::rerun_test_alone(|command, directory| command.env("OUT_DIR", directory)) {
        return;
    }
    let models = create_model_directory();
    let module = Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("models.rs");
    tosa_opt::compile_models(&models).unwrap();
    tosa_opt::compile_models(&models).unwrap();
    fs::write(&module, "foreign").unwrap();
    let error = format!("{:#}", tosa_opt::compile_models(&models).unwrap_err());
    assert!(error.contains("was not generated"), "{error}");
    assert_eq!(fs::read(module).unwrap(), b"foreign");
}
