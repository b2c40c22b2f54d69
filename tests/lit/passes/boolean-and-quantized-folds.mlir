// RUN: tosa-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @clamp
// CHECK-NEXT: tosa.clamp %arg0 {max_val = true, min_val = true}
// CHECK-NEXT: return %arg0, %0
func.func @clamp(%x: tensor<2xi1>) -> (tensor<2xi1>, tensor<2xi1>) {
  %0 = tosa.clamp %x {min_val = false, max_val = true} : (tensor<2xi1>) -> tensor<2xi1>
  %1 = tosa.clamp %x {min_val = true, max_val = true} : (tensor<2xi1>) -> tensor<2xi1>
  return %0, %1 : tensor<2xi1>, tensor<2xi1>
}

// CHECK-LABEL: @compare
// CHECK-NEXT: dense<true>
// CHECK-NEXT: return
!q = tensor<!quant.uniform<u8:f32, 0.5>>
func.func @compare() -> tensor<i1> {
  %a = "tosa.const"() <{values = dense<200> : tensor<ui8>}> : () -> !q
  %b = "tosa.const"() <{values = dense<1> : tensor<ui8>}> : () -> !q
  %0 = tosa.greater %a, %b : (!q, !q) -> tensor<i1>
  return %0 : tensor<i1>
}
