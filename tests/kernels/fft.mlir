// A two-dimensional complex FFT.
func.func @main(%input0: tensor<19x4x8xf32>, %input1: tensor<19x4x8xf32>) -> (tensor<19x4x8xf32>, tensor<19x4x8xf32>) {
  %v1, %v2 = tosa.fft2d %input0, %input1 {inverse = false} : (tensor<19x4x8xf32>, tensor<19x4x8xf32>) -> (tensor<19x4x8xf32>, tensor<19x4x8xf32>)
  return %v1, %v2 : tensor<19x4x8xf32>, tensor<19x4x8xf32>
}
