// Types and attributes that LLVM 24 encodes otherwise than 22.
tosa.variable @state : tensor<2xf32>
func.func @main(%x: tensor<2xi8>, %y: tensor<2xf8E5M2>) -> (tensor<2xi32>, tensor<2xf32>) {
  %0 = tosa.cast %x input_unsigned(true) : (tensor<2xi8>) -> tensor<2xi32>
  %1 = tosa.cast %y : (tensor<2xf8E5M2>) -> tensor<2xf32>
  return %0, %1 : tensor<2xi32>, tensor<2xf32>
}
