// Each tile of a long attention reads its own batch index of a mask whose leading dimensions are reshaped.
// RUN: tosa-run %s --random-inputs --compare-with=reference

func.func @main(%q: tensor<2x1024x1xf32>, %k: tensor<2x1x1024xf32>, %v: tensor<2x1024x1xf32>, %mask: tensor<1x2x1024x1xf32>) -> tensor<2x1024x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %mask_shape = tosa.const_shape {values = dense<[2, 1, 1024, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %split = tosa.const_shape {values = dense<[2, 1, 1024, 1024]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %merged = tosa.const_shape {values = dense<[2, 1024, 1024]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %scores = tosa.matmul %q, %k, %zero, %zero : (tensor<2x1024x1xf32>, tensor<2x1x1024xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1024x1024xf32>
  %heads = tosa.reshape %scores, %split : (tensor<2x1024x1024xf32>, !tosa.shape<4>) -> tensor<2x1x1024x1024xf32>
  %bias = tosa.reshape %mask, %mask_shape : (tensor<1x2x1024x1xf32>, !tosa.shape<4>) -> tensor<2x1x1024x1xf32>
  %masked = tosa.add %heads, %bias : (tensor<2x1x1024x1024xf32>, tensor<2x1x1024x1xf32>) -> tensor<2x1x1024x1024xf32>
  %weights = tosa.reshape %masked, %merged : (tensor<2x1x1024x1024xf32>, !tosa.shape<3>) -> tensor<2x1024x1024xf32>
  %result = tosa.matmul %weights, %v, %zero, %zero : (tensor<2x1024x1024xf32>, tensor<2x1024x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1024x1xf32>
  return %result : tensor<2x1024x1xf32>
}
