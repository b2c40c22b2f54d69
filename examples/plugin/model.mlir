// A dense layer, whose matmul and ReLU the plug-in can compute, followed by a square.
func.func @main(%x: tensor<1x2x3xf32>) -> tensor<1x2x4xf32> {
  %weights = "tosa.const"() <{values = dense<[[[1.0, -1.0, 0.5, 0.0], [2.0, -1.0, 0.5, 1.0], [3.0, -1.0, 0.5, -1.0]]]> : tensor<1x3x4xf32>}> : () -> tensor<1x3x4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %product = tosa.matmul %x, %weights, %zero, %zero : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  %relu = tosa.clamp %product {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  %square = tosa.mul %relu, %relu, %shift : (tensor<1x2x4xf32>, tensor<1x2x4xf32>, tensor<1xi8>) -> tensor<1x2x4xf32>
  return %square : tensor<1x2x4xf32>
}
