// The square of the minimum i32, plus the rounding term, needs 65 bits.
// RUN: tosa-run %s --backend=direct --input="2xi32=-2147483648 2147483647" --expected_output="2xi32=1 0"
// RUN: tosa-run %s --backend=reference --input="2xi32=-2147483648 2147483647" --expected_output="2xi32=1 0"
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %shift = "tosa.const"() <{values = dense<63> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %x, %x, %shift : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
