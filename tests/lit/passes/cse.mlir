// RUN: tosa-opt %s --cse | FileCheck %s

!t = tensor<2xf32>
tosa.variable @state : !t

// CHECK-LABEL: @operands
// CHECK: return %0, %0, %1, %2
func.func @operands(%a: !t, %b: !t) -> (!t, !t, !t, !t) {
  %0 = tosa.add %a, %b : (!t, !t) -> !t
  %1 = tosa.add %b, %a : (!t, !t) -> !t
  %2 = tosa.sub %a, %b : (!t, !t) -> !t
  %3 = tosa.sub %b, %a : (!t, !t) -> !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}

// CHECK-LABEL: @side_effects
// CHECK: return %0, %1
func.func @side_effects(%a: !t) -> (!t, !t) {
  %0 = tosa.variable_read @state : !t
  tosa.variable_write @state, %a : !t
  %1 = tosa.variable_read @state : !t
  return %0, %1 : !t, !t
}

// Ops before a region dominate it, and ops in a region dominate nothing outside it.
// CHECK-LABEL: @regions
// CHECK: tosa.yield %0
// CHECK: tosa.log
// CHECK: tosa.log
func.func @regions(%a: !t, %c: tensor<i1>) -> (!t, !t, !t) {
  %0 = tosa.exp %a : (!t) -> !t
  %1 = "tosa.cond_if"(%c) ({
    %then = tosa.exp %a : (!t) -> !t
    tosa.yield %then : !t
  }, {
    %else = tosa.log %a : (!t) -> !t
    tosa.yield %else : !t
  }) : (tensor<i1>) -> !t
  %2 = tosa.log %a : (!t) -> !t
  return %0, %1, %2 : !t, !t, !t
}
