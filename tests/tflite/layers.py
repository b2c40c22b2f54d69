"""Cases of convolutions, matrix products, pools, resizing and recurrent layers."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from builder import Builder, Tensor
from registry import ALL_TYPES, register_case

LAYER_TYPES = ALL_TYPES + " dynamic_range"


def get_activation_kind(variant: str) -> str:
    return {"dynamic_range": "f32", "int4": "i8", "i16_bias32": "i16"}.get(variant, variant)


def draw_window(b: Builder, has_dilation: bool = True) -> dict[str, int]:
    options = {"padding": b.draw_int(0, 1), "strideH": b.draw_int(1, 3), "strideW": b.draw_int(1, 2)}
    dilations = {"dilationHFactor": b.draw_int(1, 2), "dilationWFactor": b.draw_int(1, 2)} if has_dilation else {}
    return {**options, **dilations, "fusedActivationFunction": b.draw_int(0, 3)}


@register_case(LAYER_TYPES + " int4 i16_bias32")
def build_conv_2d(b: Builder, variant: str) -> None:
    kind, (group_count, depth) = get_activation_kind(variant), b.choose((1, 3), (1, 3), (2, 2), (3, 1))
    x = b.add_input(kind, [b.draw_int(1, 2), b.draw_int(5, 8), 6, group_count * depth])
    weights = b.add_weights(variant, [6, b.draw_int(1, 3), b.draw_int(1, 3), depth], b.choose(0, 0, None))
    bias = b.add_bias(x, weights, 6, "i32" if variant == "i16_bias32" else None)
    bias_type = {"quantizedBiasType": schema.TensorType.INT32} if variant == "i16_bias32" else {}
    b.check("CONV_2D", [x, weights, bias], b.declare_random(kind), "Conv2D", **draw_window(b), **bias_type)


@register_case(LAYER_TYPES)
def build_depthwise_conv_2d(b: Builder, variant: str) -> None:
    kind, multiplier = get_activation_kind(variant), b.draw_int(1, 2)
    x = b.add_input(kind, [1, b.draw_int(5, 8), 6, 3])
    weights = b.add_weights(variant, [1, 3, b.draw_int(1, 3), 3 * multiplier], 3)
    inputs, output = [x, weights, b.add_bias(x, weights, 3 * multiplier)], b.declare_random(kind)
    b.check("DEPTHWISE_CONV_2D", inputs, output, "DepthwiseConv2D", depthMultiplier=multiplier, **draw_window(b))


@register_case(ALL_TYPES)
def build_transpose_conv(b: Builder, kind: str) -> None:
    options, taps, sizes = draw_window(b, has_dilation=False), b.draw_int(1, 4), [b.draw_int(5, 8), 6]
    strides = [options["strideH"], options["strideW"]]
    input_sizes = [(size - (taps if options["padding"] else 1)) // stride + 1 for size, stride in zip(sizes, strides)]
    x, weights = b.add_input(kind, [1, *input_sizes, 3]), b.add_weights(kind, [2, taps, taps, 3], 0)
    inputs = [[1, *sizes, 2], weights, x, b.add_bias(x, weights, 2)]
    b.check("TRANSPOSE_CONV", inputs, b.declare_random(kind), "TransposeConv", **options)


@register_case("f32")
def build_conv_3d(b: Builder, kind: str) -> None:
    inputs = [b.add_input(kind, [1, 4, 5, 5, 2]), b.add_weights(kind, [2, 3, 1, 2, 3]), b.add_weights(kind, [3])]
    b.check("CONV_3D", inputs, None, "Conv3D", strideD=b.draw_int(1, 2), **draw_window(b))


def add_fully_connected(b: Builder, variant: str, as_convolution: bool) -> None:
    kind, keeps_dims, activation = get_activation_kind(variant), b.choose(False, True), b.draw_int(0, 3)
    x = b.add_input(kind, [2, 3, 10])
    weights = b.add_weights(variant, [7, 1, 1, 10] if as_convolution else [7, 10], b.choose(0, None))
    bias, output = b.add_bias(x, weights, 7), b.declare_random(kind)
    if as_convolution:
        inputs = [b.apply("RESHAPE", [x, [6, 1, 1, 10]]), weights, bias]
        rows = b.apply("CONV_2D", inputs, output, "Conv2D", strideH=1, strideW=1, fusedActivationFunction=activation)
        b.check("RESHAPE", [rows, [2, 3, 7] if keeps_dims else [6, 7]])
    else:
        options = {"fusedActivationFunction": activation, "keepNumDims": keeps_dims}
        b.check("FULLY_CONNECTED", [x, weights, bias], output, "FullyConnected", **options)


@register_case(LAYER_TYPES, i8=1, u8=1, i16=1)
def build_fully_connected(b: Builder, variant: str) -> None:
    add_fully_connected(b, variant, as_convolution=False)


@register_case("i8 u8 i16")
def build_fully_connected_as_convolution(b: Builder, variant: str) -> None:
    """LiteRT's convolution has the fixed-point arithmetic that TFLite Micro has for both operators."""
    add_fully_connected(b, variant, as_convolution=b.is_oracle)


