// Integer layers with few channels, an `i16` depthwise convolution, and a product of tiny rows.
func.func @main(%single_v1: tensor<1x3x5x32xi8>, %strided_v1: tensor<1x2x16x3xi8>, %wide_v1: tensor<1x3x3x17xi16>, %tiny_v1: tensor<2x65x3xi8>, %tiny_v2: tensor<2x3x3xi8>) -> (tensor<1x3x5x1xi8>, tensor<1x1x2x3xi8>, tensor<1x3x3x17xi48>, tensor<2x65x3xi32>) {
  %single_v2 = "tosa.const"() <{values = dense<"0xcd072cd8be6f9f62ac4c09c28206e7e35594aa6b342f5d0a3a5e4842fab428f762e6e282e5c1657c78c3a967b36711eb3906a7c8603d71d409e7a54d87bdc1f70442027aaf1fa95b7f86589578df43e413167ae8d9dceb37762833811a71a723"> : tensor<1x1x3x32xi8>}> : () -> tensor<1x1x3x32xi8>
  %single_v3 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %single_v4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %single_v5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %single_t4 = tosa.conv2d %single_v1, %single_v2, %single_v3, %single_v4, %single_v5 {pad = array<i64: 0, 0, 1, 1>, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, acc_type = i32} : (tensor<1x3x5x32xi8>, tensor<1x1x3x32xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x3x5x1xi32>)
  %single_v6 = "tosa.const"() <{values = dense<1234567890> : tensor<1xi32>}> : () -> tensor<1xi32>
  %single_v7 = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
  %single_v8 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %single_v9 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %single_r:1 = tosa.rescale %single_t4, %single_v6, %single_v7, %single_v8, %single_v9 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x3x5x1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x3x5x1xi8>)
  %strided_v2 = "tosa.const"() <{values = dense<"0x738626482f61c62379627cc124d446183c6e4d9ea1a5a5ccf72e2140c304bdfc6a21e5e81217568835d497fb212b86b4"> : tensor<2x8x3x1xi8>}> : () -> tensor<2x8x3x1xi8>
  %strided_v3 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %strided_v4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %strided_v5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %strided_t4 = tosa.depthwise_conv2d %strided_v1, %strided_v2, %strided_v3, %strided_v4, %strided_v5 {pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>, stride = array<i64: 2, 8>, acc_type = i32} : (tensor<1x2x16x3xi8>, tensor<2x8x3x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x1x2x3xi32>)
  %strided_v6 = "tosa.const"() <{values = dense<1234567890> : tensor<1xi32>}> : () -> tensor<1xi32>
  %strided_v7 = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
  %strided_v8 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %strided_v9 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %strided_r:1 = tosa.rescale %strided_t4, %strided_v6, %strided_v7, %strided_v8, %strided_v9 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x1x2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> (tensor<1x1x2x3xi8>)
  %wide_v2 = "tosa.const"() <{values = dense<"0x9e656acf0641169a0b59f4e629439f25d9d4654fec8d4819fb40d6bab2c8e0121c441ae614a7b8d92a9219af1ece87545758de781ef34f8ff48dc7198711925aa2e2256f"> : tensor<2x2x17x1xi8>}> : () -> tensor<2x2x17x1xi8>
  %wide_v3 = "tosa.const"() <{values = dense<0> : tensor<1xi48>}> : () -> tensor<1xi48>
  %wide_v4 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %wide_v5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_r:1 = tosa.depthwise_conv2d %wide_v1, %wide_v2, %wide_v3, %wide_v4, %wide_v5 {pad = array<i64: 0, 1, 0, 1>, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, acc_type = i48} : (tensor<1x3x3x17xi16>, tensor<2x2x17x1xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> (tensor<1x3x3x17xi48>)
  %tiny_v3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %tiny_v4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %tiny_r:1 = tosa.matmul %tiny_v1, %tiny_v2, %tiny_v3, %tiny_v4 : (tensor<2x65x3xi8>, tensor<2x3x3xi8>, tensor<1xi8>, tensor<1xi8>) -> (tensor<2x65x3xi32>)
  return %single_r#0, %strided_r#0, %wide_r#0, %tiny_r#0 : tensor<1x3x5x1xi8>, tensor<1x1x2x3xi8>, tensor<1x3x3x17xi48>, tensor<2x65x3xi32>
}
