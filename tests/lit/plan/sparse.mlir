// After a ReLU, f32 kernels skip zero inputs.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// CHECK-LABEL: plan "sparse_igemm"
// CHECK: 1: f32_sparse_igemm k=64
func.func @sparse_igemm(%x: tensor<1x8x64xf32>) -> tensor<1x8x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x64x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %relu = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x64xf32>) -> tensor<1x8x64xf32>
  %y = tosa.matmul %relu, %weights, %zero, %zero
    : (tensor<1x8x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x64xf32>
  return %y : tensor<1x8x64xf32>
}

// -----

// CHECK-LABEL: plan "sparse_gemv"
// CHECK: 1: f32_sparse_gemv k=64
func.func @sparse_gemv(%x: tensor<1x1x64xf32>) -> tensor<1x1x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x64x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %relu = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x1x64xf32>) -> tensor<1x1x64xf32>
  %y = tosa.matmul %relu, %weights, %zero, %zero
    : (tensor<1x1x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x64xf32>
  return %y : tensor<1x1x64xf32>
}

// -----

// A clamp with a nonzero minimum produces few zeros.
// CHECK-LABEL: plan "no_relu"
// CHECK: 1: f32_igemm k=64
func.func @no_relu(%x: tensor<1x8x64xf32>) -> tensor<1x8x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x64x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %clamped = tosa.clamp %x {min_val = -1.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x64xf32>) -> tensor<1x8x64xf32>
  %y = tosa.matmul %clamped, %weights, %zero, %zero
    : (tensor<1x8x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x64xf32>
  return %y : tensor<1x8x64xf32>
}

// -----

// With K below 32, finding the zeros costs more than skipping them saves.
// CHECK-LABEL: plan "short_k"
// CHECK: 1: f32_igemm k=31
func.func @short_k(%x: tensor<1x8x31xf32>) -> tensor<1x8x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x31x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %relu = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x31xf32>) -> tensor<1x8x31xf32>
  %y = tosa.matmul %relu, %weights, %zero, %zero
    : (tensor<1x8x31xf32>, tensor<1x31x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x64xf32>
  return %y : tensor<1x8x64xf32>
}

// -----

// Zero times infinity is NaN, so no product can be skipped.
// CHECK-LABEL: plan "infinite_weights"
// CHECK: 1: f32_igemm k=64
func.func @infinite_weights(%x: tensor<1x8x64xf32>) -> tensor<1x8x64xf32> {
  %weights = arith.constant dense<0x7F800000> : tensor<1x64x64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %relu = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x64xf32>) -> tensor<1x8x64xf32>
  %y = tosa.matmul %relu, %weights, %zero, %zero
    : (tensor<1x8x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x64xf32>
  return %y : tensor<1x8x64xf32>
}
