// RUN: tosa-opt %s --remove-dead-values | FileCheck %s
// RUN: tosa-opt %s --remove-dead-values | tosa-run - --function=main --input=f32=3 --input=i1=1 --expected_output=f32=24

// A value that only feeds itself through recursion is dead.
// CHECK-LABEL: @recursive()
// CHECK-NEXT: call @recursive() : () -> ()
func.func private @recursive(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @recursive(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @escapes(%arg0: tensor<f32>)
func.func private @escapes(%x: tensor<f32>) {
  return
}

// CHECK-LABEL: @helper(%arg0: tensor<f32> {vendor.kept}) -> tensor<f32>
// CHECK-NOT: tosa.exp
func.func private @helper(%unused: tensor<f32> {vendor.dropped}, %x: tensor<f32> {vendor.kept}) -> (tensor<f32>, tensor<f32>) {
  %0 = tosa.exp %unused : (tensor<f32>) -> tensor<f32>
  %1 = tosa.abs %x : (tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @main(%arg0: tensor<f32>, %arg1: tensor<i1>)
// CHECK-NOT: tosa.log
// CHECK: call @helper(%arg0)
// CHECK: tosa.cond_if %arg1 (%arg2 = %1) : tensor<i1> (tensor<f32>) -> tensor<f32>
// CHECK: tosa.while_loop (%arg2 = %2) : (tensor<f32>) -> tensor<f32>
// CHECK-NOT: tosa.sin
func.func @main(%x: tensor<f32>, %c: tensor<i1>) -> tensor<f32> attributes {vendor.callback = @escapes} {
  %limit = "tosa.const"() <{values = dense<20.0> : tensor<f32>}> : () -> tensor<f32>
  %dead = tosa.log %x : (tensor<f32>) -> tensor<f32>
  %0:2 = call @helper(%dead, %x) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %1:2 = tosa.cond_if %c (%a = %0#0, %b = %0#1) : tensor<i1> (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    tosa.yield %a, %b : tensor<f32>, tensor<f32>
  } else {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    tosa.yield %b, %limit : tensor<f32>, tensor<f32>
  }
  %2:2 = tosa.while_loop (%a = %1#0, %b = %1#1) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    %continues = tosa.greater %limit, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    tosa.yield %continues : tensor<i1>
  } do {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sine = tosa.sin %a : (tensor<f32>) -> tensor<f32>
    %double = tosa.add %b, %b : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tosa.yield %sine, %double : tensor<f32>, tensor<f32>
  }
  return %2#1 : tensor<f32>
}