@register_case("f32 i8 i16")
def build_batch_matmul(b: Builder, kind: str) -> None:
    left_batch, right_batch = b.choose(([2, 3], [2, 3]), ([2, 1], [3]), ([3], []), ([], [2]))
    options = {"adjX": b.choose(False, True), "adjY": b.choose(False, True)}
    left = b.add_input(kind, left_batch + ([5, 3] if options["adjX"] else [3, 5]))
    right = b.add_input(kind, right_batch + ([4, 5] if options["adjY"] else [5, 4]))
    b.check("BATCH_MATMUL", [left, right], b.declare_random(kind, magnitude=30), "BatchMatMul", **options)


@register_case(ALL_TYPES)
def build_pool(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [1, b.draw_int(5, 8), 6, 3])
    for name in ["AVERAGE_POOL_2D", "MAX_POOL_2D"] + ["L2_POOL_2D"] * (kind == "f32"):
        options = draw_window(b, has_dilation=False)
        b.check(name, [x], None, "Pool2D", filterHeight=b.draw_int(1, 4), filterWidth=2, **options)


@register_case(ALL_TYPES, u8=1)
def build_resize(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [1, b.choose(1, 3, 6, 40), 4, 1])
    for name, table in (("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")):
        options = b.choose({}, {"alignCorners": True}, {"halfPixelCenters": True})
        b.check(name, [x, [b.choose(1, 2, 6, 7, 12), b.choose(8, 11)]], None, table, **options)


def draw_lstm_weights(b: Builder, variant: str, has_peepholes: bool, has_projection: bool, has_norms: bool) -> list[Any]:
    """Returns the 17 weights and biases for 3 inputs and 8 cells, and then the 4 coefficients of normalization."""
    is_integer, is_coupled = variant.startswith("i8"), b.choose(False, True)

    def add_vector(kind: str, count: int, scale: float, limit: int) -> Tensor:
        if not is_integer:
            return b.add_weights("f32", [count], magnitude=1)
        return b.fill(b.declare(kind, [count], scale), b.rng.integers(-limit, limit, count))

    groups: list[list[Any]] = [
        [b.add_weights(variant, [8, 3]) for _ in range(4)],
        [b.add_weights(variant, [8, 4 if has_projection else 8]) for _ in range(4)],
        [add_vector("i16", 8, 2**-15, 30000) if has_peepholes else None for _ in range(3)],
        [add_vector("i32", 8, 1e-4, 5000) for _ in range(4)],
        [b.add_weights(variant, [4, 8]), add_vector("i32", 4, 1e-4, 3000)] if has_projection else [None] * 2,
        [add_vector("i16", 8, 2**-14, 30000) if has_norms else None for _ in range(4)],
    ]
    for index in (0, 1, 2, 3, 5) if is_coupled else ():
        groups[index][0] = None
    return [tensor for group in groups for tensor in group]


@register_case("f32 i8 i8_normalized dynamic_range")
def build_lstm(b: Builder, variant: str) -> None:
    kind = "i8" if variant.startswith("i8") else "f32"
    has_norms = variant == "i8_normalized" or kind == "f32" and b.choose(False, True)
    has_projection, is_sequence = b.choose(False, True), kind == "i8" or b.choose(False, True)
    # LiteRT's integer peephole reads as many weights as there are outputs, which a projection changes.
    has_peepholes = b.choose(False, True) and not (kind == "i8" and has_projection)
    weights = draw_lstm_weights(b, variant, has_peepholes, has_projection, has_norms)
    x = b.add_input(kind, [2, 2, 3] if is_sequence else [2, 3])
    state = b.declare_state(b.declare_random(kind, [2, 4 if has_projection else 8], 1))
    cell = b.declare_state(b.declare("i16", [2, 8], 2.0 ** b.draw_int(-13, -9)) if kind == "i8" else b.declare(kind, [2, 8]))
    options = {"fusedActivationFunction": 4, "cellClip": b.choose(0.0, 0.7), "projClip": b.choose(0.0, 0.3)}
    inputs, output = [x, *weights[:17], state, cell, *weights[17:]], b.declare_like(state)
    if is_sequence:
        name, table = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"
        operator = b.add_operator(name, inputs, [output], table, timeMajor=b.choose(False, True), **options)
    else:
        operator = b.add_operator("LSTM", inputs, [output], "LSTM", **options)
    if kind == "i8":
        hidden = b.declare(kind, [0], 1 / 128) if has_projection else b.declare_like(state, [0])
        operator.intermediates = [b.declare("i16", [0], 2e-4).index for _ in range(4)] + [hidden.index]
    b.expose(output)


