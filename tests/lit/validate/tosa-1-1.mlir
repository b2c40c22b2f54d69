// The combinations of TOSA 1.1 need the extensions of their types.

// RUN: tosa-opt %s --tosa-attach-target="specification_version=1.1.draft profiles=pro_fp extensions=bf16,mx_common,mx_fp4e2m1" \
// RUN:   --tosa-validate=strict-op-spec-alignment --print-syntax=24
// RUN: not tosa-opt %s --tosa-attach-target="specification_version=1.1.draft profiles=pro_fp extensions=mx_common" \
// RUN:   --tosa-validate=strict-op-spec-alignment 2>&1 | FileCheck %s
// RUN: not tosa-opt %s --tosa-attach-target="profiles=pro_fp" --tosa-validate=strict-op-spec-alignment 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tosa-opt %s --tosa-validate 2>&1 | FileCheck %s --check-prefix=LENIENT
!fp4 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>
func.func @main(%x: tensor<32xbf16>, %i: tensor<4xi8>, %mask: tensor<4xi1>) {
  // CHECK: 'tosa.cast' op needs the extension bf16 for bf16
  // CHECK: 'tosa.cast' op needs the extension mx_fp4e2m1 for !tosa.block_scaled
  // OLD: 'tosa.cast' op has elements of type !tosa.block_scaled{{.*}}, which TOSA 1.0 lacks
  %0 = tosa.cast %x : (tensor<32xbf16>) -> tensor<32x!fp4>
  // CHECK-NOT: 'tosa.reverse' op
  // OLD: 'tosa.reverse' op needs the profile pro_int for i8
  %1 = tosa.reverse %i axis(0) : (tensor<4xi8>) -> tensor<4xi8>
  // OLD: 'tosa.cast' op needs version 1.1.draft for input: i1, output: f32
  // LENIENT: no profile or extension offers (input: i1, output: f32)
  %2 = tosa.cast %mask : (tensor<4xi1>) -> tensor<4xf32>
  return
}
