//! Kernels that `--plugin` loads.

use std::path::Path;
use std::process::Command;

use super::ModelDirectory;

const PLUGIN: &str = "--plugin=mlp.plugin";

fn assert_succeeds(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

#[test]
fn the_example_plugin_runs_a_layer_and_reports_errors() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/plugin");
    let directory = ModelDirectory::with_model(std::fs::read(example.join("model.mlir")).unwrap());
    let input = "--input=1x2x3xf32=[1 2 3][-1 -2 -3]";
    let result = "1x2x4xf32=[[196 0 9 0][0 36 0 1]]\n";
    assert!(directory.get_stdout(&[input]).ends_with(result));

    let build = ["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "-o", "mlp.plugin"];
    assert_succeeds(
        Command::new("rustc").current_dir(&directory.0).args(build).arg(example.join("mlp.rs")),
    );
    let model = directory.0.path().join("model.mlir");
    let mut outline = Command::new(env!("CARGO_BIN_EXE_tosa-opt"));
    outline.current_dir(&example).args(["--tosa-outline=patterns.mlir", "model.mlir", "-o"]);
    assert_succeeds(outline.arg(model));
    for backend in ["--backend=direct", "--backend=reference", "--backend=rust"] {
        let printed = directory.get_stdout(&[input, PLUGIN, backend]);
        assert!(printed.starts_with("EXEC @main\n[Plugin]: M = 2, N = 4, K = 3, doRelu = 1\n"));
        assert!(printed.ends_with(result));
    }
    directory.assert_rejected(&[input], "needs a kernel named \"mlp_external\"");
    directory
        .assert_rejected(&[input, "--plugin=model.mlir"], "cannot load the plug-in 'model.mlir'");

    directory.write(
        "model.mlir",
        r#"func.func @main(%x: tensor<2xi8>) -> tensor<2xi8> {
          %y = tosa.custom %x {operator_name = "mlp_external", domain_name = "", implementation_attrs = ""}
            : (tensor<2xi8>) -> tensor<2xi8>
          return %y : tensor<2xi8>
        }"#,
    );
    directory
        .assert_rejected(&["--input=2xi8", PLUGIN], "\"mlp_external\" failed: expected 1xMxKxf32");
}
