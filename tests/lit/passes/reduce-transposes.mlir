// RUN: tosa-opt %s --tosa-reduce-transposes | FileCheck %s --implicit-check-not=tosa.transpose

!nhwc = tensor<1x4x5x2xf32>
!nchw = tensor<1x2x4x5xf32>

// A residual block as torch-mlir writes it, and the pooling after it.
// CHECK-LABEL: @residual
// CHECK: tosa.reshape %arg2, {{.*}} -> tensor<1x1x1x2xf32>
// CHECK: tosa.add {{.*}} -> tensor<1x4x5x2xf32>
// CHECK: tosa.reduce_sum {{.*}} {axis = 2 : i32}
// CHECK: tosa.reduce_sum {{.*}} {axis = 1 : i32}
// CHECK: tosa.reshape {{.*}} -> tensor<1x2x1x1xf32>
func.func @residual(%x: !nhwc, %skip: !nhwc, %mean: tensor<2xf32>) -> (!nhwc, tensor<1x2x1x1xf32>) {
  %shape = tosa.const_shape {values = dense<[1, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (!nhwc) -> !nchw
  %1 = tosa.transpose %skip {perms = array<i32: 0, 3, 1, 2>} : (!nhwc) -> !nchw
  %2 = tosa.reshape %mean, %shape : (tensor<2xf32>, !tosa.shape<4>) -> tensor<1x2x1x1xf32>
  %3 = tosa.sub %0, %2 : (!nchw, tensor<1x2x1x1xf32>) -> !nchw
  %4 = tosa.add %3, %1 : (!nchw, !nchw) -> !nchw
  %5 = tosa.transpose %4 {perms = array<i32: 0, 2, 3, 1>} : (!nchw) -> !nhwc
  %6 = tosa.reduce_sum %4 {axis = 3 : i32} : (!nchw) -> tensor<1x2x4x1xf32>
  %7 = tosa.reduce_sum %6 {axis = 2 : i32} : (tensor<1x2x4x1xf32>) -> tensor<1x2x1x1xf32>
  return %5, %7 : !nhwc, tensor<1x2x1x1xf32>
}

// CHECK-LABEL: @pad_concat_slice_table
// CHECK: dense<[0, 2, 1, 0]>
// CHECK: tosa.pad %arg0
// CHECK: tosa.concat {{.*}} {axis = 1 : i32}
// CHECK: dense<[0, 1]>
// CHECK: dense<[4, 6]>
// CHECK: tosa.table {{.*}} -> tensor<4x6xi8>
func.func @pad_concat_slice_table(%x: tensor<2x3xi8>, %fill: tensor<1xi8>, %table: tensor<256xi8>) -> tensor<4x6xi8> {
  %padding = tosa.const_shape {values = dense<[1, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %start = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[6, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  %1 = tosa.pad %0, %padding, %fill : (tensor<3x2xi8>, !tosa.shape<4>, tensor<1xi8>) -> tensor<4x4xi8>
  %2 = tosa.concat %1, %1 {axis = 0 : i32} : (tensor<4x4xi8>, tensor<4x4xi8>) -> tensor<8x4xi8>
  %3 = tosa.slice %2, %start, %size : (tensor<8x4xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<6x4xi8>
  %4 = tosa.table %3, %table : (tensor<6x4xi8>, tensor<256xi8>) -> tensor<6x4xi8>
  %5 = tosa.transpose %4 {perms = array<i32: 1, 0>} : (tensor<6x4xi8>) -> tensor<4x6xi8>
  return %5 : tensor<4x6xi8>
}

// CHECK-LABEL: @across_a_reshape
// CHECK: tosa.exp %arg0
// CHECK: tosa.reshape {{.*}} : (tensor<1x4x5x2xf32>, !tosa.shape<3>) -> tensor<1x20x2xf32>
func.func @across_a_reshape(%x: !nhwc) -> tensor<1x20x2xf32> {
  %shape = tosa.const_shape {values = dense<[1, 2, 20]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (!nhwc) -> !nchw
  %1 = tosa.exp %0 : (!nchw) -> !nchw
  %2 = tosa.reshape %1, %shape : (!nchw, !tosa.shape<3>) -> tensor<1x2x20xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 1>} : (tensor<1x2x20xf32>) -> tensor<1x20x2xf32>
  return %3 : tensor<1x20x2xf32>
}

// A transpose commutes with a per-channel rescale only if it keeps the channel axis last.
// CHECK-LABEL: @rescale
// CHECK: tosa.rescale %arg0
// CHECK: tosa.transpose
// CHECK: tosa.rescale
// CHECK: tosa.transpose
!cube = tensor<2x2x2xi8>
func.func @rescale(%x: !cube, %multiplier: tensor<2xi32>, %shift: tensor<2xi8>, %zp: tensor<1xi8>) -> (!cube, !cube) {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0, 2>} : (!cube) -> !cube
  %1 = tosa.rescale %0, %multiplier, %shift, %zp, %zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (!cube, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> !cube
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0, 2>} : (!cube) -> !cube
  %3 = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (!cube) -> !cube
  %4 = tosa.rescale %3, %multiplier, %shift, %zp, %zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (!cube, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> !cube
  %5 = tosa.transpose %4 {perms = array<i32: 0, 2, 1>} : (!cube) -> !cube
  return %2, %5 : !cube, !cube
}

// One transpose of the sum would move more elements than the transposes of its operands.
// CHECK-LABEL: @broadcast
// CHECK-COUNT-2: tosa.transpose %arg
func.func @broadcast(%a: tensor<1x9x2xf32>, %b: tensor<9x1x2xf32>) -> tensor<2x9x9xf32> {
  %0 = tosa.transpose %a {perms = array<i32: 2, 0, 1>} : (tensor<1x9x2xf32>) -> tensor<2x1x9xf32>
  %1 = tosa.transpose %b {perms = array<i32: 2, 0, 1>} : (tensor<9x1x2xf32>) -> tensor<2x9x1xf32>
  %2 = tosa.add %0, %1 : (tensor<2x1x9xf32>, tensor<2x9x1xf32>) -> tensor<2x9x9xf32>
  return %2 : tensor<2x9x9xf32>
}

// Users that need the same reshape share it.
// CHECK-LABEL: @shared_reshape
// CHECK: %[[ROW:.*]] = tosa.reshape %arg0
// CHECK-NEXT: tosa.abs %[[ROW]]
func.func @shared_reshape(%x: tensor<3xf32>) -> (tensor<1x3xf32>, tensor<1x3xf32>) {
  %shape = tosa.const_shape {values = dense<[3, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<3xf32>, !tosa.shape<2>) -> tensor<3x1xf32>
  %1 = tosa.abs %0 : (tensor<3x1xf32>) -> tensor<3x1xf32>
  %2 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<3x1xf32>) -> tensor<1x3xf32>
  %3 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x1xf32>) -> tensor<1x3xf32>
  return %2, %3 : tensor<1x3xf32>, tensor<1x3xf32>
}
