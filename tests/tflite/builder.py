"""Builds .tflite files with random operands."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

# The types "i8", "u8" and "i16" are quantized.
TYPES = {
    "f32": ("FLOAT32", "float32"), "f16": ("FLOAT16", "float16"), "i8": ("INT8", "int8"), "u8": ("UINT8", "uint8"),
    "i16": ("INT16", "int16"), "i32": ("INT32", "int32"), "i64": ("INT64", "int64"), "bool": ("BOOL", "bool"),
    "i4": ("INT4", "int8"), "complex": ("COMPLEX64", "complex64"), "resource": ("RESOURCE", "int32"),
}
QUANTIZED = ("i8", "u8", "i16")
Shape = Sequence[int]


@dataclass
class Tensor:
    index: int
    kind: str
    shape: Shape
    scale: Any = None  # one number, one for each channel, or None
    zero_point: int = 0


@dataclass
class Subgraph:
    index: int
    table: Any = field(default_factory=schema.SubGraphT)
    input_values: list[np.ndarray] = field(default_factory=list)


class Builder:
    """Appends operators to the current subgraph.

    With `is_oracle`, a case builds the model that LiteRT runs, which may be an equivalent of the one under test.
    """

    def __init__(self, is_oracle: bool = False) -> None:
        self.is_oracle = is_oracle
        self.rng = np.random.default_rng(0)
        self.model = schema.ModelT()
        self.model.version, self.model.buffers = 3, [schema.BufferT()]
        self.model.subgraphs, self.model.operatorCodes, self.model.signatureDefs = [], [], []
        self.graph = Subgraph(-1)

    @contextmanager
    def add_subgraph(self, signature: str | None = None) -> Iterator[Subgraph]:
        outer, self.graph = self.graph, Subgraph(len(self.model.subgraphs))
        table = self.graph.table
        table.tensors, table.inputs, table.outputs, table.operators = [], [], [], []
        self.model.subgraphs.append(table)
        if signature:
            definition = schema.SignatureDefT()
            definition.signatureKey, definition.subgraphIndex = signature, self.graph.index
            definition.inputs, definition.outputs = [], []
            self.model.signatureDefs.append(definition)
        yield self.graph
        self.graph = outer

    def serialize(self) -> bytes:
        writer = flatbuffers.Builder()
        writer.Finish(self.model.Pack(writer), b"TFL3")
        return bytes(writer.Output())

    def draw_int(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def choose(self, *options: Any) -> Any:
        return options[self.draw_int(0, len(options) - 1)]

    def declare(self, kind: str, shape: Shape = (), scale: Any = None, zero_point: int = 0, axis: int = 0) -> Tensor:
        """Declares a tensor. A size of -1 is dynamic."""
        table = schema.TensorT()
        table.type, table.shape = getattr(schema.TensorType, TYPES[kind][0]), [abs(size) for size in shape]
        table.shapeSignature = list(shape) if -1 in shape else None
        if scale is not None:
            scale = np.float32(scale)
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = list(np.ravel(scale))
            table.quantization.zeroPoint, table.quantization.quantizedDimension = [zero_point] * np.size(scale), axis
        self.graph.table.tensors.append(table)
        return Tensor(len(self.graph.table.tensors) - 1, kind, shape, scale, zero_point)

    def declare_random(self, kind: str, shape: Shape = (), magnitude: float = 4) -> Tensor:
        """Declares a tensor whose random quantization covers about -magnitude to magnitude."""
        if kind not in QUANTIZED:
            return self.declare(kind, shape)
        scale = magnitude * self.rng.uniform(0.6, 1.6) / (32768 if kind == "i16" else 128)
        return self.declare(kind, shape, scale, 0 if kind == "i16" else self.draw_int(-40, 40) + 128 * (kind == "u8"))

    def declare_range(self, kind: str, minimum: float, maximum: float) -> Tensor:
        """Declares a tensor whose integers cover minimum to maximum. An i16 one is symmetric."""
        if kind not in QUANTIZED:
            return self.declare(kind)
        if kind == "i16":
            return self.declare(kind, (), maximum / 32768)
        scale = (maximum - minimum) / 256
        return self.declare(kind, (), scale, min(round(-minimum / scale), 255) - 128 * (kind == "i8"))

    def declare_like(self, other: Tensor, shape: Shape = ()) -> Tensor:
        return self.declare(other.kind, shape, other.scale, other.zero_point)

    def declare_state(self, tensor: Tensor) -> Tensor:
        self.graph.table.tensors[tensor.index].isVariable = True
        return tensor

    def draw_values(self, tensor: Tensor, minimum: float | None = None) -> np.ndarray:
        """Returns random elements, with real values of at least `minimum`. A dynamic size is 5."""
        shape, dtype = [5 if size < 0 else size for size in tensor.shape], np.dtype(TYPES[tensor.kind][1])
        if tensor.kind in QUANTIZED:
            low = np.iinfo(dtype).min if minimum is None else tensor.zero_point + np.ceil(minimum / tensor.scale)
            return self.rng.integers(int(low), np.iinfo(dtype).max + 1, shape).astype(dtype)
        if tensor.kind == "bool":
            return self.rng.integers(0, 2, shape).astype(dtype)
        limit = 4 if dtype.kind == "f" else 50
        return self.rng.uniform(-limit if minimum is None else np.ceil(minimum), limit, shape).astype(dtype)

    def feed(self, tensor: Tensor, values: Any = None, minimum: float | None = None) -> Tensor:
        """Makes `tensor` an input."""
        values = self.draw_values(tensor, minimum) if values is None else np.array(values, TYPES[tensor.kind][1])
        self.graph.table.inputs.append(tensor.index)
        self.graph.input_values.append(values)
        return tensor

    def add_input(self, kind: str, shape: Shape, minimum: float | None = None) -> Tensor:
        return self.feed(self.declare_random(kind, shape), minimum=minimum)

    def fill(self, tensor: Tensor, values: Any = None) -> Tensor:
        """Makes `tensor` a constant."""
        values = self.draw_values(tensor) if values is None else np.array(values, TYPES[tensor.kind][1])
        data = np.frombuffer(values.tobytes(), np.uint8)
        if tensor.kind == "i4":
            data = np.append(data, np.zeros(data.size % 2, np.uint8))
            data = data[::2] & 15 | data[1::2] << 4
        buffer = schema.BufferT()
        buffer.data = data
        self.graph.table.tensors[tensor.index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return tensor

    def add_constant(self, values: Any, kind: str = "i32") -> Tensor:
        return self.fill(self.declare(kind, np.shape(values)), values)

    def add_weights(self, kind: str, shape: Shape, axis: int | None = None, magnitude: float = 0.4) -> Tensor:
        """Adds weights for activations of the type `kind`, with a scale for each index along `axis`.

        The kinds "dynamic_range" and "int4" give 8-bit and 4-bit weights for f32 and int8 activations.
        """
        if kind in ("f32", "f16"):
            return self.add_constant(self.rng.uniform(-magnitude, magnitude, shape), kind)
        if kind == "u8":
            return self.fill(self.declare_random(kind, shape, magnitude))
        limit = 7 if kind == "int4" else 127
        scale = np.float32(magnitude / limit * self.rng.uniform(0.5, 1.5, () if axis is None else shape[axis]))
        values = self.rng.integers(-limit, limit + 1, shape)
        if kind == "dynamic_range" and self.is_oracle:
            scales = scale if axis is None else np.reshape(scale, [-1] + [1] * (len(shape) - axis - 1))
            return self.add_constant(values * scales, "f32")
        return self.fill(self.declare("i4" if kind == "int4" else "i8", shape, scale, axis=axis or 0), values)

    def add_bias(self, x: Tensor, weights: Tensor, count: int, kind: str | None = None) -> Tensor:
        if x.scale is None:
            return self.add_weights(x.kind, [count])
        scale, kind = x.scale * weights.scale, kind or ("i64" if x.kind == "i16" else "i32")
        return self.fill(self.declare(kind, [count], scale), self.rng.uniform(-1, 1, count) / scale)

    def add_operator(
        self, name: str, /, inputs: Sequence[Any], outputs: Sequence[Tensor], table: str = "", **options: Any
    ) -> Any:
        """Adds an operator. An input is a tensor, None if it is omitted, or the value of an i32 constant."""
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        code.version = 2 if name == "BROADCAST_TO" else 1  # the first version that LiteRT has
        numbers = [other.builtinCode for other in self.model.operatorCodes]
        if code.builtinCode not in numbers:
            self.model.operatorCodes.append(code)
        operator.opcodeIndex = [*numbers, code.builtinCode].index(code.builtinCode)
        operator.inputs = [-1 if x is None else (x if isinstance(x, Tensor) else self.add_constant(x)).index for x in inputs]
        operator.outputs = [output.index for output in outputs]
        if table:
            value = getattr(schema, f"{table}OptionsT")()
            assert set(options) <= set(vars(value)), f"{table} lacks one of the options {list(options)}"
            vars(value).update(options)
            if hasattr(schema.BuiltinOptions, f"{table}Options"):
                operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, f"{table}Options"), value
            else:
                operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, f"{table}Options")
                operator.builtinOptions2 = value
        self.graph.table.operators.append(operator)
        return operator

    def apply(self, name: str, /, inputs: Sequence[Any], output: Tensor | None = None, table: str = "", **options: Any) -> Tensor:
        """Adds an operator with one output, which by default has the type of the first input."""
        output = output or self.declare_like(inputs[0])
        self.add_operator(name, inputs, [output], table, **options)
        return output

    def expose(self, *tensors: Tensor) -> None:
        self.graph.table.outputs += [tensor.index for tensor in tensors]

    def check(self, name: str, /, inputs: Sequence[Any], output: Tensor | None = None, table: str = "", **options: Any) -> None:
        """As `apply`, and makes the result an output of the subgraph."""
        self.expose(self.apply(name, inputs, output, table, **options))
