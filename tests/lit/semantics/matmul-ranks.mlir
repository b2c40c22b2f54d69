// TOSA 1.1 multiplies matrices of any rank and broadcasts their batches, and accumulates fp8 in f32.

// RUN: tosa-run %s --function=matrices --input="2x3xf32=[1 2 3][4 5 6]" --input="3x1xf32=1 10 100" --expected_output="2x1xf32=321 654"
func.func @matrices(%a: tensor<?x3xf32>, %b: tensor<3x1xf32>) -> tensor<?x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<?x3xf32>, tensor<3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}

// RUN: tosa-run %s --function=shared --input="2x1x2xf32=1 2 3 4" --input="1x2x1xf32=1 10" --expected_output="2x1x1xf32=21 43"
// RUN: tosa-opt %s --tosa-decompose-matmul | FileCheck %s
// CHECK-LABEL: @shared
// CHECK-NOT: tosa.tile
// CHECK: tosa.matmul {{.*}} -> tensor<1x2x1xf32>
func.func @shared(%a: tensor<2x1x2xf32>, %b: tensor<1x2x1xf32>) -> tensor<2x1x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<2x1x2xf32>, tensor<1x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x1xf32>
  return %0 : tensor<2x1x1xf32>
}

// RUN: tosa-run %s --function=both --input="2x1x1x2xi8=2 3 4 5" --input="3x2x1xi8=1 0 0 1 1 10" --expected_output="2x3x1x1xi32=1 2 21 3 4 43"
func.func @both(%a: tensor<2x1x1x2xi8>, %b: tensor<3x2x1xi8>) -> tensor<2x3x1x1xi32> {
  %a_zp = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %b_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul %a, %b, %a_zp, %b_zp : (tensor<2x1x1x2xi8>, tensor<3x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3x1x1xi32>
  return %0 : tensor<2x3x1x1xi32>
}

// The sum is not an f16.
// RUN: tosa-run %s --function=fp8 --input="1x1x1x2xf8E5M2=4096 1" --input=1x1x1x2xf8E5M2=1 --input=1xf32=0 | FileCheck %s --check-prefix=FP8
// FP8: 4097
func.func @fp8(%x: tensor<1x1x1x2xf8E5M2>, %w: tensor<1x1x1x2xf8E5M2>, %b: tensor<1xf32>) -> tensor<1x1x1x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf8E5M2>}> : () -> tensor<1xf8E5M2>
  %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x2xf8E5M2>, tensor<1x1x1x2xf8E5M2>, tensor<1xf32>, tensor<1xf8E5M2>, tensor<1xf8E5M2>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}