@register_case("f32")
def build_bidirectional_lstm(b: Builder, kind: str) -> None:
    weights = [tensor for _ in range(2) for tensor in draw_lstm_weights(b, kind, False, False, False)[:17]]
    states = [b.declare_state(b.declare(kind, [3, 8])) for _ in range(4)]
    # With merged outputs in batch-major order, LiteRT reads the states at wrong offsets.
    merges, is_time_major = b.choose((False, False), (False, True), (True, True))
    options = {"fusedActivationFunction": 4, "mergeOutputs": merges, "timeMajor": is_time_major}
    inputs = [b.add_input(kind, [3, 3, 3]), *weights, *states, *[None] * 9]
    outputs = [b.declare(kind) for _ in range(1 if merges else 2)]
    b.add_operator("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, outputs, "BidirectionalSequenceLSTM", **options)
    b.expose(*outputs)


@register_case("f32 dynamic_range")
def build_rnn(b: Builder, variant: str) -> None:
    for name, table, shape in (("RNN", "RNN", [2, 3]), ("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNN", [2, 4, 3])):
        weights = [b.add_weights(variant, [5, 3]), b.add_weights(variant, [5, 5]), b.add_weights("f32", [5])]
        inputs = [b.add_input("f32", shape), *weights, b.declare_state(b.declare("f32", [2, 5]))]
        b.check(name, inputs, None, table, fusedActivationFunction=b.choose(1, 4))


@register_case("f32 i8 dynamic_range")
def build_svdf(b: Builder, variant: str) -> None:
    kind, rank, memory = get_activation_kind(variant), b.draw_int(1, 2), b.draw_int(1, 4)
    x, features = b.add_input(kind, [2, 5]), b.add_weights(variant, [6, 5])
    state = b.declare_state(b.declare_random("i16" if kind == "i8" else kind, [2, 6 * memory]))
    if kind == "i8":
        times = b.fill(b.declare("i16", [6, memory], 1e-4), b.rng.integers(-5000, 5000, [6, memory]))
    else:
        times = b.add_weights(variant, [6, memory])
    inputs = [x, features, times, b.add_bias(state, times, 6 // rank, "i32"), state]
    b.check("SVDF", inputs, b.declare_random(kind), "SVDF", rank=rank, fusedActivationFunction=1)


@register_case("f32")
def build_sparse(b: Builder, kind: str) -> None:
    """A 4x4 matrix of 1x2 blocks."""
    levels = [schema.DimensionMetadataT() for _ in range(3)]
    levels[0].denseSize, levels[1].format, levels[2].denseSize = 4, schema.DimensionType.SPARSE_CSR, 2
    segments, indices = schema.Uint8VectorT(), schema.Int32VectorT()
    segments.values, indices.values = [0, 1, 1, 3, 4], [1, 0, 1, 0]
    levels[1].arraySegmentsType, levels[1].arraySegments = schema.SparseIndexVector.Uint8Vector, segments
    levels[1].arrayIndicesType, levels[1].arrayIndices = schema.SparseIndexVector.Int32Vector, indices
    sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.blockMap, sparsity.dimMetadata = [0, 1, 2], [1], levels
    matrix = b.fill(b.declare(kind, [4, 4]), b.rng.uniform(-1, 1, 8))
    b.graph.table.tensors[matrix.index].sparsity = sparsity
    b.check("ADD", [b.apply("DENSIFY", [matrix]), b.add_input(kind, [4])], None, "Add")


@register_case("f32")
def build_blockwise_weights(b: Builder, kind: str) -> None:
    integers, scales = b.rng.integers(-8, 8, [3, 64]), b.rng.uniform(0.01, 0.1, [3, 2]).astype(np.float16)
    if b.is_oracle:
        weights = b.add_constant(integers * np.repeat(scales, 32, axis=1).astype(np.float32), kind)
    else:
        weights, parameters = b.add_constant(integers, "i4"), schema.QuantizationParametersT()
        parameters.detailsType = schema.QuantizationDetails.BlockwiseQuantization
        parameters.details = schema.BlockwiseQuantizationT()
        vars(parameters.details).update(scales=b.add_constant(scales, "f16").index, zeroPoints=-1, blockSize=32)
        b.graph.table.tensors[weights.index].quantization = parameters
    b.check("FULLY_CONNECTED", [b.add_input(kind, [2, 64]), weights, None], None, "FullyConnected")
