// The ops of TOSA 1.1 get the optimized kernels of the ops that they are rewritten to.

// RUN: tosa-opt %s --print-plan | FileCheck %s
// CHECK-NOT: reference
// CHECK: argmax
// CHECK-NOT: reference
// CHECK: gather
// CHECK-NOT: reference
// CHECK: f32_igemm
// CHECK-NOT: reference
func.func @main(%x: tensor<1x64x64xf32>, %starts: tensor<1x8xi32>) -> (tensor<1x64xi32>, tensor<1x32x64xf32>) {
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %count = tosa.const values(dense<4> : tensor<1xi32>) : () -> tensor<1xi32>
  %0 = tosa.argmin %x axis(2) : (tensor<1x64x64xf32>) -> tensor<1x64xi32>
  %1 = tosa.row_gather %x, %starts, %count : (tensor<1x64x64xf32>, tensor<1x8xi32>, tensor<1xi32>) -> tensor<1x32x64xf32>
  %2 = tosa.matmul_t %1, %x, %zero, %zero : (tensor<1x32x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x64xf32>
  return %0, %2 : tensor<1x64xi32>, tensor<1x32x64xf32>
}
