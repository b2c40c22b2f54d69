// An attribute that an op does not define is ignored, even if other ops define that name.
// RUN: tosa-run %s --backend=direct --input="1x1x3x1xf32=1 3 2" | FileCheck %s
// RUN: tosa-run %s --backend=reference --input="1x1x3x1xf32=1 3 2" | FileCheck %s

// CHECK-COUNT-2: 1x1x2x1xf32={{\[\[\[3\]\[3\]\]\]}}
!in = tensor<1x1x3x1xf32>
!out = tensor<1x1x2x1xf32>
func.func @main(%x: !in) -> (!out, !out) {
  %0 = tosa.max_pool2d %x {dilation = [1, 1], kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!in) -> !out
  %1 = tosa.max_pool2d %x {dilation = array<i64: 1, 2>, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!in) -> !out
  return %0, %1 : !out, !out
}
