#!/usr/bin/env python3
"""Compares tosa-run with LiteRT's reference kernels on generated .tflite models."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import elementwise  # noqa: F401 (registers its cases)
import layers  # noqa: F401
import movement  # noqa: F401
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from builder import TYPES, Builder
from registry import CASES, Case

# Each model runs this many times on the same inputs, so that its variables have an effect.
INFERENCE_COUNT = 3
# Relative to the largest expected magnitude of a result, or to 1 if that is smaller.
FLOAT_TOLERANCES = {np.dtype("float32"): 2e-5, np.dtype("float16"): 2e-3}
STRICT_VARIANTS = ("f32", "i8")


def add_variant(builder: Builder, case: Case, variant: str, seeds: range) -> list[np.ndarray]:
    """Adds the signature `variant`, with one instance of `case` for each seed. Returns its inputs."""
    with builder.add_subgraph(variant) as graph:
        for seed in seeds:
            builder.rng = np.random.default_rng([seed, case.variants.index(variant)])
            case.build(builder, variant)
    return graph.input_values


def run_litert(case: Case, variant: str, seeds: range) -> list[np.ndarray]:
    builder = Builder(is_oracle=True)
    inputs = add_variant(builder, case, variant, seeds)
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if case.uses_optimized_kernels else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=builder.serialize(), experimental_op_resolver_type=resolver)
    graph = builder.model.subgraphs[0]
    for index, values in zip(graph.inputs, inputs):
        interpreter.resize_tensor_input(index, values.shape)
    interpreter.allocate_tensors()
    for _ in range(INFERENCE_COUNT):
        for index, values in zip(graph.inputs, inputs):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
    return [interpreter.get_tensor(index) for index in graph.outputs]


def get_tolerance(case: Case, variant: str, expected: np.ndarray) -> float:
    if expected.dtype in FLOAT_TOLERANCES:
        return FLOAT_TOLERANCES[expected.dtype] * max(1.0, float(np.abs(expected).max()))
    return case.tolerances.get(variant, 0)


def run_command(command: list[str | Path], text: str | None = None) -> str:
    process = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if process.returncode:
        raise RuntimeError(f"{Path(command[0]).name}: {process.stderr.strip()[:400]}")
    return process.stdout


def compare_variant(case: Case, variant: str, args: argparse.Namespace, directory: Path) -> str:
    """Returns a description of the integer differences, or raises RuntimeError if one exceeds its tolerance."""
    seeds, builder, model = range(args.first_seed, args.first_seed + args.seeds), Builder(), directory / "model.tflite"
    expected = run_litert(case, variant, seeds)
    inputs = add_variant(builder, case, variant, seeds)
    model.write_bytes(builder.serialize())
    np.savez(directory / "inputs.npz", **{f"input_{index}": values for index, values in enumerate(inputs)})  # type: ignore
    flags = [f"--input=@{directory}/inputs.npz", f"--output=@{directory}/outputs.npz", f"--repeat={INFERENCE_COUNT}"]
    run_command([args.programs / "tosa-run", model, "--threads=1", *flags, *["--strict"] * (variant in STRICT_VARIANTS)])
    if args.mlir_opt:
        run_command([args.mlir_opt], run_command([args.programs / "tosa-opt", model]))
    outputs, differences = np.load(directory / "outputs.npz"), [np.zeros(0)]
    for index, values in enumerate(expected):
        actual = outputs[f"output_{index}"]
        if (actual.shape, actual.dtype) != (values.shape, values.dtype):
            raise RuntimeError(f"output {index} is {actual.dtype}{actual.shape}, expected {values.dtype}{values.shape}")
        difference = np.abs(actual.astype(float) - values).ravel()
        if not (difference <= get_tolerance(case, variant, values)).all():
            raise RuntimeError(f"output {index} of {len(expected)} differs by up to {difference.max()}")
        differences += [difference] * (values.dtype.kind != "f")
    integers = np.concatenate(differences)
    count = np.count_nonzero(integers)
    return f"{count} of {integers.size} integers differ, by up to {integers.max():.0f}" if count else ""


def save_case(case: Case, path: Path) -> None:
    """Writes each variant as a signature, and as a second one, VARIANT.data, with its inputs, results and tolerances."""
    builder, kinds = Builder(), {np.dtype(dtype): kind for kind, (_, dtype) in reversed(TYPES.items())}
    for variant in case.variants:
        inputs, expected = add_variant(builder, case, variant, range(1)), run_litert(case, variant, range(1))
        tolerances = np.array([get_tolerance(case, variant, values) for values in expected], np.float32)
        with builder.add_subgraph(f"{variant}.data"):
            builder.expose(*(builder.add_constant(values, kinds[values.dtype]) for values in [*inputs, *expected, tolerances]))
    path.write_bytes(builder.serialize())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--programs", type=Path, default="target/release", help="the directory of tosa-run and tosa-opt")
    parser.add_argument("--seeds", type=int, default=8, help="the number of instances of each case")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--mlir-opt", help="a program that must read the printed TOSA")
    parser.add_argument("--save", type=Path, metavar="DIR", help="write the cases for `cargo test`, and compare nothing")
    args = parser.parse_args()
    if args.save:
        for name in args.cases or CASES:
            save_case(CASES[name], args.save / f"{name}.tflite")
        return 0
    failures, count = [], 0
    for name in args.cases or CASES:
        for variant in CASES[name].variants:
            count += 1
            try:
                with tempfile.TemporaryDirectory() as directory:
                    message = compare_variant(CASES[name], variant, args, Path(directory))
            except (RuntimeError, ValueError) as error:
                message = f"FAILED: {error}"
                failures.append(f"{name}/{variant}")
            if message:
                print(f"{name}/{variant}: {message}", flush=True)
    print(f"{count - len(failures)} of {count} variants agree; failed: {', '.join(failures) or 'none'}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
