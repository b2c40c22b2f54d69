// RUN: tosa-opt %s --tosa-decompose-int16 | FileCheck %s

// CHECK-LABEL: @convolution
// CHECK-COUNT-2: tosa.conv2d {{.*}} : (tensor<1x2x2x3xi8>, tensor<4x1x1x3xi8>, {{.*}} -> tensor<1x2x2x4xi32>
// CHECK-NOT: tosa.conv2d
// CHECK: tosa.cast {{.*}} : (tensor<1x2x2x4xi32>) -> tensor<1x2x2x4xi48>
func.func @convolution(%x: tensor<1x2x2x3xi16>, %w: tensor<4x1x1x3xi8>) -> tensor<1x2x2x4xi48> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<4xi48>}> : () -> tensor<4xi48>
  %x_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x3xi16>, tensor<4x1x1x3xi8>, tensor<4xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x2x2x4xi48>
  return %0 : tensor<1x2x2x4xi48>
}

// CHECK-LABEL: @matmul
// CHECK-COUNT-2: tosa.matmul {{.*}} : (tensor<1x2x4xi16>, tensor<1x4x4xi16>, {{.*}} -> tensor<1x2x4xi32>
// CHECK-NOT: tosa.matmul
// CHECK: tosa.cast {{.*}} : (tensor<1x2x4xi64>) -> tensor<1x2x4xi48>
func.func @matmul(%a: tensor<1x2x3xi16>, %b: tensor<1x3x4xi16>) -> tensor<1x2x4xi48> {
  %zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %0 = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xi16>, tensor<1x3x4xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x2x4xi48>
  return %0 : tensor<1x2x4xi48>
}

// CHECK-LABEL: @deep_matmul
// CHECK-COUNT-4: tosa.matmul {{.*}} : (tensor<1x2x258xi8>, tensor<1x258x4xi8>, {{.*}} -> tensor<1x2x4xi32>
// CHECK-NOT: tosa.matmul
// CHECK: tosa.cast {{.*}} : (tensor<1x2x4xi64>) -> tensor<1x2x4xi48>
func.func @deep_matmul(%a: tensor<1x2x258xi16>, %b: tensor<1x258x4xi16>) -> tensor<1x2x4xi48> {
  %zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %0 = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x258xi16>, tensor<1x258x4xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x2x4xi48>
  return %0 : tensor<1x2x4xi48>
}
