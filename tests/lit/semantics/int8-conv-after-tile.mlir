// The tile is a view with stride 0, in which all four taps have one offset.
// RUN: tosa-run %s --input=1x2x2x1xi8=10 --expected_output=1x1x1x1xi32=100
func.func @main(%x: tensor<1x2x2x1xi8>) -> tensor<1x1x1x1xi32> {
  %pooled = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x2x2x1xi8>) -> tensor<1x1x1x1xi8>
  %multiples = tosa.const_shape {values = dense<[1, 2, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %tiled = tosa.tile %pooled, %multiples : (tensor<1x1x1x1xi8>, !tosa.shape<4>) -> tensor<1x2x2x1xi8>
  %weights = "tosa.const"() <{values = dense<[[[[1], [2]], [[3], [4]]]]> : tensor<1x2x2x1xi8>}> : () -> tensor<1x2x2x1xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %result = tosa.conv2d %tiled, %weights, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x2x2x1xi8>, tensor<1x2x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
  return %result : tensor<1x1x1x1xi32>
}
