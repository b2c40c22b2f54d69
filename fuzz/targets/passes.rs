//! Each pass, graph renderer and writer takes any verified program without a panic. Rewrites keep it
//! valid.

#![no_main]

mod mutate;

use tosa_dialect::{Module, verify};
use tosa_parser::{Options, Source, parse, to_flatbuffer};
use tosa_passes::{GraphvizOptions, Pipeline};

/// These keep a program valid, unless its dynamic sizes hide a shape mismatch.
const REWRITES: &[(&str, &str)] = &[
    ("canonicalize", ""),
    ("cse", ""),
    ("inline", ""),
    ("tosa-arith-const-to-tosa-const", ""),
    ("tosa-layerwise-constant-fold", ""),
    ("tosa-make-broadcastable", ""),
    ("tosa-optional-decompositions", ""),
    ("tosa-reduce-transposes", ""),
];

/// These may fail on an op that does not support the new type.
const TYPE_CONVERSIONS: &[(&str, &str)] = &[
    ("tosa-convert-integer-type-to-signless", ""),
    ("tosa-narrow-f64-to-f32", "aggressive-rewrite"),
    ("tosa-narrow-i64-to-i32", "aggressive-rewrite convert-function-boundaries"),
];

const INFERENCE: (&str, &str) =
    ("tosa-infer-shapes", "convert-function-boundaries fold-shape-expressions");

fn run_pass(module: &Module, &(flag, options): &(&str, &str)) -> Option<Module> {
    let (mut module, mut pipeline) = (module.clone(), Pipeline::default());
    pipeline.push(flag, options).unwrap();
    pipeline.set_verify_each(false);
    pipeline.run(&mut module).ok().map(|()| module)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = parse(&Source::new("input", bytes), &Options::default()) else { return };
    if verify(&module).is_err() {
        return;
    }
    let inferred = run_pass(&module, &INFERENCE).unwrap();
    let is_consistent =
        verify(&inferred).is_ok() && inferred.root().walk().all(|op| op.check_spec().is_ok());
    for pass in REWRITES {
        let outcome = verify(&run_pass(&module, pass).unwrap());
        assert!(outcome.is_ok() || !is_consistent, "after {}: {outcome:?}", pass.0);
    }
    for converted in TYPE_CONVERSIONS.iter().filter_map(|pass| run_pass(&module, pass)) {
        _ = verify(&converted);
    }
    assert!(tosa_passes::render_svg(&module).starts_with("<svg"));
    assert!(
        tosa_passes::render_graphviz(module.root(), GraphvizOptions::default())
            .starts_with("digraph")
    );

    // A .tosa file stores each element of a splat.
    let mut constants = module.root().walk().filter_map(|op| op.constant());
    if constants.all(|values| values.element_count() < 1 << 16) {
        for file in module.functions().filter_map(|function| to_flatbuffer(function).ok()) {
            _ = parse(&Source::new("written", file), &Options::default());
        }
    }
});
