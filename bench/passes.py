#!/usr/bin/env python3
"""Time each pass, and all together, against mlir-opt: passes.py [--tool PROGRAM] FILE.mlir...

Both programs get the same flags and run alternately. A time is the minimum over the runs, for the whole
process, with the output redirected to the null device. Needs only Python and the two programs.
"""

import argparse
import os
import re
import shutil
import sys
import time
from pathlib import Path
from typing import NamedTuple

PASSES = (
    "tosa-infer-shapes",
    "tosa-make-broadcastable",
    "tosa-layerwise-constant-fold",
    "tosa-reduce-transposes",
    "tosa-optional-decompositions",
    "canonicalize",
    "cse",
    "inline",
    "symbol-dce",
    "tosa-arith-const-to-tosa-const",
    "tosa-convert-integer-type-to-signless",
    "tosa-narrow-i64-to-i32",
    "tosa-narrow-f64-to-f32",
)
ROWS = {name: [f"--{name}"] for name in PASSES} | {"all": [f"--{name}" for name in PASSES]}
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A child's peak RSS includes its memory before `exec`, which is that of this script.
MEMORY_NOTE = "Peak memory is never shown as less than this script's own, about 10 MB."


class Measurement(NamedTuple):
    """The wall time and the peak memory of one run."""

    seconds: float
    peak_bytes: int


def measure_command(command: list[str]) -> Measurement | None:
    """Run `command`, and return its measurement, or None if it fails."""
    redirections = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ, file_actions=redirections)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    return Measurement(seconds, usage.ru_maxrss * RSS_UNIT) if status == 0 else None


def summarize_runs(measurements: tuple[Measurement | None, ...]) -> Measurement | None:
    """Return the minimum time and the maximum peak memory, or None if any run failed."""
    successful = [measurement for measurement in measurements if measurement]
    if len(successful) < len(measurements):
        return None
    return Measurement(min(run.seconds for run in successful), max(run.peak_bytes for run in successful))


def format_cell(measurement: Measurement | None) -> str:
    """Format the time and memory columns of one program."""
    return f"{measurement.seconds * 1e3:9.1f} ms {measurement.peak_bytes / 1e6:6.0f} MB" if measurement else "fails"


def find_program(name: str) -> str:
    """Return the path of the program `name`."""
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"program not found: {name}")
    return path


def main() -> int:
    """Print a table for each file. Return 1 if tosa-opt fails on a row where mlir-opt succeeds."""
    parser = argparse.ArgumentParser(description=__doc__, epilog=MEMORY_NOTE)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.mlir")
    parser.add_argument("--tool", type=find_program, default="target/release/tosa-opt")
    parser.add_argument("--reference", type=find_program, default="mlir-opt-22")
    parser.add_argument("--runs", type=int, default=5, help="runs of each program for each row")
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="time only the matching rows")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    for file in args.files:
        if not file.is_file():
            parser.error(f"no such file: {file}")

    status = 0
    for file in args.files:
        names = "".join(f"{Path(path).name:>24}" for path in (args.tool, args.reference))
        print(f"{file}\n{'pass':38}{names}{'faster':>9}{'memory':>8}")
        for row in filter(args.only.search, ROWS):
            commands = [[path, str(file), *ROWS[row]] for path in (args.tool, args.reference)]
            rounds = [[measure_command(command) for command in commands] for _ in range(args.runs)]
            tool_result, reference_result = map(summarize_runs, zip(*rounds, strict=True))
            line = f"{row:38}{format_cell(tool_result):>24}{format_cell(reference_result):>24}"
            if tool_result and reference_result:
                line += f"{reference_result.seconds / tool_result.seconds:8.1f}x"
                line += f"{tool_result.peak_bytes / reference_result.peak_bytes:8.0%}"
            elif reference_result:
                status = 1
            print(line, flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
