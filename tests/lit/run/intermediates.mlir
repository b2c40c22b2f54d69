// Intermediate results have the program's layout, regardless of their layout in the plan.

// RUN: tosa-run %s --function=pool --random-inputs --compare-with=reference | FileCheck %s
// CHECK: [SUCCESS]
func.func @pool(%x: tensor<1x4x4x3xi8>) -> tensor<1x3x3x3xi8> {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x4x4x3xi8>) -> tensor<1x3x3x3xi8>
  return %0 : tensor<1x3x3x3xi8>
}

// With a tolerance of zero, f32 accumulation differs from the reference kernel, which accumulates in f64.
// RUN: tosa-run %s --function=product --random-inputs --compare-with=reference | FileCheck %s
// RUN: not tosa-run %s --function=product --random-inputs --compare-with=reference --atol=0 --rtol=0 2>&1 | FileCheck %s --check-prefix=FIRST
func.func @product(%a: tensor<1x32x64xf32>, %b: tensor<1x64x32xf32>) -> tensor<1x32x32xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // FIRST: intermediates.mlir:[[@LINE+1]]:{{[0-9]+}}: error: step {{[0-9]+}} ({{.*}}matmul{{.*}}) differs from the reference
  %0 = tosa.matmul %a, %b, %zero, %zero : (tensor<1x32x64xf32>, tensor<1x64x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x32xf32>
  %1 = tosa.reduce_max %0 {axis = 2 : i32} : (tensor<1x32x32xf32>) -> tensor<1x32x1xf32>
  %2 = tosa.sub %0, %1 : (tensor<1x32x32xf32>, tensor<1x32x1xf32>) -> tensor<1x32x32xf32>
  return %2 : tensor<1x32x32xf32>
}
