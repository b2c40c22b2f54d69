// A grouped convolution with four channels in each group.
func.func @main(%x: tensor<1x3x11x8xf32>) -> tensor<1x3x11x8xf32> {
  %size = tosa.const_shape {values = dense<[1, 3, 11, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %bias = arith.constant dense<0.5> : tensor<1xf32>
  %weights0 = arith.constant dense<[[[[-1.0, -1.5, 0.0, -1.25], [1.75, 1.5, 1.75, 1.0], [-0.5, -1.25, 1.75, -2.0]]], [[[1.0, 1.25, -2.0, 1.5], [0.0, -0.25, -1.25, 0.5], [-2.0, -2.0, -2.0, -2.0]]], [[[1.0, -0.5, 1.25, -2.0], [2.0, -0.25, 1.5, 1.75], [-0.25, 0.75, -0.25, -0.25]]], [[[1.5, 0.25, -2.0, 1.25], [-1.25, -0.75, 0.25, -1.25], [0.5, 2.0, 1.25, 2.0]]]]> : tensor<4x1x3x4xf32>
  %start0 = tosa.const_shape {values = dense<[0, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %x0 = tosa.slice %x, %start0, %size : (tensor<1x3x11x8xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x3x11x4xf32>
  %y0 = tosa.conv2d %x0, %weights0, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x11x4xf32>, tensor<4x1x3x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x11x4xf32>
  %weights1 = arith.constant dense<[[[[-0.5, 0.25, 0.25, 1.75], [2.0, 1.0, -1.75, 1.75], [-0.25, 1.0, 1.25, -0.75]]], [[[0.75, 0.75, -1.5, 1.5], [2.0, -1.25, -0.75, 2.0], [1.0, 0.75, 1.75, -2.0]]], [[[1.75, -1.75, 0.25, 1.0], [-0.75, -0.75, 2.0, -0.25], [-2.0, -0.5, -0.25, 1.0]]], [[[2.0, 0.75, 0.75, 1.5], [0.0, -2.0, 1.0, 2.0], [-1.0, 2.0, -0.5, 1.25]]]]> : tensor<4x1x3x4xf32>
  %start1 = tosa.const_shape {values = dense<[0, 0, 0, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %x1 = tosa.slice %x, %start1, %size : (tensor<1x3x11x8xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x3x11x4xf32>
  %y1 = tosa.conv2d %x1, %weights1, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x11x4xf32>, tensor<4x1x3x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x11x4xf32>
  %y = tosa.concat %y0, %y1 {axis = 3 : i32} : (tensor<1x3x11x4xf32>, tensor<1x3x11x4xf32>) -> tensor<1x3x11x8xf32>
  %clamped = tosa.clamp %y {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x3x11x8xf32>) -> tensor<1x3x11x8xf32>
  return %clamped : tensor<1x3x11x8xf32>
}
