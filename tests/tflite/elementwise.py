"""Cases of elementwise operators, reductions and normalizations."""

import numpy as np
from builder import QUANTIZED, Builder
from registry import ALL_TYPES, register_case

SHAPE = [3, 24]


@register_case(ALL_TYPES + " i32 i64")
def build_arithmetic(b: Builder, kind: str) -> None:
    x, y = b.add_input(kind, SHAPE), b.add_input(kind, b.choose(SHAPE, [24], [3, 1]))
    for name in ("Add", "Sub", "Mul"):
        b.check(name.upper(), [x, y], b.declare_random(kind, magnitude=8), name, fusedActivationFunction=b.draw_int(0, 3))
    for name in ("MAXIMUM", "MINIMUM"):
        b.check(name, [x, b.fill(b.declare_like(x, [24]))])
    if kind in ("f32", "i8", "i32"):
        b.check("SQUARED_DIFFERENCE", [x, y], b.declare_random(kind, magnitude=40))
    if kind in ("f32", "i32"):
        b.check("ADD_N", [x, x, b.add_input(kind, SHAPE)])
    if kind == "i16":
        x, y = (b.feed(b.declare(kind, SHAPE, 2.0**exponent)) for exponent in (-12, -14))
        b.check("ADD", [x, y], None, "Add")
        b.check("SUB", [x, y], None, "Sub")


@register_case("f32 i8 u8 i32")
def build_division(b: Builder, kind: str) -> None:
    x, y = b.add_input(kind, SHAPE), b.add_input(kind, SHAPE, minimum=0.5)
    if kind in QUANTIZED:
        # For a quotient near 0, LiteRT shifts by more than 31 bits, which is undefined.
        x, y = (b.declare_random(kind, SHAPE) for _ in range(2))
        for operand in (x, y):
            b.feed(operand, operand.zero_point + b.rng.integers(20, 80, SHAPE) * b.rng.choice([-1, 1], SHAPE))
    b.check("DIV", [x, y], b.declare_random(kind), "Div")
    if kind not in QUANTIZED:
        multiples, divisors = b.feed(b.declare(kind, [4]), [49, -49, 98, 7]), b.add_constant([[49], [-49], [7]], kind)
        for name in ("FLOOR_DIV", "FLOOR_MOD"):
            b.check(name, [x, y])
            b.check(name, [multiples, divisors])
        b.check("POW", [x, b.add_constant(3, kind)])
    if kind == "f32":
        b.check("POW", [y, x])


@register_case("f32 i8 u8 i32 i64")
def build_comparison(b: Builder, kind: str) -> None:
    x, y = b.add_input(kind, SHAPE), b.add_input(kind, [24])
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        b.check(name, [x, b.choose(x, y, y)], b.declare("bool"))
    other = b.feed(b.declare_like(x, SHAPE))
    b.check("SELECT", [b.add_input("bool", b.choose(SHAPE, [3])), x, other], b.declare_like(x))
    b.check("SELECT_V2", [b.add_input("bool", [24]), x, other], b.declare_like(x))


@register_case("bool")
def build_logical(b: Builder, kind: str) -> None:
    x, y = b.add_input(kind, SHAPE), b.fill(b.declare(kind, [24]))
    b.check("LOGICAL_AND", [x, y])
    b.check("LOGICAL_OR", [x, y])
    b.check("LOGICAL_NOT", [x])
    b.check("GATHER", [x, [2, 0]], None, "Gather")
    for name in ("REDUCE_ANY", "REDUCE_ALL"):
        b.check(name, [x, [0]], None, "Reducer")
    for name in ("BITWISE_XOR", "RIGHT_SHIFT"):
        b.check(name, [b.add_input("i32", SHAPE), b.rng.integers(0, 6, SHAPE)])


@register_case(ALL_TYPES)
def build_rectifier(b: Builder, kind: str) -> None:
    x = b.add_input(kind, SHAPE)
    for name in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1")[: 2 if kind == "i16" else 4]:
        b.check(name, [x], b.declare_random(kind))
    b.check("LEAKY_RELU", [x], b.declare_random(kind), "LeakyRelu", alpha=b.choose(0.2, 1.5, -0.3))
    if kind != "i16":
        b.check("PRELU", [x, b.fill(b.declare_random(kind, [24], 1))], b.declare_random(kind))
        b.check("HARD_SWISH", [b.feed(b.declare_random(kind, SHAPE, b.choose(1, 4, 30)))], b.declare_random(kind))


@register_case(ALL_TYPES)
def build_sigmoid(b: Builder, kind: str) -> None:
    x = b.feed(b.declare(kind, SHAPE, 2.0**-12) if kind == "i16" and b.choose(0, 1) else b.declare_random(kind, SHAPE, 12))
    b.check("LOGISTIC", [x], b.declare_range(kind, 0, 1))
    b.check("TANH", [x], b.declare_range(kind, -1, 1))


@register_case("f32 i8 i16", i16=1)
def build_function(b: Builder, kind: str) -> None:
    x, positive = b.add_input(kind, SHAPE), b.add_input(kind, SHAPE, minimum=0.1)
    b.check("ABS", [x], b.declare_random(kind))
    b.check("EXP", [x], b.declare_random(kind, magnitude=40))
    b.check("GELU", [x], b.declare_random(kind), "Gelu", approximate=b.choose(False, True))
    for name in ("LOG", "RSQRT"):
        b.check(name, [positive], b.declare_random(kind))
    if kind != "i16":
        b.check("ELU", [x], b.declare_random(kind))
    if kind == "f32":
        for name in ("SIN", "COS", "NEG", "SQUARE", "SIGN", "FLOOR", "CEIL", "ROUND"):
            b.check(name, [x])
        b.check("ROUND", [b.feed(b.declare(kind, [5]), [0.5, 1.5, -2.5, 3e9, -1e20])])


