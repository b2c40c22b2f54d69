#!/usr/bin/env python3
"""Writes the .tflite files that are not compared with LiteRT into fixtures/, for `cargo test`."""

from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from builder import Builder, Tensor


def create_tensor_map(name: str, tensor: Tensor) -> list[schema.TensorMapT]:
    entry = schema.TensorMapT()
    entry.name, entry.tensorIndex = name, tensor.index
    return [entry]


def build_signatures() -> bytes:
    """The signature "shift" adds a constant that follows the flatbuffer, and "scale" calls a custom operator."""
    b = Builder()
    with b.add_subgraph("shift"):
        x, constant = b.feed(b.declare("i8", [-1, 4], 0.5, -3)), b.fill(b.declare("i8", [4], 0.5), [0, 2, 4, 6])
        y = b.apply("ADD", [x, constant], b.declare("i8", [-1, 4], 0.25, 10), "Add")
        b.expose(y)
    b.model.signatureDefs[0].inputs, b.model.signatureDefs[0].outputs = create_tensor_map("x", x), create_tensor_map("sum", y)
    with b.add_subgraph("scale") as graph:
        pixels = b.feed(b.declare("u8", [2], 0.125, 128))
        graph.table.tensors[pixels.index].name = "pixels"
        b.check("CUSTOM", [pixels], b.declare("u8", [2]))
        graph.table.operators[0].customOptions, b.model.operatorCodes[-1].customCode = [2, 255], "Multiply"
    buffer = b.model.buffers[1]
    data, buffer.data, buffer.size, buffer.offset = bytes(buffer.data), None, 4, 1
    buffer.offset = len(b.serialize())
    return b.serialize() + data


def build_dead_channel() -> bytes:
    """The second channel has a multiplier that rounds to 0, and so a bias of 2^30."""
    b, scales = Builder(), [1.0, 1e-12]
    with b.add_subgraph():
        x, weights = b.feed(b.declare("i8", [1, 1, 1, 1], 1.0)), b.fill(b.declare("i8", [2, 1, 1, 1], scales), [1, 1])
        bias = b.fill(b.declare("i32", [2], scales), [0, 2**30])
        b.check("CONV_2D", [x, weights, bias], b.declare("i8", [1, 1, 1, 2], 1.0), "Conv2D", strideH=1, strideW=1)
    return b.serialize()


def build_unsupported() -> bytes:
    b = Builder()
    with b.add_subgraph():
        x = b.add_input("f32", [2])
        for name in ("WHERE", "ABS", "UNIQUE", "WHERE"):
            b.check(name, [x])
    with b.add_subgraph():
        b.check("HASHTABLE", [], b.declare("resource"))
    return b.serialize()


def build_recursive() -> bytes:
    b = Builder()
    with b.add_subgraph():
        b.check("STABLEHLO_COMPOSITE", [b.add_input("f32", [2])], None, "StableHLOComposite")
    return b.serialize()


if __name__ == "__main__":
    for build in (build_signatures, build_dead_channel, build_unsupported, build_recursive):
        (Path(__file__).parent / "fixtures" / f"{build.__name__.removeprefix('build_')}.tflite").write_bytes(build())
