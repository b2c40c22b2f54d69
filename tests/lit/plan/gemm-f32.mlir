// The choice among the f32 GEMM kernels.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// The taps of one kernel row are adjacent in memory, and form one K segment.
// CHECK-LABEL: plan "igemm"
// CHECK: 0: f32_igemm k=72 segments=3
func.func @igemm(%x: tensor<1x9x9x8xf32>) -> tensor<1x4x4x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<32x3x3x8xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
    : (tensor<1x9x9x8xf32>, tensor<32x3x3x8xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x32xf32>
  return %y : tensor<1x4x4x32xf32>
}

// -----

// Eight output channels fill half a vector, so each step takes two values of K.
// CHECK-LABEL: plan "kr2"
// CHECK: 0: f32_igemm_kr2 k=64
func.func @kr2(%x: tensor<1x32x64xf32>) -> tensor<1x32x8xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x64x8xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x32x64xf32>, tensor<1x64x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x8xf32>
  return %y : tensor<1x32x8xf32>
}

// -----

// With one output channel, the vector lanes run along K.
// CHECK-LABEL: plan "kr16"
// CHECK: 0: f32_igemm_kr16 k=256
func.func @kr16(%x: tensor<1x32x256xf32>) -> tensor<1x32x1xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x256x1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x32x256xf32>, tensor<1x256x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x1xf32>
  return %y : tensor<1x32x1xf32>
}

// -----

// A product with one row is a GEMV.
// CHECK-LABEL: plan "gemv"
// CHECK: 0: f32_gemv k=64
func.func @gemv(%x: tensor<1x1x64xf32>) -> tensor<1x1x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x64x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x1x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x64xf32>
  return %y : tensor<1x1x64xf32>
}

// -----

// The kernel reads dynamic row-major weights without packing them.
// CHECK-LABEL: plan "dynamic_weights"
// CHECK: input "input_1": 1x32x64xf32 [[WEIGHTS:%[0-9]+]]@
// CHECK: 0: f32_igemm k=32
// CHECK: weights [[WEIGHTS]]@
func.func @dynamic_weights(%x: tensor<1x8x32xf32>, %weights: tensor<1x32x64xf32>) -> tensor<1x8x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x32xf32>, tensor<1x32x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x64xf32>
  return %y : tensor<1x8x64xf32>
}

// -----

// Dynamic weights whose output channels are not contiguous are transposed on each run.
// CHECK-LABEL: plan "transposed_dynamic_weights"
// CHECK: 0: transpose
// CHECK: output [[PACKED:%[0-9]+]]@
// CHECK-NEXT: 1: f32_igemm k=32
// CHECK: weights [[PACKED]]@
func.func @transposed_dynamic_weights(%x: tensor<1x8x32xf32>, %keys: tensor<1x64x32xf32>) -> tensor<1x8x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = tosa.transpose %keys {perms = array<i32: 0, 2, 1>} : (tensor<1x64x32xf32>) -> tensor<1x32x64xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x32xf32>, tensor<1x32x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x64xf32>
  return %y : tensor<1x8x64xf32>
}

// -----

// An f16 product accumulates in f32, between two conversions.
// CHECK-LABEL: plan "f16"
// CHECK: 0: elementwise {{.*}} convert f16->f32
// CHECK: 1: f32_igemm k=32
// CHECK: 2: elementwise {{.*}} convert f32->f16
func.func @f16(%x: tensor<1x8x32xf16>) -> tensor<1x8x32xf16> {
  %weights = arith.constant dense<0.5> : tensor<1x32x32xf16>
  %zero_f16 = arith.constant dense<0.0> : tensor<1xf16>
  %y = tosa.matmul %x, %weights, %zero_f16, %zero_f16
    : (tensor<1x8x32xf16>, tensor<1x32x32xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x8x32xf16>
  return %y : tensor<1x8x32xf16>
}
