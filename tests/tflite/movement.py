"""Cases of data movement, control flow and dynamic shapes."""

import numpy as np
from builder import Builder, Tensor
from registry import ALL_TYPES, register_case


@register_case(ALL_TYPES)
def build_layout(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [2, 1, 3, 4])
    b.check("RESHAPE", [x, [4, -1]])
    b.check("RESHAPE", [x], None, "Reshape", newShape=[3, 8])
    b.check("SQUEEZE", [x], None, "Squeeze", squeezeDims=b.choose([], [-3]))
    b.check("EXPAND_DIMS", [x, b.draw_int(-5, 4)])
    b.check("TRANSPOSE", [x, b.rng.permutation(4)])
    b.check("REVERSE_V2", [x, [b.draw_int(0, 3)]])
    b.check("BROADCAST_TO", [x, [2, 2, 3, 4]])
    other = b.fill(b.declare_like(x, x.shape))
    b.check("PACK", [x, other], None, "Pack", valuesCount=2, axis=b.draw_int(-5, 4))
    other = b.add_input(kind, x.shape) if kind == "u8" else other
    b.check("CONCATENATION", [x, other], None, "Concatenation", axis=b.draw_int(-4, 3))
    if kind != "i16":
        b.check("TILE", [x, [1, 2, 1, 2]])


@register_case(ALL_TYPES)
def build_padding(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [1, 4, 4, 1])
    padding = [[0, 0], *b.rng.integers(0, 3, [2, 2]), [0, 0]]
    b.check("PAD", [x, padding])
    b.check("PADV2", [x, padding, b.fill(b.declare_like(x, [1]))])
    b.check("MIRROR_PAD", [x, padding], None, "MirrorPad", mode=b.draw_int(0, 1))
    blocks = b.apply("SPACE_TO_BATCH_ND", [x, [2, 3], [[1, 1], [0, 2]]])
    b.expose(blocks)
    b.check("BATCH_TO_SPACE_ND", [blocks, [3, 2], [[1, 2], [0, 1]]])
    b.check("SPACE_TO_BATCH_ND", [b.add_input(kind, [1, 5, 2]), [2], [[1, 0]]])
    if kind != "i16":
        b.check("SPACE_TO_DEPTH", [x], None, "SpaceToDepth", blockSize=2)
        b.check("DEPTH_TO_SPACE", [b.add_input(kind, [1, 2, 1, 8])], None, "DepthToSpace", blockSize=2)


@register_case("f32 i8 i32")
def build_slicing(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [2, 7, 4])
    b.check("SLICE", [x, [0, b.draw_int(0, 3), 1], [-1, 3, -1]])
    b.check("SLICE", [x, b.feed(b.declare("i32", [3]), [1, b.draw_int(0, 3), 0]), [1, 3, 4]])
    for _ in range(4):
        stride, bounds = b.choose(1, 2, 3, 4, -1, -2), [b.choose(0, 1, 2, -6, -20), b.choose(5, 6, 7, -1, 20)]
        begin, end = bounds if stride > 0 else bounds[::-1]
        masks = {"beginMask": b.draw_int(0, 3) * 2, "endMask": b.draw_int(0, 7), "shrinkAxisMask": b.choose(0, 1)}
        b.check("STRIDED_SLICE", [x, [-1, begin, 1], [2, end, 3], [1, stride, 1]], None, "StridedSlice", **masks)
    b.check("STRIDED_SLICE", [x, [0, 0, 1], [0, 0, 3], [1, 1, 1]], None, "StridedSlice", ellipsisMask=1, newAxisMask=2)
    begin, end = (b.feed(b.declare("i32", [2]), [0, index]) for index in (-3, -2))
    b.check("STRIDED_SLICE", [x, begin, end, [1, 1]], None, "StridedSlice", beginMask=1, endMask=1, shrinkAxisMask=2)
    starts = b.feed(b.declare("i32", [3]), [0, b.draw_int(-1, 7), 1])
    b.check("DYNAMIC_UPDATE_SLICE", [x, b.feed(b.declare_like(x, [2, 2, b.choose(2, 4)])), starts])
    for name, inputs, table, options in (
        ("SPLIT", [-1, x], "Split", {"numSplits": 2}),
        ("SPLIT_V", [x, [-1, 2], 1], "SplitV", {"numSplits": 2}),
        ("UNPACK", [x], "Unpack", {"num": 2}),
    ):
        outputs = [b.declare_like(x) for _ in range(2)]
        b.add_operator(name, inputs, outputs, table, **options)
        b.expose(*outputs)


