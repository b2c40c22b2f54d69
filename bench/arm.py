#!/usr/bin/env python3
"""Count the AArch64 instructions of models under QEMU, and rate their inner loops with llvm-mca: arm.py MODEL_DIR...

Prints Markdown tables. A directory holds model.mlir, input_N.npy and expected_N.npy. Needs qemu-aarch64,
aarch64-linux-gnu-gcc, LLVM 22's tools, and a rustc with the target aarch64-unknown-linux-gnu.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from compare import matches_bytes, print_heading, print_row
from peers import load_arrays

# The values of --emit-target, and the instruction sets that run each.
CONFIGURATIONS = {"aarch64-no-dot": ["neon"], "aarch64": ["neon-dot", "neon-i8mm"], "aarch64-i8mm": ["neon-i8mm"]}
CORES = ["neoverse-n1", "neoverse-n2", "neoverse-v2"]
PRODUCTS = {"fmla", "sdot", "usmmla"}
MCA_ITERATIONS = 200
MIN_LOOP_SHARE = 0.04
BRANCH = re.compile(r"(?:b|b\.\w+|bl|blr|br|ret|[ct]bn?z)(?:\s|$)")

Code = tuple[str, ...]


@dataclass(frozen=True)
class Block:
    """What QEMU translates at once. It ends at a branch, or earlier at the end of a page."""

    length: int
    loop: Code  # Empty, unless the next branch returns to the block's start.


@dataclass
class Program:
    path: Path
    instructions: dict[int, str]  # by address


def build_program(args: argparse.Namespace, target: str, directory: Path) -> Program:
    (directory / "models").mkdir(parents=True)
    for model_directory in args.models:
        shutil.copy(model_directory / "model.mlir", directory / "models" / f"{model_directory.name}.mlir")
    emit_flags = ["--emit-rust", f"--emit-target={target}", "-o", str(directory / "models.rs")]
    subprocess.run([args.tosa_opt, directory / "models", *emit_flags], check=True)
    source, path = shutil.copy(Path(__file__).with_name("arm_driver.rs"), directory), directory / "driver"
    flags = ["--edition=2024", "-O", "--target=aarch64-unknown-linux-gnu", "-Clinker=aarch64-linux-gnu-gcc"]
    static_flags = ["-Ctarget-feature=+crt-static", "-Crelocation-model=static"]
    subprocess.run([args.rustc, *flags, *static_flags, source, "-o", path], check=True)
    listing = subprocess.check_output(["llvm-objdump-22", "-d", "--no-show-raw-insn", path], text=True)
    lines = re.findall(r"(?m)^ +([0-9a-f]+):\s+([^<\n]*)", listing)
    return Program(path, {int(address, 16): text.split("//")[0].strip() for address, text in lines})


def find_loop(program: Program, start: int) -> Code:
    code = [program.instructions[start]]
    while not BRANCH.match(code[-1]):
        code.append(program.instructions.get(start + 4 * len(code), "ret"))
    return tuple(code) if code[-1].endswith(hex(start)) else ()


def trace_blocks(program: Program, model_directory: Path, level: str, run_count: int) -> Counter[Block]:
    """Return how often each block runs in a process with `run_count` inferences."""
    log = program.path.with_suffix(".log")
    command = ["qemu-aarch64", "-cpu", "max", "-d", "in_asm,exec,nochain", "-D", str(log), str(program.path)]
    inputs = b"".join(array.tobytes() for array in load_arrays(model_directory, "input"))
    outputs = subprocess.check_output([*command, model_directory.name, level, str(run_count)], input=inputs)
    if run_count and not matches_bytes(outputs, model_directory):
        sys.exit(f"wrong result: {model_directory} with {level}")
    text, blocks = log.read_text(), {}
    for listing in re.findall(r"(?m)^IN:.*\n((?:0x.*\n)+)", text):
        start = int(listing.split(":")[0], 16)
        blocks[start] = Block(listing.count("\n"), find_loop(program, start))
    counts: Counter[Block] = Counter()
    for address, count in Counter(re.findall(r"\[\w+/(\w+)/\w+/\w+\]", text)).items():
        counts[blocks[int(address, 16)]] += count
    return counts


def list_products(code: Code) -> Code:
    return tuple(instruction for instruction in code if instruction.split()[0] in PRODUCTS)


def list_hot_loops(counts: Counter[Block]) -> list[Code]:
    """Return the busiest loop of each tile shape, if it has `MIN_LOOP_SHARE` of the loops' products."""
    work = Counter({block.loop: count * len(list_products(block.loop)) for block, count in counts.items()})
    loops: dict[Code, Code] = {}
    for loop, product_count in work.most_common():
        if product_count > MIN_LOOP_SHARE * work.total():
            loops.setdefault(tuple(product.split()[0] for product in list_products(loop)), loop)
    return list(loops.values())


def estimate_cycles(code: Code, core: str) -> float | None:
    """Return the cycles of one iteration with all data in L1, or None if `core` lacks an instruction."""
    source = "\n".join(re.sub(r"0x[0-9a-f]+$", "0", line) if BRANCH.match(line) else line for line in code)
    command = ["llvm-mca-22", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={MCA_ITERATIONS}"]
    report = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stdout
    cycles = re.search(r"Total Cycles:\s+(\d+)", report)
    return int(cycles[1]) / MCA_ITERATIONS if cycles else None


def format_peak_share(loop: Code, core: str) -> str:
    cycles, peak_cycles = estimate_cycles(loop, core), estimate_cycles(list_products(loop), core)
    return f"{peak_cycles / cycles:.0%}" if cycles and peak_cycles else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--tosa-opt", default="tosa-opt")
    parser.add_argument("--rustc", default="rustc")
    args = parser.parse_args()
    columns: dict[str, list[Counter[Block]]] = {}
    with tempfile.TemporaryDirectory() as directory:
        for target, levels in CONFIGURATIONS.items():
            program = build_program(args, target, Path(directory) / target)
            for level in levels:
                columns[f"`{target}`, `{level}`"] = [
                    trace_blocks(program, model, level, 1) - trace_blocks(program, model, level, 0) for model in args.models
                ]

    print_heading("Thousand instructions", *columns)
    for model, row in zip(args.models, zip(*columns.values())):
        totals = [sum(block.length * count for block, count in counts.items()) for counts in row]
        print_row(f"`{model.name}`", *(f"{total / 1000:,.0f}" for total in totals))
    print()
    print_heading("Inner loop", "Products", "Instructions", *CORES)
    for title, column in columns.items():
        counts = sum(column, Counter())
        for loop in list_hot_loops(counts):
            products, shares = list_products(loop), [format_peak_share(loop, core) for core in CORES]
            print_row(title, f"{len(products)} `{products[0].split()[0]}`", len(loop), *shares)


if __name__ == "__main__":
    main()
