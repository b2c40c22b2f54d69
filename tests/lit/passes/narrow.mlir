// RUN: tosa-opt %s --tosa-narrow-i64-to-i32 | FileCheck %s --check-prefix=CASTS
// RUN: tosa-opt %s --tosa-narrow-i64-to-i32=convert-function-boundaries | FileCheck %s --check-prefix=ALL --implicit-check-not=xi64
// RUN: not tosa-opt %s --tosa-narrow-f64-to-f32 2>&1 | FileCheck %s --check-prefix=LOSSY
// RUN: tosa-opt %s --tosa-narrow-f64-to-f32=aggressive-rewrite | FileCheck %s --check-prefix=AGGRESSIVE

// CASTS-LABEL: @indices(%arg0: tensor<2xi64>
// CASTS-NEXT: tosa.cast %arg0 : (tensor<2xi64>) -> tensor<2xi32>
// CASTS: tosa.argmax {{.*}} -> tensor<2xi32>
// CASTS: tosa.cast {{.*}} : (tensor<6xi32>) -> tensor<6xi64>
// ALL: @indices(%arg0: tensor<2xi32>, %arg1: tensor<3x2xf32>) -> tensor<6xi32>
// ALL-NEXT: dense<[1, -2]> : tensor<2xi32>
func.func @indices(%x: tensor<2xi64>, %scores: tensor<3x2xf32>) -> tensor<6xi64> {
  %a = "tosa.const"() <{values = dense<[1, -2]> : tensor<2xi64>}> : () -> tensor<2xi64>
  %0 = tosa.argmax %scores {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<2xi64>
  %1 = tosa.concat %x, %a, %0 {axis = 0 : i32} : (tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<6xi64>
  return %1 : tensor<6xi64>
}

// AGGRESSIVE: dense<1.000000e-01> : tensor<1xf32>
// AGGRESSIVE-NEXT: tosa.add {{.*}} -> tensor<1xf32>
func.func @arithmetic(%x: tensor<1xf64>) -> tensor<1xf64> {
  // LOSSY: narrow.mlir:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}does not fit in 32 bits
  %a = "tosa.const"() <{values = dense<0.1> : tensor<1xf64>}> : () -> tensor<1xf64>
  // LOSSY: narrow.mlir:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}may lose values
  %0 = tosa.add %x, %a : (tensor<1xf64>, tensor<1xf64>) -> tensor<1xf64>
  return %0 : tensor<1xf64>
}
