// Reductions along many short rows, and extrema of bytes along and across long rows.
func.func @main(%floats: tensor<37x10xf32>, %integers: tensor<37x3xi32>, %bytes: tensor<37x3xi8>, %long_rows: tensor<19x77xi8>)
    -> (tensor<37x1xf32>, tensor<37x1xf32>, tensor<37x1xf32>, tensor<37x1xi32>, tensor<37x1xi8>, tensor<19x1xi8>, tensor<1x77xi8>) {
  %sum = tosa.reduce_sum %floats {axis = 1 : i32} : (tensor<37x10xf32>) -> tensor<37x1xf32>
  %max = tosa.reduce_max %floats {axis = 1 : i32} : (tensor<37x10xf32>) -> tensor<37x1xf32>
  %min = tosa.reduce_min %floats {axis = 1 : i32} : (tensor<37x10xf32>) -> tensor<37x1xf32>
  %integer_sum = tosa.reduce_sum %integers {axis = 1 : i32} : (tensor<37x3xi32>) -> tensor<37x1xi32>
  %byte_min = tosa.reduce_min %bytes {axis = 1 : i32} : (tensor<37x3xi8>) -> tensor<37x1xi8>
  %row_max = tosa.reduce_max %long_rows {axis = 1 : i32} : (tensor<19x77xi8>) -> tensor<19x1xi8>
  %column_min = tosa.reduce_min %long_rows {axis = 0 : i32} : (tensor<19x77xi8>) -> tensor<1x77xi8>
  return %sum, %max, %min, %integer_sum, %byte_min, %row_max, %column_min : tensor<37x1xf32>, tensor<37x1xf32>, tensor<37x1xf32>, tensor<37x1xi32>, tensor<37x1xi8>, tensor<19x1xi8>, tensor<1x77xi8>
}
