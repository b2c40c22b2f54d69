//! Tests of models and sessions through the public API.

mod allocation;
mod bools;
mod control;
mod errors;
mod faults;
mod feedback;
mod floats;
#[cfg(unix)]
mod guard_pages;
mod shapes;
mod strict;

use tosa_exec::{Backend, Error, Model, Options, Session, Tensor};
use tosa_parser::Source;

fn load_model_with(text: &str, options: Options) -> Result<Model, Error> {
    let module = tosa_parser::parse(&Source::new("test", text), &Default::default()).unwrap();
    tosa_dialect::verify(&module).unwrap();
    Model::new(module, options)
}

fn load_model(text: &str) -> Model {
    load_model_with(text, Options::default()).unwrap()
}

/// Creates a session on each back end that needs no compiler.
fn create_sessions(text: &str) -> impl Iterator<Item = Session> {
    let create_session =
        |backend| load_model_with(text, Options { backend, ..Options::default() })?.session();
    [Backend::Direct, Backend::ReferenceKernels, Backend::Reference]
        .map(create_session)
        .into_iter()
        .map(Result::unwrap)
}

fn create_vector(values: &[i32]) -> Tensor {
    Tensor::new(&[values.len()], values).unwrap()
}

/// Runs a model whose inputs and outputs are vectors of `i32`.
fn run_vectors(session: &mut Session, inputs: &[&[i32]]) -> Vec<Vec<i32>> {
    let inputs: Vec<_> = inputs.iter().map(|values| create_vector(values)).collect();
    let outputs = session.run(&inputs).unwrap();
    outputs.iter().map(|output| output.values().unwrap().to_vec()).collect()
}
