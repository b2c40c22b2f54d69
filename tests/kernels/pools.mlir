// Maximum and average pools.
func.func @main(%input0: tensor<1x7x9x19xf32>, %input1: tensor<1x7x9x19xi8>) -> (tensor<1x4x5x19xf32>, tensor<1x4x5x19xf32>, tensor<1x4x5x19xf32>, tensor<1x4x5x19xi8>, tensor<1x4x5x19xi8>) {
  %v1 = tosa.max_pool2d %input0 {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>} : (tensor<1x7x9x19xf32>) -> tensor<1x4x5x19xf32>
  %v2 = tosa.max_pool2d %input0 {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>, nan_mode = IGNORE} : (tensor<1x7x9x19xf32>) -> tensor<1x4x5x19xf32>
  %v3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %v4 = tosa.avg_pool2d %input0, %v3, %v3 {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>, acc_type = f32} : (tensor<1x7x9x19xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x5x19xf32>
  %v5 = tosa.max_pool2d %input1 {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>} : (tensor<1x7x9x19xi8>) -> tensor<1x4x5x19xi8>
  %v6 = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v7 = tosa.avg_pool2d %input1, %v6, %v6 {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>, acc_type = i32} : (tensor<1x7x9x19xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x5x19xi8>
  return %v1, %v2, %v4, %v5, %v7 : tensor<1x4x5x19xf32>, tensor<1x4x5x19xf32>, tensor<1x4x5x19xf32>, tensor<1x4x5x19xi8>, tensor<1x4x5x19xi8>
}
