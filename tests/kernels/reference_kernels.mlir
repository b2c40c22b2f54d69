// An operation that has no optimized kernel.
func.func @main(%input0: tensor<1x3x4xf64>, %input1: tensor<1x4x5xf64>) -> tensor<1x3x5xf64> {
  %v1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf64>}> : () -> tensor<1xf64>
  %v2 = tosa.matmul %input0, %input1, %v1, %v1 : (tensor<1x3x4xf64>, tensor<1x4x5xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x3x5xf64>
  return %v2 : tensor<1x3x5xf64>
}
