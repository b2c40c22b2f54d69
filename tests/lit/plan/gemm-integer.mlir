// The choice among the integer GEMM kernels.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// Constant int8 weights use the u8 x s8 dot product.
// CHECK-LABEL: plan "u8s8"
// CHECK: 1: u8s8_igemm k=16
func.func @u8s8(%x: tensor<1x8x64xi8>) -> tensor<1x8x32xi32> {
  %weights = arith.constant dense<3> : tensor<1x64x32xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x64xi8>, tensor<1x64x32xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x32xi32>
  return %y : tensor<1x8x32xi32>
}

// -----

// Eight output channels fill half a vector, so each step takes two groups of K.
// CHECK-LABEL: plan "u8s8_kr2"
// CHECK: 1: u8s8_igemm_kr2 k=64
func.func @u8s8_kr2(%x: tensor<1x7x256xi8>) -> tensor<1x7x8xi32> {
  %weights = arith.constant dense<3> : tensor<1x256x8xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x7x256xi8>, tensor<1x256x8xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x8xi32>
  return %y : tensor<1x7x8xi32>
}

// -----

// CHECK-LABEL: plan "u8s8_gemv"
// CHECK: 1: u8s8_gemv k=16
func.func @u8s8_gemv(%x: tensor<1x1x64xi8>) -> tensor<1x1x32xi32> {
  %weights = arith.constant dense<3> : tensor<1x64x32xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x1x64xi8>, tensor<1x64x32xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x32xi32>
  return %y : tensor<1x1x32xi32>
}

// -----

// Dynamic int8 weights that few rows use are widened in registers.
// CHECK-LABEL: plan "dynamic_bytes"
// CHECK: 0: s8_byte_gemm lanes=ByteGemmLanes::Columns
func.func @dynamic_bytes(%x: tensor<1x63x16xi8>, %weights: tensor<1x16x32xi8>) -> tensor<1x63x32xi32> {
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x63x16xi8>, tensor<1x16x32xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x63x32xi32>
  return %y : tensor<1x63x32xi32>
}

// -----

// From 64 rows on, interleaving the weights as i16 pairs is profitable.
// CHECK-LABEL: plan "dynamic_s16"
// CHECK: 0: elementwise {{.*}} convert i8->i16
// CHECK: 1: elementwise {{.*}} convert i8->i16
// CHECK: 2: zip_transpose
// CHECK: 3: s16_igemm k=8
func.func @dynamic_s16(%x: tensor<1x64x16xi8>, %weights: tensor<1x16x32xi8>) -> tensor<1x64x32xi32> {
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x64x16xi8>, tensor<1x16x32xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x64x32xi32>
  return %y : tensor<1x64x32xi32>
}

// -----

// Sums that fit i32 take one pass.
// CHECK-LABEL: plan "int16"
// CHECK: 0: s16_igemm k=8
// CHECK: 1: elementwise {{.*}} cast
func.func @int16(%x: tensor<1x4x4x16xi16>) -> tensor<1x4x4x32xi48> {
  %weights = arith.constant dense<3> : tensor<32x1x1x16xi8>
  %bias = arith.constant dense<5> : tensor<1xi48>
  %zero_i16 = arith.constant dense<0> : tensor<1xi16>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.conv2d %x, %weights, %bias, %zero_i16, %zero {acc_type = i48, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x4x16xi16>, tensor<32x1x1x16xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x4x4x32xi48>
  return %y : tensor<1x4x4x32xi48>
}

// -----

// An int16 convolution is two int8 convolutions, of the high and the low bytes.
// CHECK-LABEL: plan "int16_large_bias"
// CHECK: 2: u8s8_igemm k=4
// CHECK: 3: u8s8_igemm k=4
// CHECK: 4: elementwise {{.*}} cast+cast+mul+add
func.func @int16_large_bias(%x: tensor<1x4x4x16xi16>) -> tensor<1x4x4x32xi48> {
  %weights = arith.constant dense<3> : tensor<32x1x1x16xi8>
  %bias = arith.constant dense<2147483647> : tensor<1xi48>
  %zero_i16 = arith.constant dense<0> : tensor<1xi16>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.conv2d %x, %weights, %bias, %zero_i16, %zero {acc_type = i48, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x4x16xi16>, tensor<32x1x1x16xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x4x4x32xi48>
  return %y : tensor<1x4x4x32xi48>
}
