// Ops without an optimized kernel fall back to a reference kernel.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// The packed weights include the zero points, which must be constant.
// CHECK-LABEL: plan "dynamic_zero_point"
// CHECK: 0: reference {{.*}} conv2d
func.func @dynamic_zero_point(%x: tensor<1x4x4x16xi8>, %input_zp: tensor<1xi8>) -> tensor<1x4x4x16xi32> {
  %weights = arith.constant dense<3> : tensor<16x1x1x16xi8>
  %bias = arith.constant dense<5> : tensor<1xi32>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.conv2d %x, %weights, %bias, %input_zp, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x4x16xi8>, tensor<16x1x1x16xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x16xi32>
  return %y : tensor<1x4x4x16xi32>
}

// -----

// Stored padding would be multiplied by the infinite weights.
// CHECK-LABEL: plan "padded_infinite_weights"
// CHECK: 0: reference {{.*}} conv2d
func.func @padded_infinite_weights(%x: tensor<1x4x4x8xf32>) -> tensor<1x4x4x16xf32> {
  %weights = arith.constant dense<0x7F800000> : tensor<16x3x3x8xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x4x8xf32>, tensor<16x3x3x8xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x16xf32>
  return %y : tensor<1x4x4x16xf32>
}

// -----

// CHECK-LABEL: plan "f64_sin"
// CHECK: 0: reference {{.*}} sin
func.func @f64_sin(%x: tensor<8xf64>) -> tensor<8xf64> {
  %y = tosa.sin %x : (tensor<8xf64>) -> tensor<8xf64>
  return %y : tensor<8xf64>
}
