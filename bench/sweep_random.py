"""The random cases of sweep.py, which combine the parameters that its families vary one at a time."""

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

from cases import Case, Shape
from sweep_layers import create_convolution, create_matmul, create_pool, create_resize
from sweep_tensors import create_elementwise, create_movement, create_reduction, create_softmax, create_transpose

SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 16, 17, 20, 21, 24, 28, 32, 40, 48, 49, 56, 64, 77, 80, 96, 100, 128, 197, 256, 384)
ELEMENTS = ("f32", "f32", "f32", "f32", "i8", "i8", "f16", "i16")

# A smaller case measures only the overhead of a run, and a larger one leaves the caches.
MOVED_BYTES = range(40_000, 2_000_000)
MAX_MACS = 40_000_000


def sample_shape() -> Shape:
    rank = random.randint(2, 5)
    while True:
        shape = tuple(random.choices(SIZES, k=rank))
        if 20_000 <= math.prod(shape) <= 300_000:
            return shape


def sample_convolution() -> Case:
    op = random.choice(["conv2d", "depthwise_conv2d", "transpose_conv2d"])
    kernel = random.choice([1, 2, 3, 3, 3, 4, 5, 7])
    stride = min(kernel, random.choice([1, 1, 1, 2, 2, 3, 4]))
    parameters: dict[str, Any] = {"size": random.choice([4, 7, 13, 14, 28, 33, 56, 96]), "kernel": kernel, "stride": stride}
    if random.random() < 0.3:
        parameters = {"size": (1, random.choice([100, 1000, 4000])), "kernel": (1, kernel), "stride": (1, stride)}
    parameters["channels"] = random.choice(SIZES)
    parameters["outputs"] = random.choice([1, 1, 1, 2, 4] if op == "depthwise_conv2d" else SIZES)
    return create_convolution(op, random.choice(ELEMENTS), **parameters)


def sample_matmul() -> Case:
    rows, depth, columns = random.choices(SIZES, k=3)
    return create_matmul(random.choice(ELEMENTS), random.choice([1, 1, 2, 12, 32]), rows, depth, columns, random.random() < 0.5)


def sample_pool() -> Case:
    op, size, kernel = random.choice(["avg_pool2d", "max_pool2d"]), random.choice([8, 14, 28, 56, 96]), random.choice([2, 3, 3, 5])
    return create_pool(op, random.choice(ELEMENTS), size=size, channels=random.choice(SIZES), kernel=kernel, stride=random.choice([1, 2]))


def sample_resize() -> Case:
    mode = random.choice(["BILINEAR", "NEAREST_NEIGHBOR"])
    return create_resize(mode, random.choice(ELEMENTS), random.choice(SIZES), random.randint(2, 4))


def sample_elementwise() -> Case:
    shape = sample_shape()
    other = tuple(random.choice([1, size]) for size in shape)
    return create_elementwise(random.choice(["add", "mul", "maximum", "greater", "select"]), shape, random.choice(ELEMENTS), other)


def sample_reduction() -> Case:
    shape, op = sample_shape(), random.choice(["reduce_sum", "reduce_max", "argmax", "softmax"])
    axis = random.randrange(len(shape))
    if op == "softmax":
        return create_softmax("f32", shape, axis)
    return create_reduction(op, "f32" if op == "reduce_sum" else random.choice(ELEMENTS), shape, axis)


def sample_movement() -> Case:
    shape, element = sample_shape(), random.choice(ELEMENTS)
    if random.random() < 0.5:
        return create_transpose(element, shape, tuple(random.sample(range(len(shape)), len(shape))))
    return create_movement(random.choice(["concat", "tile", "pad", "slice", "reverse"]), element, shape, random.randrange(len(shape)))


SAMPLERS: tuple[Callable[[], Case], ...] = (
    sample_convolution,
    sample_matmul,
    sample_pool,
    sample_resize,
    sample_elementwise,
    sample_reduction,
    sample_movement,
)


def sample_cases() -> Iterator[Case]:
    while True:
        case = random.choice(SAMPLERS)()
        if case.moved_bytes in MOVED_BYTES and case.macs <= MAX_MACS:
            yield case
