// Scores four directions of stripes: a 3x3 edge filter for each, a ReLU, and a global average.
func.func @main(%image: tensor<1x32x32x1xi8> {tf_saved_model.index_path = ["image"]})
    -> (tensor<1x1x1x4xi8> {tf_saved_model.index_path = ["scores"]}) {
  %filters = "tosa.const"() <{values = dense<[
    [[[-1], [0], [1]], [[-2], [0], [2]], [[-1], [0], [1]]],
    [[[-1], [-2], [-1]], [[0], [0], [0]], [[1], [2], [1]]],
    [[[-2], [-1], [0]], [[-1], [0], [1]], [[0], [1], [2]]],
    [[[0], [-1], [-2]], [[1], [0], [-1]], [[2], [1], [0]]]
  ]> : tensor<4x3x3x1xi8>}> : () -> tensor<4x3x3x1xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<33> : tensor<1xi8>}> : () -> tensor<1xi8>

  %sums = tosa.conv2d %image, %filters, %wide_zero, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x32x32x1xi8>, tensor<4x3x3x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x30x30x4xi32>
  %scaled = tosa.rescale %sums, %multiplier, %shift, %wide_zero, %zero {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x30x30x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x30x30x4xi8>
  %edges = tosa.clamp %scaled {min_val = 0 : i8, max_val = 127 : i8} : (tensor<1x30x30x4xi8>) -> tensor<1x30x30x4xi8>
  %scores = tosa.avg_pool2d %edges, %zero, %zero {acc_type = i32, kernel = array<i64: 30, 30>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x30x30x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x4xi8>
  return %scores : tensor<1x1x1x4xi8>
}
