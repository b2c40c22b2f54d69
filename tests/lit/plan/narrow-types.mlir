// Conversions of 8-bit and 16-bit types take no pass of their own.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// CHECK-LABEL: plan "add"
// CHECK: 0: elementwise {{.*}} code=[ConvertingMap]
func.func @add(%x: tensor<600xf16>, %y: tensor<600xf16>) -> tensor<600xf16> {
  %sum = tosa.add %x, %y : (tensor<600xf16>, tensor<600xf16>) -> tensor<600xf16>
  return %sum : tensor<600xf16>
}

// -----

// CHECK-LABEL: plan "saturating_cast"
// CHECK: 0: elementwise {{.*}} code=[ConvertingMap]
func.func @saturating_cast(%x: tensor<128xbf16>) -> tensor<128xi8> {
  %y = tosa.cast %x : (tensor<128xbf16>) -> tensor<128xi8>
  return %y : tensor<128xi8>
}

// -----

// A short row with a partial tile keeps its passes.
// CHECK-LABEL: plan "short_cast"
// CHECK: 0: elementwise {{.*}} code=[I32ToOddF32, ToBf16]
func.func @short_cast(%x: tensor<70xi32>) -> tensor<70xbf16> {
  %y = tosa.cast %x : (tensor<70xi32>) -> tensor<70xbf16>
  return %y : tensor<70xbf16>
}

// -----

// CHECK-LABEL: plan "resize"
// CHECK: 1: bilinear
// CHECK: output {{.*}} element_size=2
// CHECK-NEXT: }
func.func @resize(%x: tensor<1x4x4x8xf16>) -> tensor<1x7x7x8xf16> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zeros = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %zeros, %zeros {mode = BILINEAR} : (tensor<1x4x4x8xf16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x8xf16>
  return %y : tensor<1x7x7x8xf16>
}
