#!/usr/bin/env python3
"""Time each op alone, at two sizes, against a roofline bound: ops.py [--runner CMD] [REGEX]

The bound is the larger of two times: the op's bytes at the bandwidth of `abs` at that size, and its
multiply-adds at the rate of a large matmul. Needs only Python and tosa-run.
"""

import argparse
import math
import random
import re
from collections.abc import Iterator

from cases import Case, Shape, measure_microseconds

SIZES = {"small": (8, 8, 32), "large": (128, 128, 64)}


def list_elementwise_cases(dims: Shape) -> Iterator[Case]:
    unary = {
        "f32": "abs ceil floor exp log sin cos reciprocal rsqrt sigmoid tanh erf",
        "f16": "exp",
        "i32": "abs clz bitwise_not",
        "i8": "bitwise_not",
        "i1": "logical_not",
    }
    binary = {
        "f32": "add sub maximum minimum pow",
        "f16": "add",
        "bf16": "add",
        "i32": "add maximum bitwise_and",
        "i8": "bitwise_xor",
        "i1": "logical_and",
    }
    for element, names in unary.items():
        for name in names.split():
            yield Case(f"{name} {element}").add_input(dims, element).finish(dims, element)
    for element, names in binary.items():
        for name in names.split():
            yield Case(f"{name} {element}").add_input(dims, element).add_input(dims, element).finish(dims, element)
    for element in ("f32", "i32"):
        yield Case(f"mul {element}").add_input(dims, element).add_input(dims, element).add_zeros("i8").finish(dims, element)
        yield Case(f"negate {element}").add_input(dims, element).add_zeros(element, element).finish(dims, element)
        for name in ("equal", "greater"):
            yield Case(f"{name} {element}").add_input(dims, element).add_input(dims, element).finish(dims, "i1")
    rgb = (*dims[:3], 3)
    yield Case("sub f32, three channels").add_input(rgb, "f32").add_constant((1, 1, 1, 3), "f32").finish(rgb, "f32")
    yield Case("intdiv i32").add_input(dims, "i32").add_constant((1, 1, 1, 1), "i32", 7).finish(dims, "i32")
    shift = Case("arithmetic_right_shift i32").add_input(dims, "i32").add_constant((1, 1, 1, 1), "i32", 7)
    yield shift.finish(dims, "i32", "round = true")
    for name in ("logical_left_shift", "logical_right_shift"):
        yield Case(f"{name} i32").add_input(dims, "i32").add_constant((1, 1, 1, 1), "i32", 7).finish(dims, "i32")
    yield Case("select f32").add_input(dims, "i1").add_input(dims, "f32").add_input(dims, "f32").finish(dims, "f32")
    yield Case("clamp f32").add_input(dims, "f32").finish(dims, "f32", "min_val = 0.0 : f32, max_val = 6.0 : f32")
    yield Case("clamp i8").add_input(dims, "i8").finish(dims, "i8", "min_val = 0 : i8, max_val = 6 : i8")
    for pair in ("i8 f32", "f32 i8", "f32 i32", "i32 f32", "f32 f16", "f16 f32", "f32 bf16", "i64 i32"):
        yield Case(f"cast {pair}").add_input(dims, pair.split()[0]).finish(dims, pair.split()[1])
    yield Case("table i8").add_input(dims, "i8").add_constant((256,), "i8").finish(dims, "i8")
    yield Case("table i16").add_input(dims, "i16").add_constant((513,), "i16").finish(dims, "i32")
    flags = "scale32 = true, per_channel = false, input_unsigned = false, output_unsigned = false"
    for source, target, bits in (("i32", "i8", 40), ("i8", "i32", 11), ("i32", "i16", 25)):
        case = Case(f"rescale {source} {target}").add_input(dims, source).add_constant((1,), "i32", 1234567890)
        yield (
            case.add_constant((1,), "i8", bits)
            .add_zeros(source, target)
            .finish(dims, target, f"rounding_mode = DOUBLE_ROUND, {flags}")
        )


