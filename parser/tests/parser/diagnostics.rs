//! The rendering of diagnostics.

use insta::assert_snapshot;

use crate::reprint;

#[test]
fn an_operand_is_underlined_and_its_definition_shown() {
    let text = "func.func @f(%left: tensor<2xf32>, %right: tensor<3xf32>) {
  %0 = tosa.add %left, %right : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}";
    assert_snapshot!(reprint(text).unwrap_err());
}

#[test]
fn long_line_is_truncated_around_the_error() {
    let digits = "00".repeat(50_000);
    let text = format!("#w = dense<\"0x{digits}ZZ{digits}\"> : tensor<100001xi8>");
    assert_snapshot!(reprint(text).unwrap_err());
}

#[test]
fn unexpected_end_of_file_is_reported_after_the_last_token() {
    assert_snapshot!(reprint("func.func @f() {\n\treturn\n\n\n").unwrap_err());
}

#[test]
fn every_kind_of_line_end_counts_once() {
    let text = "module {\n\n  nonsense\n}";
    for end in ["\r\n", "\r"] {
        assert_eq!(reprint(text.replace('\n', end)), reprint(text));
    }
}

#[test]
fn control_characters_are_not_echoed() {
    assert!(!reprint("\x1B[2J").unwrap_err().contains('\x1B'));
}

#[test]
fn unsupported_formats_are_identified() {
    let files: [(&[u8], &str); 4] = [
        (b"\x93NUMPY\x01\0", "NumPy array"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x1C\0\0\0TFL3", "malformed .tflite file"),
        (b"\x08\x07\x12\x07pytorch", "ONNX model; convert it with `torch-mlir-import-onnx`"),
    ];
    for (bytes, kind) in files {
        let error = reprint(bytes).unwrap_err();
        assert!(error.contains(kind) && error.lines().count() == 1, "{error}");
    }
}
