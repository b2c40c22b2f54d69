//! File encodings, line endings and large files.

use tosa_parser::Source;

use crate::{read, reprint};

const CLEAN: &str = "// café
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32> // done
  return %0 : tensor<2xf32>
}
";

#[test]
fn encodings_and_line_ends_change_nothing() {
    let with_bom = format!("\u{FEFF}{CLEAN}");
    let variants: [Vec<u8>; 8] = [
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace(' ', "\t").into(),
        CLEAN.trim_end().into(),
        with_bom.clone().into(),
        with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        CLEAN.chars().map(|latin_1| latin_1 as u8).collect(),
    ];
    let clean = reprint(CLEAN).unwrap();
    for variant in variants {
        assert_eq!(reprint(variant).as_ref(), Ok(&clean));
    }
}

#[test]
fn non_utf8_string_is_rejected() {
    let error = reprint(*b"#name = \"caf\xE9\"").unwrap_err();
    assert!(error.contains("this string is not UTF-8"), "{error}");
}

/// A module with a megabyte of `digits` in a constant, and again in a resource.
fn format_module_with_weights(digits: &str) -> String {
    let ty = format!("tensor<{}xi8>", digits.len() / 2);
    format!(
        "module attributes {{a.inline = dense<\"0x{digits}\"> : {ty}, a.shared = dense_resource<w> : {ty}}} {{
}}

{{-#
  dialect_resources: {{
    builtin: {{
      w: \"0x01000000{digits}\"
    }}
  }}
#-}}
"
    )
}

#[test]
fn the_weights_of_a_large_file_are_checked_and_printed() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut digits: String = (0..1 << 20).map(|_| random.digit(16)).collect();
    let reprint_file = |digits: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format_module_with_weights(digits)).unwrap();
        read(&Source::open(&file).unwrap()).map(|module| module.to_string())
    };
    assert!(reprint_file(&digits) == Ok(format_module_with_weights(&digits.to_uppercase())));
    digits.replace_range(500_000..500_001, "g");
    assert!(reprint_file(&digits).unwrap_err().contains("expected a hex digit"));
}

#[test]
fn lines_are_counted_past_the_weights() {
    let error =
        reprint(format_module_with_weights(&"01".repeat(1 << 14)) + "nonsense").unwrap_err();
    assert!(error.starts_with("in.mlir:11:1: "), "{error}");
}
