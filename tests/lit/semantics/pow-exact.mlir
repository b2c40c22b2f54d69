// `pow` is exact where the result is representable, so that `floor` and `cast` keep it.
// RUN: tosa-run %s --backend=direct --input="8xf32=9 25 49 81 100 121 169 196" --input="8xf32=0 1 2 3 5 7 8 9" --expected_output="8xf32=3 5 7 9 10 11 13 14" --expected_output="8xi32=1 2 4 8 32 128 256 512" --expected_output="8xi32=1 10 100 1000 100000 10000000 100000000 1000000000" --atol=0 --rtol=0
// RUN: tosa-run %s --simd=portable --input="8xf32=9 25 49 81 100 121 169 196" --input="8xf32=0 1 2 3 5 7 8 9" --expected_output="8xf32=3 5 7 9 10 11 13 14" --expected_output="8xi32=1 2 4 8 32 128 256 512" --expected_output="8xi32=1 10 100 1000 100000 10000000 100000000 1000000000" --atol=0 --rtol=0
// RUN: tosa-run %s --backend=reference --input="8xf32=9 25 49 81 100 121 169 196" --input="8xf32=0 1 2 3 5 7 8 9" --expected_output="8xf32=3 5 7 9 10 11 13 14" --expected_output="8xi32=1 2 4 8 32 128 256 512" --expected_output="8xi32=1 10 100 1000 100000 10000000 100000000 1000000000" --atol=0 --rtol=0
func.func @main(%x: tensor<8xf32>, %n: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xi32>, tensor<8xi32>) {
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %two = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %ten = "tosa.const"() <{values = dense<10.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.pow %x, %half : (tensor<8xf32>, tensor<1xf32>) -> tensor<8xf32>
  %f = tosa.floor %r : (tensor<8xf32>) -> tensor<8xf32>
  %p = tosa.pow %two, %n : (tensor<1xf32>, tensor<8xf32>) -> tensor<8xf32>
  %g = tosa.floor %p : (tensor<8xf32>) -> tensor<8xf32>
  %i = tosa.cast %g : (tensor<8xf32>) -> tensor<8xi32>
  %t = tosa.pow %ten, %n : (tensor<1xf32>, tensor<8xf32>) -> tensor<8xf32>
  %j = tosa.cast %t : (tensor<8xf32>) -> tensor<8xi32>
  return %f, %i, %j : tensor<8xf32>, tensor<8xi32>, tensor<8xi32>
}
