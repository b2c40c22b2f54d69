// Large kernels and dilations, and `i16` resizes, have optimized kernels.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// Only the center tap ever reads the input.
// CHECK-LABEL: plan "dilation"
// CHECK: 0: f32_igemm{{.*}} k=16 
// CHECK-NOT: 1:
func.func @dilation(%x: tensor<1x8x8x16xf32>) -> tensor<1x8x8x32xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = arith.constant dense<0.5> : tensor<32x3x3x16xf32>
  %y = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 12, 12, 12, 12>, stride = array<i64: 1, 1>, dilation = array<i64: 12, 12>}
    : (tensor<1x8x8x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x32xf32>
  return %y : tensor<1x8x8x32xf32>
}

// -----

// CHECK-LABEL: plan "long_kernel"
// CHECK: 0: f32_igemm{{.*}} k=2048 
func.func @long_kernel(%x: tensor<1x1x4096x1xf32>) -> tensor<1x1x5x32xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = arith.constant dense<0.5> : tensor<32x1x2048x1xf32>
  %y = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 512>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x4096x1xf32>, tensor<32x1x2048x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5x32xf32>
  return %y : tensor<1x1x5x32xf32>
}

// -----

// CHECK-LABEL: plan "resize_int16"
// CHECK: 0: bilinear
// CHECK: 1: elementwise {{.*}}// cast
func.func @resize_int16(%x: tensor<1x4x4x8xi16>) -> tensor<1x7x7x8xi48> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zeros = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %zeros, %zeros {mode = BILINEAR} : (tensor<1x4x4x8xi16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x8xi48>
  return %y : tensor<1x7x7x8xi48>
}

// -----

// The bytes are not widened in memory.
// CHECK-LABEL: plan "global_int8_average"
// CHECK: 0: elementwise {{.*}}code=[SumOfInt8]
func.func @global_int8_average(%x: tensor<1x32x32x16xi8>) -> tensor<1x1x1x16xi8> {
  %zero_point = arith.constant dense<-3> : tensor<1xi8>
  %y = tosa.avg_pool2d %x, %zero_point, %zero_point {acc_type = i32, kernel = array<i64: 32, 32>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x32x32x16xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x16xi8>
  return %y : tensor<1x1x1x16xi8>
}
