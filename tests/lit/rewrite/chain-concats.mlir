// RUN: tosa-opt %s --tosa-chain-concats --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @shared_prefix
// CHECK: %[[FIRST:.*]] = tosa.concat %arg0, %arg1 {axis = 1
// CHECK: tosa.concat %[[FIRST]], %arg2 {axis = 1
// CHECK: tosa.concat %arg0, %arg1, %arg2 {axis = 0
func.func @shared_prefix(%a: tensor<1x2xf32>, %b: tensor<1x2xf32>, %c: tensor<1x2xf32>) -> (tensor<1x4xf32>, tensor<1x6xf32>, tensor<3x2xf32>) {
  %0 = tosa.concat %a, %b {axis = 1 : i32} : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x4xf32>
  %1 = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x6xf32>
  %2 = tosa.concat %a, %b, %c {axis = 0 : i32} : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  return %0, %1, %2 : tensor<1x4xf32>, tensor<1x6xf32>, tensor<3x2xf32>
}

// -----

// The planner's passes require static shapes.
// expected-error@+1 {{tensor<?xf32>}}
func.func @dynamic_shape(%a: tensor<?xf32>) -> tensor<?xf32> {
  return %a : tensor<?xf32>
}
