// Layout ops are views, unless a kernel cannot read the resulting strides.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// A transpose that keeps the innermost axis only changes strides.
// CHECK-LABEL: plan "transpose"
// CHECK: 0: elementwise
// CHECK-NEXT: input {{.*}} shape=[4, 8, 16] strides=[512, 64, 4]
// CHECK: output {{.*}} shape=[4, 8, 16] strides=[64, 256, 4]
// CHECK-NOT: 1:
func.func @transpose(%x: tensor<4x8x16xf32>) -> tensor<8x4x16xf32> {
  %swapped = tosa.transpose %x {perms = array<i32: 1, 0, 2>} : (tensor<4x8x16xf32>) -> tensor<8x4x16xf32>
  %y = tosa.abs %swapped : (tensor<8x4x16xf32>) -> tensor<8x4x16xf32>
  return %y : tensor<8x4x16xf32>
}

// -----

// CHECK-LABEL: plan "reshape"
// CHECK: input "input_0": 4x8x16xf32 [[X:%[0-9]+]]@
// CHECK: 0: f32_igemm
// CHECK-NEXT: input [[X]]@{{.*}} shape=[32, 16]
// CHECK-NOT: 1:
func.func @reshape(%x: tensor<4x8x16xf32>) -> tensor<1x32x32xf32> {
  %rows_shape = tosa.const_shape {values = dense<[1, 32, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %rows = tosa.reshape %x, %rows_shape : (tensor<4x8x16xf32>, !tosa.shape<3>) -> tensor<1x32x16xf32>
  %y = tosa.matmul %rows, %weights, %zero, %zero
    : (tensor<1x32x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x32xf32>
  return %y : tensor<1x32x32xf32>
}

// -----

// CHECK-LABEL: plan "slice"
// CHECK: input "input_0": 8x64xf32 [[X:%[0-9]+]]@
// CHECK: 0: elementwise
// CHECK-NEXT: input [[X]]@{{.*}} offset=576 shape=[4, 32] strides=[256, 4]
// CHECK-NOT: 1:
func.func @slice(%x: tensor<8x64xf32>) -> tensor<4x32xf32> {
  %start = tosa.const_shape {values = dense<[2, 16]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[4, 32]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %part = tosa.slice %x, %start, %size : (tensor<8x64xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<4x32xf32>
  %y = tosa.abs %part : (tensor<4x32xf32>) -> tensor<4x32xf32>
  return %y : tensor<4x32xf32>
}

// -----

// A transpose of the innermost axis needs a copy.
// CHECK-LABEL: plan "inner_transpose"
// CHECK: 0: elementwise
// CHECK: 1: transpose
// CHECK-NEXT: input {{.*}} shape=[16, 32] strides=[4, 64]
// CHECK-NOT: 2:
func.func @inner_transpose(%x: tensor<32x16xf32>) -> tensor<16x32xf32> {
  %swapped = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<32x16xf32>) -> tensor<16x32xf32>
  %y = tosa.abs %swapped : (tensor<16x32xf32>) -> tensor<16x32xf32>
  return %y : tensor<16x32xf32>
}

// -----

// The producer writes its result in the order of the transpose after it.
// CHECK-LABEL: plan "transposed_output"
// CHECK: 0: f32_igemm
// CHECK: output {{.*}} shape=[2, 1, 1, 8, 32] strides=[128, 0, 0, 256, 4]
// CHECK-NOT: 1:
func.func @transposed_output(%x: tensor<2x8x16xf32>) -> tensor<8x2x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<2x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<2x8x16xf32>, tensor<2x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x8x32xf32>
  %y = tosa.transpose %product {perms = array<i32: 1, 0, 2>} : (tensor<2x8x32xf32>) -> tensor<8x2x32xf32>
  return %y : tensor<8x2x32xf32>
}

// -----

// A tile of an axis of size 1 is a view with a stride of 0.
// CHECK-LABEL: plan "broadcast_tile"
// CHECK: 0: f32_igemm
// CHECK-NEXT: input {{.*}} shape=[8, 16] strides=[0, 4]
// CHECK-NOT: 1:
func.func @broadcast_tile(%row: tensor<1x1x16xf32>) -> tensor<1x8x32xf32> {
  %multiples = tosa.const_shape {values = dense<[1, 8, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %rows = tosa.tile %row, %multiples : (tensor<1x1x16xf32>, !tosa.shape<3>) -> tensor<1x8x16xf32>
  %y = tosa.matmul %rows, %weights, %zero, %zero
    : (tensor<1x8x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}

// -----

// A convolution identifies its taps by their offsets, so a view whose elements overlap is copied.
// CHECK-LABEL: plan "overlapping_taps"
// CHECK: 0: strided_copy
// CHECK-NEXT: input {{.*}} strides=[0]
// CHECK-NEXT: output [[COPY:%[0-9]+]]@
// CHECK-NEXT: 1: f32_igemm k=64
// CHECK-NEXT: input [[COPY]]@{{.*}} strides=[256, 64, 4]
func.func @overlapping_taps(%pixel: tensor<1x1x1x16xf32>) -> tensor<1x3x3x32xf32> {
  %multiples = tosa.const_shape {values = dense<[1, 4, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %weights = arith.constant dense<0.5> : tensor<32x2x2x16xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %image = tosa.tile %pixel, %multiples : (tensor<1x1x1x16xf32>, !tosa.shape<4>) -> tensor<1x4x4x16xf32>
  %y = tosa.conv2d %image, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x4x4x16xf32>, tensor<32x2x2x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x32xf32>
  return %y : tensor<1x3x3x32xf32>
}
