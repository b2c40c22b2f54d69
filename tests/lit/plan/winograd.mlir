// The conditions for Winograd's algorithms. Each case that rejects one differs from an accepted case in one
// property.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// CHECK-LABEL: plan "winograd_2d"
// CHECK: 0: f32_winograd_2d
func.func @winograd_2d(%x: tensor<1x18x18x16xf32>) -> tensor<1x16x16x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<32x3x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x18x18x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// -----

// `local_bound` requires the error bound of a direct sum.
// CHECK-LABEL: plan "local_bound"
// CHECK: 0: f32_igemm k=144
func.func @local_bound(%x: tensor<1x18x18x16xf32>) -> tensor<1x16x16x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<32x3x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {local_bound = true, acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x18x18x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// -----

// Below 16 input channels, the error of the transforms is too near the bound.
// CHECK-LABEL: plan "few_input_channels"
// CHECK: 0: f32_igemm k=135
func.func @few_input_channels(%x: tensor<1x18x18x15xf32>) -> tensor<1x16x16x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<32x3x3x15xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x18x18x15xf32>, tensor<32x3x3x15xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// -----

// Integer-valued weights must give exact counts.
// CHECK-LABEL: plan "integer_weights"
// CHECK: 0: f32_igemm k=144
func.func @integer_weights(%x: tensor<1x18x18x16xf32>) -> tensor<1x16x16x32xf32> {
  %weights = arith.constant dense<1.0> : tensor<32x3x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x18x18x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// -----

// The transforms need a stride of 1.
// CHECK-LABEL: plan "strided"
// CHECK: 0: f32_igemm k=144
func.func @strided(%x: tensor<1x19x19x16xf32>) -> tensor<1x9x9x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<32x3x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
    : (tensor<1x19x19x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x9x9x32xf32>
  return %y : tensor<1x9x9x32xf32>
}

// -----

// One output pixel does not amortize the transforms of a 4x4 tile.
// CHECK-LABEL: plan "small_image"
// CHECK: 0: f32_gemv k=144
func.func @small_image(%x: tensor<1x3x3x16xf32>) -> tensor<1x1x1x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<32x3x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x3x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x32xf32>
  return %y : tensor<1x1x1x32xf32>
}

// -----

// A 1x3 kernel uses F(4, 3) along the width.
// CHECK-LABEL: plan "winograd_1d"
// CHECK: 0: f32_winograd_1d
func.func @winograd_1d(%x: tensor<1x1x194x16xf32>) -> tensor<1x1x192x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<64x1x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x194x16xf32>, tensor<64x1x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x192x64xf32>
  return %y : tensor<1x1x192x64xf32>
}

// -----

// With stride 2, three taps take 9 products instead of 12.
// CHECK-LABEL: plan "strided_1d"
// CHECK: 0: f32_winograd_1d
func.func @strided_1d(%x: tensor<1x1x385x64xf32>) -> tensor<1x1x192x256xf32> {
  %weights = arith.constant dense<0.5> : tensor<256x1x3x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x385x64xf32>, tensor<256x1x3x64xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x192x256xf32>
  return %y : tensor<1x1x192x256xf32>
}

// -----

// Skipping zeros saves more than that.
// CHECK-LABEL: plan "strided_after_relu"
// CHECK: 1: f32_sparse_igemm
func.func @strided_after_relu(%x: tensor<1x1x385x64xf32>) -> tensor<1x1x192x256xf32> {
  %weights = arith.constant dense<0.5> : tensor<256x1x3x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %relu = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x1x385x64xf32>) -> tensor<1x1x385x64xf32>
  %y = tosa.conv2d %relu, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x385x64xf32>, tensor<256x1x3x64xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x192x256xf32>
  return %y : tensor<1x1x192x256xf32>
}

// -----

// F(4, 3) needs at least 48 tiles, and this row has 47.
// CHECK-LABEL: plan "few_1d_tiles"
// CHECK: 0: f32_igemm k=48
func.func @few_1d_tiles(%x: tensor<1x1x190x16xf32>) -> tensor<1x1x188x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<64x1x3x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x190x16xf32>, tensor<64x1x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x188x64xf32>
  return %y : tensor<1x1x188x64xf32>
}