@register_case(ALL_TYPES)
def build_gather(b: Builder, kind: str) -> None:
    x, indices = b.add_input(kind, [3, 4, 3]), b.feed(b.declare("i32", [3, 2]), b.rng.integers(0, 3, [3, 2]))
    b.check("GATHER", [x, b.choose(indices, 1, [2, 0])], None, "Gather", axis=b.draw_int(-1, 1))
    b.check("GATHER", [x, indices], None, "Gather", axis=b.draw_int(1, 2), batchDims=1)
    b.check("GATHER_ND", [x, indices])
    if kind == "f32":
        values = [b.add_constant(value, kind) for value in (2, -1)]
        b.check("ONE_HOT", [indices, 4, *values], b.declare(kind), "OneHot", axis=b.draw_int(-1, 1))
    if kind in ("f32", "i8"):
        inputs = [b.feed(b.declare("i32", [2]), [4, 1]), b.add_weights(kind, [5, 3], b.choose(0, None))]
        b.check("EMBEDDING_LOOKUP", inputs, b.declare("f32"))


def get_size(b: Builder, x: Tensor, axis: int) -> Tensor:
    shape = b.apply("SHAPE", [x], b.declare("i32"), "Shape", outType=2)
    return b.apply("STRIDED_SLICE", [shape, [axis], [axis + 1], [1]], None, "StridedSlice", shrinkAxisMask=1)


@register_case("batch sequence image")
def build_dynamic_shape(b: Builder, variant: str) -> None:
    """The inputs have other sizes than the default ones."""
    x = b.add_input("f32", {"batch": [-1, 6, 2, 2], "sequence": [-1, -1, 2, 2], "image": [1, -1, -1, 2]}[variant])
    inputs = [x, b.add_weights("f32", [2, 3, 2, 2]), b.add_weights("f32", [2])]
    features = b.apply("CONV_2D", inputs, None, "Conv2D", strideH=2, strideW=1)
    b.check("MAX_POOL_2D", [features], None, "Pool2D", strideH=2, strideW=2, filterHeight=3, filterWidth=1)
    b.check("MEAN", [features, [1, 2]], None, "Reducer")
    sizes = [get_size(b, x, 0), b.apply("MUL", [get_size(b, x, 1), get_size(b, x, 2)], None, "Mul"), 2]
    shape = b.apply("PACK", sizes, b.declare("i32", [3]), "Pack", valuesCount=3)
    rows = b.apply("RESHAPE", [x, shape])
    b.check("FULLY_CONNECTED", [rows, b.add_weights("f32", [3, 2]), None], None, "FullyConnected", keepNumDims=True)
    b.check("STRIDED_SLICE", [rows, [0, -1], [0, 0], [1, 1]], None, "StridedSlice", beginMask=1, endMask=1, shrinkAxisMask=2)
    b.check("STRIDED_SLICE", [rows, [0, 1], [0, 0], [1, 3]], None, "StridedSlice", beginMask=1, endMask=3)
    ones = b.apply("FILL", [shape, b.add_constant(1, "f32")], b.declare("f32"))
    b.check("BATCH_MATMUL", [rows, ones], None, "BatchMatMul", adjX=True)
    b.check("ZEROS_LIKE", [rows])


