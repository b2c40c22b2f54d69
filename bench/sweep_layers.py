"""The families of sweep.py for convolutions, matrix products, pools and resize."""

import math
from collections.abc import Iterator
from typing import Any

from cases import Case, Shape

ACCUMULATORS = {"i8": "i32", "i16": "i48"}
NARROW_TYPES = ("f16", "bf16", "i8", "i16")
RESCALE = "scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false"


def format_array(name: str, values: Shape) -> str:
    return f"{name} = array<i64: {', '.join(map(str, values))}>"


def format_name(op: str, element: str, parameters: dict[str, Any]) -> str:
    return " ".join([op, element, *(f"{name}={value}".replace(" ", "") for name, value in parameters.items())])


def finish_accumulators(case: Case, shape: Shape, element: str, attributes: str) -> Case:
    """Adds the case's op, and for `i8` the rescale that always follows it."""
    if element != "i8":
        return case.finish(shape, ACCUMULATORS.get(element, element), attributes)
    case.add_values(case.add_op(case.op, shape, "i32", attributes))
    case.add_constant((1,), "i32", 1234567890).add_constant((1,), "i8", 40).add_zeros("i32", "i8")
    return case.finish(shape, "i8", RESCALE, op="rescale")


def create_convolution(op: str, element: str = "f32", **parameters: Any) -> Case:
    """`size` and `kernel` are one number or one for each axis. For a depthwise op, `outputs` is the multiplier."""
    rank, is_depthwise = 3 if op == "conv3d" else 2, op == "depthwise_conv2d"
    defaults = {"size": 32 if rank == 2 else 10, "kernel": 3, "stride": 1, "dilation": 1, "batch": 1, "is_constant": True}
    values: dict[str, Any] = defaults | {"channels": 64 if is_depthwise else 32, "outputs": 1 if is_depthwise else 32}
    values |= parameters
    size, kernel, stride, dilation = (
        (values[name],) * rank if isinstance(values[name], int) else values[name]
        for name in ("size", "kernel", "stride", "dilation")
    )
    batch, channels, outputs = values["batch"], values["channels"], values["outputs"]
    weights = (*kernel, channels, outputs) if is_depthwise else (outputs, *kernel, channels)
    if op == "transpose_conv2d":
        pixels = tuple((length - 1) * step + taps for length, step, taps in zip(size, stride, kernel))
        attributes, position_count = format_array("out_pad", (0,) * 4), math.prod(size)
    else:
        pixels = tuple(-(-length // step) for length, step in zip(size, stride))
        spans = ((count - 1) * step + (taps - 1) * gap + 1 for count, step, taps, gap in zip(pixels, stride, kernel, dilation))
        excess = [max(span - length, 0) for span, length in zip(spans, size)]
        pad = tuple(amount for total in excess for amount in (total // 2, total - total // 2))
        attributes, position_count = f"{format_array('pad', pad)}, {format_array('dilation', dilation)}", math.prod(pixels)
    case = Case(format_name(op, element, parameters), batch * position_count * math.prod(weights))
    case.add_input((batch, *size, channels), element)
    weight_type = "i8" if element == "i16" else element
    (case.add_constant if values["is_constant"] else case.add_input)(weights, weight_type)
    case.add_zeros(ACCUMULATORS.get(element, element), element, weight_type)
    attributes += f", {format_array('stride', stride)}, acc_type = {ACCUMULATORS.get(element, 'f32')}"
    return finish_accumulators(case, (batch, *pixels, channels * outputs if is_depthwise else outputs), element, attributes)


def create_grouped_convolution(group_count: int) -> Case:
    """A grouped convolution of 128 channels, as exporters write it: slices, convolutions and a concat."""
    width, shape = 128 // group_count, (1, 16, 16, 128)
    case = Case(f"grouped_conv2d f32 groups={group_count}", math.prod(shape) * 9 * width)
    image, parts, part_shape = case.add_input(shape, "f32").operands.pop(), [], (*shape[:3], width)
    attributes = "acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>"
    for group in range(group_count):
        case.add_values(image).add_shape(0, 0, 0, group * width).add_shape(*part_shape)
        case.add_values(case.add_op("slice", part_shape, "f32")).add_constant((width, 3, 3, width), "f32")
        parts.append(case.add_zeros("f32", "f32", "f32").add_op("conv2d", part_shape, "f32", attributes))
    return case.add_values(*parts).finish(shape, "f32", "axis = 3 : i32", op="concat")


def create_matmul(element: str, batch: int, rows: int, depth: int, columns: int, is_constant: bool) -> Case:
    name = f"matmul {element} {batch}x{rows}x{depth}x{columns}{' constant' * is_constant}"
    case = Case(name, batch * rows * depth * columns).add_input((batch, rows, depth), element)
    (case.add_constant if is_constant else case.add_input)((batch, depth, columns), element)
    result_type = ACCUMULATORS.get(element, "f32" if element == "bf16" else element)
    return case.add_zeros(element, element).finish((batch, rows, columns), result_type)


def create_pool(op: str, element: str, **parameters: int) -> Case:
    values = {"size": 32, "channels": 64, "kernel": 3, "stride": 1} | parameters
    size, channels, kernel, stride = (values[name] for name in ("size", "channels", "kernel", "stride"))
    pad = 0 if stride >= kernel else kernel // 2
    count = (size + 2 * pad - kernel) // stride + 1
    after = max((count - 1) * stride + kernel - size - pad, 0)
    # A pool is separable, so its cost need not grow with the area of its window.
    case = Case(format_name(op, element, parameters), count * count * channels * 2 * kernel)
    case.add_input((1, size, size, channels), element)
    arrays = [("kernel", (kernel,) * 2), ("stride", (stride,) * 2), ("pad", (pad, after) * 2)]
    attributes = ", ".join(format_array(name, array) for name, array in arrays)
    if op == "avg_pool2d":
        case.add_zeros(element, element)
        attributes += f", acc_type = {'i32' if element[0] == 'i' else 'f32'}"
    return case.finish((1, count, count, channels), element, attributes)


def create_resize(mode: str, element: str, channels: int, up: int = 2, down: int = 1) -> Case:
    size = math.isqrt(32768 // channels) // 4 * 4 * down * 2 // max(up, 2)
    case = Case(f"resize {element} {mode.lower()} channels={channels} scale={up}/{down}")
    case.add_input((1, size, size, channels), element).add_shape(*(2 * up, 2 * down) * 2)
    case.add_shape(down - up, down - up).add_shape(up - down, up - down)
    result_type = ACCUMULATORS.get(element, element) if mode == "BILINEAR" else element
    return case.finish((1, size * up // down, size * up // down, channels), result_type, f"mode = {mode}")


def list_convolution_variants(op: str) -> list[dict[str, Any]]:
    variants: list[dict[str, Any]] = [{"kernel": 1}, {"stride": 2}, {"is_constant": False}]
    variants += [{"channels": count} for count in (1, 3, 8, 17)]
    if op == "transpose_conv2d":
        variants += [{"size": 8, "kernel": step, "stride": step} for step in (2, 4, 9, 16, 32)]
        variants += [{"size": 8, "kernel": 2 * step, "stride": step, "outputs": 21} for step in (2, 8, 16)]
        variants += [{"size": (1, 64), "kernel": (1, 2 * step), "stride": (1, step)} for step in (8, 300)]
        variants += [{"size": (1, 32), "kernel": (1, 1024), "stride": (1, 256), "outputs": 1}]
    if op == "depthwise_conv2d":
        variants += [{"outputs": count, "channels": channels} for count in (2, 8) for channels in (1, 3, 32)]
    else:
        variants += [{"outputs": count} for count in (1, 3, 8, 17)]
    if op in ("conv2d", "depthwise_conv2d"):
        variants += [{"kernel": size, "size": 16} for size in (2, 5, 7, 13, (1, 7), (7, 1))]
        variants += [{"dilation": gap} for gap in (2, 12, 36)]
        variants += [{"kernel": step, "stride": step, "size": 4 * step, "channels": 3} for step in (4, 16, 40)]
        variants += [{"size": 2, "batch": 64}, {"size": (1024, 1), "kernel": (9, 1)}, {"size": (1, 1024), "kernel": (1, 31)}]
        variants += [{"size": (1, 8192), "kernel": (1, 2048), "stride": (1, 512), "channels": 1}]
    return variants


def list_layer_families() -> Iterator[list[Case]]:
    for op in ("conv2d", "depthwise_conv2d", "transpose_conv2d", "conv3d"):
        # At stride 1, Winograd's algorithm would beat the roofline bound.
        first: dict[str, Any] = {"stride": 2} if op in ("conv2d", "conv3d") else {}
        for element in ("f32", "i8"):
            yield [create_convolution(op, element, **parameters) for parameters in (first, *list_convolution_variants(op))]
        yield [create_convolution(op, element, **first) for element in ("f32", *NARROW_TYPES)]
    yield [create_grouped_convolution(count) for count in (2, 8, 16, 32, 128)]
    sizes = [(1, 96, 96, 96), (1, 1, 512, 512), (1, 3, 512, 256), (1, 512, 512, 1), (1, 2048, 64, 3), (1, 256, 1, 256)]
    sizes += [(1, 4096, 3, 3), (1, 8, 4096, 8), (1024, 4, 4, 4), (64, 1, 64, 64), (64, 64, 64, 1), (32, 17, 17, 17)]
    for element in ("f32", "i8"):
        yield [create_matmul(element, *size, is_constant) for size in sizes for is_constant in (False, True)]
    yield [create_matmul(element, *sizes[0], False) for element in ("f32", "f64", *NARROW_TYPES)]
    pools = [{}, *({"kernel": size} for size in (2, 5, 9, 13, 31)), *({"channels": count, "size": 96} for count in (1, 3, 8))]
    pools += [{"kernel": size, "stride": size, "size": max(size, 32)} for size in (2, 8, 32, 56)]
    pools += [{"kernel": 2, "stride": 2, "size": 128, "channels": count} for count in (1, 3, 8)]
    for op in ("avg_pool2d", "max_pool2d"):
        for element in ("f32", "i8"):
            yield [create_pool(op, element, **parameters) for parameters in pools]
        yield [create_pool(op, element) for element in ("f32", *NARROW_TYPES)]
    for mode in ("BILINEAR", "NEAREST_NEIGHBOR"):
        cases = [create_resize(mode, element, count) for element in ("f32", *NARROW_TYPES) for count in (64, 21, 3, 1)]
        yield cases + [create_resize(mode, "f32", count, *scale) for count in (64, 3) for scale in ((8, 1), (3, 2), (1, 2))]
