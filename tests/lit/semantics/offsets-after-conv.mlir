// A bias, constant or dynamic, is added after the accumulation.
// RUN: tosa-run %s --function=bias --input=1x2x2x1024xf32=1 --input=1xf32=101325 --expected_output=1x2x2x1xf32=101328.07 --expected_output=1x2x2x1xf32=101328.07 --atol=0.02 --rtol=0

// Adding and subtracting 1.5 * 2^23 rounds to an integer, so the two constants are not merged.
// RUN: tosa-run %s --function=round --input=1x2x2x1024xf32=1 --expected_output=1x2x2x1xf32=3 --atol=0 --rtol=0

func.func @bias(%x: tensor<1x2x2x1024xf32>, %dynamic_bias: tensor<1xf32>) -> (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w = "tosa.const"() <{values = dense<0.003> : tensor<1x1x1x1024xf32>}> : () -> tensor<1x1x1x1024xf32>
  %constant = "tosa.const"() <{values = dense<101325.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %a = tosa.conv2d %x, %w, %constant, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1024xf32>, tensor<1x1x1x1024xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  %b = tosa.conv2d %x, %w, %dynamic_bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1024xf32>, tensor<1x1x1x1024xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %a, %b : tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>
}

func.func @round(%x: tensor<1x2x2x1024xf32>) -> tensor<1x2x2x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w = "tosa.const"() <{values = dense<0.003> : tensor<1x1x1x1024xf32>}> : () -> tensor<1x1x1x1024xf32>
  %offset = "tosa.const"() <{values = dense<12582912.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %sum = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1024xf32>, tensor<1x1x1x1024xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  %raised = tosa.add %sum, %offset : (tensor<1x2x2x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x1xf32>
  %rounded = tosa.sub %raised, %offset : (tensor<1x2x2x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x1xf32>
  return %rounded : tensor<1x2x2x1xf32>
}
