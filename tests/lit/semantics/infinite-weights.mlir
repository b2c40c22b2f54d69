// A convolution does not multiply its padding, which an infinite weight would turn into NaN.
// RUN: tosa-run %s --function=constant --input="1x1x3x1xf32=1 2 3" --expected_output="1x1x3x1xf32=3 inf inf" --expected_output="1x1x3x1xf32=3 inf inf"
// RUN: tosa-run %s --function=dynamic --input="1x1x3x1xf32=1 2 3" --input="1x1x3x1xf32=inf 1 1" --input="1x3x1x1xf32=1 1 inf" --input=1xf32=10 --expected_output="1x1x3x1xf32=13 inf inf" --expected_output="1x1x3x1xf32=inf inf 15"

func.func @constant(%x: tensor<1x1x3x1xf32>) -> (tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w = "tosa.const"() <{values = dense<"0x0000807F0000803F0000803F"> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  %d = "tosa.const"() <{values = dense<"0x0000807F0000803F0000803F"> : tensor<1x3x1x1xf32>}> : () -> tensor<1x3x1x1xf32>
  %dense = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  %depthwise = tosa.depthwise_conv2d %x, %d, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x3x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  return %dense, %depthwise : tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>
}

func.func @dynamic(%x: tensor<1x1x3x1xf32>, %w: tensor<1x1x3x1xf32>, %d: tensor<1x3x1x1xf32>, %bias: tensor<1xf32>) -> (tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %dense = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  %depthwise = tosa.depthwise_conv2d %x, %d, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x3x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  return %dense, %depthwise : tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>
}
