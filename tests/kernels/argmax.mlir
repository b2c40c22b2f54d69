// `argmax` along long rows of each element size, and across rows of bytes.
func.func @main(%bytes: tensor<3x150xi8>, %halves: tensor<3x150xf16>, %floats: tensor<3x150xf32>)
    -> (tensor<3xi32>, tensor<150xi32>, tensor<3xi32>, tensor<3xi32>) {
  %byte_rows = tosa.argmax %bytes {axis = 1 : i32} : (tensor<3x150xi8>) -> tensor<3xi32>
  %byte_columns = tosa.argmax %bytes {axis = 0 : i32} : (tensor<3x150xi8>) -> tensor<150xi32>
  %half_rows = tosa.argmax %halves {axis = 1 : i32} : (tensor<3x150xf16>) -> tensor<3xi32>
  %float_rows = tosa.argmax %floats {axis = 1 : i32} : (tensor<3x150xf32>) -> tensor<3xi32>
  return %byte_rows, %byte_columns, %half_rows, %float_rows
    : tensor<3xi32>, tensor<150xi32>, tensor<3xi32>, tensor<3xi32>
}
