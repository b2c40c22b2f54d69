// Large weights that are cast up before a product stay in their type. `tile` makes them large here.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// One packed matrix, with a scale for each of its 128 channels, serves all three steps.
// CHECK-LABEL: plan "tied_int8"
// CHECK: 0: packed_gather weights=I8 group=256x64
// CHECK-NEXT: weights [[MATRIX:#[0-9]+]] offset=0 shape=[33280]
// CHECK: 1: compressed_gemv weights=I8 group=256x64 k=256
// CHECK: weights [[MATRIX]] offset=0
// CHECK: 2: compressed_igemm weights=I8 group=256x64 k=256 segments=4
// CHECK: weights [[MATRIX]] offset=0
func.func @tied_int8(%token: tensor<1x1xi32>, %batch: tensor<1x8x256xf32>) -> (tensor<1x1x128xf32>, tensor<1x8x128xf32>) {
  %pattern = arith.constant dense<[[[1, -2], [3, 4]]]> : tensor<1x2x2xi8>
  %multiples = tosa.const_shape {values = dense<[1, 64, 128]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %stored = tosa.tile %pattern, %multiples : (tensor<1x2x2xi8>, !tosa.shape<3>) -> tensor<1x128x256xi8>
  %scales = arith.constant dense<0.5> : tensor<1x128x1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %wide = tosa.cast %stored : (tensor<1x128x256xi8>) -> tensor<1x128x256xf32>
  %table = tosa.mul %wide, %scales, %shift
    : (tensor<1x128x256xf32>, tensor<1x128x1xf32>, tensor<1xi8>) -> tensor<1x128x256xf32>
  %x = tosa.gather %table, %token : (tensor<1x128x256xf32>, tensor<1x1xi32>) -> tensor<1x1x256xf32>
  %weights = tosa.transpose %table {perms = array<i32: 0, 2, 1>} : (tensor<1x128x256xf32>) -> tensor<1x256x128xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x1x256xf32>, tensor<1x256x128xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x128xf32>
  %z = tosa.matmul %batch, %weights, %zero, %zero
    : (tensor<1x8x256xf32>, tensor<1x256x128xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x128xf32>
  return %y, %z : tensor<1x1x128xf32>, tensor<1x8x128xf32>
}

// -----

// A scale after the product is part of the epilogue. Two elements share a byte.
// CHECK-LABEL: plan "int4_scaled_afterward"
// CHECK: 0: compressed_gemv weights=I4 group=512x64 k=512 {{.*}} // matmul+mul
// CHECK: weights #{{[0-9]+}} offset=0 shape=[33280]
// CHECK-NOT: 1:
func.func @int4_scaled_afterward(%x: tensor<1x1x512xf32>) -> tensor<1x1x128xf32> {
  %pattern = arith.constant dense<[[[1, -2], [3, 4]]]> : tensor<1x2x2xi4>
  %multiples = tosa.const_shape {values = dense<[1, 256, 64]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %stored = tosa.tile %pattern, %multiples : (tensor<1x2x2xi4>, !tosa.shape<3>) -> tensor<1x512x128xi4>
  %scales = arith.constant dense<0.5> : tensor<1x1x128xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = tosa.cast %stored : (tensor<1x512x128xi4>) -> tensor<1x512x128xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x1x512xf32>, tensor<1x512x128xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x128xf32>
  %y = tosa.mul %product, %scales, %shift
    : (tensor<1x1x128xf32>, tensor<1x1x128xf32>, tensor<1xi8>) -> tensor<1x1x128xf32>
  return %y : tensor<1x1x128xf32>
}

// -----

// The rows of a table that no product shares are contiguous.
// CHECK-LABEL: plan "untied_table"
// CHECK: 0: packed_gather weights=Bf16 group=256x1
func.func @untied_table(%tokens: tensor<1x5xi32>) -> tensor<1x5x256xf32> {
  %pattern = arith.constant dense<[[[1.0, -2.0], [3.0, 4.0]]]> : tensor<1x2x2xbf16>
  %multiples = tosa.const_shape {values = dense<[1, 64, 128]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %stored = tosa.tile %pattern, %multiples : (tensor<1x2x2xbf16>, !tosa.shape<3>) -> tensor<1x128x256xbf16>
  %table = tosa.cast %stored : (tensor<1x128x256xbf16>) -> tensor<1x128x256xf32>
  %y = tosa.gather %table, %tokens : (tensor<1x128x256xf32>, tensor<1x5xi32>) -> tensor<1x5x256xf32>
  return %y : tensor<1x5x256xf32>
}

// -----

// Winograd's algorithm needs expanded weights, and no step computes them.
// CHECK-LABEL: plan "winograd"
// CHECK-NOT: cast
// CHECK: f32_winograd_2d
func.func @winograd(%x: tensor<1x34x34x64xf32>) -> tensor<1x32x32x64xf32> {
  %pattern = arith.constant dense<[[[[0.5, 1.5]]]]> : tensor<1x1x1x2xf16>
  %multiples = tosa.const_shape {values = dense<[64, 3, 3, 32]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %stored = tosa.tile %pattern, %multiples : (tensor<1x1x1x2xf16>, !tosa.shape<4>) -> tensor<64x3x3x64xf16>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %weights = tosa.cast %stored : (tensor<64x3x3x64xf16>) -> tensor<64x3x3x64xf32>
  %y = tosa.conv2d %x, %weights, %zero, %zero, %zero
    {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x34x34x64xf32>, tensor<64x3x3x64xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x32x64xf32>
  return %y : tensor<1x32x32x64xf32>
}
