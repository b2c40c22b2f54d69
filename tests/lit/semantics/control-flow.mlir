// Calls within a branch within a loop: the Collatz sequence from 27 takes 111 steps.
// RUN: tosa-run %s --backend=direct --input=i32=27 | FileCheck %s
// RUN: tosa-run %s --backend=reference --input=i32=27 | FileCheck %s
// RUN: tosa-run %s --backend=rust --input=i32=27 | FileCheck %s
// RUN: not tosa-run %s --input=i32=27 --loop-limit=110 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: not tosa-run %s --backend=rust --input=i32=27 --loop-limit=110 2>&1 | FileCheck %s --check-prefix=LIMIT

// CHECK: i32=111
// LIMIT: control-flow.mlir:{{[0-9]+}}:{{[0-9]+}}: error: tosa.while_loop failed: the loop limit of 110 iterations is exceeded
func.func private @increment(%x: tensor<i32>) -> tensor<i32> {
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %sum = tosa.add %x, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %sum : tensor<i32>
}

func.func private @next(%n: tensor<i32>) -> tensor<i32> {
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %bit = tosa.bitwise_and %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %odd = tosa.equal %bit, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %next = tosa.cond_if %odd : tensor<i1> -> tensor<i32> {
    %twice = tosa.add %n, %n : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %thrice = tosa.add %twice, %n : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %up = func.call @increment(%thrice) : (tensor<i32>) -> tensor<i32>
    tosa.yield %up : tensor<i32>
  } else {
    %half = tosa.logical_right_shift %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %half : tensor<i32>
  }
  return %next : tensor<i32>
}

func.func @main(%start: tensor<i32>) -> tensor<i32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %end:2 = tosa.while_loop (%n = %start, %steps = %zero) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    %more = tosa.greater %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%n: tensor<i32>, %steps: tensor<i32>):
    %next = func.call @next(%n) : (tensor<i32>) -> tensor<i32>
    %count = func.call @increment(%steps) : (tensor<i32>) -> tensor<i32>
    tosa.yield %next, %count : tensor<i32>, tensor<i32>
  }
  return %end#1 : tensor<i32>
}
