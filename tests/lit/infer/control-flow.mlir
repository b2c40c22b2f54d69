// RUN: tosa-opt %s --tosa-infer-shapes | FileCheck %s

// CHECK-LABEL: @branches
func.func @branches(%c: tensor<i1>, %a: tensor<2x3xf32>, %b: tensor<2x4xf32>) -> tensor<*xf32> {
  // CHECK: tosa.cond_if {{.*}} -> tensor<2x?xf32>
  // CHECK: ^bb0(%{{.*}}: tensor<2x3xf32>, %{{.*}}: tensor<2x4xf32>)
  %0 = "tosa.cond_if"(%c, %a, %b) ({
  ^bb0(%x: tensor<*xf32>, %y: tensor<*xf32>):
    tosa.yield %x : tensor<*xf32>
  }, {
  ^bb0(%x: tensor<*xf32>, %y: tensor<*xf32>):
    tosa.yield %y : tensor<*xf32>
  }) : (tensor<i1>, tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<*xf32>
  // CHECK: tensor.cast %0 : tensor<2x?xf32> to tensor<*xf32>
  return %0 : tensor<*xf32>
}

// The first value changes its shape, and the second inherits it one iteration later. The third is invariant.
// CHECK-LABEL: @loop
func.func @loop(%c: tensor<i1>, %a: tensor<1x5xf32>) {
  // CHECK: tosa.while_loop {{.*}} -> (tensor<?x5xf32>, tensor<?x5xf32>, tensor<1x5xf32>)
  %0:3 = "tosa.while_loop"(%a, %a, %a) ({
  ^bb0(%x: tensor<*xf32>, %y: tensor<*xf32>, %z: tensor<*xf32>):
    tosa.yield %c : tensor<i1>
  }, {
  ^bb0(%x: tensor<*xf32>, %y: tensor<*xf32>, %z: tensor<*xf32>):
    // CHECK: tosa.concat {{.*}} (tensor<?x5xf32>, tensor<1x5xf32>) -> tensor<?x5xf32>
    %more = tosa.concat %x, %z {axis = 0 : i32} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    tosa.yield %more, %x, %z : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }) : (tensor<1x5xf32>, tensor<1x5xf32>, tensor<1x5xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

func.func private @any(tensor<*xf32>)

// CHECK-LABEL: @call_in_region
func.func @call_in_region(%c: tensor<i1>, %a: tensor<3xf32>) {
  %0 = "tosa.while_loop"(%a) ({
  ^bb0(%x: tensor<*xf32>):
    // CHECK: %[[OLD:.*]] = tensor.cast %{{.*}} : tensor<3xf32> to tensor<*xf32>
    // CHECK-NEXT: call @any(%[[OLD]])
    func.call @any(%x) : (tensor<*xf32>) -> ()
    tosa.yield %c : tensor<i1>
  }, {
  ^bb0(%x: tensor<*xf32>):
    tosa.yield %x : tensor<*xf32>
  }) : (tensor<3xf32>) -> tensor<*xf32>
  return
}
