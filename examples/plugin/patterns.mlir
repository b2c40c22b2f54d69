// `tosa-opt --tosa-outline` turns each subgraph like this function's body into a call to its name.
func.func @mlp_external(%left: tensor<1x?x?xf32>, %right: tensor<1x?x?xf32>) -> tensor<1x?x?xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %product = tosa.matmul %left, %right, %zero, %zero : (tensor<1x?x?xf32>, tensor<1x?x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x?xf32>
  %relu = tosa.clamp %product {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32} : (tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
  return %relu : tensor<1x?x?xf32>
}
