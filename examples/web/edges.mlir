// Finds the edges in RGBA pixels: the magnitude of the Sobel gradient of their luminance.
func.func @main(%pixels: tensor<1x256x256x4xui8>) -> tensor<1x256x256x1xui8> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %luminance_weights = "tosa.const"() <{values = dense<[[[[0.299, 0.587, 0.114, 0.0]]]]> : tensor<1x1x1x4xf32>}> : () -> tensor<1x1x1x4xf32>
  %sobel_weights = "tosa.const"() <{values = dense<[
    [[[-1.0], [0.0], [1.0]], [[-2.0], [0.0], [2.0]], [[-1.0], [0.0], [1.0]]],
    [[[-1.0], [-2.0], [-1.0]], [[0.0], [0.0], [0.0]], [[1.0], [2.0], [1.0]]]]> : tensor<2x3x3x1xf32>}> : () -> tensor<2x3x3x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>

  %colors = tosa.cast %pixels : (tensor<1x256x256x4xui8>) -> tensor<1x256x256x4xf32>
  %luminance = tosa.conv2d %colors, %luminance_weights, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x256x256x4xf32>, tensor<1x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x256x256x1xf32>
  %gradient = tosa.conv2d %luminance, %sobel_weights, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x256x256x1xf32>, tensor<2x3x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x256x256x2xf32>
  %squares = tosa.mul %gradient, %gradient, %no_shift : (tensor<1x256x256x2xf32>, tensor<1x256x256x2xf32>, tensor<1xi8>) -> tensor<1x256x256x2xf32>
  %sum = tosa.reduce_sum %squares {axis = 3 : i32} : (tensor<1x256x256x2xf32>) -> tensor<1x256x256x1xf32>
  %magnitude = tosa.pow %sum, %half : (tensor<1x256x256x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x256x256x1xf32>
  %edges = tosa.cast %magnitude : (tensor<1x256x256x1xf32>) -> tensor<1x256x256x1xui8>
  return %edges : tensor<1x256x256x1xui8>
}
