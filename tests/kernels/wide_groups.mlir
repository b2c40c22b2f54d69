// A grouped convolution whose batch norm and clamp move into the epilogue of each group.
func.func @main(%x: tensor<1x3x5x2xf32>, %y: tensor<1x3x5x2xf32>) -> tensor<1x3x5x5xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %weights0 = arith.constant dense<[[[[1.0, -0.5]]], [[[0.25, 2.0]]]]> : tensor<2x1x1x2xf32>
  %weights1 = arith.constant dense<[[[[1.5, 0.5]]], [[[-1.0, 0.75]]], [[[2.0, -2.0]]]]> : tensor<3x1x1x2xf32>
  %y0 = tosa.conv2d %x, %weights0, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x5x2xf32>, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x5x2xf32>
  %y1 = tosa.conv2d %y, %weights1, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x5x2xf32>, tensor<3x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x5x3xf32>
  %groups = tosa.concat %y0, %y1 {axis = 3 : i32} : (tensor<1x3x5x2xf32>, tensor<1x3x5x3xf32>) -> tensor<1x3x5x5xf32>
  %means = arith.constant dense<[[[[0.5, -1.0, 0.25, 2.0, -0.75]]]]> : tensor<1x1x1x5xf32>
  %scale = arith.constant dense<1.5> : tensor<1x1x1x1xf32>
  %centered = tosa.sub %groups, %means : (tensor<1x3x5x5xf32>, tensor<1x1x1x5xf32>) -> tensor<1x3x5x5xf32>
  %scaled = tosa.mul %centered, %scale, %shift : (tensor<1x3x5x5xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x3x5x5xf32>
  %clamped = tosa.clamp %scaled {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x3x5x5xf32>) -> tensor<1x3x5x5xf32>
  return %clamped : tensor<1x3x5x5xf32>
}
