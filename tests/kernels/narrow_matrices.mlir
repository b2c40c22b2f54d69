// Zipped transposes, a `concat` of three inputs, and reductions of pairs, small matrices and 16-bit rows.
func.func @main(%squares_v1: tensor<9x16x17xi8>, %planes_v1: tensor<4x70xi16>, %pairs_v1: tensor<67x2xf32>, %concat_v1: tensor<701x3xi16>, %concat_v2: tensor<701x3xi16>, %concat_v3: tensor<701x3xi16>, %sums_v1: tensor<37x2xf32>, %matrices_v1: tensor<64x16x4xf32>, %halves_v1: tensor<3x128xf16>, %minima_v1: tensor<3x64xi16>, %product_v1: tensor<5x27xf32>, %max_v1: tensor<70xi8>, %max_v2: tensor<70xi8>, %min_v1: tensor<70xi8>, %min_v2: tensor<70xi8>) -> (tensor<9x17x16xi8>, tensor<70x4xi16>, tensor<2x67xf32>, tensor<701x9xi16>, tensor<37x1xf32>, tensor<64x1x4xf32>, tensor<3x1xf16>, tensor<1x64xi16>, tensor<5x1xf32>, tensor<70xi8>, tensor<70xi8>) {
  %squares_r:1 = tosa.transpose %squares_v1 {perms = array<i32: 0, 2, 1>} : (tensor<9x16x17xi8>) -> (tensor<9x17x16xi8>)
  %planes_r:1 = tosa.transpose %planes_v1 {perms = array<i32: 1, 0>} : (tensor<4x70xi16>) -> (tensor<70x4xi16>)
  %pairs_r:1 = tosa.transpose %pairs_v1 {perms = array<i32: 1, 0>} : (tensor<67x2xf32>) -> (tensor<2x67xf32>)
  %concat_r:1 = tosa.concat %concat_v1, %concat_v2, %concat_v3 {axis = 1 : i32} : (tensor<701x3xi16>, tensor<701x3xi16>, tensor<701x3xi16>) -> (tensor<701x9xi16>)
  %sums_r:1 = tosa.reduce_sum %sums_v1 {axis = 1 : i32} : (tensor<37x2xf32>) -> (tensor<37x1xf32>)
  %matrices_r:1 = tosa.reduce_max %matrices_v1 {axis = 1 : i32} : (tensor<64x16x4xf32>) -> (tensor<64x1x4xf32>)
  %halves_r:1 = tosa.reduce_sum %halves_v1 {axis = 1 : i32} : (tensor<3x128xf16>) -> (tensor<3x1xf16>)
  %minima_r:1 = tosa.reduce_min %minima_v1 {axis = 0 : i32} : (tensor<3x64xi16>) -> (tensor<1x64xi16>)
  %product_r:1 = tosa.reduce_product %product_v1 {axis = 1 : i32} : (tensor<5x27xf32>) -> (tensor<5x1xf32>)
  %max_r:1 = tosa.maximum %max_v1, %max_v2 : (tensor<70xi8>, tensor<70xi8>) -> (tensor<70xi8>)
  %min_r:1 = tosa.minimum %min_v1, %min_v2 : (tensor<70xi8>, tensor<70xi8>) -> (tensor<70xi8>)
  return %squares_r#0, %planes_r#0, %pairs_r#0, %concat_r#0, %sums_r#0, %matrices_r#0, %halves_r#0, %minima_r#0, %product_r#0, %max_r#0, %min_r#0 : tensor<9x17x16xi8>, tensor<70x4xi16>, tensor<2x67xf32>, tensor<701x9xi16>, tensor<37x1xf32>, tensor<64x1x4xf32>, tensor<3x1xf16>, tensor<1x64xi16>, tensor<5x1xf32>, tensor<70xi8>, tensor<70xi8>
}
