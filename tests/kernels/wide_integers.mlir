// Bitwise ops, extremes, reductions and casts on `i64`, and a product of `i32`.
func.func @main(%a: tensor<3x21xi64>, %b: tensor<3x21xi64>, %floats: tensor<3x21xf32>, %factors: tensor<3x21xi32>) -> (tensor<3x1xi64>, tensor<3x1xi64>, tensor<3x1xi64>, tensor<3x21xf64>, tensor<3x1xi32>) {
  %rounded = tosa.cast %floats : (tensor<3x21xf32>) -> tensor<3x21xi64>
  %and = tosa.bitwise_and %a, %b : (tensor<3x21xi64>, tensor<3x21xi64>) -> tensor<3x21xi64>
  %or = tosa.bitwise_or %and, %rounded : (tensor<3x21xi64>, tensor<3x21xi64>) -> tensor<3x21xi64>
  %xor = tosa.bitwise_xor %or, %b : (tensor<3x21xi64>, tensor<3x21xi64>) -> tensor<3x21xi64>
  %max = tosa.maximum %xor, %a : (tensor<3x21xi64>, tensor<3x21xi64>) -> tensor<3x21xi64>
  %min = tosa.minimum %max, %b : (tensor<3x21xi64>, tensor<3x21xi64>) -> tensor<3x21xi64>
  %row_sum = tosa.reduce_sum %min {axis = 1 : i32} : (tensor<3x21xi64>) -> tensor<3x1xi64>
  %row_max = tosa.reduce_max %min {axis = 1 : i32} : (tensor<3x21xi64>) -> tensor<3x1xi64>
  %row_min = tosa.reduce_min %min {axis = 1 : i32} : (tensor<3x21xi64>) -> tensor<3x1xi64>
  %doubles = tosa.cast %min : (tensor<3x21xi64>) -> tensor<3x21xf64>
  %product = tosa.reduce_product %factors {axis = 1 : i32} : (tensor<3x21xi32>) -> tensor<3x1xi32>
  return %row_sum, %row_max, %row_min, %doubles, %product : tensor<3x1xi64>, tensor<3x1xi64>, tensor<3x1xi64>, tensor<3x21xf64>, tensor<3x1xi32>
}
