// Constant exponents, large angles, and shifts by the width or more in a fused and a reference step.
func.func @main(%x: tensor<3x37xf32>, %words: tensor<3x37xi32>, %wide: tensor<3x37xi64>) -> (tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xi32>, tensor<3x37xi64>) {
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %exponent = "tosa.const"() <{values = dense<-5.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %magnitude = tosa.abs %x : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %root = tosa.pow %magnitude, %half : (tensor<3x37xf32>, tensor<1x1xf32>) -> tensor<3x37xf32>
  %power = tosa.pow %x, %exponent : (tensor<3x37xf32>, tensor<1x1xf32>) -> tensor<3x37xf32>
  %angle = tosa.cast %words : (tensor<3x37xi32>) -> tensor<3x37xf32>
  %sine = tosa.sin %angle : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %mask = "tosa.const"() <{values = dense<63> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %amount = tosa.bitwise_and %words, %mask : (tensor<3x37xi32>, tensor<1x1xi32>) -> tensor<3x37xi32>
  %shifted = tosa.arithmetic_right_shift %words, %amount {round = true} : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %wide_amount = "tosa.const"() <{values = dense<70> : tensor<1x1xi64>}> : () -> tensor<1x1xi64>
  %signs = tosa.arithmetic_right_shift %wide, %wide_amount {round = false} : (tensor<3x37xi64>, tensor<1x1xi64>) -> tensor<3x37xi64>
  return %root, %power, %sine, %shifted, %signs : tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xi32>, tensor<3x37xi64>
}
