// Runs hash_outputs.rs as WebAssembly: node run_wasm.mjs MODULE

import { readFileSync } from "node:fs";

const host = {
  print_text: (address, length) => process.stdout.write(new Uint8Array(instance.exports.memory.buffer, address, length)),
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host });
instance.exports.main();
