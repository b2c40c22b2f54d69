// A scale applies to the accumulators: its product with a weight would overflow or underflow f32.
// RUN: tosa-run %s --input="1x2x2xf32=[1e-25 1e-25][0 0]" --input=1x2x2xf32=1e30 --expected_output="1x2x2xf32=[2e15 2e15][0 0]" --expected_output=1x2x2xf32=2e-16 --atol=0
func.func @main(%x: tensor<1x2x2xf32>, %y: tensor<1x2x2xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>) {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %sh = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense<1.0e25> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %s = "tosa.const"() <{values = dense<1.0e15> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %p = tosa.matmul %x, %w, %z, %z : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %a = tosa.mul %p, %s, %sh : (tensor<1x2x2xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2xf32>
  %v = "tosa.const"() <{values = dense<1.0e-30> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %t = "tosa.const"() <{values = dense<1.0e-16> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %q = tosa.matmul %y, %v, %z, %z : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %b = tosa.mul %q, %t, %sh : (tensor<1x2x2xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2xf32>
  return %a, %b : tensor<1x2x2xf32>, tensor<1x2x2xf32>
}
