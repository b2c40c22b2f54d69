#!/usr/bin/env python3
"""Check tosa-run on model directories, and time it against other runtimes: compare.py [--plot FILE.svg] MODEL_DIR...

Prints Markdown tables. A directory holds model.mlir, input_N.npy, expected_N.npy, and model.onnx or
model.tflite for the peers.
"""

import argparse
import html
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peers import PEERS, load_arrays

FLOAT_TOLERANCE = 1e-3  # Relative to the largest expected magnitude. Integers must be equal.


@dataclass(order=True)
class Timing:
    median_us: float
    load_s: float
    peak_mb: float
    name: str


@dataclass
class Comparison:
    """The best timing of each runner, by thread count."""

    model: str
    tosa_run: dict[tuple[str, int], Timing]
    peers: dict[tuple[str, int], Timing]

    def find_fastest_peer(self, threads: int) -> Timing:
        return min(timing for (_, count), timing in self.peers.items() if count == threads)

    def compute_speedup(self, backend: str, threads: int) -> float:
        return self.find_fastest_peer(threads).median_us / self.tosa_run[backend, threads].median_us


def matches_array(actual: np.ndarray, expected: np.ndarray) -> bool:
    max_error = FLOAT_TOLERANCE * np.abs(expected).max() if expected.dtype.kind == "f" else 0
    return actual.shape == expected.shape and bool((np.abs(actual.astype(np.float64) - expected) <= max_error).all())


def matches_bytes(outputs: bytes, model_directory: Path) -> bool:
    """Compare the concatenated bytes of a model's outputs with its expected results."""
    for expected in load_arrays(model_directory, "expected"):
        if not matches_array(np.frombuffer(outputs, expected.dtype, expected.size).reshape(expected.shape), expected):
            return False
        outputs = outputs[expected.nbytes :]
    return not outputs


def measure_command(name: str, command: list[str]) -> Timing:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    report = json.loads(output.splitlines()[-1])
    return Timing(report["median_us"], report["load_s"], usage.ru_maxrss / 1024, name)


def measure_tosa_run(runner: str, model_directory: Path, backend: str, threads: int) -> Timing:
    inputs = [f"--input=@{model_directory}/input_{index}.npy" for index in range(len(load_arrays(model_directory, "input")))]
    command = [runner, str(model_directory / "model.mlir"), *inputs, f"--backend={backend}", f"--threads={threads}"]
    expected = load_arrays(model_directory, "expected")
    with tempfile.TemporaryDirectory() as output_directory:
        outputs = [f"--output=@{output_directory}/output_{index}.npy" for index in range(len(expected))]
        timing = measure_command(backend, [*command, *outputs, "--benchmark=1", "--json"])
        for actual, reference in zip(load_arrays(Path(output_directory), "output"), expected, strict=True):
            if not matches_array(actual, reference):
                sys.exit(f"wrong result: {' '.join(command)}")
    return timing


def compare_model(runner: str, model_directory: Path, rounds: int) -> Comparison:
    """Alternate between tosa-run and the peers, so that drift in the machine's speed affects both."""
    result = Comparison(model_directory.name, {}, {})
    peers = [peer for peer, (_, files, _) in PEERS.items() if any((model_directory / file).exists() for file in files)]
    script = [sys.executable, str(Path(__file__).with_name("peers.py"))]
    for threads in [1, 2] * rounds:
        for backend in ("rust", "direct") if threads == 1 else ("direct",):
            timing = measure_tosa_run(runner, model_directory, backend, threads)
            result.tosa_run[backend, threads] = min(timing, result.tosa_run.get((backend, threads), timing))
        for peer in peers:
            timing = measure_command(peer, [*script, peer, str(model_directory), str(threads)])
            result.peers[peer, threads] = min(timing, result.peers.get((peer, threads), timing))
    return result


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def format_microseconds(timing: Timing) -> str:
    return f"{timing.median_us:,.0f}" if timing.median_us >= 100 else f"{timing.median_us:.3g}"


def format_plot(comparisons: list[Comparison]) -> str:
    """Return an SVG bar chart of each model's speed-up on one thread, clipped at `max_ratio`."""
    left, pixels_per_unit, max_ratio, row_height = 150, 140, 3.0, 20
    bottom = 30 + row_height * len(comparisons)
    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    shapes.append(f'<text x="{left}" y="18" font-weight="bold">Speed-up over the fastest peer, one thread</text>')
    for index, result in enumerate(comparisons):
        ratio, y = result.compute_speedup("direct", 1), 30 + row_height * index
        width = round(pixels_per_unit * min(ratio, max_ratio))
        shapes.append(f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{html.escape(result.model)}</text>')
        shapes.append(f'<rect x="{left}" y="{y + 2}" width="{width}" height="15" fill="#3b76af"/>')
        shapes.append(f'<text x="{left + width + 6}" y="{y + 13}">{ratio:.2f}x</text>')
    shapes.append(f'<path d="M{left + pixels_per_unit} 28V{bottom + 2}" stroke="black" stroke-dasharray="3"/>')
    shapes.append(f'<text x="{left + pixels_per_unit}" y="{bottom + 16}" text-anchor="middle">the peer</text>')
    size = f'width="{left + round(pixels_per_unit * max_ratio) + 60}" height="{bottom + 26}"'
    opening_tag = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening_tag, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--runner", default="tosa-run")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    comparisons = []
    print_heading("Model", "µs", "Fastest peer, µs", "Speed-up", "As emitted Rust", "On two threads")
    for model_directory in args.models:
        comparisons.append(result := compare_model(args.runner, model_directory, args.rounds))
        tosa_run, peer = result.tosa_run["direct", 1], result.find_fastest_peer(1)
        ratios = [f"{result.compute_speedup(*setting):.2f}x" for setting in (("direct", 1), ("rust", 1), ("direct", 2))]
        print_row(f"`{result.model}`", format_microseconds(tosa_run), f"{format_microseconds(peer)} {peer.name}", *ratios)
    print()
    print_heading("Model", "Loading, s", "ONNX Runtime, s", "Peak memory, MB", "ONNX Runtime, MB")
    for result in comparisons:
        if onnx_runtime := result.peers.get(("ONNX Runtime", 1)):
            tosa_run = result.tosa_run["direct", 1]
            print_row(
                f"`{result.model}`",
                f"{tosa_run.load_s:.3f}",
                f"{onnx_runtime.load_s:.3f}",
                round(tosa_run.peak_mb),
                round(onnx_runtime.peak_mb),
            )
    if args.plot:
        args.plot.write_text(format_plot(comparisons))


if __name__ == "__main__":
    main()
