// Times model.wasm against onnxruntime-web on model.onnx, for web.py: node web_driver.mjs DIRECTORY SECONDS
//
// The directory also has inputs.json, which describes the files input_N.bin and onnx_input_N.bin. The script
// writes output.bin and onnx_output.bin, and prints the two median times in microseconds as JSON.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { loadModel } from "../examples/web/model.js";

const ROUNDS = 4;
const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array, uint8: Uint8Array };

const [directory, seconds] = process.argv.slice(2);
const readBytes = (name) => new Uint8Array(readFileSync(`${directory}/${name}`));

async function measureMedianMicroseconds(run) {
  const samples = [];
  for (const end = performance.now() + (1000 * seconds) / ROUNDS; samples.length < 3 || performance.now() < end; ) {
    const start = performance.now();
    await run();
    samples.push(1000 * (performance.now() - start));
  }
  return samples.sort((a, b) => a - b)[samples.length >> 1];
}

const model = await loadModel(readBytes("model.wasm"));
model.inputs.forEach((input, index) => input.set(readBytes(`input_${index}.bin`)));

// Unlike `import`, `require` searches NODE_PATH.
const ort = createRequire(import.meta.url)("onnxruntime-web");
ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(readBytes("model.onnx"), { graphOptimizationLevel: "all" });
const feeds = {};
JSON.parse(readFileSync(`${directory}/inputs.json`)).forEach(({ dtype, shape }, index) => {
  const values = new ARRAY_TYPES[dtype](readBytes(`onnx_input_${index}.bin`).buffer);
  feeds[session.inputNames[index]] = new ort.Tensor(dtype, values, shape);
});

// The rounds alternate, so that drift affects both.
const times = [Infinity, Infinity];
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, run] of [model.run, () => session.run(feeds)].entries()) {
    times[index] = Math.min(times[index], await measureMedianMicroseconds(run));
  }
}
const results = await session.run(feeds);
writeFileSync(`${directory}/output.bin`, Buffer.concat(model.outputs));
writeFileSync(`${directory}/onnx_output.bin`, results[session.outputNames[0]].data);
console.log(JSON.stringify(times));
