// A transposed convolution with too many phases computes them as the channels of a `conv2d`.
// RUN: tosa-opt %s --split-input-file --tosa-decompose-transposed-convs | FileCheck %s

// CHECK-LABEL: @large_stride
// CHECK: tosa.conv2d {{.*}} -> tensor<1x2x2x16384xf32>
func.func @large_stride(%x: tensor<1x2x2x8xf32>) -> tensor<1x64x64x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = arith.constant dense<0.5> : tensor<16x32x32x8xf32>
  %y = tosa.transpose_conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 32, 32>}
    : (tensor<1x2x2x8xf32>, tensor<16x32x32x8xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x64x16xf32>
  return %y : tensor<1x64x64x16xf32>
}

// -----

// CHECK-LABEL: @small_stride
// CHECK: tosa.transpose_conv2d
func.func @small_stride(%x: tensor<1x2x2x8xf32>) -> tensor<1x4x4x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = arith.constant dense<0.5> : tensor<16x2x2x8xf32>
  %y = tosa.transpose_conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x2x2x8xf32>, tensor<16x2x2x8xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x16xf32>
  return %y : tensor<1x4x4x16xf32>
}

// -----

// The strides do not matter for a single pixel, and those of the kernel's size need no products with padding.
// CHECK-LABEL: @single_pixel
// CHECK: tosa.transpose_conv2d {{.*}}stride = array<i64: 4, 3>
func.func @single_pixel(%x: tensor<2x1x1x8xf32>) -> tensor<2x4x3x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = arith.constant dense<0.5> : tensor<16x4x3x8xf32>
  %y = tosa.transpose_conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<2x1x1x8xf32>, tensor<16x4x3x8xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3x16xf32>
  return %y : tensor<2x4x3x16xf32>
}
