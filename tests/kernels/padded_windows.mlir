// An `i16` max pool, a sliding average, windows without input pixels, and a converted input of one column.
func.func @main(%shorts: tensor<1x7x9x35xi16>, %floats: tensor<1x4x9x32xf32>, %weights: tensor<5x1x1x32xf32>, %column: tensor<1x9x1x1xf16>)
    -> (tensor<1x4x5x35xi16>, tensor<1x4x9x32xf32>, tensor<1x6x11x5xf32>, tensor<1x9x1x4xf16>) {
  %max = tosa.max_pool2d %shorts {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>} : (tensor<1x7x9x35xi16>) -> tensor<1x4x5x35xi16>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %average = tosa.avg_pool2d %floats, %zero, %zero {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, acc_type = f32} : (tensor<1x4x9x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x9x32xf32>
  %bordered = tosa.conv2d %floats, %weights, %zero, %zero, %zero {acc_type = f32, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>} : (tensor<1x4x9x32xf32>, tensor<5x1x1x32xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x11x5xf32>
  %half_zero = arith.constant dense<0.0> : tensor<1xf16>
  %taps = arith.constant dense<0.5> : tensor<4x3x1x1xf16>
  %converted = tosa.conv2d %column, %taps, %half_zero, %half_zero, %half_zero {acc_type = f32, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 0, 0>} : (tensor<1x9x1x1xf16>, tensor<4x3x1x1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x9x1x4xf16>
  return %max, %average, %bordered, %converted
    : tensor<1x4x5x35xi16>, tensor<1x4x9x32xf32>, tensor<1x6x11x5xf32>, tensor<1x9x1x4xf16>
}