@register_case("f32 i8 i16", i16=1)
def build_sqrt(b: Builder, kind: str) -> None:
    b.check("SQRT", [b.add_input(kind, SHAPE, minimum=0)], b.declare_random(kind, magnitude=2))


@register_case("i8 u8 i16", i8=1, u8=1, i16=1)
def build_quantize(b: Builder, kind: str) -> None:
    b.check("QUANTIZE", [b.add_input("f32", SHAPE)], b.declare_random(kind))


@register_case("i8 u8 i16")
def build_requantize(b: Builder, kind: str) -> None:
    x = b.add_input(kind, SHAPE)
    for target in {"i8": ["i8"], "u8": ["i8", "u8"], "i16": ["i8", "i16"]}[kind]:
        b.check("QUANTIZE", [x], b.declare_random(target))
    b.check("DEQUANTIZE", [x], b.declare("f32"))
    ties = b.feed(b.declare("f32", [8]), np.arange(-4, 4) / 4 + 1 / 8)
    b.check("QUANTIZE", [ties], b.declare(kind, (), 1 / 4, 0 if kind == "i16" else 9))


@register_case("all")
def build_cast(b: Builder, _: str) -> None:
    kinds = ["f32", "i32", "i64", "u8", "i16", "bool"]
    for source in kinds:
        x = b.feed(b.declare(source, [6]), np.array([0, 1.5, 2.5, 100.7, 0.2, 7]) * (1 if source == "u8" else [1] * 5 + [17]))
        for target in kinds:
            b.check("CAST", [x], b.declare(target))
    b.check("CAST", [b.add_input("f32", SHAPE)], b.declare("i32"))
    b.check("DEQUANTIZE", [b.add_weights("f16", SHAPE)], b.declare("f32"))
    b.check("DEQUANTIZE", [b.add_weights("i8", SHAPE, axis=1)], b.declare("f32"))


@register_case("f16")
def build_half_precision(b: Builder, kind: str) -> None:
    x = b.add_input(kind, SHAPE)
    b.check("CAST", [b.apply("TRANSPOSE", [x, [1, 0]])], b.declare("f32"))
    for name in ("Add", "Mul"):
        b.check(name.upper(), [x, b.add_weights(kind, SHAPE)], None, name)


@register_case(ALL_TYPES + " i32")
def build_reduction(b: Builder, kind: str) -> None:
    x = b.add_input(kind, [2, b.draw_int(1, 7), 5, 3])
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
        output = b.declare_random(kind, magnitude=2 if name == "MEAN" else 20) if name in ("MEAN", "SUM") else None
        b.check(name, [x, b.choose([1, 2], [-1], [0, 2, 2], 1)], output, "Reducer", keepDims=b.choose(False, True))
    if kind not in QUANTIZED:
        b.check("REDUCE_PROD", [x, [-1]], None, "Reducer")
        b.check("CUMSUM", [x, b.draw_int(-1, 2)], None, "Cumsum", exclusive=b.choose(False, True), reverse=b.choose(False, True))
    if kind != "i16":
        for name in ("Max", "Min"):
            b.check(f"ARG_{name.upper()}", [x, b.draw_int(-1, 2)], b.declare("i32"), f"Arg{name}", outputType=2)
    outputs = [b.declare_like(x), b.declare("i32")]
    b.add_operator("TOPK_V2", [x, b.draw_int(1, 3)], outputs)
    b.expose(*outputs)


@register_case(ALL_TYPES)
def build_softmax(b: Builder, kind: str) -> None:
    for shape in ([3, 24], [8, 2]):
        x = b.feed(b.declare_random(kind, shape, b.choose(1, 8, 60)))
        b.check("SOFTMAX", [x], b.declare_range(kind, 0, 1), "Softmax", beta=b.choose(1.0, 0.4))
    if kind == "i8":
        b.check("SOFTMAX", [x], b.declare("i16", (), 2**-16, -32768), "Softmax", beta=1.0)


@register_case("f32 i8 u8", i8=1, u8=1)
def build_log_softmax(b: Builder, kind: str) -> None:
    b.check("LOG_SOFTMAX", [b.add_input(kind, SHAPE)], b.declare_range(kind, -16, 0))


@register_case("f32 i8 u8")
def build_l2_normalization(b: Builder, kind: str) -> None:
    b.check("L2_NORMALIZATION", [b.add_input(kind, b.choose(SHAPE, [30, 2]))], b.declare_range(kind, -1, 1), "L2Norm")


# The reference kernel omits the last channel of each window, unlike TensorFlow and the optimized kernel.
@register_case("f32", uses_optimized_kernels=True)
def build_local_response_normalization(b: Builder, kind: str) -> None:
    options = {"radius": b.draw_int(1, 4), "bias": 1.5, "alpha": 0.1, "beta": 0.75}
    b.check("LOCAL_RESPONSE_NORMALIZATION", [b.add_input(kind, [1, 2, 2, 7])], None, "LocalResponseNormalization", **options)


@register_case("f32")
def build_signal(b: Builder, kind: str) -> None:
    spectrum = b.apply("RFFT2D", [b.add_input(kind, [2, 3, 10]), [4, 8]], b.declare("complex"))
    rows = b.apply("RESHAPE", [spectrum, [-1, 5]])
    for name in ("REAL", "IMAG", "COMPLEX_ABS"):
        b.check(name, [rows], b.declare(kind))
    b.check("BUCKETIZE", [b.add_input(kind, SHAPE)], b.declare("i32"), "Bucketize", boundaries=[-2.0, 0.0, 0.5, 3.0])
