"""The families of sweep.py for elementwise ops, reductions and data movement."""

import math
from collections.abc import Iterator

from cases import Case, Shape

ELEMENT_COUNT = 1 << 16
ROW_LENGTHS = (1024, 1, 2, 3, 4, 8, 10, 17, 33)
MOVED_TYPES = ("f32", "i8", "f16", "i64")
UNARY_OPS = ("abs", "bitwise_not", "logical_not", "exp", "log", "tanh", "sigmoid", "rsqrt", "floor", "clz")


def format_name(op: str, element: str, *shapes: Shape) -> str:
    return " ".join([op, element, *("x".join(map(str, shape)) for shape in shapes)])


def make_matrix(row_length: int) -> Shape:
    return (ELEMENT_COUNT // row_length, row_length)


def replace_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def create_elementwise(op: str, shape: Shape, element: str = "f32", other: Shape = ()) -> Case:
    case = Case(format_name(op, element, shape, other).strip())
    if op == "select":
        case.add_input(other or shape, "i1")
    case.add_input(shape, element)
    if op not in UNARY_OPS:
        case.add_input(other or shape, element)
    if op == "mul":
        case.add_zeros("i8")
    return case.finish(tuple(map(max, shape, other or shape)), "i1" if op in ("equal", "greater") else element)


def create_cast(source: str, target: str) -> Case:
    return Case(f"cast {source} {target}").add_input((ELEMENT_COUNT,), source).finish((ELEMENT_COUNT,), target)


def create_table(element: str) -> Case:
    case = Case(f"table {element}").add_input((ELEMENT_COUNT,), element)
    case.add_constant((256 if element == "i8" else 513,), element)
    return case.finish((ELEMENT_COUNT,), "i8" if element == "i8" else "i32")


def create_rescale(source: str, target: str, row_length: int, shift: int) -> Case:
    shape, is_wide = make_matrix(row_length), source == "i48"
    case = Case(format_name("rescale", f"{source} {target} shift={shift}", shape)).add_input(shape, source)
    multipliers = [(1 << (14 if is_wide else 30)) + index for index in range(row_length)]
    case.add_constant((row_length,), "i16" if is_wide else "i32", multipliers).add_constant((row_length,), "i8", shift)
    flags = f"scale32 = {str(not is_wide).lower()}, per_channel = true, input_unsigned = false, output_unsigned = false"
    return case.add_zeros(source, target).finish(shape, target, f"rounding_mode = SINGLE_ROUND, {flags}")


def create_reduction(op: str, element: str, shape: Shape, axis: int) -> Case:
    case = Case(f"{format_name(op, element, shape)} axis={axis}").add_input(shape, element)
    if op == "argmax":
        return case.finish(shape[:axis] + shape[axis + 1 :], "i32", f"axis = {axis} : i32")
    return case.finish(replace_size(shape, axis, 1), element, f"axis = {axis} : i32")


def create_softmax(element: str, shape: Shape, axis: int) -> Case:
    case, reduced = Case(f"{format_name('softmax', element, shape)} axis={axis}"), replace_size(shape, axis, 1)
    logits, attribute = case.add_input(shape, element).operands[0], f"axis = {axis} : i32"
    case.add_values(logits, case.add_op("reduce_max", reduced, element, attribute))
    powers = case.add_values(case.add_op("sub", shape, element)).add_op("exp", shape, element)
    total = case.add_values(powers).add_op("reduce_sum", reduced, element, attribute)
    factor = case.add_values(total).add_op("reciprocal", reduced, element)
    return case.add_values(powers, factor).add_zeros("i8").finish(shape, element, op="mul")


def create_transpose(element: str, shape: Shape, axes: Shape) -> Case:
    case = Case(f"{format_name('transpose', element, shape)} perms={''.join(map(str, axes))}").add_input(shape, element)
    return case.finish(tuple(shape[axis] for axis in axes), element, f"perms = array<i32: {', '.join(map(str, axes))}>")


def create_movement(op: str, element: str, shape: Shape, axis: int) -> Case:
    """Copies along `axis`: three parts, one more element at each end, half of the elements, or all in reverse."""
    case, size = Case(f"{format_name(op, element, shape)} axis={axis}").add_input(shape, element), shape[axis]
    ones = (1,) * len(shape)
    if op == "concat":
        case.add_input(shape, element).add_input(shape, element)
    elif op == "tile":
        case.add_shape(*replace_size(ones, axis, 3))
    elif op == "pad":
        case.add_shape(*(int(index // 2 == axis) for index in range(2 * len(shape)))).add_zeros(element)
    elif op == "slice":
        case.add_shape(*(0,) * len(shape)).add_shape(*replace_size(shape, axis, math.ceil(size / 2)))
    result_size = {"concat": 3 * size, "tile": 3 * size, "pad": size + 2, "slice": math.ceil(size / 2), "reverse": size}[op]
    attributes = f"axis = {axis} : i32" if op in ("concat", "reverse") else ""
    return case.finish(replace_size(shape, axis, result_size), element, attributes)


def list_elementwise_families() -> Iterator[list[Case]]:
    flat, floats, integers = (ELEMENT_COUNT,), ("f32", "f16", "bf16", "f64"), ("i32", "i8", "i16", "i64")
    for op in ("abs", "add", "mul", "maximum", "greater", "select"):
        yield [create_elementwise(op, flat, element) for element in floats + integers]
    for op in ("exp", "log", "tanh", "rsqrt", "floor"):
        yield [create_elementwise(op, flat, element) for element in floats]
    yield [create_elementwise(op, flat) for op in ("log", "pow")]
    for op in ("bitwise_and", "bitwise_not"):
        yield [create_elementwise(op, flat, element) for element in integers]
    types = (*floats, *integers, "i1")
    yield [create_cast("i32", "f32"), *(create_cast(source, target) for source in types for target in types if source != target)]
    yield [create_cast("i8", "i16"), create_table("i8"), create_table("i16")]
    rescales = [("i32", "i8", 40), ("i32", "i16", 25), ("i8", "i32", 11), ("i48", "i16", 30)]
    yield [create_rescale(source, target, length, shift) for source, target, shift in rescales for length in (64, 3, 21)]
    for op, element in (("add", "f32"), ("select", "f32"), ("bitwise_and", "i8")):
        shapes = [make_matrix(length) for length in ROW_LENGTHS]
        pairs = [(shape, replace_size(shape, axis, 1)) for shape in shapes for axis in (0, 1)]
        pairs += [((256, 1), (1, 256)), ((16384, 1), (1, 4)), ((2048, 8, 4), (2048, 1, 4)), ((4, 4, 4, 4, 4, 4, 16), ())]
        pairs += [((64, 32, 32), (64, 1, 1)), ((1024, 7, 7), (1024, 1, 1)), ((4,) * 8, (1, 1, 1, 1, 4, 4, 4, 4))]
        yield [create_elementwise(op, shape, element, other) for shape, other in pairs]


def list_reduction_families() -> Iterator[list[Case]]:
    layouts = [(make_matrix(length), axis) for length in ROW_LENGTHS if length > 1 for axis in (1, 0)]
    layouts += [((ELEMENT_COUNT,), 0), ((2, 32768), 0), ((1024, 16, 4), 1), ((64, 256, 3), 1), ((256, 3, 64), 1)]
    for op, element in (("reduce_sum", "f32"), ("reduce_max", "f32"), ("reduce_max", "i8"), ("argmax", "f32")):
        yield [create_reduction(op, element, shape, axis) for shape, axis in layouts]
    yield [create_softmax("f32", shape, axis) for shape, axis in layouts]
    yield [create_softmax(element, *layouts[0]) for element in ("f32", "f16", "bf16")]
    kinds = [("reduce_sum", element) for element in ("f32", "f16", "bf16", "f64", "i32", "i64")]
    kinds += [("reduce_max", element) for element in ("f32", "f16", "f64", "i8", "i16", "i32", "i64")]
    kinds += [("reduce_product", "f32"), ("reduce_product", "i32"), ("reduce_any", "i1"), ("reduce_all", "i1")]
    for layout in layouts[:2]:
        yield [create_reduction(op, element, *layout) for op, element in kinds]
        yield [create_reduction("argmax", element, *layout) for element in ("f32", "f16", "i8", "i32")]


def list_movement_families() -> Iterator[list[Case]]:
    transposes = [((256, 256), (1, 0)), ((64, 32, 32), (1, 0, 2)), ((4,) * 8, (0, 1, 2, 3, 6, 7, 4, 5))]
    transposes += [(make_matrix(length)[::order], (1, 0)) for length in (2, 3, 4, 8, 21) for order in (1, -1)]
    transposes += [((4096, 4, 4), (0, 2, 1)), ((128, 128, 3), (1, 0, 2)), ((64, 64, 4, 2, 2), (0, 3, 1, 4, 2))]
    transposes += [((4, 2, 2, 64, 64), (0, 3, 1, 4, 2)), ((4, 64, 2, 64, 2), (0, 2, 4, 1, 3))]
    yield [create_transpose(element, shape, axes) for element in MOVED_TYPES for shape, axes in transposes]
    layouts = [(make_matrix(length), 1) for length in (1024, 1, 2, 3, 8, 17)]
    layouts += [(make_matrix(length), 0) for length in (1024, 3)] + [((8, 8, 8, 8, 16), 2), ((4,) * 8, 3)]
    for op in ("concat", "tile", "pad", "slice", "reverse"):
        yield [create_movement(op, element, shape, axis) for element in MOVED_TYPES for shape, axis in layouts]


def list_tensor_families() -> Iterator[list[Case]]:
    yield from list_elementwise_families()
    yield from list_reduction_families()
    yield from list_movement_families()
