// With --strict, an op gets a check only if range analysis cannot prove its requirement, and it keeps its kernel.

// Only the weights prove that the first channel fits its shift, and that the second fits the accumulator.
// RUN: tosa-opt %s --strict --print-plan --function=proven | FileCheck %s --check-prefix=PROVEN --implicit-check-not=check
// PROVEN: u8s8_igemm{{.*}} // conv2d
func.func @proven(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi32> {
  %weights = "tosa.const"() <{values = dense<[[[[1, -2]]], [[[127, 0]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %bias = "tosa.const"() <{values = dense<[0, 2147467518]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %multiplier = "tosa.const"() <{values = dense<[100, 1073741824]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %shift = "tosa.const"() <{values = dense<[10, 55]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.conv2d %x, %weights, %bias, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  %1 = tosa.rescale %0, %multiplier, %shift, %zero32, %zero8 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x4x4x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x2xi8>
  %2 = tosa.cast %1 : (tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi32>
  %3 = tosa.add %2, %2 : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi32>
  return %3 : tensor<1x4x4x2xi32>
}

// RUN: tosa-opt %s --strict --print-plan --function=unproven | FileCheck %s --check-prefix=UNPROVEN
// RUN: tosa-opt %s --print-plan --function=unproven | FileCheck %s --check-prefix=PROVEN --implicit-check-not=check
// UNPROVEN: 0: reference{{.*}} // check conv2d
// UNPROVEN: u8s8_igemm{{.*}} // conv2d
func.func @unproven(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi32> {
  %weights = "tosa.const"() <{values = dense<[[[[1, -2]]], [[[127, 0]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %bias = "tosa.const"() <{values = dense<[0, 2147467519]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %0 : tensor<1x4x4x2xi32>
}
