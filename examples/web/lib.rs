//! Exports the emitted `model.rs` from a WebAssembly module. It serves any model; `model.js` calls it.

mod model;

type Model = model::Model<Vec<u8>>;

#[unsafe(no_mangle)]
extern "C" fn create_model() -> Box<Model> {
    Box::new(Model::new(vec![0; model::ARENA_BYTES]))
}

/// Returns the specification of tensor `index`, counting the inputs and then the outputs.
fn get_spec(index: usize) -> &'static model::Spec {
    let mut specs = model::NETWORK.inputs().iter().chain(model::NETWORK.outputs());
    specs.nth(index).expect("the model has that tensor")
}

#[unsafe(no_mangle)]
extern "C" fn count_inputs() -> usize {
    model::NETWORK.inputs().len()
}

#[unsafe(no_mangle)]
extern "C" fn count_outputs() -> usize {
    model::NETWORK.outputs().len()
}

#[unsafe(no_mangle)]
extern "C" fn get_tensor_address(model: &mut Model, index: usize) -> *mut u8 {
    model.tensors_mut()[get_spec(index).offset..].as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn get_tensor_bytes(index: usize) -> usize {
    get_spec(index).bytes()
}

/// Returns true on success.
#[unsafe(no_mangle)]
extern "C" fn run_model(model: &mut Model) -> bool {
    model.run().is_ok()
}
