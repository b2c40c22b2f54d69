// Runs the module that is built from lib.rs, in a browser or in Node.

// Returns the model's tensors, as bytes in the module's memory, and a function that computes the outputs.
export async function loadModel(moduleBytes) {
  const { exports } = (await WebAssembly.instantiate(moduleBytes)).instance;
  // Only this call allocates, so the memory never grows afterwards, and the views stay valid.
  const model = exports.create_model();
  const inputCount = exports.count_inputs();
  const tensors = Array.from(
    { length: inputCount + exports.count_outputs() },
    (_, index) =>
      new Uint8Array(exports.memory.buffer, exports.get_tensor_address(model, index), exports.get_tensor_bytes(index)),
  );
  const run = () => {
    if (!exports.run_model(model)) throw new Error("the model reported a runtime error");
  };
  return { inputs: tensors.slice(0, inputCount), outputs: tensors.slice(inputCount), run };
}
