// SiLU and GELU, each as one function on a long row, and both opcodes of leaky ReLU.
func.func @main(%x: tensor<2x272xf32>) -> (tensor<2x272xf32>, tensor<2x272xf32>, tensor<2x272xf32>, tensor<2x272xf32>) {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sigmoid = tosa.sigmoid %x : (tensor<2x272xf32>) -> tensor<2x272xf32>
  %silu = tosa.mul %x, %sigmoid, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %scale = "tosa.const"() <{values = dense<0.707106769> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %scaled = tosa.mul %x, %scale, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %erf = tosa.erf %scaled : (tensor<2x272xf32>) -> tensor<2x272xf32>
  %gate = tosa.add %erf, %one : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xf32>
  %halved = tosa.mul %gate, %half, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %gelu = tosa.mul %x, %halved, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %is_positive = tosa.greater %x, %zero : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xi1>
  %half_x = tosa.mul %x, %half, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %leaky = tosa.select %is_positive, %x, %half_x : (tensor<2x272xi1>, tensor<2x272xf32>, tensor<2x272xf32>) -> tensor<2x272xf32>
  %is_nonnegative = tosa.greater_equal %gelu, %zero : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xi1>
  %product = tosa.mul %gelu, %silu, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %prelu = tosa.select %is_nonnegative, %gelu, %product : (tensor<2x272xi1>, tensor<2x272xf32>, tensor<2x272xf32>) -> tensor<2x272xf32>
  return %silu, %gelu, %leaky, %prelu : tensor<2x272xf32>, tensor<2x272xf32>, tensor<2x272xf32>, tensor<2x272xf32>
}
