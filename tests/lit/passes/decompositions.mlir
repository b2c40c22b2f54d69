// RUN: tosa-opt %s --tosa-optional-decompositions -o %t
// RUN: FileCheck %s --implicit-check-not=_conv2d < %t
// RUN: tosa-run %s --function=depthwise --input="1x1x2x1xi8=10 20" | FileCheck %s --check-prefix=DEPTHWISE
// RUN: tosa-run %t --function=depthwise --input="1x1x2x1xi8=10 20" | FileCheck %s --check-prefix=DEPTHWISE
// RUN: tosa-run %s --function=transposed --input="1x1x2x1xf32=1 10" | FileCheck %s --check-prefix=TRANSPOSED
// RUN: tosa-run %t --function=transposed --input="1x1x2x1xf32=1 10" | FileCheck %s --check-prefix=TRANSPOSED

// CHECK: tosa.mul
// DEPTHWISE: [100 200][103 206][113 226]
func.func @depthwise(%x: tensor<?x1x2x1xi8>) -> tensor<?x1x3x2xi32> {
  %w = "tosa.const"() <{values = dense<[[[[2, 3]]]]> : tensor<1x1x1x2xi8>}> : () -> tensor<1x1x1x2xi8>
  %b = "tosa.const"() <{values = dense<[100, 200]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %input_zp = "tosa.const"() <{values = dense<7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %weight_zp = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.depthwise_conv2d %x, %w, %b, %input_zp, %weight_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>} : (tensor<?x1x2x1xi8>, tensor<1x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x1x3x2xi32>
  return %0 : tensor<?x1x3x2xi32>
}

// CHECK: tosa.conv2d
// TRANSPOSED: [2.5][13.5][20.5][30.5][0.5]
func.func @transposed(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x5x1xf32> {
  %w = "tosa.const"() <{values = dense<[[[[1.0], [2.0], [3.0]]]]> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  %b = "tosa.const"() <{values = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.transpose_conv2d %x, %w, %b, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, -1, 1>, stride = array<i64: 1, 2>} : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5x1xf32>
  return %0 : tensor<1x1x5x1xf32>
}
