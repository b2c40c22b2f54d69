// Ops that only move values are narrowed. The ops of other dialects keep their types.
// RUN: tosa-opt %s --tosa-narrow-i64-to-i32 | FileCheck %s

// CHECK: tosa.identity {{.*}} -> tensor<1x2x1xi32>
// CHECK: tosa.select {{.*}} -> tensor<1x2x1xi32>
// CHECK: tosa.gather {{.*}} -> tensor<1x2x1xi32>
// CHECK: arith.addi {{.*}} : tensor<1x2x1xi64>
func.func @main(%x: tensor<1x2x1xi64>, %c: tensor<1x2x1xi1>, %i: tensor<1x2xi32>) -> tensor<1x2x1xi64> {
  %0 = tosa.identity %x : (tensor<1x2x1xi64>) -> tensor<1x2x1xi64>
  %1 = tosa.select %c, %0, %x : (tensor<1x2x1xi1>, tensor<1x2x1xi64>, tensor<1x2x1xi64>) -> tensor<1x2x1xi64>
  %2 = tosa.gather %1, %i : (tensor<1x2x1xi64>, tensor<1x2xi32>) -> tensor<1x2x1xi64>
  %3 = arith.addi %2, %2 : tensor<1x2x1xi64>
  return %3 : tensor<1x2x1xi64>
}