def list_reduction_cases(dims: Shape) -> Iterator[Case]:
    for axis in (1, 3):
        result, attribute = (*dims[:axis], 1, *dims[axis + 1 :]), f"axis = {axis} : i32"
        for kind in ("sum f32", "max f32", "product f32", "sum i32", "max i8", "all i1"):
            element = kind.split()[1]
            yield Case(f"reduce_{kind}, axis {axis}").add_input(dims, element).finish(result, element, attribute)
        for element in ("f32", "i8"):
            yield (
                Case(f"argmax {element}, axis {axis}")
                .add_input(dims, element)
                .finish(dims[:axis] + dims[axis + 1 :], "i32", attribute)
            )


def list_movement_cases(dims: Shape) -> Iterator[Case]:
    _, h, w, c = dims
    shuffled = [random.sample(range(h * w * c), h * w * c)]
    for element in ("f32", "i8"):

        def create_case(name: str, shape: Shape = dims, element: str = element) -> Case:
            return Case(name.replace("#", element)).add_input(shape, element)

        yield create_case("transpose #").finish((1, c, h, w), element, "perms = array<i32: 0, 3, 1, 2>")
        yield create_case("transpose #, three channels", (1, 3, h, w)).finish(
            (1, h, w, 3), element, "perms = array<i32: 0, 2, 3, 1>"
        )
        yield create_case("concat #").add_input(dims, element).finish((1, h, w, 2 * c), element, "axis = 3 : i32")
        yield create_case("pad #").add_shape(0, 0, 1, 1, 1, 1, 0, 0).add_zeros(element).finish((1, h + 2, w + 2, c), element)
        yield create_case("slice #").add_shape(0, 1, 1, 0).add_shape(1, h - 1, w - 1, c).finish((1, h - 1, w - 1, c), element)
        yield create_case("tile #").add_shape(1, 1, 2, 1).finish((1, h, 2 * w, c), element)
        for axis in (1, 3):
            yield create_case(f"reverse #, axis {axis}").finish(dims, element, f"axis = {axis} : i32")
        for mode in ("NEAREST_NEIGHBOR", "BILINEAR"):
            wide = "i32" if (element, mode) == ("i8", "BILINEAR") else element
            doubled = create_case(f"resize #, {mode.lower()}").add_shape(4, 2, 4, 2).add_shape(-1, -1).add_shape(1, 1)
            yield doubled.finish((1, 2 * h, 2 * w, c), wide, f"mode = {mode}")
        rows, order = (1, h * w, c), [random.sample(range(h * w), h * w)]
        yield create_case("gather #", rows).add_constant(rows[:2], "i32", order).finish(rows, element)
        scalar_rows = (1, h * w * c, 1)
        yield (
            create_case("gather #, single elements", scalar_rows)
            .add_constant(scalar_rows[:2], "i32", shuffled)
            .finish(scalar_rows, element)
        )
        yield create_case("scatter #", rows).add_constant(rows[:2], "i32", order).add_input(rows, element).finish(rows, element)


