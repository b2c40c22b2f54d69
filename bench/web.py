#!/usr/bin/env python3
"""Time models as WebAssembly under Node, against onnxruntime-web on one thread: web.py MODEL_DIR...

Prints a Markdown table. A directory holds model.mlir, input_N.npy, expected_N.npy, and model.onnx or
model.tflite. Needs npm, and what examples/web/build needs. The peer is installed under target/bench.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

from compare import matches_array, matches_bytes, print_heading, print_row
from peers import load_arrays
from tflite_to_onnx import convert_tflite

BENCH = Path(__file__).resolve().parent
PEER_PACKAGE = "onnxruntime-web@1.31.1"
PEER_DIRECTORY = BENCH.parent / "target/bench/web"
PEER_MODULE = PEER_DIRECTORY / "node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm"  # its smallest
MAX_PEER_ERROR = 16  # The peer rounds quantized values differently, so this checks only the conversion.


def to_unsigned(array: np.ndarray) -> np.ndarray:
    return array.view(np.uint8) ^ 128 if array.dtype == np.int8 else array


def prepare_directory(model_directory: Path, directory: Path) -> None:
    subprocess.run([BENCH.parent / "examples/web/build", model_directory / "model.mlir", directory], check=True)
    if (model_directory / "model.onnx").exists():
        shutil.copy(model_directory / "model.onnx", directory)
    else:
        onnx.save(convert_tflite(model_directory / "model.tflite"), directory / "model.onnx")
    inputs = load_arrays(model_directory, "input")
    for index, array in enumerate(inputs):
        array.tofile(directory / f"input_{index}.bin")
        to_unsigned(array).tofile(directory / f"onnx_input_{index}.bin")
    specs = [{"dtype": to_unsigned(array).dtype.name, "shape": array.shape} for array in inputs]
    (directory / "inputs.json").write_text(json.dumps(specs))


def measure_times(model_directory: Path, directory: Path, seconds: float) -> list[float]:
    """Return the microseconds of the emitted model and of the peer, after checking both results."""
    environment = {**os.environ, "NODE_PATH": str(PEER_DIRECTORY / "node_modules")}
    # Without the flag, either side may be timed before the optimizing compiler has reached it.
    command = ["node", "--no-liftoff", str(BENCH / "web_driver.mjs"), str(directory), str(seconds)]
    times = subprocess.check_output(command, env=environment)
    if not matches_bytes((directory / "output.bin").read_bytes(), model_directory):
        sys.exit(f"wrong result: {model_directory}")
    expected = to_unsigned(load_arrays(model_directory, "expected")[0])
    actual = np.fromfile(directory / "onnx_output.bin", expected.dtype).reshape(expected.shape)
    is_close = expected.dtype == np.uint8 and np.abs(actual.astype(int) - expected).max() <= MAX_PEER_ERROR
    if not is_close and not matches_array(actual, expected):
        sys.exit(f"wrong result of the peer: {model_directory}")
    return json.loads(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=2)
    args = parser.parse_args()
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", PEER_DIRECTORY, PEER_PACKAGE], check=True)
    print_heading("Model", "µs", "onnxruntime-web, µs", "Speed-up", "Module, kB", "Peer's module and model, kB")
    for model_directory in args.models:
        with tempfile.TemporaryDirectory() as name:
            prepare_directory(model_directory, directory := Path(name))
            time, peer_time = measure_times(model_directory, directory, args.seconds)
            size = (directory / "model.wasm").stat().st_size
            peer_size = PEER_MODULE.stat().st_size + (directory / "model.onnx").stat().st_size
        figures = [f"{value:,.0f}" for value in (time, peer_time, size / 1000, peer_size / 1000)]
        print_row(f"`{model_directory.name}`", *figures[:2], f"{peer_time / time:.2f}x", *figures[2:])


if __name__ == "__main__":
    main()
