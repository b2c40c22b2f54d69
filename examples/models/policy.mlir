// Decides whether a compiler should inline a call. `scores` holds the score of each decision: no, then yes.
func.func @main(
    %callee_size: tensor<1xi64> {tf_saved_model.index_path = ["callee_size"]},
    %loop_depth: tensor<1xi64> {tf_saved_model.index_path = ["loop_depth"]},
    %constant_arguments: tensor<1xi64> {tf_saved_model.index_path = ["constant_arguments"]})
    -> (tensor<1xi32> {tf_saved_model.index_path = ["inline"]},
        tensor<1x2xf32> {tf_saved_model.index_path = ["scores"]}) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %weights = "tosa.const"() <{values = dense<[[[0.125, 0.0], [0.0, 4.0], [0.0, 1.5]]]> : tensor<1x3x2xf32>}> : () -> tensor<1x3x2xf32>
  %bias = "tosa.const"() <{values = dense<[[0.0, 2.0]]> : tensor<1x2xf32>}> : () -> tensor<1x2xf32>
  %matrix = tosa.const_shape {values = dense<[1, 1, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %row = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>

  %counts = tosa.concat %callee_size, %loop_depth, %constant_arguments {axis = 0 : i32} : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xi64>
  %features = tosa.cast %counts : (tensor<3xi64>) -> tensor<3xf32>
  %input = tosa.reshape %features, %matrix : (tensor<3xf32>, !tosa.shape<3>) -> tensor<1x1x3xf32>
  %product = tosa.matmul %input, %weights, %zero, %zero : (tensor<1x1x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x2xf32>
  %sums = tosa.reshape %product, %row : (tensor<1x1x2xf32>, !tosa.shape<2>) -> tensor<1x2xf32>
  %scores = tosa.add %sums, %bias : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  %inline = tosa.argmax %scores {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<1xi32>
  return %inline, %scores : tensor<1xi32>, tensor<1x2xf32>
}
