// A two-layer network that computes the exclusive or of each row's two bits.
func.func @main(%bits: tensor<?x2xf32> {tf_saved_model.index_path = ["bits"]})
    -> (tensor<?xf32> {tf_saved_model.index_path = ["xor"]}) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %hidden_weights = "tosa.const"() <{values = dense<[[[1.0, 1.0], [1.0, 1.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %hidden_bias = "tosa.const"() <{values = dense<[[[0.0, -1.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %output_weights = "tosa.const"() <{values = dense<[[[1.0], [-2.0]]]> : tensor<1x2x1xf32>}> : () -> tensor<1x2x1xf32>
  %matrix = tosa.const_shape {values = dense<[1, -1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %vector = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>

  %rows = tosa.reshape %bits, %matrix : (tensor<?x2xf32>, !tosa.shape<3>) -> tensor<1x?x2xf32>
  %sums = tosa.matmul %rows, %hidden_weights, %zero, %zero : (tensor<1x?x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  %biased = tosa.add %sums, %hidden_bias : (tensor<1x?x2xf32>, tensor<1x1x2xf32>) -> tensor<1x?x2xf32>
  %hidden = tosa.clamp %biased {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x?x2xf32>) -> tensor<1x?x2xf32>
  %column = tosa.matmul %hidden, %output_weights, %zero, %zero : (tensor<1x?x2xf32>, tensor<1x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x1xf32>
  %xor = tosa.reshape %column, %vector : (tensor<1x?x1xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %xor : tensor<?xf32>
}
