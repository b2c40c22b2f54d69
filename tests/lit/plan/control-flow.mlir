// Branches, loops and variables.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// Each region of a branch ends by storing its value in the one result buffer.
// CHECK-LABEL: plan "branch"
// CHECK: output "output_0": 16xf32 [[Y:%[0-9]+]]@
// CHECK: 1: if
// CHECK-NEXT: condition
// CHECK-NEXT: {
// CHECK-NEXT: 2: elementwise {{.*}} // exp
// CHECK: output [[Y]]@
// CHECK-NEXT: }
// CHECK-NEXT: {
// CHECK-NEXT: elementwise {{.*}} // abs
// CHECK: output [[Y]]@
// CHECK-NEXT: }
func.func @branch(%condition: tensor<i1>, %x: tensor<16xf32>) -> tensor<16xf32> {
  %y = tosa.cond_if %condition : tensor<i1> -> tensor<16xf32> {
    %then = tosa.exp %x : (tensor<16xf32>) -> tensor<16xf32>
    tosa.yield %then : tensor<16xf32>
  } else {
    %else = tosa.abs %x : (tensor<16xf32>) -> tensor<16xf32>
    tosa.yield %else : tensor<16xf32>
  }
  return %y : tensor<16xf32>
}

// -----

// The loop-carried value has one buffer, which the body updates.
// CHECK-LABEL: plan "loop"
// CHECK: 0: copy
// CHECK: output [[VALUE:%[0-9]+]]@
// CHECK-NEXT: 1: while
// CHECK-NEXT: condition [[CONDITION:%[0-9]+]]@
// CHECK-NEXT: {
// CHECK-NEXT: 2: elementwise {{.*}} // greater
// CHECK: output [[CONDITION]]@
// CHECK-NEXT: }
// CHECK-NEXT: {
// CHECK-NEXT: 3: elementwise {{.*}} // exp
// CHECK-NEXT: input [[VALUE]]@
// CHECK: output [[VALUE]]@
// CHECK-NEXT: }
func.func @loop(%x: tensor<1xf32>, %limit: tensor<1xf32>) -> tensor<1xf32> {
  %y = tosa.while_loop (%value = %x) : (tensor<1xf32>) -> tensor<1xf32> {
    %is_below = tosa.greater %limit, %value : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
    tosa.yield %is_below : tensor<1xi1>
  } do {
  ^bb0(%value: tensor<1xf32>):
    %next = tosa.exp %value : (tensor<1xf32>) -> tensor<1xf32>
    tosa.yield %next : tensor<1xf32>
  }
  return %y : tensor<1xf32>
}

// -----

// A variable has a persistent buffer, which a step updates in place and the reset steps initialize.
// CHECK-LABEL: plan "variable"
// CHECK: output "output_0": 16xf32 [[Y:%[0-9]+]]@
// CHECK-NEXT: 0: elementwise {{.*}} // add
// CHECK-NEXT: input [[TOTAL:%[0-9]+]]@0
// CHECK: output [[TOTAL]]@
// CHECK-NEXT: 1: copy
// CHECK-NEXT: input [[TOTAL]]@
// CHECK-NEXT: output [[Y]]@
// CHECK-NEXT: } reset {
// CHECK-NEXT: 2: copy
// CHECK-NEXT: input #
// CHECK-NEXT: output [[TOTAL]]@
tosa.variable @total = dense<1.0> : tensor<16xf32>
func.func @variable(%x: tensor<16xf32>) -> tensor<16xf32> {
  %old = tosa.variable_read @total : tensor<16xf32>
  %y = tosa.add %old, %x : (tensor<16xf32>, tensor<16xf32>) -> tensor<16xf32>
  tosa.variable_write @total, %y : tensor<16xf32>
  return %y : tensor<16xf32>
}
