// The kernels of depthwise convolutions and pools.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// At stride 1, adjacent outputs share their loads.
// CHECK-LABEL: plan "dwconv_3"
// CHECK: 0: f32_dwconv_3 rows_per_task=
func.func @dwconv_3(%x: tensor<1x14x14x16xf32>) -> tensor<1x12x12x16xf32> {
  %weights = arith.constant dense<0.5> : tensor<3x3x16x1xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.depthwise_conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x16xf32>, tensor<3x3x16x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x12x12x16xf32>
  return %y : tensor<1x12x12x16xf32>
}

// -----

// CHECK-LABEL: plan "dwconv_5"
// CHECK: 0: f32_dwconv_5 rows_per_task=
func.func @dwconv_5(%x: tensor<1x16x16x16xf32>) -> tensor<1x12x12x16xf32> {
  %weights = arith.constant dense<0.5> : tensor<5x5x16x1xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.depthwise_conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x16x16x16xf32>, tensor<5x5x16x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x12x12x16xf32>
  return %y : tensor<1x12x12x16xf32>
}

// -----

// At stride 2, the generic microkernel runs.
// CHECK-LABEL: plan "dwconv_strided"
// CHECK: 0: f32_dwconv k=9
func.func @dwconv_strided(%x: tensor<1x25x25x16xf32>) -> tensor<1x12x12x16xf32> {
  %weights = arith.constant dense<0.5> : tensor<3x3x16x1xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.depthwise_conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
    : (tensor<1x25x25x16xf32>, tensor<3x3x16x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x12x12x16xf32>
  return %y : tensor<1x12x12x16xf32>
}

// -----

// CHECK-LABEL: plan "dwconv_int8"
// CHECK: 1: u8s8_dwconv_3x3 {{.*}} depthwise_conv2d+rescale
func.func @dwconv_int8(%x: tensor<1x14x14x64xi8>) -> tensor<1x12x12x64xi8> {
  %weights = arith.constant dense<3> : tensor<3x3x64x1xi8>
  %bias = arith.constant dense<5> : tensor<1xi32>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %multiplier = arith.constant dense<1073741824> : tensor<1xi32>
  %shift = arith.constant dense<38> : tensor<1xi8>
  %zero_i32 = arith.constant dense<0> : tensor<1xi32>
  %acc = tosa.depthwise_conv2d %x, %weights, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x64xi8>, tensor<3x3x64x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x12x12x64xi32>
  %y = tosa.rescale %acc, %multiplier, %shift, %zero_i32, %zero {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x12x12x64xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x12x12x64xi8>
  return %y : tensor<1x12x12x64xi8>
}

// -----

// The 3x3 int8 kernel always requantizes, so it cannot return accumulators.
// CHECK-LABEL: plan "dwconv_int8_accumulators"
// CHECK: 1: u8s8_dwconv k=9
func.func @dwconv_int8_accumulators(%x: tensor<1x14x14x64xi8>) -> tensor<1x12x12x64xi32> {
  %weights = arith.constant dense<3> : tensor<3x3x64x1xi8>
  %bias = arith.constant dense<5> : tensor<1xi32>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %weights, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x64xi8>, tensor<3x3x64x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x12x12x64xi32>
  return %y : tensor<1x12x12x64xi32>
}

// -----

// CHECK-LABEL: plan "max_pool"
// CHECK: 0: f32_maxpool k=4
func.func @max_pool(%x: tensor<1x8x8x16xf32>) -> tensor<1x4x4x16xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x8x8x16xf32>) -> tensor<1x4x4x16xf32>
  return %y : tensor<1x4x4x16xf32>
}

// -----

// CHECK-LABEL: plan "max_pool_ignore_nan"
// CHECK: 0: f32_maxpool_ignore_nan k=4
func.func @max_pool_ignore_nan(%x: tensor<1x8x8x16xf32>) -> tensor<1x4x4x16xf32> {
  %y = tosa.max_pool2d %x {nan_mode = IGNORE, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x8x8x16xf32>) -> tensor<1x4x4x16xf32>
  return %y : tensor<1x4x4x16xf32>
}

// -----

// CHECK-LABEL: plan "max_pool_int8"
// CHECK: 1: u8_maxpool k=4
func.func @max_pool_int8(%x: tensor<1x8x8x64xi8>) -> tensor<1x4x4x64xi8> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x8x8x64xi8>) -> tensor<1x4x4x64xi8>
  return %y : tensor<1x4x4x64xi8>
}

// -----

// An average pool is a depthwise convolution.
// CHECK-LABEL: plan "average_pool"
// CHECK: 0: f32_dwconv k=4 {{.*}} avg_pool2d
func.func @average_pool(%x: tensor<1x8x8x16xf32>) -> tensor<1x4x4x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.avg_pool2d %x, %zero, %zero {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x8x8x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x16xf32>
  return %y : tensor<1x4x4x16xf32>
}

// -----

// Pixels of one channel merge into a contiguous row, whatever stride the transpose gives that channel.
// CHECK-LABEL: plan "one_channel"
// CHECK: 0: f32_dwconv k=9 {{.*}} depthwise_conv2d
// CHECK: output {{.*}} shape=[2, 5, 6] strides=[24, 48, 4]
func.func @one_channel(%x: tensor<2x5x14x1xf32>, %r: tensor<5x1x2x6xf32>) -> tensor<5x1x2x6xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = arith.constant dense<0.5> : tensor<1x9x1x1xf32>
  %c = tosa.depthwise_conv2d %x, %weights, %zero, %zero, %zero
    {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<2x5x14x1xf32>, tensor<1x9x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x1xf32>
  %t = tosa.transpose %c {perms = array<i32: 1, 3, 0, 2>} : (tensor<2x5x6x1xf32>) -> tensor<5x1x2x6xf32>
  %y = tosa.add %r, %t : (tensor<5x1x2x6xf32>, tensor<5x1x2x6xf32>) -> tensor<5x1x2x6xf32>
  return %y : tensor<5x1x2x6xf32>
}

// -----

// Dynamic int8 weights are not packed, so the sums are computed in `i32`.
// CHECK-LABEL: plan "dynamic_int8_depthwise"
// CHECK: s32_dwconv {{.*}} depthwise_conv2d
func.func @dynamic_int8_depthwise(%x: tensor<1x4x4x16xi8>, %weights: tensor<3x3x16x1xi8>) -> tensor<1x2x2x16xi32> {
  %bias = arith.constant dense<5> : tensor<1xi32>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %weights, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x4x16xi8>, tensor<3x3x16x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x16xi32>
  return %y : tensor<1x2x2x16xi32>
}
