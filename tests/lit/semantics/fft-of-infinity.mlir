// The specification's sums are NaN for the first image, because they multiply its infinity by a sine of zero.
// RUN: tosa-run %s --backend=direct --input="2x1x2xf32=inf 1 3 2" | FileCheck %s
// RUN: tosa-run %s --backend=reference --input="2x1x2xf32=inf 1 3 2" | FileCheck %s

// CHECK-COUNT-2: 2x1x2xf32={{\[\[NAN NAN\]\]\[\[5 1\]\]}}
!t = tensor<2x1x2xf32>
func.func @main(%x: !t) -> (!t, !t) {
  %real, %imaginary = tosa.fft2d %x, %x {inverse = false} : (!t, !t) -> (!t, !t)
  return %real, %imaginary : !t, !t
}
