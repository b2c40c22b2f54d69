#!/usr/bin/env python3
"""Compare `tosa-run --strict` with Arm's reference model at and just past the bound of each REQUIRE condition."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tosa_tools
from numpy.typing import ArrayLike

ARM_MODEL = Path(next(iter(tosa_tools.__path__))) / "bin" / "tosa_reference_model"
MIN, MAX = -(2**31), 2**31 - 1
NUMPY_TYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i48": "i8", "f32": "f4"}
UNIT_WINDOW = "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"

# The status of Arm's model in the unpredictable cases that it does not report as such.
ARM_DEVIATIONS = {
    r".*conv[23]d|matmul|avg_pool2d": "valid",
    r"mul_shift_min|mul_i8_shift": "valid",
    r"intdiv_zero|scatter_min": "crash",
}


@dataclass(frozen=True)
class Operand:
    element: str
    values: np.ndarray
    is_constant: bool

    def format_type(self) -> str:
        return f"tensor<{'x'.join(map(str, self.values.shape))}x{self.element}>"


@dataclass(frozen=True)
class Case:
    """One op, and whether the specification defines its result."""

    name: str
    is_defined: bool
    op: str
    operands: Sequence[Operand]
    result: str
    attributes: str = ""

    def format_module(self) -> str:
        arguments, lines = [], []
        for index, operand in enumerate(self.operands):
            ty = operand.format_type()
            if operand.is_constant:
                lines.append(f'%{index} = "tosa.const"() <{{values = dense<{operand.values.tolist()}> : {ty}}}> : () -> {ty}')
            else:
                arguments.append(f"%{index}: {ty}")
        names = ", ".join(f"%{index}" for index in range(len(self.operands)))
        types, result = ", ".join(operand.format_type() for operand in self.operands), f"tensor<{self.result}>"
        lines += [f"%r = tosa.{self.op} {names} {{{self.attributes}}} : ({types}) -> {result}", f"return %r : {result}"]
        return f"func.func @main({', '.join(arguments)}) -> {result} {{\n" + "\n".join(lines) + "\n}\n"


def make_input(element: str, values: ArrayLike) -> Operand:
    return Operand(element, np.atleast_1d(np.array(values, NUMPY_TYPES[element])), False)


def make_constant(element: str, values: ArrayLike) -> Operand:
    return Operand(element, make_input(element, values).values, True)


def generate_arithmetic_cases(excess: int) -> Iterator[Case]:
    """Yield cases whose critical value is `excess` past its bound."""
    zero = make_constant("i32", 0)
    for name, op, values, parameters in [
        ("add_max", "add", [MAX - 5, 5 + excess], []),
        ("add_min", "add", [MIN + 5, -5 - excess], []),
        ("sub_max", "sub", [MAX - 5, -5 - excess], []),
        ("sub_min", "sub", [MIN + 5, 5 + excess], []),
        ("abs", "abs", [-MAX - excess], []),
        ("negate", "negate", [-MAX - excess], [zero, zero]),
        ("intdiv_overflow", "intdiv", [-MAX - excess, -1], []),
        ("intdiv_zero", "intdiv", [7, 1 - excess], []),
        ("mul_max", "mul", [2**30 - 1 + excess, 4], [make_constant("i8", 1)]),
        ("mul_min", "mul", [-(2**30) - excess, 4], [make_constant("i8", 1)]),
        ("mul_rounding", "mul", [65535, 65536 + excess], [make_constant("i8", 1)]),
        ("mul_shift_max", "mul", [MAX, MAX], [make_input("i8", 63 + excess)]),
        ("mul_shift_min", "mul", [MAX, MAX], [make_input("i8", -excess)]),
    ]:
        yield Case(name, not excess, op, [make_input("i32", value) for value in values] + parameters, "1xi32")
    yield Case("mul_i8_shift", not excess, "mul", [make_input("i8", 9)] * 2 + [make_input("i8", excess)], "1xi32")
    for op in ["logical_left_shift", "logical_right_shift", "arithmetic_right_shift"]:
        attributes = "round = true" if op.startswith("arithmetic") else ""
        for bits in [8, 16, 32]:
            for bound, amount in [("max", bits - 1 + excess), ("min", -excess)]:
                operands = [make_input(f"i{bits}", -77), make_input(f"i{bits}", amount)]
                yield Case(f"{op}_i{bits}_{bound}", not excess, op, operands, f"1xi{bits}", attributes)
    for name, *pairs in [
        ("negative", (0, 2), (-1e-30, 2)),
        ("zero", (0, 1e-30), (0, 0)),
        ("infinite_base", (3e38, 0), (np.inf, 0)),
        ("infinite_exponent", (1, 3e38), (1, np.inf)),
        ("nan", (1, 1), (1, np.nan)),
    ]:
        yield Case(f"pow_{name}", not excess, "pow", [make_input("f32", value) for value in pairs[excess]], "1xf32")


def generate_rescale_cases(excess: int) -> Iterator[Case]:
    for name, element, value, scale_bits, multiplier, shift, input_zero_point, output_zero_point in [
        ("input_max", "i32", 511 + excess, 32, 100, 10, 0, 0),
        ("input_min", "i32", -512 - excess, 32, 100, 10, 0, 0),
        ("input_zero_point", "i8", 27 + excess, 32, 100, 8, -100, 0),
        ("multiplier_32", "i32", 5, 32, -excess, 10, 0, 0),
        ("multiplier_16", "i32", 5, 16, -excess, 10, 0, 0),
        ("shift_32_max", "i32", 1, 32, 100, 62 + excess, 0, 0),
        ("shift_32_min", "i32", 0, 32, 100, 2 - excess, 0, 0),
        ("shift_16_max", "i32", 1, 16, 100, 62 + excess, 0, 0),
        ("shift_16_min", "i32", 0, 16, 100, 2 - excess, 0, 0),
        ("result_max", "i48", MAX + excess, 16, 4, 2, 0, 0),
        ("result_min", "i48", MIN - excess, 16, 4, 2, 0, 0),
        ("output_zero_point", "i48", MAX - 3 + excess, 16, 4, 2, 0, 3),
    ]:
        operands = [
            make_input(element, value), make_constant(f"i{scale_bits}", multiplier), make_constant("i8", shift),
            make_constant(element, input_zero_point), make_constant("i8", output_zero_point),
        ]
        attributes = f"scale32 = {str(scale_bits == 32).lower()}, rounding_mode = SINGLE_ROUND, per_channel = false"
        attributes += ", input_unsigned = false, output_unsigned = false"
        yield Case(f"rescale_{name}", not excess, "rescale", operands, "1xi8", attributes)


def generate_accumulator_cases(excess: int) -> Iterator[Case]:
    zero8, zero16 = make_constant("i8", 0), make_constant("i16", 0)
    for name, terms in [("total", [MAX - 5, 5 + excess, 0]), ("partial", [MIN + 5, -5 - excess, 100])]:
        yield Case(f"reduce_sum_{name}", not excess, "reduce_sum", [make_input("i32", terms)], "1xi32", "axis = 0 : i32")
    window_3d = "stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>"
    for op, rank, window in [
        ("conv2d", 4, UNIT_WINDOW), ("depthwise_conv2d", 4, UNIT_WINDOW), ("conv3d", 5, window_3d),
        ("transpose_conv2d", 4, "stride = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>"),
    ]:
        for element, zero, bits in [("i8", zero8, 32), ("i16", zero16, 48)]:
            x, weight = make_input(element, np.full([1] * rank, 100)), make_constant("i8", np.full([1] * rank, 3))
            operands = [x, weight, make_constant(f"i{bits}", 2 ** (bits - 1) - 301 + excess), zero, zero8]
            yield Case(f"{op}_{element}_bias", not excess, op, operands, f"{'1x' * rank}i{bits}", f"acc_type = i{bits}, {window}")
    # 2^17 products of 2^14 reach 2^31. The first is smaller at the bound, and the last one is negative or zero.
    for name, last_weight in [("total", 0), ("partial", 127)]:
        inputs, weights = np.full(2**17 + 1, -128), np.append(np.full(2**17, -128), last_weight)
        inputs[0] = -127 - excess
        operands = [make_input("i8", inputs.reshape(1, 1, -1)), make_input("i8", weights.reshape(1, -1, 1)), zero8, zero8]
        yield Case(f"matmul_{name}", not excess, "matmul", operands, "1x1x1xi32")
        operands = [make_input("i8", values.reshape(1, 1, 1, -1)) for values in (inputs, weights)]
        operands += [make_constant("i32", 0), zero8, zero8]
        yield Case(f"conv2d_{name}", not excess, "conv2d", operands, "1x1x1x1xi32", f"acc_type = i32, {UNIT_WINDOW}")
    image = np.append(np.full(2**16, -32768), [-excess] + [0] * 255).reshape(1, 257, 256, 1)
    window = "acc_type = i32, kernel = array<i64: 257, 256>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
    yield Case("avg_pool2d", not excess, "avg_pool2d", [make_input("i16", image), zero16, zero16], "1x1x1x1xi16", window)


def generate_index_cases(excess: int) -> Iterator[Case]:
    values, rows = make_input("i32", np.arange(4).reshape(1, 4, 1)), make_input("i32", [[[8], [9]]])
    for name, indices in [("max", [1, 3 + excess]), ("min", [1, -excess]), ("repeated", [2, 1 + excess])]:
        operands = [values, make_input("i32", [indices])]
        yield Case(f"gather_{name}", not excess or name == "repeated", "gather", operands, "1x2x1xi32")
        yield Case(f"scatter_{name}", not excess, "scatter", [*operands, rows], "1x4x1xi32")
    for name, x, first_entry, other_entries in [
        ("slope_max", -32768, -excess, 32767), ("slope_min", -32768, excess, -32768), ("slope_reached", -32640 - excess, -1, 32767),
    ]:
        table = make_constant("i16", [first_entry] + [other_entries] * 512)
        yield Case(f"table_{name}", not excess, "table", [make_input("i16", x), table], "1xi32")


def run_arm_model(directory: Path, input_count: int) -> str:
    """Run model.tosa on input_N.npy, which writes expected.npy, and return the status."""
    names = [f"input_{index}" for index in range(input_count)]
    command = [
        str(ARM_MODEL), "--tosa_file=model.tosa", "--flatbuffer_dir=.", "--output_dir=.", "--tosa_level=EIGHTK",
        f"--ifm_name={','.join(names)}", f"--ifm_file={','.join(f'{name}.npy' for name in names)}",
        "--ofm_name=output_0", "--ofm_file=expected.npy",
    ]
    exit_status = subprocess.run(command, cwd=directory, capture_output=True, check=False).returncode
    return {0: "valid", 1: "unpredictable"}.get(exit_status, "crash" if exit_status < 0 else "error")


def check_case(case: Case, programs: Path, directory: Path) -> str | None:
    """Return a description of the first disagreement, if there is one."""
    text, output, expected = (directory / name for name in ("model.mlir", "output.npy", "expected.npy"))
    text.write_text(case.format_module())
    subprocess.run([programs / "tosa-opt", text, "--strict", "--emit-tosa", "-o", directory / "model.tosa"], check=True)
    inputs = [operand.values for operand in case.operands if not operand.is_constant]
    flags = ["--strict", "--threads=1", f"--output=@{output}"]
    for index, values in enumerate(inputs):
        np.save(directory / f"input_{index}.npy", values)
        flags.append(f"--input=@{directory}/input_{index}.npy")
    deviations = [status for pattern, status in ARM_DEVIATIONS.items() if re.match(pattern, case.name)]
    status = run_arm_model(directory, len(inputs))
    if status not in (["valid"] if case.is_defined else ["unpredictable", *deviations]):
        return f"Arm's status is {status}"
    for backend in ["direct", "reference"]:
        command = [str(programs / "tosa-run"), str(text), f"--backend={backend}", *flags]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        is_reported = process.returncode == 1 and f"tosa.{case.op} failed: " in process.stderr
        if not (process.returncode == 0 if case.is_defined else is_reported):
            return f"--backend={backend} exits with status {process.returncode}: {process.stderr:.300}"
        if case.is_defined and not np.array_equal(np.load(output), np.load(expected)):
            return f"--backend={backend} gives {np.load(output)}, expected {np.load(expected)}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the directory of tosa-opt and tosa-run")
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the cases whose name matches")
    args = parser.parse_args()
    generators = [generate_arithmetic_cases, generate_rescale_cases, generate_accumulator_cases, generate_index_cases]
    cases = [case for generate in generators for excess in (0, 1) for case in generate(excess) if re.search(args.only, case.name)]
    failure_count = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as directory:
            failure = check_case(case, args.programs, Path(directory))
        if failure:
            failure_count += 1
            print(f"FAIL {case.name} ({'defined' if case.is_defined else 'unpredictable'}): {failure}", flush=True)
    print(f"{len(cases) - failure_count} of {len(cases)} cases pass")
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
