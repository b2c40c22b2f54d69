// RUN: tosa-opt %S/../../kernels/pixel_shuffle.mlir --tosa-decompose-transposed-convs --canonicalize --tosa-hoist-rescales --canonicalize | FileCheck %s
// RUN: tosa-opt %S/../../kernels/pixel_shuffle.mlir --print-plan | FileCheck %s --check-prefix=PLAN
// RUN: tosa-opt %s --tosa-hoist-rescales | FileCheck %s --check-prefix=LOOP

// CHECK-DAG: dense<[100, -2000, 30, 100, -2000, 30, 100, -2000, 30, 100, -2000, 30]>
// CHECK-DAG: dense<[38, 39, 40, 38, 39, 40, 38, 39, 40, 38, 39, 40]>
// CHECK: %[[SUMS:.*]] = tosa.conv2d {{.*}} -> tensor<1x3x4x12xi32>
// CHECK-NEXT: tosa.rescale %[[SUMS]], {{.*}} -> tensor<1x3x4x12xi8>
// CHECK: tosa.transpose {{.*}} -> tensor<1x3x2x4x2x3xi8>
// CHECK-NOT: tosa.add

// PLAN: {{.*}} // conv2d+rescale
// PLAN-NOT: elementwise

// A convolution outside a loop is not rebuilt inside it.
// LOOP: tosa.transpose {{.*}}xi32>
// LOOP: tosa.while_loop
// LOOP-NOT: tosa.conv2d
// LOOP: tosa.rescale
func.func @main(%image: tensor<1x3x4x4xi8>, %weights: tensor<2x1x1x4xi8>, %start: tensor<1x4x3x2xi8>, %repeats: tensor<i1>) -> tensor<1x4x3x2xi8> {
  %zero_i8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero_i32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1234567890> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<38> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %image, %weights, %zero_i32, %zero_i8, %zero_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x4xi8>, tensor<2x1x1x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  %shuffled = tosa.transpose %sums {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x4x2xi32>) -> tensor<1x4x3x2xi32>
  %end = tosa.while_loop (%state = %start) : (tensor<1x4x3x2xi8>) -> tensor<1x4x3x2xi8> {
    tosa.yield %repeats : tensor<i1>
  } do {
  ^bb0(%state: tensor<1x4x3x2xi8>):
    %next = tosa.rescale %shuffled, %multiplier, %shift, %zero_i32, %zero_i8 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x4x3x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x3x2xi8>
    tosa.yield %next : tensor<1x4x3x2xi8>
  }
  return %end : tensor<1x4x3x2xi8>
}
