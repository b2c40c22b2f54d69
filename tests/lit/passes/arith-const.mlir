// RUN: tosa-opt %s --tosa-arith-const-to-tosa-const | FileCheck %s

// CHECK-DAG: "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi32>}>
// CHECK-DAG: arith.constant 3 : i32
// CHECK-DAG: arith.constant dense<4> : tensor<2xindex>
func.func @main() -> (tensor<2xi32>, i32, tensor<2xindex>) {
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %1 = arith.constant 3 : i32
  %2 = arith.constant dense<4> : tensor<2xindex>
  return %0, %1, %2 : tensor<2xi32>, i32, tensor<2xindex>
}
