// RUN: tosa-opt %S/../../kernels/wide_groups.mlir --tosa-distribute-epilogues | FileCheck %s
// RUN: tosa-opt %S/../../kernels/wide_groups.mlir --print-plan | FileCheck %s --check-prefix=PLAN

// CHECK: %[[FIRST:.*]] = tosa.clamp {{.*}} -> tensor<1x3x5x2xf32>
// CHECK-NEXT: %[[SECOND:.*]] = tosa.clamp {{.*}} -> tensor<1x3x5x3xf32>
// CHECK-NEXT: %[[RESULT:.*]] = tosa.concat %[[FIRST]], %[[SECOND]]
// CHECK-NEXT: return %[[RESULT]]

// PLAN: 0: {{.*}} // conv2d+sub+mul+clamp
// PLAN: 1: {{.*}} // conv2d+sub+mul+clamp
// PLAN-NOT: elementwise
