// A cache in a variable, which a scatter and a select update and a gather reads.
tosa.variable @cache = dense<0.5> : tensor<2x8x5xf32>
func.func @main(%input0: tensor<2x3xi32>, %input1: tensor<2x3x5xf32>, %input2: tensor<1x8x1xi1>, %input3: tensor<2x1x5xf32>) -> (tensor<2x3x5xf32>, tensor<2x8x5xf32>) {
  %last = "tosa.const"() <{values = dense<7> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %indices = tosa.bitwise_and %input0, %last : (tensor<2x3xi32>, tensor<1x1xi32>) -> tensor<2x3xi32>
  %old = tosa.variable_read @cache : tensor<2x8x5xf32>
  %rows = tosa.gather %old, %indices : (tensor<2x8x5xf32>, tensor<2x3xi32>) -> tensor<2x3x5xf32>
  %scattered = tosa.scatter %old, %indices, %input1 : (tensor<2x8x5xf32>, tensor<2x3xi32>, tensor<2x3x5xf32>) -> tensor<2x8x5xf32>
  %new = tosa.select %input2, %input3, %scattered : (tensor<1x8x1xi1>, tensor<2x1x5xf32>, tensor<2x8x5xf32>) -> tensor<2x8x5xf32>
  tosa.variable_write @cache, %new : tensor<2x8x5xf32>
  return %rows, %new : tensor<2x3x5xf32>, tensor<2x8x5xf32>
}
