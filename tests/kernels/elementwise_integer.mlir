// Fused elementwise operations on integers. Shift amounts and divisors are always valid.
func.func @main(%input0: tensor<3x37xi32>, %input1: tensor<3x37xi32>, %input2: tensor<3x37xi64>, %input3: tensor<3x37xi64>, %input4: tensor<3x37xi8>, %input5: tensor<3x37xi8>) -> (tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi16>, tensor<3x37xi16>, tensor<3x37xi32>, tensor<3x37xi64>, tensor<3x37xi64>, tensor<3x37xi64>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi8>, tensor<3x37xi8>, tensor<3x37xi8>) {
  %v1 = "tosa.const"() <{values = dense<31> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %v2 = tosa.bitwise_and %input1, %v1 : (tensor<3x37xi32>, tensor<1x1xi32>) -> tensor<3x37xi32>
  %v3 = tosa.add %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v4 = tosa.sub %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v6 = tosa.mul %input0, %input1, %v5 : (tensor<3x37xi32>, tensor<3x37xi32>, tensor<1xi8>) -> tensor<3x37xi32>
  %v7 = tosa.maximum %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v8 = tosa.minimum %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v9 = tosa.bitwise_and %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v10 = tosa.bitwise_or %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v11 = tosa.bitwise_xor %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v12 = tosa.abs %input0 : (tensor<3x37xi32>) -> tensor<3x37xi32>
  %v13 = tosa.clz %input0 : (tensor<3x37xi32>) -> tensor<3x37xi32>
  %v14 = tosa.equal %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi1>
  %v15 = tosa.greater %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi1>
  %v16 = tosa.greater_equal %input0, %input1 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi1>
  %v17 = tosa.logical_left_shift %input0, %v2 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v18 = tosa.logical_right_shift %input0, %v2 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v19 = tosa.arithmetic_right_shift %input0, %v2 {round = true} : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v20 = tosa.arithmetic_right_shift %input0, %v2 {round = false} : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v21 = "tosa.const"() <{values = dense<1> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %v22 = tosa.bitwise_or %v2, %v21 : (tensor<3x37xi32>, tensor<1x1xi32>) -> tensor<3x37xi32>
  %v23 = tosa.intdiv %input0, %v22 : (tensor<3x37xi32>, tensor<3x37xi32>) -> tensor<3x37xi32>
  %v24 = "tosa.const"() <{values = dense<20> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v25 = tosa.mul %input0, %input1, %v24 : (tensor<3x37xi32>, tensor<3x37xi32>, tensor<1xi8>) -> tensor<3x37xi32>
  %v26 = "tosa.const"() <{values = dense<1581824319> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v27 = "tosa.const"() <{values = dense<35> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v28 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v29 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %v30 = tosa.rescale %input0, %v26, %v27, %v28, %v29 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x37xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<3x37xi16>
  %v31 = "tosa.const"() <{values = dense<1623306108> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v32 = tosa.rescale %input0, %v31, %v27, %v28, %v29 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x37xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<3x37xi16>
  %v33 = "tosa.const"() <{values = dense<1884596761> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v34 = "tosa.const"() <{values = dense<26> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v35 = tosa.rescale %input0, %v33, %v34, %v28, %v28 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x37xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<3x37xi32>
  %v36 = tosa.add %input2, %input3 : (tensor<3x37xi64>, tensor<3x37xi64>) -> tensor<3x37xi64>
  %v37 = tosa.sub %input2, %input3 : (tensor<3x37xi64>, tensor<3x37xi64>) -> tensor<3x37xi64>
  %v38 = tosa.mul %input2, %input3, %v5 : (tensor<3x37xi64>, tensor<3x37xi64>, tensor<1xi8>) -> tensor<3x37xi64>
  %v39 = tosa.equal %input2, %input3 : (tensor<3x37xi64>, tensor<3x37xi64>) -> tensor<3x37xi1>
  %v40 = tosa.greater %input2, %input3 : (tensor<3x37xi64>, tensor<3x37xi64>) -> tensor<3x37xi1>
  %v41 = tosa.greater_equal %input2, %input3 : (tensor<3x37xi64>, tensor<3x37xi64>) -> tensor<3x37xi1>
  %v42 = tosa.bitwise_and %input4, %input5 : (tensor<3x37xi8>, tensor<3x37xi8>) -> tensor<3x37xi8>
  %v43 = tosa.bitwise_or %input4, %input5 : (tensor<3x37xi8>, tensor<3x37xi8>) -> tensor<3x37xi8>
  %v44 = tosa.bitwise_xor %input4, %input5 : (tensor<3x37xi8>, tensor<3x37xi8>) -> tensor<3x37xi8>
  return %v3, %v4, %v6, %v7, %v8, %v9, %v10, %v11, %v12, %v13, %v14, %v15, %v16, %v17, %v18, %v19, %v20, %v23, %v25, %v30, %v32, %v35, %v36, %v37, %v38, %v39, %v40, %v41, %v42, %v43, %v44 : tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi32>, tensor<3x37xi16>, tensor<3x37xi16>, tensor<3x37xi32>, tensor<3x37xi64>, tensor<3x37xi64>, tensor<3x37xi64>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi1>, tensor<3x37xi8>, tensor<3x37xi8>, tensor<3x37xi8>
}
