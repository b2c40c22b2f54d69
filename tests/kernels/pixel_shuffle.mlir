// A transposed convolution with few channels, whose bias and `rescale` move before its pixel shuffle.
func.func @main(%image_v1: tensor<1x3x4x4xi8>) -> (tensor<1x6x8x3xi8>) {
  %image_v2 = "tosa.const"() <{values = dense<"0x5544f250b916639cbfc9f2a3bc17bbe948a75834c18373f70431728d06501d7a135a54719ef384dd9a6e7785c39faf42"> : tensor<3x2x2x4xi8>}> : () -> tensor<3x2x2x4xi8>
  %image_v3 = "tosa.const"() <{values = dense<[100, -2000, 30]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %image_v4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %image_v5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %image_t4 = tosa.transpose_conv2d %image_v1, %image_v2, %image_v3, %image_v4, %image_v5 {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x3x4x4xi8>, tensor<3x2x2x4xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x6x8x3xi32>)
  %image_v6 = "tosa.const"() <{values = dense<[1234567890, 1100000000, 2000000000]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %image_v7 = "tosa.const"() <{values = dense<[38, 39, 40]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %image_v8 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %image_v9 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %image_r:1 = tosa.rescale %image_t4, %image_v6, %image_v7, %image_v8, %image_v9 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x6x8x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x6x8x3xi8>)
  return %image_r#0 : tensor<1x6x8x3xi8>
}
