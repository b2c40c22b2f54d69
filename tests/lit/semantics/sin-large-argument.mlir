// `sin` and `cos` reduce arguments of any magnitude.
// RUN: tosa-run %s --backend=direct --input="8xf32=1e5 1e6 5e6 1e7 1.4e7 2e7 1e8 1.7e9" --expected_output="8xf32=0.0357488 -0.3499935 -0.9765425 0.4205478 0.9572345 -0.7631011 0.9316390 0.9992359" --expected_output="8xf32=-0.9993608 0.9367521 -0.2153249 -0.9072704 0.2893133 0.6462791 -0.3633851 -0.0390845" --atol=2e-7 --rtol=0
// RUN: tosa-run %s --simd=portable --input="8xf32=1e5 1e6 5e6 1e7 1.4e7 2e7 1e8 1.7e9" --expected_output="8xf32=0.0357488 -0.3499935 -0.9765425 0.4205478 0.9572345 -0.7631011 0.9316390 0.9992359" --expected_output="8xf32=-0.9993608 0.9367521 -0.2153249 -0.9072704 0.2893133 0.6462791 -0.3633851 -0.0390845" --atol=2e-7 --rtol=0
// RUN: tosa-run %s --backend=reference --input="8xf32=1e5 1e6 5e6 1e7 1.4e7 2e7 1e8 1.7e9" --expected_output="8xf32=0.0357488 -0.3499935 -0.9765425 0.4205478 0.9572345 -0.7631011 0.9316390 0.9992359" --expected_output="8xf32=-0.9993608 0.9367521 -0.2153249 -0.9072704 0.2893133 0.6462791 -0.3633851 -0.0390845" --atol=2e-7 --rtol=0
func.func @main(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %s = tosa.sin %x : (tensor<8xf32>) -> tensor<8xf32>
  %c = tosa.cos %x : (tensor<8xf32>) -> tensor<8xf32>
  return %s, %c : tensor<8xf32>, tensor<8xf32>
}
