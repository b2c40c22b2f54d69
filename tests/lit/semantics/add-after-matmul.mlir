// A constant that is added after a matmul is not its initial accumulator, which would round each term.
// RUN: tosa-run %s --input=1x2x1024xf32=1 --expected_output=1x2x64xf32=101328.07 --atol=0.02 --rtol=0
func.func @main(%x: tensor<1x2x1024xf32>) -> tensor<1x2x64xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w = "tosa.const"() <{values = dense<0.003> : tensor<1x1024x64xf32>}> : () -> tensor<1x1024x64xf32>
  %mean = "tosa.const"() <{values = dense<101325.0> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %p = tosa.matmul %x, %w, %z, %z : (tensor<1x2x1024xf32>, tensor<1x1024x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x64xf32>
  %y = tosa.add %p, %mean : (tensor<1x2x64xf32>, tensor<1x1x1xf32>) -> tensor<1x2x64xf32>
  return %y : tensor<1x2x64xf32>
}
