// Products and channelwise ops whose channels fill only part of a vector.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// CHECK-LABEL: plan "small_matrices"
// CHECK: 0: f32_small_gemm k=4
func.func @small_matrices(%a: tensor<64x4x4xf32>, %b: tensor<64x4x4xf32>) -> tensor<64x4x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.matmul %a, %b, %zero, %zero : (tensor<64x4x4xf32>, tensor<64x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<64x4x4xf32>
  return %y : tensor<64x4x4xf32>
}

// -----

// CHECK-LABEL: plan "small_int8_matrices"
// CHECK: 0: s8_byte_gemm lanes=ByteGemmLanes::Outputs
func.func @small_int8_matrices(%a: tensor<64x4x4xi8>, %b: tensor<64x4x4xi8>) -> tensor<64x4x4xi32> {
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %a, %b, %zero, %zero : (tensor<64x4x4xi8>, tensor<64x4x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<64x4x4xi32>
  return %y : tensor<64x4x4xi32>
}

// -----

// The matrix is not widened in memory.
// CHECK-LABEL: plan "int8_row"
// CHECK: 0: s8_byte_gemm lanes=ByteGemmLanes::Columns
func.func @int8_row(%a: tensor<2x1x64xi8>, %b: tensor<2x64x48xi8>) -> tensor<2x1x48xi32> {
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %a, %b, %zero, %zero : (tensor<2x1x64xi8>, tensor<2x64x48xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x1x48xi32>
  return %y : tensor<2x1x48xi32>
}

// -----

// After even and odd pixels are separated, 16 outputs share three vectors.
// CHECK-LABEL: plan "strided_pool"
// CHECK: 0: shuffled_copy
// CHECK: 1: f32_maxpool
// CHECK: output {{.*}}, 48]
func.func @strided_pool(%x: tensor<1x64x64x3xf32>) -> tensor<1x32x32x3xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x64x64x3xf32>) -> tensor<1x32x32x3xf32>
  return %y : tensor<1x32x32x3xf32>
}

// -----

// A width of 67 is split into 64 and 3.
// CHECK-LABEL: plan "prime_width"
// CHECK: 0: f32_maxpool
// CHECK: output {{.*}} shape=[32, 4, 16]
// CHECK: 1: f32_maxpool
// CHECK: output {{.*}} shape=[32, 3]
func.func @prime_width(%x: tensor<1x34x69x1xf32>) -> tensor<1x32x67x1xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x34x69x1xf32>) -> tensor<1x32x67x1xf32>
  return %y : tensor<1x32x67x1xf32>
}

// -----

// Neither operand of the product with a transposed matrix is copied.
// CHECK-LABEL: plan "int8_row_by_transposed"
// CHECK: 0: s8_byte_gemm lanes=ByteGemmLanes::Depth
// CHECK-NEXT: left {{.*}} shape=[2, 48, 64]
func.func @int8_row_by_transposed(%a: tensor<2x1x64xi8>, %b: tensor<2x48x64xi8>, %zero_point: tensor<1xi8>) -> tensor<2x1x48xi32> {
  %columns = tosa.transpose %b {perms = array<i32: 0, 2, 1>} : (tensor<2x48x64xi8>) -> tensor<2x64x48xi8>
  %y = tosa.matmul %a, %columns, %zero_point, %zero_point : (tensor<2x1x64xi8>, tensor<2x64x48xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x1x48xi32>
  return %y : tensor<2x1x48xi32>
}

// -----

// All groups, their bias and the clamp are one step.
// CHECK-LABEL: plan "narrow_groups"
// CHECK-NOT: igemm
// CHECK: f32_grouped_conv_3 {{.*}}clamp=[0.0, 6.0]
func.func @narrow_groups(%x: tensor<1x4x8x4xf32>) -> tensor<1x4x8x4xf32> {
  %size = tosa.const_shape {values = dense<[1, 4, 8, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %bias = arith.constant dense<0.5> : tensor<1xf32>
  %weights0 = arith.constant dense<[[[[-1.0, -1.5], [0.0, -1.25], [1.75, 1.5]]], [[[1.75, 1.0], [-0.5, -1.25], [1.75, -2.0]]]]> : tensor<2x1x3x2xf32>
  %start0 = tosa.const_shape {values = dense<[0, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %x0 = tosa.slice %x, %start0, %size : (tensor<1x4x8x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x4x8x2xf32>
  %y0 = tosa.conv2d %x0, %weights0, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x8x2xf32>, tensor<2x1x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8x2xf32>
  %weights1 = arith.constant dense<[[[[1.0, 1.25], [-2.0, 1.5], [0.0, -0.25]]], [[[-1.25, 0.5], [-2.0, -2.0], [-2.0, -2.0]]]]> : tensor<2x1x3x2xf32>
  %start1 = tosa.const_shape {values = dense<[0, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %x1 = tosa.slice %x, %start1, %size : (tensor<1x4x8x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x4x8x2xf32>
  %y1 = tosa.conv2d %x1, %weights1, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x8x2xf32>, tensor<2x1x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8x2xf32>
  %y = tosa.concat %y0, %y1 {axis = 3 : i32} : (tensor<1x4x8x2xf32>, tensor<1x4x8x2xf32>) -> tensor<1x4x8x4xf32>
  %clamped = tosa.clamp %y {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x4x8x4xf32>) -> tensor<1x4x8x4xf32>
  return %clamped : tensor<1x4x8x4xf32>
}

// -----

// An int8 convolution merges the first 64 of 67 columns.
// CHECK-LABEL: plan "prime_width_convolution"
// CHECK: 1: u8s8_igemm
// CHECK: 2: u8s8_igemm
// CHECK: output {{.*}} shape=[8, 3]
func.func @prime_width_convolution(%x: tensor<1x10x69x8xi8>) -> tensor<1x8x67x1xi32> {
  %weights = arith.constant dense<1> : tensor<1x3x3x8xi8>
  %bias = arith.constant dense<0> : tensor<1xi32>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x10x69x8xi8>, tensor<1x3x3x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x67x1xi32>
  return %y : tensor<1x8x67x1xi32>
}

// -----

// A short product with constant weights keeps the kernel that fuses its rescale.
// CHECK-LABEL: plan "rescaled_colors"
// CHECK: u8s8_igemm{{.*}} // matmul+rescale
func.func @rescaled_colors(%x: tensor<1x256x3xi8>) -> tensor<1x256x3xi8> {
  %weights = arith.constant dense<5> : tensor<1x3x3xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %wide_zero = arith.constant dense<0> : tensor<1xi32>
  %multiplier = arith.constant dense<1234567890> : tensor<1xi32>
  %shift = arith.constant dense<35> : tensor<1xi8>
  %sums = tosa.matmul %x, %weights, %zero, %zero : (tensor<1x256x3xi8>, tensor<1x3x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x256x3xi32>
  %y = tosa.rescale %sums, %multiplier, %shift, %wide_zero, %zero {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x256x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x256x3xi8>
  return %y : tensor<1x256x3xi8>
}
