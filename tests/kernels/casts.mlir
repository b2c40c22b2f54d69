// Conversions between element types, and selects and broadcasts of each element size.
func.func @main(%input0: tensor<3x37xi1>, %input1: tensor<3x37xi8>, %input2: tensor<3x37xi16>, %input3: tensor<3x37xi32>, %input4: tensor<3x37xi64>, %input5: tensor<3x37xf16>, %input6: tensor<3x37xbf16>, %input7: tensor<3x37xf32>, %input8: tensor<3x37xf64>, %input9: tensor<3x37xui16>, %input10: tensor<3x1xi8>, %input11: tensor<3x1xi16>, %input12: tensor<3x1xi32>, %input13: tensor<3x1xi64>) -> (tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi8>, tensor<3x37xi16>, tensor<3x37xf32>, tensor<3x37xf64>, tensor<3x37xi64>, tensor<3x37xf32>, tensor<3x37xi32>, tensor<3x37xf64>, tensor<3x37xi32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf16>, tensor<3x37xbf16>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi8>, tensor<3x37xi16>, tensor<3x37xi32>, tensor<3x37xi64>) {
  %v1 = tosa.cast %input1 : (tensor<3x37xi8>) -> tensor<3x37xi32>
  %v2 = tosa.cast %input2 : (tensor<3x37xi16>) -> tensor<3x37xi32>
  %v3 = tosa.cast %input3 : (tensor<3x37xi32>) -> tensor<3x37xi8>
  %v4 = tosa.cast %input3 : (tensor<3x37xi32>) -> tensor<3x37xi16>
  %v5 = tosa.cast %input3 : (tensor<3x37xi32>) -> tensor<3x37xf32>
  %v6 = tosa.cast %input3 : (tensor<3x37xi32>) -> tensor<3x37xf64>
  %v7 = tosa.cast %input3 : (tensor<3x37xi32>) -> tensor<3x37xi64>
  %v8 = tosa.cast %input4 : (tensor<3x37xi64>) -> tensor<3x37xf32>
  %v9 = tosa.cast %input4 : (tensor<3x37xi64>) -> tensor<3x37xi32>
  %v10 = tosa.cast %input7 : (tensor<3x37xf32>) -> tensor<3x37xf64>
  %v11 = tosa.cast %input7 : (tensor<3x37xf32>) -> tensor<3x37xi32>
  %v12 = tosa.cast %input8 : (tensor<3x37xf64>) -> tensor<3x37xf32>
  %v13 = tosa.cast %input5 : (tensor<3x37xf16>) -> tensor<3x37xf32>
  %v14 = tosa.cast %input6 : (tensor<3x37xbf16>) -> tensor<3x37xf32>
  %v15 = tosa.cast %input7 : (tensor<3x37xf32>) -> tensor<3x37xf16>
  %v16 = tosa.cast %input7 : (tensor<3x37xf32>) -> tensor<3x37xbf16>
  %v17 = tosa.cast %input0 : (tensor<3x37xi1>) -> tensor<3x37xi32>
  %v18 = tosa.cast %input9 : (tensor<3x37xui16>) -> tensor<3x37xi32>
  %v19 = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v20 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v21 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v22 = tosa.rescale %input3, %v19, %v20, %v21, %v21 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x37xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<3x37xi32>
  %v23 = tosa.select %input0, %input1, %input10 : (tensor<3x37xi1>, tensor<3x37xi8>, tensor<3x1xi8>) -> tensor<3x37xi8>
  %v24 = tosa.select %input0, %input2, %input11 : (tensor<3x37xi1>, tensor<3x37xi16>, tensor<3x1xi16>) -> tensor<3x37xi16>
  %v25 = tosa.select %input0, %input3, %input12 : (tensor<3x37xi1>, tensor<3x37xi32>, tensor<3x1xi32>) -> tensor<3x37xi32>
  %v26 = tosa.select %input0, %input4, %input13 : (tensor<3x37xi1>, tensor<3x37xi64>, tensor<3x1xi64>) -> tensor<3x37xi64>
  return %v1, %v2, %v3, %v4, %v5, %v6, %v7, %v8, %v9, %v10, %v11, %v12, %v13, %v14, %v15, %v16, %v17, %v18, %v22, %v23, %v24, %v25, %v26 : tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi8>, tensor<3x37xi16>, tensor<3x37xf32>, tensor<3x37xf64>, tensor<3x37xi64>, tensor<3x37xf32>, tensor<3x37xi32>, tensor<3x37xf64>, tensor<3x37xi32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf32>, tensor<3x37xf16>, tensor<3x37xbf16>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi8>, tensor<3x37xi16>, tensor<3x37xi32>, tensor<3x37xi64>
}
