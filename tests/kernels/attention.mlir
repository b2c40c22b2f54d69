// Attention with every op on the scores. It has two blocks of keys, and 3 queries beyond whole vectors.
func.func @main(%q: tensor<2x115x20xf32>, %k: tensor<2x20x110xf32>, %v: tensor<2x110x24xf32>, %bias: tensor<2x115x110xf32>, %is_visible: tensor<1x1x110xi1>)
    -> tensor<2x115x24xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %scores = tosa.matmul %q, %k, %zero, %zero
    : (tensor<2x115x20xf32>, tensor<2x20x110xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x115x110xf32>
  %scale = arith.constant dense<0.125> : tensor<1x1x1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %scaled = tosa.mul %scores, %scale, %shift : (tensor<2x115x110xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x115x110xf32>
  %unit = tosa.tanh %scaled : (tensor<2x115x110xf32>) -> tensor<2x115x110xf32>
  %cap = arith.constant dense<30.0> : tensor<1x1x1xf32>
  %capped = tosa.mul %unit, %cap, %shift : (tensor<2x115x110xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x115x110xf32>
  %biased = tosa.add %capped, %bias : (tensor<2x115x110xf32>, tensor<2x115x110xf32>) -> tensor<2x115x110xf32>
  %hidden = arith.constant dense<-1.0e9> : tensor<1x1x1xf32>
  %masked = tosa.select %is_visible, %biased, %hidden
    : (tensor<1x1x110xi1>, tensor<2x115x110xf32>, tensor<1x1x1xf32>) -> tensor<2x115x110xf32>
  %max = tosa.reduce_max %masked {axis = 2 : i32} : (tensor<2x115x110xf32>) -> tensor<2x115x1xf32>
  %shifted = tosa.sub %masked, %max : (tensor<2x115x110xf32>, tensor<2x115x1xf32>) -> tensor<2x115x110xf32>
  %weights = tosa.exp %shifted : (tensor<2x115x110xf32>) -> tensor<2x115x110xf32>
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (tensor<2x115x110xf32>) -> tensor<2x115x1xf32>
  %factor = tosa.reciprocal %sum : (tensor<2x115x1xf32>) -> tensor<2x115x1xf32>
  %probabilities = tosa.mul %weights, %factor, %shift
    : (tensor<2x115x110xf32>, tensor<2x115x1xf32>, tensor<1xi8>) -> tensor<2x115x110xf32>
  %result = tosa.matmul %probabilities, %v, %zero, %zero
    : (tensor<2x115x110xf32>, tensor<2x110x24xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x115x24xf32>
  return %result : tensor<2x115x24xf32>
}
