//! Each operator gives the results of LiteRT's reference kernels.

use tosa_opt::dialect::validate::{Checks, full_target, validate};
use tosa_opt::dialect::{Module, Op};
use tosa_opt::{Backend, Model, Options, Source, Tensor};

use crate::open_all;

/// The number of inferences that gave the expected results.
const INFERENCE_COUNT: usize = 3;

fn list_variants(module: &Module) -> impl Iterator<Item = &str> {
    module.functions().filter_map(Op::symbol_name).filter(|name| !name.ends_with(".data"))
}

fn create_model(module: &Module, function: &str, backend: Backend) -> Model {
    let options =
        Options { function: Some(function.into()), backend, threads: 1, ..Options::default() };
    Model::new(module.clone(), options).unwrap_or_else(|error| panic!("@{function}: {error}"))
}

fn read_numbers(tensor: &Tensor) -> Vec<f64> {
    (0..tensor.spec().count()).map(|index| tensor.view().get(index)).collect()
}

/// The function `{variant}.data` returns the inputs, the expected outputs and their tolerances.
fn check_variant(module: &Module, name: &str, variant: &str, backend: Backend) {
    let data = create_model(module, &format!("{variant}.data"), Backend::Reference);
    let mut data = data.session().unwrap().run(&[]).unwrap();
    let (tolerances, model) =
        (read_numbers(&data.pop().unwrap()), create_model(module, variant, backend));
    let (inputs, expected) = data.split_at(model.inputs().len());
    let mut session = model.session().unwrap();
    let outputs =
        (0..INFERENCE_COUNT).map(|_| session.run(inputs).unwrap()).fold(Vec::new(), |_, last| last);
    assert_eq!(outputs.len(), expected.len(), "{name} @{variant}");
    for (index, (actual, expected)) in outputs.iter().zip(expected).enumerate() {
        assert_eq!(actual.spec(), expected.spec(), "{name} @{variant}, output {index}");
        for (actual, expected) in read_numbers(actual).into_iter().zip(read_numbers(expected)) {
            let is_close = (actual - expected).abs() <= tolerances[index];
            assert!(is_close, "{name} @{variant}, output {index}: {actual}, expected {expected}");
        }
    }
}

#[test]
fn results_equal_those_of_litert() {
    for source in open_all("cases") {
        let module = tosa_opt::parse(&source).unwrap();
        for variant in list_variants(&module) {
            check_variant(&module, source.name(), variant, Backend::Direct);
        }
    }
}

#[test]
fn printed_text_gives_the_same_results_with_reference_kernels() {
    for source in open_all("cases") {
        let text = tosa_opt::parse(&source).unwrap().to_string();
        let module = tosa_opt::parse(&Source::new("printed", text)).unwrap();
        for variant in list_variants(&module) {
            check_variant(&module, source.name(), variant, Backend::Reference);
        }
    }
}

#[test]
fn f32_and_int8_models_are_strictly_valid() {
    for source in open_all("cases") {
        let module = tosa_opt::parse(&source).unwrap();
        for function in ["f32", "i8"].into_iter().filter_map(|name| module.function(name)) {
            let result = validate(function, &full_target(), Checks::STRICT);
            assert!(result.is_ok(), "{}: {result:?}", source.name());
        }
    }
}
