// RUN: tosa-opt %S/../../kernels/one_token.mlir --tosa-narrow-to-slices --canonicalize | FileCheck %s
// RUN: tosa-opt %s --tosa-narrow-to-slices --canonicalize | FileCheck %s --check-prefix=WHOLE

// CHECK: tosa.slice {{.*}} (tensor<2x4x3xf32>, {{.*}} -> tensor<2x1x3xf32>
// CHECK: tosa.matmul {{.*}} -> tensor<1x2x5xf32>
// CHECK: tosa.reduce_max {{.*}} -> tensor<2x1x1xf32>
// CHECK: %[[TOKEN:.*]] = tosa.sub {{.*}} -> tensor<2x1x5xf32>
// CHECK-NEXT: return %[[TOKEN]]

// The sum needs every row.
// WHOLE: tosa.matmul {{.*}} -> tensor<1x8x8xf32>
// WHOLE-NOT: tosa.matmul
func.func @main(%x: tensor<1x8x8xf32>) -> tensor<1x1x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %x, %zero, %zero : (tensor<1x8x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8xf32>
  %sum = tosa.reduce_sum %product {axis = 1 : i32} : (tensor<1x8x8xf32>) -> tensor<1x1x8xf32>
  %shifted = tosa.sub %product, %sum : (tensor<1x8x8xf32>, tensor<1x1x8xf32>) -> tensor<1x8x8xf32>
  %start = tosa.const_shape {values = dense<0> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 1, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %row = tosa.slice %shifted, %start, %size : (tensor<1x8x8xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x1x8xf32>
  return %row : tensor<1x1x8xf32>
}
