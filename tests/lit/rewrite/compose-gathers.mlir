// RUN: tosa-opt %s --tosa-compose-gathers --canonicalize | FileCheck %s

// CHECK-LABEL: @constant_indices
// CHECK-NEXT: %0 = "tosa.const"() <{values = dense<{{\[\[}}0, 3]]>
// CHECK-NEXT: %1 = tosa.gather %arg0, %0
// CHECK-NEXT: return %1
func.func @constant_indices(%x: tensor<1x4x2xf32>) -> tensor<1x2x2xf32> {
  %inner = "tosa.const"() <{values = dense<[[3, 1, 0]]> : tensor<1x3xi32>}> : () -> tensor<1x3xi32>
  %outer = "tosa.const"() <{values = dense<[[2, 0]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %0 = tosa.gather %x, %inner : (tensor<1x4x2xf32>, tensor<1x3xi32>) -> tensor<1x3x2xf32>
  %1 = tosa.gather %0, %outer : (tensor<1x3x2xf32>, tensor<1x2xi32>) -> tensor<1x2x2xf32>
  return %1 : tensor<1x2x2xf32>
}

// CHECK-LABEL: @index_out_of_bounds
// CHECK: tosa.gather
// CHECK-NEXT: tosa.gather
func.func @index_out_of_bounds(%x: tensor<1x4x2xf32>) -> tensor<1x2x2xf32> {
  %inner = "tosa.const"() <{values = dense<[[3, 1, 4]]> : tensor<1x3xi32>}> : () -> tensor<1x3xi32>
  %outer = "tosa.const"() <{values = dense<[[2, 0]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %0 = tosa.gather %x, %inner : (tensor<1x4x2xf32>, tensor<1x3xi32>) -> tensor<1x3x2xf32>
  %1 = tosa.gather %0, %outer : (tensor<1x3x2xf32>, tensor<1x2xi32>) -> tensor<1x2x2xf32>
  return %1 : tensor<1x2x2xf32>
}
