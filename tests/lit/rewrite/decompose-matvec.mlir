// A product with one dynamic column is a reduction.
// RUN: tosa-opt %s --split-input-file --tosa-decompose-matvec | FileCheck %s

// CHECK-LABEL: @dynamic_column
// CHECK: tosa.mul {{.*}} (tensor<2x40x64xf32>, tensor<2x1x64xf32>
// CHECK-NEXT: tosa.reduce_sum {{.*}}axis = 2
func.func @dynamic_column(%x: tensor<2x40x64xf32>, %column: tensor<2x64x1xf32>) -> tensor<2x40x1xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.matmul %x, %column, %zero, %zero : (tensor<2x40x64xf32>, tensor<2x64x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x40x1xf32>
  return %y : tensor<2x40x1xf32>
}
