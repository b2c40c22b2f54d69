//! Generated Rust and C expose the scales and zero points of a model.

use super::{
    create_command, create_tosa_opt_command, get_repository_root, is_installed, run_successfully,
};
use std::fs;

const RUST_PROGRAM: &str = r#"
mod models { include!("shift/src/models.rs"); }
use models::shift::{ARENA_BYTES, Inputs, Model, NETWORK, Outputs};

fn main() {
    assert_eq!(NETWORK.inputs()[0].quantization, Some(Inputs::X_QUANTIZATION));
    let mut model = Model::new(vec![0; ARENA_BYTES]);
    Inputs::X_QUANTIZATION.quantize_slice(&[1.0, -1.0, 0.5, 7.4], model.inputs().x);
    println!("{:?}", model.run().unwrap().sum.map(|sum| Outputs::SUM_QUANTIZATION.dequantize(sum)));
}"#;

const C_PROGRAM: &str = r#"
#include "shift.h"
#include <stdio.h>

int main(void) {
    static char memory[1 << 16];
    float values[] = {1, -1, 0.5, 7.4};
    shift_model *model = shift_open("shift", 1, memory, sizeof memory);
    shift_tensor x;
    if (!shift_input_at(model, 0, &x) || shift_quantize_input(model, "x", values, 3)) return 1;
    if (!shift_quantize_input(model, "x", values, 4) || shift_run(model)) return 2;
    if (!shift_dequantize_output(model, "sum", values, 4)) return 3;
    printf("%g %d: %g %g\n", x.scale, (int)x.zero_point, values[0], values[3]);
}"#;

#[test]
fn generated_code_quantizes_inputs_and_dequantizes_outputs() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let run = |line: &str| {
        let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
        run_successfully(create_command(program, directory).args(arguments.split_whitespace()))
    };
    fs::create_dir(directory.join("models")).unwrap();
    let fixture = get_repository_root().join("tests/tflite/fixtures/signatures.tflite");
    fs::copy(fixture, directory.join("models/shift.tflite")).unwrap();
    let flags = ["models", "--function=shift", "--emit-crate", "-o", "shift"];
    run_successfully(create_tosa_opt_command(directory).args(flags));

    fs::write(directory.join("main.rs"), RUST_PROGRAM).unwrap();
    run("rustc --edition=2024 -Dwarnings main.rs");
    assert_eq!(
        run_successfully(&mut create_command(directory.join("main"), directory)),
        "[1.0, 0.0, 2.5, 10.5]\n"
    );

    let header = fs::read_to_string(directory.join("shift/include/shift.h")).unwrap();
    assert!(header.contains(r#"output "sum": 1x4xi8, scale 0.25, zero point 10"#), "{header}");
    if cfg!(target_os = "linux") && is_installed("cc") {
        fs::write(directory.join("main.c"), C_PROGRAM).unwrap();
        run(
            r#"rustc --edition=2024 -Dwarnings --crate-type=staticlib --cfg=feature="std" shift/src/lib.rs -o shift.a"#,
        );
        run("cc -Wall -Werror -Ishift/include main.c shift.a -o main");
        assert_eq!(
            run_successfully(&mut create_command(directory.join("main"), directory)),
            "0.5 -3: 1 10.5\n"
        );
    }
}
