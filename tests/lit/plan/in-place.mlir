// A step overwrites an operand at its last use.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// CHECK-LABEL: plan "elementwise_in_place"
// CHECK: 1: elementwise
// CHECK-NEXT: input {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0
// CHECK: output {{%[0-9]+}}@[[OFFSET]] offset=0
func.func @elementwise_in_place(%x: tensor<1x8x32xf32>) -> tensor<1x8x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %y = tosa.tanh %product : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}

// -----

// CHECK-LABEL: plan "residual_in_place"
// CHECK: 1: f32_igemm
// CHECK: residual {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0
// CHECK-NEXT: output {{%[0-9]+}}@[[OFFSET]] offset=0
func.func @residual_in_place(%x: tensor<1x8x32xf32>) -> tensor<1x8x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %skip = tosa.tanh %x : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %y = tosa.add %product, %skip : (tensor<1x8x32xf32>, tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}

// -----

// An operand that is used later is not overwritten.
// CHECK-LABEL: plan "live_operand"
// CHECK: 1: elementwise
// CHECK-NEXT: input {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0
// CHECK-NOT: @[[OFFSET]] offset=0
func.func @live_operand(%x: tensor<1x8x32xf32>) -> (tensor<1x8x32xf32>, tensor<1x8x32xf32>) {
  %weights = arith.constant dense<0.5> : tensor<1x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %y = tosa.tanh %product : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y, %product : tensor<1x8x32xf32>, tensor<1x8x32xf32>
}

// -----

// An inference does not modify its inputs.
// CHECK-LABEL: plan "input_is_preserved"
// CHECK: 0: elementwise
// CHECK-NEXT: input {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0
// CHECK-NOT: @[[OFFSET]] offset=0
func.func @input_is_preserved(%x: tensor<1x8x32xf32>) -> tensor<1x8x32xf32> {
  %y = tosa.tanh %x : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}
