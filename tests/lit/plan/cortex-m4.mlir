// A scalar core stores no padding, runs layers in place, and interleaves layers where that saves memory.
// RUN: tosa-opt %s --split-input-file --print-plan --emit-target=cortex-m4 | FileCheck %s

// CHECK-LABEL: plan "in_place"
// CHECK: 0: scalar_s8_maxpool
// CHECK: output %1@[[OFFSET:[0-9]+]] offset=0 shape=[4, 8, 6] strides=[48, 6, 1]
// CHECK: 1: scalar_s8_dwconv_3x3 scratch_bytes=144
// CHECK: output %2@[[OFFSET]]
// CHECK-NOT: 2:
func.func @in_place(%x: tensor<1x5x9x6xi8>) -> tensor<1x4x8x6xi8> {
  %weights = arith.constant dense<3> : tensor<3x3x6x1xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %wide_zero = arith.constant dense<0> : tensor<1xi32>
  %multiplier = arith.constant dense<1499964166> : tensor<1xi32>
  %shift = arith.constant dense<36> : tensor<1xi8>
  %pooled = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x5x9x6xi8>) -> tensor<1x4x8x6xi8>
  %sums = tosa.depthwise_conv2d %pooled, %weights, %wide_zero, %zero, %zero {acc_type = i32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x4x8x6xi8>, tensor<3x3x6x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x8x6xi32>
  %result = tosa.rescale %sums, %multiplier, %shift, %wide_zero, %zero {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x4x8x6xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x8x6xi8>
  return %result : tensor<1x4x8x6xi8>
}

// -----

// The convolution's result has 64 KiB, of which two rows are resident.
// CHECK-LABEL: plan "pipeline"
// CHECK: 0: row_pipeline (scalar_f32_gemm ring_rows=2) (scalar_f32_maxpool)
// CHECK: output {{.*}} shape=[2, 32, 16]
// CHECK-NOT: 1:
func.func @pipeline(%x: tensor<1x32x32x1xf32>) -> tensor<1x16x16x16xf32> {
  %weights = arith.constant dense<0.5> : tensor<16x3x3x1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %sums = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x32x32x1xf32>, tensor<16x3x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x32x16xf32>
  %result = tosa.max_pool2d %sums {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x32x32x16xf32>) -> tensor<1x16x16x16xf32>
  return %result : tensor<1x16x16x16xf32>
}

// -----

// A reduction has a pass of its own, so no row is stored.
// CHECK-LABEL: plan "reduction"
// CHECK: 0: scalar_program instructions={{[0-9]+}} passes=2 scratch_bytes=68
// CHECK-NOT: 1:
func.func @reduction(%x: tensor<2x1000xi32>) -> tensor<2x1000xi32> {
  %max = tosa.reduce_max %x {axis = 1 : i32} : (tensor<2x1000xi32>) -> tensor<2x1xi32>
  %result = tosa.sub %x, %max : (tensor<2x1000xi32>, tensor<2x1xi32>) -> tensor<2x1000xi32>
  return %result : tensor<2x1000xi32>
}
