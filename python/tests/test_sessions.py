"""Variables, feedback and Python kernels."""

import gc
import weakref
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from programs import ACCUMULATE, MEDIAN_PATH, create_f32, create_i32

import tosa_opt

APPEND = """
func.func @main(%token: tensor<1xi32>, %past: tensor<?xi32>) -> (tensor<?xi32>, tensor<1xi32>)
    attributes {tf.entry_function = {inputs = "token,past", outputs = "present,total"}} {
  %present = tosa.concat %past, %token {axis = 0 : i32} : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
  %total = tosa.reduce_sum %present {axis = 0 : i32} : (tensor<?xi32>) -> tensor<1xi32>
  return %present, %total : tensor<?xi32>, tensor<1xi32>
}"""

DIVIDE = """
func.func @main(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %y:2 = tosa.custom %x {operator_name = "divide", domain_name = "example", implementation_attrs = "3"}
      : (tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  return %y#0, %y#1 : tensor<2xi32>, tensor<2xi32>
}"""
VALUES = create_i32(9, 1, 7, 3, 5)


def test_only_a_session_keeps_variables() -> None:
    model, one = tosa_opt.load(ACCUMULATE), create_f32(1)
    session = model.session()
    assert [session.run(one)[0].item() for _ in range(3)] == [11, 12, 13]
    assert [model.run(one)[0].item() for _ in range(2)] == [11, 11]
    assert model.session().run(one)[0] == 11
    session.reset()
    assert session.run(one)[0] == 11
    assert session.model is model


def test_a_fed_back_output_stays_in_the_session() -> None:
    session = tosa_opt.load(APPEND, feedback={"present": "past"}).session()
    outputs = [dict(session.run(create_i32(token))) for token in (1, 2, 3)]
    assert outputs == [{"total": 1}, {"total": 3}, {"total": 6}]
    assert session.get_output("present").tolist() == [1, 2, 3]
    assert session.run(create_i32(1), past=create_i32(10, 20))["total"] == 31
    session.reset()
    assert session.run(create_i32(4))["total"] == 4
    with pytest.raises(tosa_opt.InputError, match="no output 2"):
        session.get_output(2)


def test_a_model_with_feedback_runs_without_state() -> None:
    model = tosa_opt.load(APPEND, feedback={0: 1})
    assert model.run(create_i32(1), create_i32(5))["present"].tolist() == [5, 1]
    assert model.run(create_i32(2))["present"].tolist() == [2]
    assert model.profile(create_i32(2)).steps
    with pytest.raises(tosa_opt.InputError, match=r'missing: \["token"\]'):
        model.run(past=create_i32(1))


def test_a_numpy_function_is_a_kernel() -> None:
    assert tosa_opt.load(MEDIAN_PATH, kernels={"sort": np.sort}).run(VALUES)["median"] == 5


def test_a_kernel_gets_the_attributes_that_it_declares() -> None:
    def divide(dividend: NDArray[np.int32], *, domain: str, attributes: bytes) -> Any:
        assert domain == "example"
        return np.divmod(dividend, int(attributes))

    quotient, remainder = tosa_opt.load(DIVIDE, kernels={"divide": divide}).run(create_i32(7, 11))
    assert (quotient.tolist(), remainder.tolist()) == ([2, 3], [1, 2])


def test_a_kernel_may_keep_its_operands() -> None:
    operands = []

    def record(values: NDArray[np.int32]) -> NDArray[np.int32]:
        operands.append(values)
        return values[::-1]

    model = tosa_opt.load(MEDIAN_PATH, kernels={"sort": record})
    model.run(VALUES)
    model.run(VALUES * 2)
    del model
    np.testing.assert_array_equal(operands, [VALUES, VALUES * 2])


def test_the_exception_of_a_kernel_propagates() -> None:
    error = LookupError("from the kernel")

    def fail(values: NDArray[np.int32]) -> None:
        raise error

    with pytest.raises(LookupError) as raised:
        tosa_opt.load(MEDIAN_PATH, kernels={"sort": fail}).run(VALUES)
    assert raised.value is error
    assert raised.traceback[-1].name == "fail"


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (np.zeros(5), r'result 0 of the kernel "sort" must be 5xi32 \(int32\), but is float64'),
        (VALUES[:4], r"but is int32 with shape \(4,\)"),
        ((VALUES, VALUES), "must return 1 arrays, but returned 2"),
        (None, "but returned 0"),
    ],
)
def test_a_wrong_result_of_a_kernel_is_rejected(result: object, message: str) -> None:
    with pytest.raises(tosa_opt.InputError, match=message):
        tosa_opt.load(MEDIAN_PATH, kernels={"sort": lambda values: result}).run(VALUES)


def test_a_missing_or_invalid_kernel_is_named() -> None:
    with pytest.raises(tosa_opt.ProgramError, match='needs a kernel named "sort"'):
        tosa_opt.load(MEDIAN_PATH).run(VALUES)
    with pytest.raises(TypeError, match="'sort' must be callable"):
        tosa_opt.load(MEDIAN_PATH, kernels={"sort": 1})  # type: ignore[dict-item]


def test_a_kernel_cannot_reenter_its_session() -> None:
    session: tosa_opt.Session = tosa_opt.load(MEDIAN_PATH, kernels={"sort": lambda values: session.run(values)}).session()
    with pytest.raises(RuntimeError, match="already running"):
        session.run(VALUES)


def test_a_cycle_through_a_kernel_is_collected() -> None:
    class Owner:
        def __init__(self) -> None:
            self.model = tosa_opt.load(MEDIAN_PATH, kernels={"sort": self.sort})
            self.session = self.model.session()

        def sort(self, values: NDArray[np.int32]) -> NDArray[np.int32]:
            return np.sort(values)

    owner = Owner()
    gc.collect()
    assert owner.model.run(VALUES)[0] == owner.session.run(VALUES)[0] == 5
    reference = weakref.ref(owner)
    del owner
    gc.collect()
    assert reference() is None
