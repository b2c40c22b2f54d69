// Shuffled copies that write zero padding, and that interleave the parts of a concat.
func.func @main(%bytes: tensor<1100x2xi8>, %planes: tensor<11x90xi8>) -> (tensor<1100x5xi8>, tensor<1100x6xi8>, tensor<90x11xi8>) {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %padded = tosa.pad %bytes, %amounts, %zero : (tensor<1100x2xi8>, !tosa.shape<4>, tensor<1xi8>) -> tensor<1100x5xi8>
  %concat = tosa.concat %bytes, %bytes, %bytes {axis = 1 : i32} : (tensor<1100x2xi8>, tensor<1100x2xi8>, tensor<1100x2xi8>) -> tensor<1100x6xi8>
  %pixels = tosa.transpose %planes {perms = array<i32: 1, 0>} : (tensor<11x90xi8>) -> tensor<90x11xi8>
  return %padded, %concat, %pixels : tensor<1100x5xi8>, tensor<1100x6xi8>, tensor<90x11xi8>
}
