// Adjacent axes that an op treats alike merge.
// RUN: tosa-opt %s --split-input-file --tosa-collapse-ranks | FileCheck %s

// CHECK-LABEL: @broadcast
// CHECK: tosa.add {{.*}} (tensor<24x210xf32>, tensor<1x210xf32>) -> tensor<24x210xf32>
func.func @broadcast(%x: tensor<2x3x1x4x5x6x7xf32>, %row: tensor<1x1x1x1x5x6x7xf32>) -> tensor<2x3x1x4x5x6x7xf32> {
  %y = tosa.add %x, %row : (tensor<2x3x1x4x5x6x7xf32>, tensor<1x1x1x1x5x6x7xf32>) -> tensor<2x3x1x4x5x6x7xf32>
  return %y : tensor<2x3x1x4x5x6x7xf32>
}

// -----

// CHECK-LABEL: @reduction
// CHECK: tosa.reduce_sum {{.*}} (tensor<6x4x210xf32>) -> tensor<6x1x210xf32>
func.func @reduction(%x: tensor<2x3x1x4x5x6x7xf32>) -> tensor<2x3x1x1x5x6x7xf32> {
  %y = tosa.reduce_sum %x {axis = 3 : i32} : (tensor<2x3x1x4x5x6x7xf32>) -> tensor<2x3x1x1x5x6x7xf32>
  return %y : tensor<2x3x1x1x5x6x7xf32>
}

// -----

// CHECK-LABEL: @transpose
// CHECK: tosa.transpose {{.*}} (tensor<120x42xf32>) -> tensor<42x120xf32>
func.func @transpose(%x: tensor<2x3x1x4x5x6x7xf32>) -> tensor<6x7x1x2x3x4x5xf32> {
  %y = tosa.transpose %x {perms = array<i32: 5, 6, 2, 0, 1, 3, 4>} : (tensor<2x3x1x4x5x6x7xf32>) -> tensor<6x7x1x2x3x4x5xf32>
  return %y : tensor<6x7x1x2x3x4x5xf32>
}
