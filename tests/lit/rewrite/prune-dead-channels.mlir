// RUN: tosa-opt %s --tosa-prune-dead-channels --canonicalize | FileCheck %s

// Two of 19 channels are live. They come first, and dead ones fill up to a multiple of 16.
// CHECK-LABEL: @zero_weights
// CHECK: dense<{{.*}}[3, 4, 0, 0, {{.*}} : tensor<1x1x1x16xi8>
// CHECK: tosa.conv2d %arg0, {{.*}} tensor<16x1x1x3xi8>, tensor<16xi32>, {{.*}} -> tensor<1x2x2x16xi32>
// CHECK-NEXT: tosa.rescale {{.*}} -> tensor<1x2x2x16xi8>
// CHECK-NEXT: tosa.conv2d {{.*}} : (tensor<1x2x2x16xi8>, tensor<1x1x1x16xi8>,
func.func @zero_weights(%x: tensor<1x2x2x3xi8>) -> tensor<1x2x2x1xi32> {
  %w0 = "tosa.const"() <{values = dense<1> : tensor<19x1x1x3xi8>}> : () -> tensor<19x1x1x3xi8>
  %bias0 = "tosa.const"() <{values = dense<2> : tensor<19xi32>}> : () -> tensor<19xi32>
  %w1 = "tosa.const"() <{values = dense<[[[[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 4]]]]> : tensor<1x1x1x19xi8>}> : () -> tensor<1x1x1x19xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %multiplier = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w0, %bias0, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x3xi8>, tensor<19x1x1x3xi8>, tensor<19xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x19xi32>
  %1 = tosa.rescale %0, %multiplier, %shift, %zero32, %zero8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x2x2x19xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2x2x19xi8>
  %2 = tosa.conv2d %1, %w1, %zero32, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x19xi8>, tensor<1x1x1x19xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x1xi32>
  return %2 : tensor<1x2x2x1xi32>
}
