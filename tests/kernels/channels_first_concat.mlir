// A concatenation with the channels first, whose parts are copied to the order of the pool.
func.func @main(%left: tensor<1x16x6x8xf32>, %second: tensor<1x16x6x8xf32>) -> tensor<1x4x6x32xf32> {
  %first = tosa.abs %left : (tensor<1x16x6x8xf32>) -> tensor<1x16x6x8xf32>
  %planes = tosa.concat %first, %second {axis = 1 : i32} : (tensor<1x16x6x8xf32>, tensor<1x16x6x8xf32>) -> tensor<1x32x6x8xf32>
  %pixels = tosa.transpose %planes {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x32x6x8xf32>) -> tensor<1x6x8x32xf32>
  %y = tosa.max_pool2d %pixels {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x6x8x32xf32>) -> tensor<1x4x6x32xf32>
  return %y : tensor<1x4x6x32xf32>
}
