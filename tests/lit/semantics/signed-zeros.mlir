// +0 is greater than -0 in a max pool, and in a clamp after a matrix product.
// RUN: tosa-run %s --backend=direct --input="1x1x5x1xf32=-0 0 -0 -0 -1" --input=1x1x1xf32=0 | FileCheck %s
// RUN: tosa-run %s --backend=reference --input="1x1x5x1xf32=-0 0 -0 -0 -1" --input=1x1x1xf32=0 | FileCheck %s

// CHECK-COUNT-2: 1x1x4x1xf32={{\[\[\[0\]\[0\]\[-0\]\[-0\]\]\]}}
// CHECK: 1x1x1xf32={{\[\[-0\]\]}}
!image = tensor<1x1x5x1xf32>
!pooled = tensor<1x1x4x1xf32>
!matrix = tensor<1x1x1xf32>
func.func @main(%x: !image, %y: !matrix) -> (!pooled, !pooled, !matrix) {
  %propagating = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (!image) -> !pooled
  %ignoring = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, nan_mode = IGNORE} : (!image) -> !pooled
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %product = tosa.matmul %y, %y, %zero, %zero : (!matrix, !matrix, tensor<1xf32>, tensor<1xf32>) -> !matrix
  %clamped = tosa.clamp %product {min_val = -1.0 : f32, max_val = -0.0 : f32} : (!matrix) -> !matrix
  return %propagating, %ignoring, %clamped : !pooled, !pooled, !matrix
}
