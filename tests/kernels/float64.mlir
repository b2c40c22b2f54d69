// The functions, the extremes, the casts and the matrix product of `f64`.
func.func @main(%x: tensor<3x21xf64>, %integers: tensor<3x21xi64>) -> (tensor<3x1xf64>, tensor<3x21xi32>, tensor<3x21xbf16>, tensor<1x7x9xf64>) {
  %exp = tosa.exp %x : (tensor<3x21xf64>) -> tensor<3x21xf64>
  %rsqrt = tosa.rsqrt %exp : (tensor<3x21xf64>) -> tensor<3x21xf64>
  %log = tosa.log %rsqrt : (tensor<3x21xf64>) -> tensor<3x21xf64>
  %tanh = tosa.tanh %log : (tensor<3x21xf64>) -> tensor<3x21xf64>
  %floor = tosa.floor %x : (tensor<3x21xf64>) -> tensor<3x21xf64>
  %max = tosa.maximum %tanh, %floor : (tensor<3x21xf64>, tensor<3x21xf64>) -> tensor<3x21xf64>
  %row_min = tosa.reduce_min %max {axis = 1 : i32} : (tensor<3x21xf64>) -> tensor<3x1xf64>
  %rounded = tosa.cast %exp : (tensor<3x21xf64>) -> tensor<3x21xi32>
  %integer_halves = tosa.cast %integers : (tensor<3x21xi64>) -> tensor<3x21xbf16>
  %float_halves = tosa.cast %x : (tensor<3x21xf64>) -> tensor<3x21xbf16>
  %halves = tosa.add %integer_halves, %float_halves : (tensor<3x21xbf16>, tensor<3x21xbf16>) -> tensor<3x21xbf16>
  %left_shape = tosa.const_shape {values = dense<[1, 7, 9]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %left = tosa.reshape %x, %left_shape : (tensor<3x21xf64>, !tosa.shape<3>) -> tensor<1x7x9xf64>
  %transposed = tosa.transpose %left {perms = array<i32: 0, 2, 1>} : (tensor<1x7x9xf64>) -> tensor<1x9x7xf64>
  %zero = arith.constant dense<0.0> : tensor<1xf64>
  %right = tosa.matmul %transposed, %left, %zero, %zero : (tensor<1x9x7xf64>, tensor<1x7x9xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x9x9xf64>
  %product = tosa.matmul %left, %right, %zero, %zero : (tensor<1x7x9xf64>, tensor<1x9x9xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x7x9xf64>
  return %row_min, %rounded, %halves, %product : tensor<3x1xf64>, tensor<3x21xi32>, tensor<3x21xbf16>, tensor<1x7x9xf64>
}
