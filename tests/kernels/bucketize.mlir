// Scalar features that are bucketized by thresholds and concatenated.
func.func @main(%input0: tensor<1x1xf32>, %input1: tensor<1x1xf32>, %input2: tensor<1x1xf32>, %input3: tensor<1x1xf32>, %input4: tensor<1x1xf32>) -> (tensor<1x5xf32>) {
  %v1 = "tosa.const"() <{values = dense<[[-1.875, -1.4375, -1.015625, -0.984375, -0.921875, -0.765625, -0.375, -0.3125, -0.109375, 0.046875, 0.5625, 1.015625, 1.28125, 1.296875, 1.46875, 1.78125, 1.796875]]> : tensor<1x17xf32>}> : () -> tensor<1x17xf32>
  %v2 = tosa.greater_equal %input0, %v1 : (tensor<1x1xf32>, tensor<1x17xf32>) -> tensor<1x17xi1>
  %v3 = tosa.cast %v2 : (tensor<1x17xi1>) -> tensor<1x17xi32>
  %v4 = tosa.reduce_sum %v3 {axis = 1 : i32} : (tensor<1x17xi32>) -> tensor<1x1xi32>
  %v5 = tosa.cast %v4 : (tensor<1x1xi32>) -> tensor<1x1xf32>
  %v6 = "tosa.const"() <{values = dense<[[-1.890625, -1.671875, -1.515625, -1.515625, -1.46875, -0.796875, -0.6875, -0.203125, -0.1875, 0.140625, 0.1875, 1.0, 1.140625, 1.265625, 1.34375, 1.453125, 1.90625]]> : tensor<1x17xf32>}> : () -> tensor<1x17xf32>
  %v7 = tosa.greater_equal %input1, %v6 : (tensor<1x1xf32>, tensor<1x17xf32>) -> tensor<1x17xi1>
  %v8 = tosa.cast %v7 : (tensor<1x17xi1>) -> tensor<1x17xi32>
  %v9 = tosa.reduce_sum %v8 {axis = 1 : i32} : (tensor<1x17xi32>) -> tensor<1x1xi32>
  %v10 = tosa.cast %v9 : (tensor<1x1xi32>) -> tensor<1x1xf32>
  %v11 = "tosa.const"() <{values = dense<[[-1.921875, -1.765625, -1.640625, -1.546875, -1.1875, -0.953125, -0.890625, -0.46875, -0.390625, -0.0625, -0.015625, 0.0, 0.984375, 1.0, 1.609375, 1.84375, 1.921875]]> : tensor<1x17xf32>}> : () -> tensor<1x17xf32>
  %v12 = tosa.greater_equal %input2, %v11 : (tensor<1x1xf32>, tensor<1x17xf32>) -> tensor<1x17xi1>
  %v13 = tosa.cast %v12 : (tensor<1x17xi1>) -> tensor<1x17xi32>
  %v14 = tosa.reduce_sum %v13 {axis = 1 : i32} : (tensor<1x17xi32>) -> tensor<1x1xi32>
  %v15 = tosa.cast %v14 : (tensor<1x1xi32>) -> tensor<1x1xf32>
  %v16 = "tosa.const"() <{values = dense<[[-1.546875, -1.359375, -0.90625, -0.84375, -0.828125, -0.71875, -0.328125, -0.3125, -0.1875, 0.0625, 0.15625, 0.484375, 0.890625, 0.890625, 1.09375, 1.6875, 1.875]]> : tensor<1x17xf32>}> : () -> tensor<1x17xf32>
  %v17 = tosa.greater_equal %input3, %v16 : (tensor<1x1xf32>, tensor<1x17xf32>) -> tensor<1x17xi1>
  %v18 = tosa.cast %v17 : (tensor<1x17xi1>) -> tensor<1x17xi32>
  %v19 = tosa.reduce_sum %v18 {axis = 1 : i32} : (tensor<1x17xi32>) -> tensor<1x1xi32>
  %v20 = tosa.cast %v19 : (tensor<1x1xi32>) -> tensor<1x1xf32>
  %v21 = "tosa.const"() <{values = dense<[[-1.84375, -1.765625, -1.140625, -0.5625, -0.53125, -0.296875, -0.171875, -0.171875, 0.109375, 0.4375, 0.5625, 0.859375, 1.078125, 1.078125, 1.40625, 1.484375, 1.65625]]> : tensor<1x17xf32>}> : () -> tensor<1x17xf32>
  %v22 = tosa.greater_equal %input4, %v21 : (tensor<1x1xf32>, tensor<1x17xf32>) -> tensor<1x17xi1>
  %v23 = tosa.cast %v22 : (tensor<1x17xi1>) -> tensor<1x17xi32>
  %v24 = tosa.reduce_sum %v23 {axis = 1 : i32} : (tensor<1x17xi32>) -> tensor<1x1xi32>
  %v25 = tosa.cast %v24 : (tensor<1x1xi32>) -> tensor<1x1xf32>
  %v26 = tosa.concat %v5, %v10, %v15, %v20, %v25 {axis = 1 : i32} : (tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
  return %v26 : tensor<1x5xf32>
}
