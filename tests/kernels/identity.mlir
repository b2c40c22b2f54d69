// Ops that only drop a tensor encoding are not folded, and their fused programs copy the input.
func.func @main(%input0: tensor<37x1xi8, "encoded">, %input1: tensor<37x1xf16, "encoded">, %input2: tensor<37xi64, "encoded">) -> (tensor<37x1xi8>, tensor<37x1xf16>, tensor<37xi64>) {
  %v0 = tosa.reduce_max %input0 {axis = 1 : i32} : (tensor<37x1xi8, "encoded">) -> tensor<37x1xi8>
  %v1 = tosa.reduce_max %input1 {axis = 1 : i32} : (tensor<37x1xf16, "encoded">) -> tensor<37x1xf16>
  %v2 = tosa.cast %input2 : (tensor<37xi64, "encoded">) -> tensor<37xi64>
  return %v0, %v1, %v2 : tensor<37x1xi8>, tensor<37x1xf16>, tensor<37xi64>
}
