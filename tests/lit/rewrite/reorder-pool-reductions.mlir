// RUN: tosa-opt %s --tosa-reorder-pool-reductions | FileCheck %s

// CHECK-LABEL: @height_then_width
// CHECK-NEXT: %0 = tosa.reduce_sum %arg0 {axis = 2 : i32} {{.*}} -> tensor<1x7x1x8xf32>
// CHECK-NEXT: %1 = tosa.reduce_sum %0 {axis = 1 : i32} {{.*}} -> tensor<1x1x1x8xf32>
// CHECK-NEXT: return %1
func.func @height_then_width(%x: tensor<1x7x5x8xf32>) -> tensor<1x1x1x8xf32> {
  %0 = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<1x7x5x8xf32>) -> tensor<1x1x5x8xf32>
  %1 = tosa.reduce_sum %0 {axis = 2 : i32} : (tensor<1x1x5x8xf32>) -> tensor<1x1x1x8xf32>
  return %1 : tensor<1x1x1x8xf32>
}

// The intermediate rounding of f16 depends on the order.
// CHECK-LABEL: @narrow_float
// CHECK-NEXT: tosa.reduce_sum %arg0 {axis = 1 : i32}
func.func @narrow_float(%x: tensor<1x7x5x8xf16>) -> tensor<1x1x1x8xf16> {
  %0 = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<1x7x5x8xf16>) -> tensor<1x1x5x8xf16>
  %1 = tosa.reduce_sum %0 {axis = 2 : i32} : (tensor<1x1x5x8xf16>) -> tensor<1x1x1x8xf16>
  return %1 : tensor<1x1x1x8xf16>
}
