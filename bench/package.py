#!/usr/bin/env python3
"""Time the Python package, and print Markdown tables.

package.py overhead                the time of one call of a model that does no work
package.py peers MODEL_DIR...      `Model.run` against the other runtimes, all timed from Python
package.py reference MODEL_DIR...  whole calls of `reference_model.run` against Arm's, on each model.tosa
"""

import argparse
import contextlib
import ctypes
import os
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import tosa_opt
from compare import matches_array, print_heading, print_row
from peers import BENCHMARK_SECONDS, PEERS, Case, load_arrays, measure_median_us
from tosa_opt import reference_model

IDENTITY = """func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  return %x : tensor<1xf32>
}"""
OVERHEAD_CALL_COUNT = 20_000


def time_overhead() -> None:
    model, x = tosa_opt.load(IDENTITY, threads=1), np.zeros(1, np.float32)
    variables = {"model": model, "session": model.session(), "x": x}
    print_heading("Call", "µs")
    for statement in ("model.run(x)", "model.run(input_0=x)", 'model.run(x)["output_0"]', "session.run(x)"):
        seconds = min(timeit.repeat(statement, globals=variables, number=OVERHEAD_CALL_COUNT, repeat=9))
        print_row(f"`{statement}`", f"{seconds / OVERHEAD_CALL_COUNT * 1e6:.2f}")


def measure_alternately(runs: dict[str, Callable[[], object]], args: argparse.Namespace) -> dict[str, float]:
    """Return the lowest median of each run in µs. They alternate, so that drift in the machine's speed affects all."""
    rounds = [{name: measure_median_us(run, args.seconds) for name, run in runs.items()} for _ in range(args.rounds)]
    return {name: min(medians[name] for medians in rounds) for name in runs}


def check_outputs(outputs: list[np.ndarray], model_directory: Path) -> None:
    pairs = zip(outputs, load_arrays(model_directory, "expected"), strict=True)
    if not all(matches_array(actual, expected) for actual, expected in pairs):
        sys.exit(f"wrong result: {model_directory}")


def time_peers(args: argparse.Namespace) -> None:
    """The peers' inputs stay bound and their outputs are not read, while `Model.run` copies both."""
    print_heading("Model", "µs", "Fastest peer, µs", "Speed-up")
    for model_directory in args.models:
        case = Case(model_directory, load_arrays(model_directory, "input"), args.threads)
        run = partial(tosa_opt.load(model_directory / "model.mlir", threads=args.threads).run, *case.inputs)
        check_outputs(list(run()), model_directory)
        runs: dict[str, Callable[[], object]] = {"tosa_opt": run}
        for peer, (_, files, load) in PEERS.items():
            if any((model_directory / file).exists() for file in files):
                runs[peer] = load(case).run
        medians = measure_alternately(runs, args)
        median = medians.pop("tosa_opt")
        peer = min(medians, key=medians.__getitem__)
        print_row(f"`{model_directory.name}`", f"{median:,.1f}", f"{medians[peer]:,.1f} {peer}", f"{medians[peer] / median:.2f}x")


@contextlib.contextmanager
def discard_native_output() -> Iterator[None]:
    """Arm's model prints notes about file versions on each call."""
    with open(os.devnull, "wb") as null:
        saved = [os.dup(1), os.dup(2)]
        try:
            for descriptor in (1, 2):
                os.dup2(null.fileno(), descriptor)
            yield
        finally:
            ctypes.CDLL(None).fflush(None)
            for descriptor, copy in enumerate(saved, 1):
                os.dup2(copy, descriptor)
                os.close(copy)


def time_reference_model(args: argparse.Namespace) -> None:
    os.environ["OMP_NUM_THREADS"] = str(args.threads)  # Both models obey it, but Arm's reads it on import.
    from tosa_tools import tosa_reference_model as arm_model

    print_heading("Model", "ms", "Arm's, ms", "Speed-up")
    for model_directory in args.models:
        graph, inputs = (model_directory / "model.tosa").read_bytes(), load_arrays(model_directory, "input")
        runs: dict[str, Callable[[], object]] = {"tosa_opt": partial(reference_model.run, graph, inputs)}
        outputs, status = reference_model.run(graph, inputs)
        if status != reference_model.GraphStatus.TOSA_VALID:
            sys.exit(f"{status.name}: {model_directory}")
        check_outputs(outputs, model_directory)
        is_static = all(info.shape is not None and None not in info.shape for info in tosa_opt.load(graph).inputs)
        if is_static:
            runs["arm"] = partial(arm_model.run, graph, inputs)
        with discard_native_output():
            medians = measure_alternately(runs, args)
        median = medians["tosa_opt"]
        arm_cells = [f"{medians['arm'] / 1000:.2f}", f"{medians['arm'] / median:.1f}x"] if is_static else ["no dynamic shapes", ""]
        print_row(f"`{model_directory.name}`", f"{median / 1000:.2f}", *arm_cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["overhead", "peers", "reference"])
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=BENCHMARK_SECONDS)
    args = parser.parse_intermixed_args()
    if args.benchmark == "overhead":
        time_overhead()
    elif args.benchmark == "peers":
        time_peers(args)
    else:
        time_reference_model(args)


if __name__ == "__main__":
    main()
