// Pools that are faster as two passes.
// RUN: tosa-opt %s --split-input-file --tosa-decompose-pools | FileCheck %s

// CHECK-LABEL: @separable
// CHECK: tosa.max_pool2d {{.*}}kernel = array<i64: 9, 1>
// CHECK-NEXT: tosa.max_pool2d {{.*}}kernel = array<i64: 1, 9>
func.func @separable(%x: tensor<1x20x20x16xf32>) -> tensor<1x20x20x16xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 9, 9>, stride = array<i64: 1, 1>, pad = array<i64: 4, 4, 4, 4>} : (tensor<1x20x20x16xf32>) -> tensor<1x20x20x16xf32>
  return %y : tensor<1x20x20x16xf32>
}

// -----

// CHECK-LABEL: @global
// CHECK: tosa.reduce_max {{.*}} -> tensor<1x1x640xf32>
// CHECK: tosa.reduce_max {{.*}} -> tensor<1x1x16xf32>
func.func @global(%x: tensor<1x40x40x16xf32>) -> tensor<1x1x1x16xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 40, 40>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x40x40x16xf32>) -> tensor<1x1x1x16xf32>
  return %y : tensor<1x1x1x16xf32>
}

// -----

// CHECK-LABEL: @small_window
// CHECK-NEXT: tosa.max_pool2d {{.*}}kernel = array<i64: 3, 3>
func.func @small_window(%x: tensor<1x20x20x16xf32>) -> tensor<1x20x20x16xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>} : (tensor<1x20x20x16xf32>) -> tensor<1x20x20x16xf32>
  return %y : tensor<1x20x20x16xf32>
}
