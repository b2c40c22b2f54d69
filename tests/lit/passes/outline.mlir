// RUN: tosa-opt %s --tosa-outline=%S/Inputs/patterns.mlir | FileCheck %s --implicit-check-not=tosa.custom
// RUN: not tosa-opt %s --tosa-outline=%S/Inputs/disconnected-pattern.mlir 2>&1 | FileCheck %s --check-prefix=DISCONNECTED
// RUN: not tosa-opt %s --tosa-outline=%t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// DISCONNECTED: disconnected-pattern.mlir:1:1: error: {{.*}}each argument and result must be connected to one root op
// MISSING: cannot read

!t = tensor<2x4xf32>

// CHECK-LABEL: @commuted_operands
// CHECK-NEXT: tosa.custom %arg0 {{.*}}operator_name = "swish"} : (tensor<2x4xf32>) -> tensor<2x4xf32>
// CHECK-NEXT: tosa.custom %0 {{.*}}operator_name = "swish"}
// CHECK-NEXT: return %1
func.func @commuted_operands(%x: !t) -> !t {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.sigmoid %x : (!t) -> !t
  %1 = tosa.mul %x, %0, %shift : (!t, !t, tensor<1xi8>) -> !t
  %2 = tosa.sigmoid %1 : (!t) -> !t
  %3 = tosa.mul %2, %1, %shift : (!t, !t, tensor<1xi8>) -> !t
  return %3 : !t
}

// CHECK-LABEL: @two_results
// CHECK-NEXT: %0:2 = tosa.custom %arg0 {{.*}}"log_and_next"
// CHECK-NEXT: return %0#1, %0#0
func.func @two_results(%x: !t) -> (!t, !t) {
  %ones = "tosa.const"() <{values = dense<1.0> : !t}> : () -> !t
  %0 = tosa.log %x : (!t) -> !t
  %1 = tosa.add %0, %ones : (!t, !t) -> !t
  return %1, %0 : !t, !t
}

// CHECK-LABEL: @partial_matches
func.func @partial_matches(%x: !t, %y: !t, %narrow: tensor<2x3xf32>) -> (!t, !t, !t, !t, !t, !t, tensor<2x3xf32>) {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %two = "tosa.const"() <{values = dense<2.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  // A pattern argument must bind the same value at each use.
  %0 = tosa.sigmoid %x : (!t) -> !t
  %1 = tosa.mul %y, %0, %shift : (!t, !t, tensor<1xi8>) -> !t
  // An intermediate value has a user outside the match.
  %2 = tosa.sigmoid %y : (!t) -> !t
  %3 = tosa.mul %y, %2, %shift : (!t, !t, tensor<1xi8>) -> !t
  // The constant differs.
  %4 = tosa.log %x : (!t) -> !t
  %5 = tosa.add %4, %two : (!t, tensor<1x1xf32>) -> !t
  // The first result has a user before the insertion point of the call.
  %6 = tosa.log %y : (!t) -> !t
  %7 = tosa.exp %6 : (!t) -> !t
  %8 = tosa.add %6, %one : (!t, tensor<1x1xf32>) -> !t
  // The shape differs.
  %9 = tosa.log %narrow : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %10 = tosa.add %9, %one : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %1, %2, %3, %5, %7, %8, %10 : !t, !t, !t, !t, !t, !t, tensor<2x3xf32>
}
