// A written .tosa file reads back with the same ops, attributes and constants.
// RUN: tosa-opt %s --emit-tosa -o %t
// RUN: tosa-opt %t | FileCheck %s

// CHECK: func.func @main(%arg0: tensor<1x4x4x2xf16> {tosa.tensor_name = "image"}, %arg1: tensor<3xi8> {tosa.tensor_name = "input_1"})
// CHECK-SAME: tensor<3xi8> {tosa.tensor_name = "same"}
func.func @model(%x: tensor<1x4x4x2xf16> {tf_saved_model.index_path = ["image"]}, %q: tensor<3xi8>)
    -> (tensor<3xi8> {tosa.tensor_name = "same"}, tensor<?xf16>, tensor<3xi8>, tensor<3xi1>, tensor<3xi4>, tensor<2xi48>) {
  %w = "tosa.const"() <{values = dense<0.5> : tensor<1x2x2x2xf16>}> : () -> tensor<1x2x2x2xf16>
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  // CHECK: dense<5.000000e-01> : tensor<1x2x2x2xf16>
  // CHECK: tosa.conv2d {{.*}} {acc_type = f32, dilation = array<i64: 1, 2>, local_bound = true, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 2, 1>}
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 2>, local_bound = true, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 2, 1>}
    : (tensor<1x4x4x2xf16>, tensor<1x2x2x2xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x2x3x1xf16>
  // CHECK: tosa.clamp {{.*}} {max_val = 6.000000e+00 : f16, min_val = -1.500000e+00 : f16, nan_mode = IGNORE}
  %1 = tosa.clamp %0 {min_val = -1.5 : f16, max_val = 6.0 : f16, nan_mode = IGNORE} : (tensor<1x2x3x1xf16>) -> tensor<1x2x3x1xf16>
  // The specification does not allow a size of -1.
  // CHECK: tosa.const_shape {values = dense<6> : tensor<1xindex>}
  %rest = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %2 = tosa.reshape %1, %rest : (tensor<1x2x3x1xf16>, !tosa.shape<1>) -> tensor<?xf16>
  // CHECK: tosa.custom %arg1 {domain_name = "d", implementation_attrs = "\00\FF", operator_name = "op"}
  %3 = tosa.custom %q {operator_name = "op", domain_name = "d", implementation_attrs = "\00\FF"} : (tensor<3xi8>) -> tensor<3xi8>
  // CHECK: dense<[true, false, true]>
  // CHECK: dense<[-8, 7, -1]> : tensor<3xi4>
  // CHECK: dense<[-140737488355328, 5]> : tensor<2xi48>
  %4 = "tosa.const"() <{values = dense<[true, false, true]> : tensor<3xi1>}> : () -> tensor<3xi1>
  %5 = "tosa.const"() <{values = dense<[-8, 7, -1]> : tensor<3xi4>}> : () -> tensor<3xi4>
  %6 = "tosa.const"() <{values = dense<[-140737488355328, 5]> : tensor<2xi48>}> : () -> tensor<2xi48>
  // An input that is also an output keeps both names.
  // CHECK: tosa.identity %arg1
  return %q, %2, %3, %4, %5, %6 : tensor<3xi8>, tensor<?xf16>, tensor<3xi8>, tensor<3xi1>, tensor<3xi4>, tensor<2xi48>
}
