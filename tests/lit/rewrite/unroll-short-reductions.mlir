// A reduction across a few rows of many matrices becomes elementwise ops.
// RUN: tosa-opt %s --split-input-file --tosa-unroll-short-reductions | FileCheck %s

// CHECK-LABEL: @three_rows
// CHECK: tosa.maximum
// CHECK-NEXT: tosa.maximum
// CHECK-NEXT: return
func.func @three_rows(%x: tensor<32x3x64xi8>) -> tensor<32x1x64xi8> {
  %y = tosa.reduce_max %x {axis = 1 : i32} : (tensor<32x3x64xi8>) -> tensor<32x1x64xi8>
  return %y : tensor<32x1x64xi8>
}

// -----

// Each partial sum would be rounded.
// CHECK-LABEL: @narrow_sum
// CHECK-NEXT: tosa.reduce_sum
func.func @narrow_sum(%x: tensor<32x3x64xf16>) -> tensor<32x1x64xf16> {
  %y = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<32x3x64xf16>) -> tensor<32x1x64xf16>
  return %y : tensor<32x1x64xf16>
}