@register_case("f32")
def build_static_shape(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [2, 1, 3])
    b.check("RANK", [x], b.declare("i32"))
    b.check("BROADCAST_ARGS", [b.apply("SHAPE", [x], b.declare("i32", [3]), "Shape", outType=2), [4, 1]])
    b.check("RANGE", [1, get_size(b, x, 2), 1], b.declare("i32"))
    b.check("RANGE", [b.add_constant(value, kind) for value in (2, -1, -0.5)])


@register_case("f32")
def build_control_flow(b: Builder, kind: str) -> None:
    x, branches = b.add_input(kind, [2, 3]), []
    for name in ("EXP", "NEG"):
        with b.add_subgraph() as branch:
            b.check(name, [b.add_input(kind, [2, 3])])
        branches.append(branch.index)
    options = {"thenSubgraphIndex": branches[0], "elseSubgraphIndex": branches[1]}
    b.check("IF", [b.add_input("bool", [1]), x], b.declare(kind), "If", **options)
    with b.add_subgraph() as decomposition:
        b.check("ABS", [b.add_input(kind, [2, 3])])
    composite = {"name": "abs", "decompositionSubgraphIndex": decomposition.index, "compositeAttributes": [0, 0, 1]}
    b.check("STABLEHLO_COMPOSITE", [x], None, "StableHLOComposite", **composite)

    # A recurrent loop that collects its states in a tensor list, as the converter writes it.
    def add_carried() -> list[Tensor]:
        return [b.add_input("i32", []), *(b.add_input(kind, shape) for shape in ([2, 3], [3, 3], [4, 2, 3]))]

    with b.add_subgraph() as condition:
        b.check("LESS", [add_carried()[0], 4], b.declare("bool"))
    with b.add_subgraph() as body:
        index, state, weights, items = add_carried()
        next_index = b.apply("ADD", [index, 1], None, "Add")
        state = b.apply("FULLY_CONNECTED", [state, weights, None], None, "FullyConnected")
        lengths = b.apply("PACK", [index, -1, -1], b.declare("i32", [3]), "Pack", valuesCount=3)
        starts = b.apply("PACK", [next_index, 0, 0], b.declare("i32", [3]), "Pack", valuesCount=3)
        before = b.apply("SLICE", [items, [0, 0, 0], lengths], b.declare(kind, [-1, 2, 3]))
        after = b.apply("SLICE", [items, starts, [-1, -1, -1]], b.declare(kind, [-1, 2, 3]))
        items = b.apply("CONCATENATION", [before, b.apply("EXPAND_DIMS", [state, 0]), after], None, "Concatenation")
        b.expose(next_index, state, weights, items)
    inputs = [0, x, b.add_weights(kind, [3, 3]), b.add_constant(np.zeros([4, 2, 3]), kind)]
    outputs = [b.declare("i32"), *(b.declare(kind) for _ in range(3))]
    b.add_operator("WHILE", inputs, outputs, "While", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    b.expose(outputs[1], outputs[3])


@register_case("f32 i32 computed")
def build_resource_variable(b: Builder, variant: str) -> None:
    kind, name = "f32" if variant == "computed" else variant, f"{variant}{len(b.model.subgraphs)}"

    def add_handle() -> Tensor:
        return b.apply("VAR_HANDLE", [], b.declare("resource"), "VarHandle", container="", sharedName=name)

    with b.add_subgraph() as initializer:
        b.add_operator("ASSIGN_VARIABLE", [add_handle(), b.fill(b.declare(kind, [4]))], [])
        if variant == "computed":
            value = b.apply("NEG", [b.apply("READ_VARIABLE", [add_handle()], b.declare(kind, [4]))])
            b.add_operator("ASSIGN_VARIABLE", [add_handle(), value], [])
    b.add_operator("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=initializer.index)
    handle = add_handle()
    product = b.apply("MUL", [b.apply("READ_VARIABLE", [handle], b.declare(kind, [4])), b.add_input(kind, [4])], None, "Mul")
    b.add_operator("ASSIGN_VARIABLE", [handle, product], [])
    b.expose(product)
