// A batch of sequences of which only the second token is used, so that the product has two rows.
func.func @main(%x: tensor<1x8x3xf32>, %weights: tensor<1x3x5xf32>) -> tensor<2x1x5xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero : (tensor<1x8x3xf32>, tensor<1x3x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x5xf32>
  %shape = tosa.const_shape {values = dense<[2, 4, 5]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %tokens = tosa.reshape %product, %shape : (tensor<1x8x5xf32>, !tosa.shape<3>) -> tensor<2x4x5xf32>
  %max = tosa.reduce_max %tokens {axis = 2 : i32} : (tensor<2x4x5xf32>) -> tensor<2x4x1xf32>
  %shifted = tosa.sub %tokens, %max : (tensor<2x4x5xf32>, tensor<2x4x1xf32>) -> tensor<2x4x5xf32>
  %start = tosa.const_shape {values = dense<[0, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[2, 1, 5]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %token = tosa.slice %shifted, %start, %size : (tensor<2x4x5xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<2x1x5xf32>
  return %token : tensor<2x1x5xf32>
}
