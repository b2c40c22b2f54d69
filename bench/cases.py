"""Build a function of a few ops as MLIR text, and time it with tosa-run."""

import json
import math
import random
import shlex
import subprocess
from dataclasses import dataclass, field

ELEMENT_BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i48": 8, "i64": 8, "f16": 2, "bf16": 2, "f32": 4, "f64": 8}
Shape = tuple[int, ...]
Value = tuple[str, str]  # The name and the type.


def format_type(shape: Shape, element: str) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


@dataclass
class Case:
    """A builder for a function. Each op takes the operands that were added since the previous op."""

    name: str
    macs: int = 0
    moved_bytes: int = 0
    arguments: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    value_count: int = 0
    text: str = ""

    @property
    def op(self) -> str:
        return self.name.split()[0]

    def add_operand(self, ty: str) -> str:
        self.value_count += 1
        self.operands.append((f"%v{self.value_count}", ty))
        return self.operands[-1][0]

    def record_tensor(self, shape: Shape, element: str) -> str:
        self.moved_bytes += math.prod(shape) * ELEMENT_BYTES[element]
        return format_type(shape, element)

    def add_input(self, shape: Shape, element: str) -> "Case":
        ty = self.record_tensor(shape, element)
        self.arguments.append(f"{self.add_operand(ty)}: {ty}")
        return self

    def add_constant(self, shape: Shape, element: str, values: object = None) -> "Case":
        ty = self.record_tensor(shape, element)
        if values is None:
            size = ELEMENT_BYTES[element]
            data = bytearray(random.randbytes(math.prod(shape) * size))
            if size > 1:  # With 0x3c as its top byte, an element is a float near 0.01.
                data[size - 1 :: size] = b"\x3c" * math.prod(shape)
            values = f'"0x{data.hex()}"'
        self.lines.append(f'{self.add_operand(ty)} = "tosa.const"() <{{values = dense<{values}> : {ty}}}> : () -> {ty}')
        return self

    def add_zeros(self, *elements: str) -> "Case":
        for element in elements:
            self.add_constant((1,), element, 0 if element[0] == "i" else 0.0)
        return self

    def add_shape(self, *sizes: int) -> "Case":
        ty, values = f"!tosa.shape<{len(sizes)}>", f"dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
        self.lines.append(f"{self.add_operand(ty)} = tosa.const_shape {{values = {values}}} : () -> {ty}")
        return self

    def add_values(self, *values: Value) -> "Case":
        self.operands.extend(values)
        return self

    def format_op(self, op: str, attributes: str, result_types: str) -> str:
        names, types = (", ".join(column) for column in zip(*self.operands))
        self.operands = []
        return f"tosa.{op} {names} {{{attributes}}} : ({types}) -> ({result_types})"

    def add_op(self, op: str, shape: Shape, element: str, attributes: str = "") -> Value:
        """Adds an op whose result is an intermediate value, which does not count toward `moved_bytes`."""
        result = (f"%t{len(self.lines)}", format_type(shape, element))
        self.lines.append(f"{result[0]} = {self.format_op(op, attributes, result[1])}")
        return result

    def finish(self, shape: Shape, element: str, attributes: str = "", results: int = 1, op: str = "") -> "Case":
        """Adds the last op, which by default is the first word of the case's name."""
        ty = ", ".join(self.record_tensor(shape, element) for _ in range(results))
        returned = ", ".join(f"%r#{index}" for index in range(results))
        self.lines.append(f"%r:{results} = {self.format_op(op or self.op, attributes, ty)}")
        body = "\n".join(self.lines)
        self.text = f"func.func @main({', '.join(self.arguments)}) -> ({ty}) {{\n{body}\nreturn {returned} : {ty}\n}}\n"
        return self


def measure_microseconds(runner: str, case: Case, seconds: float = 0.03) -> float:
    """Returns the shortest time of one inference on one thread."""
    command = [*shlex.split(runner), "-", "--random-inputs", "--threads=1", f"--benchmark={seconds}", "--json"]
    process = subprocess.run(command, input=case.text, text=True, stdout=subprocess.PIPE, check=True)
    return float(json.loads(process.stdout.splitlines()[-1])["min_us"])
