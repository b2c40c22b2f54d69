//! Any program runs or returns an error, on the optimized and on the reference kernels. If it has only
//! integers, both give the same results.

#![no_main]

mod mutate;

use tosa_dialect::Module;
use tosa_exec::{Backend, Error, Model, Options, Tensor, TensorInfo};
use tosa_parser::Source;

/// Small enough that no inference takes long.
const MEMORY_LIMIT: usize = 256 << 10;

fn run_module(module: Module, seed: &[u8], backend: Backend) -> Result<Vec<Tensor>, Error> {
    let function = module.functions().last().and_then(|last| Some(last.symbol_name()?.to_owned()));
    let limits = Options { memory_limit: MEMORY_LIMIT, loop_limit: 20, ..Options::default() };
    let model = Model::new(module, Options { function, backend, threads: 1, ..limits })?;
    let shape =
        |info: &TensorInfo| info.shape.iter().flatten().map(|size| size.unwrap_or(2)).collect();
    let shapes: Vec<Vec<usize>> = model.inputs().iter().map(shape).collect();
    let mut session = model.session()?;
    session.set_shapes(&shapes)?;
    for index in 0..shapes.len() {
        let mut input = session.input_mut(index);
        let bytes = seed.iter().cycle();
        for (position, byte) in (0..input.view().count()).zip(bytes) {
            input.set(position, f64::from(byte % 8));
        }
    }
    session.infer()?;
    (0..model.outputs().len()).map(|index| Tensor::from_view(session.output(index))).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::new("input", bytes);
    let Ok(module) = tosa_parser::parse(&source, &tosa_parser::Options::default()) else { return };
    if tosa_dialect::verify(&module).is_err() {
        return;
    }
    let outcomes = [Backend::Direct, Backend::Reference]
        .map(|backend| run_module(module.clone(), bytes, backend));
    let mut values = module.root().walk().flat_map(|op| op.operands().chain(op.results()));
    match outcomes {
        [Ok(optimized), Ok(reference)] => {
            assert!(optimized == reference || values.any(|value| value.element().is_float()))
        }
        outcomes => assert!(
            outcomes
                .iter()
                .filter_map(|outcome| outcome.as_ref().err())
                .all(|error| !error.diagnostics().is_empty())
        ),
    }
});
