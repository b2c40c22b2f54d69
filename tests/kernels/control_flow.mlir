// A loop with a branch in its body, and a variable that persists between inferences.
tosa.variable @state = dense<[1.0, -2.0, 0.5]> : tensor<3xf32>
func.func @main(%input0: tensor<3xf32>) -> tensor<3xf32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %limit = "tosa.const"() <{values = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %state = tosa.variable_read @state : tensor<3xf32>
  %count, %result = "tosa.while_loop"(%zero, %state) ({
  ^bb0(%index: tensor<i32>, %value: tensor<3xf32>):
    %continues = tosa.greater %limit, %index : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %continues : tensor<i1>
  }, {
  ^bb0(%index: tensor<i32>, %value: tensor<3xf32>):
    %is_second = tosa.equal %index, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %updated = "tosa.cond_if"(%is_second) ({
      %difference = tosa.sub %input0, %value : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      tosa.yield %difference : tensor<3xf32>
    }, {
      %sum = tosa.add %value, %input0 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      tosa.yield %sum : tensor<3xf32>
    }) : (tensor<i1>) -> tensor<3xf32>
    %next = tosa.add %index, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next, %updated : tensor<i32>, tensor<3xf32>
  }) : (tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<3xf32>)
  tosa.variable_write @state, %result : tensor<3xf32>
  return %result : tensor<3xf32>
}
