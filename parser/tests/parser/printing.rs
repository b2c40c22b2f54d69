//! The snapshots hold what `mlir-opt` 22 prints for the same input and flags.

use insta::assert_snapshot;
use tosa_dialect::print::{self, Options};
use tosa_dialect::{Attr, FloatType, Name};
use tosa_parser::Source;

use crate::{read, reprint};

const OPS: &str = include_str!("inputs/ops.mlir");
const ATTRIBUTES: &str = include_str!("inputs/attributes.mlir");

/// Prints `text` with `options`, and checks that the output parses to the same module.
fn print_round_trip(text: &str, options: Options) -> String {
    let module = read(&Source::new("<stdin>", text)).unwrap();
    let printed = print::to_string(&module, &options);
    assert_eq!(reprint(printed.clone()), Ok(module.to_string()));
    printed
}

#[test]
fn custom_form() {
    assert_snapshot!(print_round_trip(OPS, Options::default()));
}

#[test]
fn generic_form() {
    assert_snapshot!(print_round_trip(OPS, Options { generic: true, ..Options::default() }));
}

#[test]
fn locations() {
    assert_snapshot!(print_round_trip(OPS, Options { debug_info: true, ..Options::default() }));
}

#[test]
fn attributes() {
    assert_snapshot!(print_round_trip(ATTRIBUTES, Options::default()));
}

#[test]
fn floats_round_trip_bit_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    for ty in [FloatType::F64, FloatType::F32, FloatType::F16, FloatType::BF16, FloatType::F8E4M3FN]
    {
        let floats = (0..2000).map(|_| Attr::Float(random.u64(..) >> (64 - ty.width()), ty));
        let floats = Attr::Array(floats.collect());
        let text = format!("module attributes {{test.floats = {floats}}} {{}}");
        let module = read(&Source::new("floats", text)).unwrap();
        assert_eq!(module.root().attrs().get(Name::new("test.floats")), Some(&floats));
    }
}
