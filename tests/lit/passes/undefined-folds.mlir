// No fold removes an op that fails, overflows or has a shift or an index out of range.
// RUN: tosa-opt %s --canonicalize | FileCheck %s
// RUN: tosa-opt %s --tosa-layerwise-constant-fold | FileCheck %s --check-prefixes=CHECK,FOLD
// RUN: not tosa-run %s --function=zero_by_zero
// RUN: not tosa-run %s --function=zero_by_input --input=2xi32=0
// RUN: not tosa-run %s --function=zero_product --input=2xi32=1 --input=1xi8=64
// RUN: tosa-run %s --function=bilinear --input=1x2x2x1xi8=3 --expected_output=1x2x2x1xi8=12
// RUN: tosa-run %s --function=shifted_product --expected_output=i32=705032704

// CHECK-LABEL: @zero_by_zero
// CHECK: tosa.intdiv
func.func @zero_by_zero() -> tensor<2xi32> {
  %z = "tosa.const"() <{values = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.intdiv %z, %z : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @zero_by_input
// CHECK: tosa.intdiv
func.func @zero_by_input(%x: tensor<2xi32>) -> tensor<2xi32> {
  %z = "tosa.const"() <{values = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.intdiv %z, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @zero_product
// CHECK: tosa.mul
func.func @zero_product(%x: tensor<2xi32>, %shift: tensor<1xi8>) -> tensor<2xi32> {
  %z = "tosa.const"() <{values = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.mul %x, %z, %shift : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @shifted_product
// CHECK: tosa.mul
func.func @shifted_product() -> tensor<i32> {
  %a = "tosa.const"() <{values = dense<100000> : tensor<i32>}> : () -> tensor<i32>
  %s = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %a, %a, %s : (tensor<i32>, tensor<i32>, tensor<1xi8>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: @overflows
// CHECK: tosa.add
// CHECK-NEXT: tosa.sub
// CHECK-NEXT: tosa.intdiv
// CHECK-NEXT: tosa.abs
// CHECK-NEXT: tosa.reduce_sum
// CHECK-NEXT: tosa.add {{.*}}i64
func.func @overflows() -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<1xi32>, tensor<i64>) {
  %min = "tosa.const"() <{values = dense<-2147483648> : tensor<2xi32>}> : () -> tensor<2xi32>
  %minus_one = "tosa.const"() <{values = dense<-1> : tensor<2xi32>}> : () -> tensor<2xi32>
  %one = "tosa.const"() <{values = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
  %wide = "tosa.const"() <{values = dense<4611686018427387904> : tensor<i64>}> : () -> tensor<i64>
  %0 = tosa.add %min, %minus_one : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %1 = tosa.sub %min, %one : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %2 = tosa.intdiv %min, %minus_one : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %3 = tosa.abs %min : (tensor<2xi32>) -> tensor<2xi32>
  %4 = tosa.reduce_sum %min {axis = 0 : i32} : (tensor<2xi32>) -> tensor<1xi32>
  %5 = tosa.add %wide, %wide : (tensor<i64>, tensor<i64>) -> tensor<i64>
  return %0, %1, %2, %3, %4, %5 : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<1xi32>, tensor<i64>
}

// CHECK-LABEL: @shifts
// CHECK: tosa.logical_left_shift
// CHECK-NEXT: tosa.rescale
func.func @shifts() -> (tensor<1xi32>, tensor<1xi32>) {
  %a = "tosa.const"() <{values = dense<32> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<63> : tensor<1xi8>}> : () -> tensor<1xi8>
  %z = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.logical_left_shift %a, %a : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %1 = tosa.rescale %a, %a, %s, %z, %z {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %0, %1 : tensor<1xi32>, tensor<1xi32>
}

// CHECK-LABEL: @slices_out_of_bounds
// CHECK: tosa.slice
// CHECK-NEXT: tosa.slice
func.func @slices_out_of_bounds(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %splat = "tosa.const"() <{values = dense<7> : tensor<3xi32>}> : () -> tensor<3xi32>
  %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.slice %x, %two, %two : (tensor<2xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi32>
  %1 = tosa.slice %splat, %two, %two : (tensor<3xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// An integer result is scaled by the product of the two numerators.
// CHECK-LABEL: @bilinear
// CHECK: tosa.resize
func.func @bilinear(%x: tensor<1x2x2x1xi8>) -> tensor<1x2x2x1xi8> {
  %s = tosa.const_shape {values = dense<2> : tensor<4xindex>} : () -> !tosa.shape<4>
  %z = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %s, %z, %z {mode = BILINEAR} : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x2x1xi8>
  return %0 : tensor<1x2x2x1xi8>
}

// FOLD-LABEL: @extremes_without_overflow
// FOLD-NEXT: dense<2147483647> : tensor<2xi32>
// FOLD-NEXT: return
func.func @extremes_without_overflow() -> tensor<2xi32> {
  %a = "tosa.const"() <{values = dense<[2147483647, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %b = "tosa.const"() <{values = dense<[0, 2147483647]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.add %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
