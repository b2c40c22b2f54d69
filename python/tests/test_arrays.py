"""The inputs and the outputs of a run."""

import ctypes
import pickle
import sys
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from numpy.typing import NDArray
from programs import SUBTRACT, create_i32, format_identity, format_op
from subprocesses import run_script

import tosa_opt

NUMPY_DTYPES = {
    "i1": np.bool_,
    "i4": np.int8,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i48": np.int64,
    "i64": np.int64,
    "ui8": np.uint8,
    "ui16": np.uint16,
    "ui32": np.uint32,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
# The dtype and the DLPack type code.
ML_DTYPES = {"bf16": (ml_dtypes.bfloat16, 4), "f8E4M3FN": (ml_dtypes.float8_e4m3fn, 10), "f8E5M2": (ml_dtypes.float8_e5m2, 12)}
CUBE = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
LAYOUTS = {
    "transposed": CUBE.transpose(2, 0, 1),
    "fortran": np.asfortranarray(CUBE),
    "reversed": CUBE[::-1, :, ::-2],
    "offset": CUBE[1:],
    "broadcast": np.broadcast_to(CUBE[0, 0], (2, 5, 4)),
    "misaligned": np.frombuffer(b"\0" + CUBE.tobytes(), np.int32, offset=1).reshape(CUBE.shape),
    "empty": CUBE[:, :0],
}


class DlpackTensor:
    """Exports an array through DLPack alone."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array

    def __dlpack__(self, **keywords: Any) -> Any:
        return self.array.__dlpack__(**keywords)


class LegacyDlpackTensor:
    """A producer from before DLPack 1.0, which can export the type codes and devices that NumPy lacks."""

    def __init__(self, array: NDArray[Any], type_code: int | None = None, device_type: int = 1) -> None:
        self.array, self.type_code, self.device_type = array, type_code, device_type

    def __dlpack__(self) -> Any:
        capsule = self.array.__dlpack__()
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        device_address = address + ctypes.sizeof(ctypes.c_void_p)
        ctypes.c_int32.from_address(device_address).value = self.device_type
        if self.type_code is not None:
            ctypes.c_uint8.from_address(device_address + 12).value = self.type_code
        return capsule


@pytest.fixture(scope="module")
def subtract() -> tosa_opt.Model:
    return tosa_opt.load(SUBTRACT)


def test_inputs_bind_by_position_and_by_name(subtract: tosa_opt.Model) -> None:
    left, right = create_i32(5), create_i32(3)
    for outputs in (subtract.run(left, right), subtract.run(left, right=right), subtract.run(right=right, left=left)):
        assert outputs[0] == 2


def test_outputs_index_by_position_and_by_name(subtract: tosa_opt.Model) -> None:
    outputs = subtract.run(create_i32(5), create_i32(3))
    difference, total = outputs
    assert isinstance(outputs, Sequence)
    assert outputs["difference"] is outputs[0] is difference
    assert outputs["sum"] is outputs[-1] is outputs[1:][0] is total
    assert (len(outputs), "sum" in outputs, "product" in outputs) == (2, True, False)
    assert dict(outputs) == dict(pickle.loads(pickle.dumps(outputs)).items()) == {"difference": 2, "sum": 8}
    assert list(reversed(outputs)) == [8, 2]
    with pytest.raises(KeyError, match="product.*difference"):
        outputs["product"]
    with pytest.raises(IndexError):
        outputs[2]


def test_outputs_own_their_memory(subtract: tosa_opt.Model) -> None:
    first = subtract.run(create_i32(5), create_i32(3))[0]
    subtract.run(create_i32(9), create_i32(1))
    assert first == 2
    assert first.flags.owndata and first.flags.writeable


@pytest.mark.parametrize("element_type", NUMPY_DTYPES)
def test_each_numpy_type_round_trips(element_type: str) -> None:
    model, array = tosa_opt.load(format_identity(f"3x{element_type}")), np.array([0, 1, 7]).astype(NUMPY_DTYPES[element_type])
    for tensor in (array, DlpackTensor(array), LegacyDlpackTensor(array)):
        np.testing.assert_array_equal(model.run(tensor)[0], array, strict=True)


@pytest.mark.parametrize("element_type", ML_DTYPES)
def test_each_ml_dtype_converts(element_type: str) -> None:
    dtype, type_code = ML_DTYPES[element_type]
    array = np.array([0.5, -3, 12], dtype)
    widen = tosa_opt.load(format_op("tosa.cast {}", f"3x{element_type}", result_type="3xf32"))
    narrow = tosa_opt.load(format_op("tosa.cast {}", "3xf32", result_type=f"3x{element_type}"))
    for tensor in (array, LegacyDlpackTensor(array.view(f"u{array.itemsize}"), type_code)):
        assert widen.run(tensor)[0].tolist() == [0.5, -3, 12]
    np.testing.assert_array_equal(narrow.run(array.astype(np.float32))[0], array, strict=True)
    others = [other for other, _ in ML_DTYPES.values() if other is not dtype]
    for other in (*others, np.float16, f"u{array.itemsize}", f"V{array.itemsize}"):
        with pytest.raises(tosa_opt.InputError, match=f"must be 3x{element_type}"):
            widen.run(np.zeros(3, other))


def test_bf16_outputs_need_ml_dtypes() -> None:
    output = run_script("""
        sys.modules["ml_dtypes"] = None
        try:
            tosa_opt.load(format_op("tosa.cast {}", "1xf32", result_type="1xbf16")).run(create_f32(1))
        except ImportError as error:
            print(error)
    """)
    assert output == "arrays of bfloat16 need the package ml_dtypes"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_read_in_row_major_order(layout: str) -> None:
    model, array = tosa_opt.load(format_identity("?x?x?xi32")), LAYOUTS[layout]
    for tensor in (array, DlpackTensor(array)):
        np.testing.assert_array_equal(model.run(tensor)[0], array, strict=True)


def test_a_numpy_scalar_has_rank_zero() -> None:
    (output,) = tosa_opt.load(format_identity("f32")).run(np.float32(1.5))
    assert (output.shape, output.item()) == ((), 1.5)


@pytest.mark.parametrize(
    ("argument", "description"),
    [
        (np.zeros(1), r"float64 with shape \(1,\)"),
        (np.zeros(1, np.uint32), "uint32"),
        (np.zeros(1, ">i4"), ">i4"),
        (np.zeros(1, object), "object"),
        (np.zeros(1, [("field", "i4")]), r"\[\('field'"),
        (np.zeros((1, 1), np.int32), r"int32 with shape \(1, 1\)"),
        (np.int32(1), r"int32 with shape \(\)"),
        (np.str_("text"), "<U4"),
        (DlpackTensor(np.zeros(1, np.complex64)), "complex64"),
        ([1], "of type list"),
        (1, "of type int"),
        (None, "of type NoneType"),
    ],
)
def test_a_wrong_input_names_the_input_and_both_types(subtract: tosa_opt.Model, argument: Any, description: str) -> None:
    with pytest.raises(tosa_opt.InputError, match=rf'input 1 \("right"\) must be \?xi32 \(int32\), but is {description}'):
        subtract.run(create_i32(1), argument)


def test_wrong_arguments_are_named(subtract: tosa_opt.Model) -> None:
    one = create_i32(1)
    with pytest.raises(tosa_opt.InputError, match=r'takes 2 inputs, but got 1; missing: \["right"\]'):
        subtract.run(one)
    with pytest.raises(tosa_opt.InputError, match="takes 2 inputs, but got 3"):
        subtract.run(one, one, one)
    with pytest.raises(tosa_opt.InputError, match='no input "middle"; its inputs are .*left'):
        subtract.run(one, middle=one)
    with pytest.raises(tosa_opt.InputError, match='"left".* is set twice'):
        subtract.run(one, left=one)
    with pytest.raises(tosa_opt.ProgramError, match="tosa.sub"):
        subtract.run(create_i32(1, 2), create_i32(1, 2, 3))
    assert subtract.run(one, one)["sum"] == 2


def test_a_value_outside_a_narrow_type_is_rejected() -> None:
    with pytest.raises(tosa_opt.InputError, match='"input_0".*: 8 is not a value of type i4'):
        tosa_opt.load(format_identity("2xi4")).run(np.array([-8, 8], np.int8))


def test_a_huge_broadcast_input_is_rejected_before_it_is_copied(subtract: tosa_opt.Model) -> None:
    huge = np.broadcast_to(np.int32(0), (1 << 40,))
    with pytest.raises(MemoryError, match='"left".* exceeds the memory limit'):
        subtract.run(huge, huge)


def test_a_tensor_on_another_device_is_rejected(subtract: tosa_opt.Model) -> None:
    with pytest.raises(tosa_opt.InputError, match='"left".* not in CPU memory'):
        subtract.run(LegacyDlpackTensor(create_i32(1), device_type=2), create_i32(1))


def test_a_run_releases_its_references(subtract: tosa_opt.Model) -> None:
    array = create_i32(1, 2, 3, 4)
    subtract.run(array, array)
    counts = sys.getrefcount(array), sys.getrefcount(array.dtype)
    for _ in range(10):
        subtract.run(DlpackTensor(array), right=LegacyDlpackTensor(array))
        subtract.run(array, array[::-1])
    assert (sys.getrefcount(array), sys.getrefcount(array.dtype)) == counts
