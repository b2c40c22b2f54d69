// Fused elementwise operations on floats. No finite input gives a NaN.
func.func @main(%input0: tensor<3x37xf32>, %input1: tensor<3x37xf32>, %input2: tensor<3x1xf32>, %input3: tensor<3x37xf64>, %input4: tensor<3x37xf64>) -> (tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xf64>, tensor<3x37xf64>, tensor<3x37xf64>, tensor<3x37xf64>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>) {
  %v1 = tosa.abs %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v2 = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %v3 = tosa.add %v1, %v2 : (tensor<3x37xf32>, tensor<1x1xf32>) -> tensor<3x37xf32>
  %v4 = tosa.exp %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v5 = tosa.sigmoid %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v6 = tosa.tanh %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v7 = tosa.erf %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v8 = tosa.sin %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v9 = tosa.cos %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v10 = tosa.floor %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v11 = tosa.ceil %input0 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v12 = tosa.log %v3 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v13 = tosa.rsqrt %v3 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v14 = tosa.reciprocal %v3 : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v15 = tosa.pow %v3, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v16 = tosa.pow %v3, %v2 : (tensor<3x37xf32>, tensor<1x1xf32>) -> tensor<3x37xf32>
  %v17 = tosa.add %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v18 = tosa.sub %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v19 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v20 = tosa.mul %input0, %input1, %v19 : (tensor<3x37xf32>, tensor<3x37xf32>, tensor<1xi8>) -> tensor<3x37xf32>
  %v21 = tosa.maximum %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v22 = tosa.minimum %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v23 = tosa.maximum %input0, %input1 {nan_mode = IGNORE} : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v24 = tosa.minimum %input0, %input1 {nan_mode = IGNORE} : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xf32>
  %v25 = tosa.add %input0, %input2 : (tensor<3x37xf32>, tensor<3x1xf32>) -> tensor<3x37xf32>
  %v26 = tosa.mul %v25, %input1, %v19 : (tensor<3x37xf32>, tensor<3x37xf32>, tensor<1xi8>) -> tensor<3x37xf32>
  %v27 = tosa.clamp %v26 {min_val = -1.0 : f32, max_val = 2.0 : f32} : (tensor<3x37xf32>) -> tensor<3x37xf32>
  %v28 = tosa.equal %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xi1>
  %v29 = tosa.greater %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xi1>
  %v30 = tosa.greater_equal %input0, %input1 : (tensor<3x37xf32>, tensor<3x37xf32>) -> tensor<3x37xi1>
  %v31 = tosa.add %input3, %input4 : (tensor<3x37xf64>, tensor<3x37xf64>) -> tensor<3x37xf64>
  %v32 = tosa.sub %input3, %input4 : (tensor<3x37xf64>, tensor<3x37xf64>) -> tensor<3x37xf64>
  %v33 = tosa.mul %input3, %input4, %v19 : (tensor<3x37xf64>, tensor<3x37xf64>, tensor<1xi8>) -> tensor<3x37xf64>
  %v34 = tosa.reciprocal %input3 : (tensor<3x37xf64>) -> tensor<3x37xf64>
  %v35 = tosa.equal %input3, %input4 : (tensor<3x37xf64>, tensor<3x37xf64>) -> tensor<3x37xi1>
  %v36 = tosa.greater %input3, %input4 : (tensor<3x37xf64>, tensor<3x37xf64>) -> tensor<3x37xi1>
  %v37 = tosa.greater_equal %input3, %input4 : (tensor<3x37xf64>, tensor<3x37xf64>) -> tensor<3x37xi1>
  return %v4, %v5, %v6, %v7, %v8, %v9, %v10, %v11, %v12, %v13, %v14, %v15, %v16, %v17, %v18, %v20, %v21, %v22, %v23, %v24, %v27, %v28, %v29, %v30, %v31, %v32, %v33, %v34, %v35, %v36, %v37 : tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xf64>, tensor<3x37xf64>, tensor<3x37xf64>, tensor<3x37xf64>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>
}
