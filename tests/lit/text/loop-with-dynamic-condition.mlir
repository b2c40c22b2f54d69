// The custom form cannot express a condition argument whose type is less static than the loop's operand.
// RUN: tosa-opt %s | tosa-opt --mlir-print-op-generic | FileCheck %s

// CHECK: "tosa.while_loop"(%arg0) ({
// CHECK-NEXT: ^bb0(%{{.*}}: tensor<*xf32>):
func.func @main(%a: tensor<3xf32>, %c: tensor<i1>) {
  %0 = "tosa.while_loop"(%a) ({
  ^bb0(%x: tensor<*xf32>):
    %1 = tosa.abs %x : (tensor<*xf32>) -> tensor<*xf32>
    tosa.yield %c : tensor<i1>
  }, {
  ^bb0(%x: tensor<3xf32>):
    tosa.yield %x : tensor<3xf32>
  }) : (tensor<3xf32>) -> tensor<3xf32>
  return
}
