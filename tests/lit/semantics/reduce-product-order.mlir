// No partial product overflows, although the product of the even factors does.
// RUN: tosa-run %s --backend=direct --input="1x16xf32=1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10" --expected_output=1x1xf32=1
// RUN: tosa-run %s --simd=portable --input="1x16xf32=1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10" --expected_output=1x1xf32=1
// RUN: tosa-run %s --backend=reference --input="1x16xf32=1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10 1e10 1e-10" --expected_output=1x1xf32=1
func.func @main(%x: tensor<1x16xf32>) -> tensor<1x1xf32> {
  %0 = tosa.reduce_product %x {axis = 1 : i32} : (tensor<1x16xf32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}
