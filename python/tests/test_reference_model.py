"""`reference_model.run`. The expected results and statuses are those of Arm's model in tosa-tools 2026.11."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from programs import ACCUMULATE, create_f32, create_i32, format_identity, format_op
from subprocesses import run_script

import tosa_opt
from tosa_opt.reference_model import GraphStatus, ThreadingPolicy, run

ABS = format_op("tosa.abs {}", "2x2xi32")
VALUES = create_i32(1, -2, 3, -4)
NEGATE_WITH_ZERO_POINT = """
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %zero_point = "tosa.const"() <{values = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y = tosa.negate %x, %zero_point, %zero_point : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}"""
SLICE_PAST_THE_END = """
func.func @main(%x: tensor<4xi32>) -> tensor<3xi32> {
  %start = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %y = tosa.slice %x, %start, %size : (tensor<4xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}"""


@pytest.fixture(scope="module")
def graph(tmp_path_factory: pytest.TempPathFactory) -> bytes:
    path = tmp_path_factory.mktemp("graph") / "abs.tosa"
    tosa_opt.optimize(ABS, ["--tosa-serialize", f"--tosa-flatbuffer-filename={path}"])
    return path.read_bytes()


@pytest.mark.parametrize(
    "array",
    [VALUES, VALUES.reshape(4, 1), VALUES.view(np.uint8), VALUES.view(np.float32), np.asfortranarray(VALUES.reshape(2, 2))],
)
def test_an_input_needs_only_the_right_byte_size(graph: bytes, array: Any) -> None:
    outputs, status = run(graph, [array])
    assert (type(outputs), status) == (list, GraphStatus.TOSA_VALID)
    np.testing.assert_array_equal(outputs[0], np.array([[1, 2], [3, 4]], np.int32), strict=True)


def test_every_keyword_is_accepted(graph: bytes, tmp_path: Path) -> None:
    _, status = run(
        tosa_binary=bytearray(graph),
        inputs=(VALUES,),
        inst_id=1,
        debug_filename=str(tmp_path / "log"),
        is_unbuffered=True,
        debug_mode="ALL",
        verbosity="HIGH",
        dump_intermediates=1,
        initialize_variable_tensor_from_numpy=True,
        fp_format="0.8",
        precise_mode=1,
        bounds_mode=False,
        tosa_level="EIGHTK",
        threading_policy=ThreadingPolicy.INHERIT,
    )
    assert (int(status), status.name, (tmp_path / "log").read_text()) == (0, "TOSA_VALID", "")


def test_an_unsupported_mode_raises_an_error(graph: bytes) -> None:
    with pytest.raises(ValueError, match="tosa_level must be NONE or EIGHTK"):
        run(graph, [VALUES], tosa_level="8K")
    with pytest.raises(NotImplementedError, match="bounds_mode"):
        run(graph, [VALUES], bounds_mode=True)
    with pytest.raises(NotImplementedError, match="precise_mode"):
        run(format_identity("1xf32"), [create_f32(1)], precise_mode=1)


@pytest.mark.parametrize("inputs", [[], [VALUES, VALUES], [VALUES[:3]], [VALUES.astype(np.int64)]])
def test_invalid_inputs_raise_value_error(graph: bytes, inputs: list[Any]) -> None:
    with pytest.raises(ValueError, match="^Invalid inputs"):
        run(graph, inputs)


def test_an_invalid_graph_raises_value_error(graph: bytes) -> None:
    for invalid in (b"", b"garbage", graph[: len(graph) // 2], ABS.replace("i32", "i8"), ABS.replace("abs", "exp")):
        with pytest.raises(ValueError, match="^Invalid TOSA graph"):
            run(invalid, [VALUES])


def test_an_overflow_is_unpredictable_and_wraps(graph: bytes, capsys: pytest.CaptureFixture[str]) -> None:
    assert run(graph, [create_i32(1, 1 - 2**31, -3, 4)])[1] == GraphStatus.TOSA_VALID
    (output,), status = run(graph, [create_i32(1, -(2**31), -3, 4)])
    assert (status, output.tolist()) == (GraphStatus.TOSA_UNPREDICTABLE, [[1, -(2**31)], [3, 4]])
    assert "tosa.abs failed" in capsys.readouterr().err


def test_a_division_by_zero_is_unpredictable(tmp_path: Path) -> None:
    divide, log = format_op("tosa.intdiv {}", "4xi32", "4xi32"), tmp_path / "log"
    (output,), status = run(divide, [VALUES, VALUES * 0], debug_filename=str(log))
    assert (status, output.tolist()) == (GraphStatus.TOSA_UNPREDICTABLE, [0, 0, 0, 0])
    assert "tosa.intdiv failed" in log.read_text()


def test_a_repeated_constant_index_is_unpredictable() -> None:
    text = """func.func @main(%x: tensor<1x2x2xi32>) -> tensor<1x2x2xi32> {
      %indices = "tosa.const"() <{values = dense<0> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
      %y = tosa.scatter %x, %indices, %x : (tensor<1x2x2xi32>, tensor<1x2xi32>, tensor<1x2x2xi32>) -> tensor<1x2x2xi32>
      return %y : tensor<1x2x2xi32>
    }"""
    assert run(text, [VALUES])[1] == GraphStatus.TOSA_UNPREDICTABLE


def test_a_graph_past_its_level_is_unpredictable() -> None:
    attributes = "{{kernel = array<i64: 8193, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}}"
    pool = format_op("tosa.max_pool2d {} " + attributes, "1x8193x1x1xi8", result_type="1x1x1x1xi8")
    for level, expected in (("NONE", GraphStatus.TOSA_VALID), ("EIGHTK", GraphStatus.TOSA_UNPREDICTABLE)):
        (output,), status = run(pool, [np.full(8193, 7, np.int8)], tosa_level=level)
        assert (status, output.item()) == (expected, 7)


@pytest.mark.parametrize(("text", "shape"), [(NEGATE_WITH_ZERO_POINT, (4,)), (SLICE_PAST_THE_END, (3,))])
def test_an_invalid_operand_value_has_the_error_status(text: str, shape: tuple[int]) -> None:
    (output,), status = run(text, [VALUES])
    assert (status, output.shape) == (GraphStatus.TOSA_ERROR, shape)


@pytest.mark.parametrize(("element_type", "size"), [("bf16", 2), ("f8E4M3FN", 1), ("f8E5M2", 1)])
def test_types_that_numpy_lacks_are_opaque(element_type: str, size: int) -> None:
    bits = np.arange(3, dtype=f"u{size}")
    (output,), _ = run(format_identity(f"3x{element_type}"), [bits])
    assert (output.dtype, output.tobytes()) == (np.dtype(f"V{size}"), bits.tobytes())


def test_each_call_starts_from_the_initial_variables() -> None:
    assert [run(ACCUMULATE, [create_f32(1)])[0][0].item() for _ in range(2)] == [11, 11]


def test_a_dynamic_input_takes_the_shape_of_the_array() -> None:
    assert run(format_op("tosa.abs {}", "?x2xi32"), [VALUES.reshape(2, 2)])[0][0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and Unix signals")
def test_a_long_loop_allows_a_fork_and_ctrl_c() -> None:
    output = run_script("""
        import os, signal, threading, time
        from tosa_opt.reference_model import run

        loop = '''func.func @main(%x: tensor<1xi1>) -> tensor<1xi1> {
          %y = tosa.while_loop (%a = %x) : (tensor<1xi1>) -> tensor<1xi1> { tosa.yield %a : tensor<1xi1> }
            do { ^bb0(%a: tensor<1xi1>): tosa.yield %a : tensor<1xi1> }
          return %y : tensor<1xi1>
        }'''

        def fork_and_interrupt():
            time.sleep(0.2)
            if os.fork() == 0:
                os._exit(0)
            os.wait()
            signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Thread(target=fork_and_interrupt).start()
            run(loop, [np.array([True])])
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert output == "interrupted"
