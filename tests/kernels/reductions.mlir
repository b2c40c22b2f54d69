// Reductions along and across rows, softmax, variance in f64, and argmax.
func.func @main(%input0: tensor<3x37xf32>, %input1: tensor<3x37xi32>, %input2: tensor<3x37xf32>, %input3: tensor<3x37xf64>, %input4: tensor<3x37xf32>) -> (tensor<1x37xf32>, tensor<3x1xf32>, tensor<1x37xf32>, tensor<3x1xf32>, tensor<1x37xf32>, tensor<3x1xi32>, tensor<3x1xi32>, tensor<3x1xi32>, tensor<3x1xf32>, tensor<3x1xf32>, tensor<3x37xf32>, tensor<3x1xf64>, tensor<3x1xf32>, tensor<3xi32>, tensor<3xi32>) {
  %v1 = tosa.reduce_sum %input0 {axis = 0 : i32} : (tensor<3x37xf32>) -> tensor<1x37xf32>
  %v2 = tosa.reduce_sum %input0 {axis = 1 : i32} : (tensor<3x37xf32>) -> tensor<3x1xf32>
  %v3 = tosa.reduce_product %input0 {axis = 0 : i32} : (tensor<3x37xf32>) -> tensor<1x37xf32>
  %v4 = tosa.reduce_max %input0 {axis = 1 : i32} : (tensor<3x37xf32>) -> tensor<3x1xf32>
  %v5 = tosa.reduce_min %input0 {axis = 0 : i32} : (tensor<3x37xf32>) -> tensor<1x37xf32>
  %v6 = tosa.reduce_sum %input1 {axis = 1 : i32} : (tensor<3x37xi32>) -> tensor<3x1xi32>
  %v7 = tosa.reduce_max %input1 {axis = 1 : i32} : (tensor<3x37xi32>) -> tensor<3x1xi32>
  %v8 = tosa.reduce_min %input1 {axis = 1 : i32} : (tensor<3x37xi32>) -> tensor<3x1xi32>
  %v9 = tosa.reduce_max %input0 {axis = 1 : i32, nan_mode = IGNORE} : (tensor<3x37xf32>) -> tensor<3x1xf32>
  %v10 = tosa.reduce_min %input0 {axis = 1 : i32, nan_mode = IGNORE} : (tensor<3x37xf32>) -> tensor<3x1xf32>
  %v11 = tosa.reduce_max %input2 {axis = 1 : i32} : (tensor<3x37xf32>) -> tensor<3x1xf32>
  %v12 = tosa.sub %input2, %v11 : (tensor<3x37xf32>, tensor<3x1xf32>) -> tensor<3x37xf32>
  %v13 = tosa.exp %v12 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v14 = tosa.reduce_sum %v13 {axis = 1 : i32} : (tensor<3x37xf32>) -> tensor<3x1xf32>
  %v15 = tosa.reciprocal %v14 : (tensor<3x1xf32>) -> tensor<3x1xf32>
  %v16 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v17 = tosa.mul %v13, %v15, %v16 : (tensor<3x37xf32>, tensor<3x1xf32>, tensor<1xi8>) -> tensor<3x37xf32>
  %v18 = tosa.reduce_sum %input3 {axis = 1 : i32} : (tensor<3x37xf64>) -> tensor<3x1xf64>
  %v19 = tosa.cast %input4 : (tensor<3x37xf32>) -> tensor<3x37xf64>
  %v20 = tosa.reduce_sum %v19 {axis = 1 : i32} : (tensor<3x37xf64>) -> tensor<3x1xf64>
  %v21 = "tosa.const"() <{values = dense<0.03125> : tensor<1x1xf64>}> : () -> tensor<1x1xf64>
  %v22 = tosa.mul %v20, %v21, %v16 : (tensor<3x1xf64>, tensor<1x1xf64>, tensor<1xi8>) -> tensor<3x1xf64>
  %v23 = tosa.sub %v19, %v22 : (tensor<3x37xf64>, tensor<3x1xf64>) -> tensor<3x37xf64>
  %v24 = tosa.mul %v23, %v23, %v16 : (tensor<3x37xf64>, tensor<3x37xf64>, tensor<1xi8>) -> tensor<3x37xf64>
  %v25 = tosa.reduce_sum %v24 {axis = 1 : i32} : (tensor<3x37xf64>) -> tensor<3x1xf64>
  %v26 = tosa.cast %v25 : (tensor<3x1xf64>) -> tensor<3x1xf32>
  %v27 = tosa.argmax %input0 {axis = 1 : i32} : (tensor<3x37xf32>) -> tensor<3xi32>
  %v28 = tosa.argmax %input1 {axis = 1 : i32} : (tensor<3x37xi32>) -> tensor<3xi32>
  return %v1, %v2, %v3, %v4, %v5, %v6, %v7, %v8, %v9, %v10, %v17, %v18, %v26, %v27, %v28 : tensor<1x37xf32>, tensor<3x1xf32>, tensor<1x37xf32>, tensor<3x1xf32>, tensor<1x37xf32>, tensor<3x1xi32>, tensor<3x1xi32>, tensor<3x1xi32>, tensor<3x1xf32>, tensor<3x1xf32>, tensor<3x37xf32>, tensor<3x1xf64>, tensor<3x1xf32>, tensor<3xi32>, tensor<3xi32>
}