def list_window_cases(dims: Shape) -> Iterator[Case]:
    _, h, w, c = dims
    count = h * w * c
    same_padding = "pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>"
    dense = f"{same_padding}, dilation = array<i64: 1, 1>"
    for element, result_type in (("f32", "f32"), ("i8", "i32"), ("f16", "f16")):
        acc = f"acc_type = {'i32' if element == 'i8' else 'f32'}"

        def create_layer(
            name: str, taps: int, weights: Shape, shape: Shape = dims, types: tuple[str, str] = (element, result_type)
        ) -> Case:
            case = Case(f"{name} {types[0]}", count * taps).add_input(shape, types[0]).add_constant(weights, types[0])
            return case.add_constant((c,), types[1]).add_zeros(types[0], types[0])

        yield create_layer("conv2d", 9 * c, (c, 3, 3, c)).finish(dims, result_type, f"{acc}, {dense}")
        yield create_layer("depthwise_conv2d", 9, (3, 3, c, 1)).finish(dims, result_type, f"{acc}, {dense}")
        transposed_attributes = f"{acc}, stride = array<i64: 2, 2>, out_pad = array<i64: 0, 0, 0, 0>"
        yield create_layer("transpose_conv2d", 4 * c, (c, 2, 2, c)).finish(
            (1, 2 * h, 2 * w, c), result_type, transposed_attributes
        )
        volume = (1, 4, h // 4, w, c)
        cube = "pad = array<i64: 1, 1, 1, 1, 1, 1>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>"
        yield create_layer("conv3d", 27 * c, (c, 3, 3, 3, c), volume).finish(volume, result_type, f"{acc}, {cube}")
        pool = f"kernel = array<i64: 3, 3>, {same_padding}"
        yield Case(f"max_pool2d {element}").add_input(dims, element).finish(dims, element, pool)
        yield (
            Case(f"avg_pool2d {element}")
            .add_input(dims, element)
            .add_zeros(element, element)
            .finish(dims, element, f"{acc}, {pool}")
        )
        square = (1, 6 * h, 6 * h)
        for kind, second in (("", Case.add_constant), (", two inputs", Case.add_input)):
            product = second(Case(f"matmul {element}{kind}", (6 * h) ** 3).add_input(square, element), square, element)
            yield product.add_zeros(element, element).finish(square, result_type)


def list_int16_cases(dims: Shape) -> Iterator[Case]:
    _, h, w, c = dims
    same_padding = "pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>"
    for name, taps, weights in (("conv2d", 9 * c, (c, 3, 3, c)), ("depthwise_conv2d", 9, (3, 3, c, 1))):
        layer = (
            Case(f"{name} i16", h * w * c * taps).add_input(dims, "i16").add_constant(weights, "i8").add_constant((c,), "i48", 1)
        )
        yield layer.add_zeros("i16", "i8").finish(dims, "i48", f"acc_type = i48, {same_padding}, dilation = array<i64: 1, 1>")
    pool, square = f"kernel = array<i64: 3, 3>, {same_padding}", (1, 2 * h, 2 * h)
    yield Case("max_pool2d i16").add_input(dims, "i16").finish(dims, "i16", pool)
    yield Case("avg_pool2d i16").add_input(dims, "i16").add_zeros("i16", "i16").finish(dims, "i16", f"acc_type = i32, {pool}")
    yield (
        Case("matmul i16", (2 * h) ** 3)
        .add_input(square, "i16")
        .add_input(square, "i16")
        .add_zeros("i16", "i16")
        .finish(square, "i48")
    )


def list_fft_cases(dims: Shape) -> Iterator[Case]:
    _, h, w, c = dims
    images, frames, length = (c, h, w), (h * w * c // 512, 1, 512), 512
    complex_case = Case("fft2d f32", 2 * h * w * c * round(math.log2(h * w))).add_input(images, "f32").add_input(images, "f32")
    yield complex_case.finish(images, "f32", "inverse = false", results=2)
    real_case = Case("rfft2d f32", h * w * c * round(math.log2(length))).add_input(frames, "f32")
    yield real_case.finish((*frames[:2], length // 2 + 1), "f32", results=2)


def list_cases(size: Shape) -> list[Case]:
    families = (
        list_elementwise_cases,
        list_reduction_cases,
        list_movement_cases,
        list_window_cases,
        list_int16_cases,
        list_fft_cases,
    )
    return [case for family in families for case in family((1, *size))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", metavar="REGEX")
    parser.add_argument("--runner", default="tosa-run")
    args = parser.parse_args()
    random.seed(0)
    tables = {name: {case.name: case for case in list_cases(size)} for name, size in SIZES.items()}

    def measure_rate(case: Case, amount: int) -> float:
        return amount / measure_microseconds(args.runner, case)

    bandwidths = {name: measure_rate(table["abs f32"], table["abs f32"].moved_bytes) for name, table in tables.items()}
    products = [tables["large"][f"matmul {element}"] for element in ("f32", "i8")]
    peak_mac_rates = [measure_rate(case, case.macs) for case in products]
    print(f"{'':36}" + "".join(f"{name + ', us':>12}{'of bound':>10}" for name in SIZES))
    for name in filter(re.compile(args.only).search, tables["small"]):
        row = f"{name:36}"
        for size, table in tables.items():
            case, time = table[name], measure_microseconds(args.runner, table[name])
            bound = max(case.moved_bytes / bandwidths[size], case.macs / peak_mac_rates["i8" in name])
            row += f"{time:12.2f}{bound / time:10.0%}"
        print(row, flush=True)


if __name__ == "__main__":
    main()
