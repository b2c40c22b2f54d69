// A batch of small matrices, products with a vector, and a clamp, a maximum and the magnitudes of bytes.
func.func @main(%a: tensor<5x6x7xf32>, %b: tensor<5x7x3xf32>, %floats: tensor<1x33x40xf32>, %float_column: tensor<1x40x1xf32>, %bytes: tensor<1x33x40xi8>, %column: tensor<1x40x1xi8>,
    %short_rows: tensor<1x13x5xi8>, %narrow: tensor<1x5x3xi8>, %float_rows: tensor<1x13x5xf32>, %float_narrow: tensor<1x5x2xf32>)
    -> (tensor<5x6x3xf32>, tensor<1x33x1xf32>, tensor<1x33x1xi32>, tensor<1x33x40xi8>, tensor<1x33x1xi8>, tensor<1x33x40xi8>, tensor<1x13x3xi32>, tensor<1x13x2xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %zero_point = arith.constant dense<-3> : tensor<1xi8>
  %small = tosa.matmul %a, %b, %zero, %zero : (tensor<5x6x7xf32>, tensor<5x7x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<5x6x3xf32>
  %float_sums = tosa.matmul %floats, %float_column, %zero, %zero : (tensor<1x33x40xf32>, tensor<1x40x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x33x1xf32>
  %sums = tosa.matmul %bytes, %column, %zero_point, %zero_point : (tensor<1x33x40xi8>, tensor<1x40x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x33x1xi32>
  %clamped = tosa.clamp %bytes {min_val = -20 : i8, max_val = 90 : i8} : (tensor<1x33x40xi8>) -> tensor<1x33x40xi8>
  %row_max = tosa.reduce_max %bytes {axis = 2 : i32} : (tensor<1x33x40xi8>) -> tensor<1x33x1xi8>
  %magnitudes = tosa.abs %bytes : (tensor<1x33x40xi8>) -> tensor<1x33x40xi8>
  %few_columns = tosa.matmul %short_rows, %narrow, %zero_point, %zero_point : (tensor<1x13x5xi8>, tensor<1x5x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x13x3xi32>
  %few_float_columns = tosa.matmul %float_rows, %float_narrow, %zero, %zero : (tensor<1x13x5xf32>, tensor<1x5x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x13x2xf32>
  return %small, %float_sums, %sums, %clamped, %row_max, %magnitudes, %few_columns, %few_float_columns
    : tensor<5x6x3xf32>, tensor<1x33x1xf32>, tensor<1x33x1xi32>, tensor<1x33x40xi8>, tensor<1x33x1xi8>, tensor<1x33x40xi8>, tensor<1x13x3xi32>, tensor<1x13x2xf32>
}
