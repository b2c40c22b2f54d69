"""The programs that the tests share."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
XOR_PATH = REPOSITORY_ROOT / "examples/models/xor.mlir"
MEDIAN_PATH = REPOSITORY_ROOT / "examples/user-kernel/models/median.mlir"

SUBTRACT = """
func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>)
    attributes {tf.entry_function = {inputs = "left,right", outputs = "difference,sum"}} {
  %difference = tosa.sub %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %sum = tosa.add %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %difference, %sum : tensor<?xi32>, tensor<?xi32>
}"""

ACCUMULATE = """
module {
  tosa.variable @total = dense<10.0> : tensor<1xf32>
  func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
    %old = tosa.variable_read @total : tensor<1xf32>
    %new = tosa.add %old, %x : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
    tosa.variable_write @total, %new : tensor<1xf32>
    return %new : tensor<1xf32>
  }
}"""

# Counts from 0 in steps of `step` until it reaches `end`, which it never does if `step` is 0.
COUNT = """
func.func @main(%end: tensor<1xi32>, %step: tensor<1xi32>) -> tensor<1xi32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %count = tosa.while_loop (%i = %zero) : (tensor<1xi32>) -> tensor<1xi32> {
    %continues = tosa.greater %end, %i : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %continues : tensor<1xi1>
  } do {
  ^bb0(%i: tensor<1xi32>):
    %next = tosa.add %i, %step : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    tosa.yield %next : tensor<1xi32>
  }
  return %count : tensor<1xi32>
}"""

# Large enough to run on several threads.
SQUARE_MATRIX = """
func.func @main(%x: tensor<1x256x256xf32>) -> tensor<1x256x256xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %square = tosa.matmul %x, %x, %zero, %zero
      : (tensor<1x256x256xf32>, tensor<1x256x256xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x256x256xf32>
  return %square : tensor<1x256x256xf32>
}"""


def format_op(op: str, *operand_types: str, result_type: str | None = None) -> str:
    """Return a function of one op. The default `result_type` is the first of `operand_types`."""
    types = [f"tensor<{operand_type}>" for operand_type in operand_types]
    names = [f"%x{index}" for index in range(len(types))]
    result = f"tensor<{result_type or operand_types[0]}>"
    return f"""func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
      %y = {op.format(", ".join(names))} : ({", ".join(types)}) -> {result}
      return %y : {result}
    }}"""


def format_identity(tensor_type: str) -> str:
    return format_op("tosa.identity {}", tensor_type)


def format_large_constant(element_count: int, shape: str) -> str:
    """Return a function that adds 0, 1, 2 and so on to its input, with the constant in hex."""
    values, constant = np.arange(element_count, dtype="<i4").tobytes().hex(), f"tensor<1x{element_count}xi32>"
    return f"""func.func @main(%x: tensor<{shape}xi32>) -> tensor<{shape}xi32> {{
      %c = "tosa.const"() <{{values = dense<"0x{values}"> : {constant}}}> : () -> {constant}
      %y = tosa.add %x, %c : (tensor<{shape}xi32>, {constant}) -> tensor<{shape}xi32>
      return %y : tensor<{shape}xi32>
    }}"""


def create_i32(*values: int) -> NDArray[np.int32]:
    return np.array(values, np.int32)


def create_f32(*values: float) -> NDArray[np.float32]:
    return np.array(values, np.float32)
