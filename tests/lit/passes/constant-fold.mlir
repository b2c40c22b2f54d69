// RUN: tosa-opt %s --tosa-layerwise-constant-fold | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: tosa-opt %s --tosa-layerwise-constant-fold=aggressive-reduce-constant | FileCheck %s --check-prefixes=CHECK,AGGRESSIVE

// CHECK-LABEL: @any_op
// CHECK-NEXT: dense<1.100000e+01> : tensor<1x1x1xf32>
// CHECK-NEXT: return
func.func @any_op() -> tensor<1x1x1xf32> {
  %row = "tosa.const"() <{values = dense_resource<one_two> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %squares = "tosa.const"() <{values = dense<[[[9.0], [16.0]]]> : tensor<1x2x1xf32>}> : () -> tensor<1x2x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.pow %squares, %half : (tensor<1x2x1xf32>, tensor<1x1x1xf32>) -> tensor<1x2x1xf32>
  %1 = tosa.matmul %row, %0, %zero, %zero : (tensor<1x1x2xf32>, tensor<1x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  return %1 : tensor<1x1x1xf32>
}

// CHECK-LABEL: @wider_result
// DEFAULT: tosa.cast
// AGGRESSIVE-NEXT: dense<[1.000000e+00, 2.000000e+00]>
func.func @wider_result() -> tensor<2xf32> {
  %a = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %0 = tosa.cast %a : (tensor<2xi8>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @shared_operand
// DEFAULT: tosa.reduce_sum
// AGGRESSIVE: dense<{{\[\[4, 6\]\]}}>
func.func @shared_operand() -> (tensor<2x2xi32>, tensor<1x2xi32>) {
  %a = "tosa.const"() <{values = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = tosa.reduce_sum %a {axis = 0 : i32} : (tensor<2x2xi32>) -> tensor<1x2xi32>
  return %a, %0 : tensor<2x2xi32>, tensor<1x2xi32>
}

// CHECK-LABEL: @resource_of_two_functions
// DEFAULT: tosa.reverse
// AGGRESSIVE-NEXT: dense<[2.000000e+00, 1.000000e+00]>
func.func @resource_of_two_functions() -> tensor<2xf32> {
  %a = "tosa.const"() <{values = dense_resource<shared> : tensor<2xf32>}> : () -> tensor<2xf32>
  %0 = tosa.reverse %a {axis = 0 : i32} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

func.func @other_function() -> tensor<2xf32> {
  %a = "tosa.const"() <{values = dense_resource<shared> : tensor<2xf32>}> : () -> tensor<2xf32>
  return %a : tensor<2xf32>
}

// CHECK-LABEL: @huge_splat
// CHECK-NEXT: dense<1.000000e+00> : tensor<1000000x1000000xf32>
// CHECK: tosa.reduce_sum
func.func @huge_splat() -> tensor<1x1000000xf32> {
  %a = "tosa.const"() <{values = dense<0.0> : tensor<1000000x1000000xf32>}> : () -> tensor<1000000x1000000xf32>
  %0 = tosa.exp %a : (tensor<1000000x1000000xf32>) -> tensor<1000000x1000000xf32>
  %1 = tosa.reduce_sum %0 {axis = 0 : i32} : (tensor<1000000x1000000xf32>) -> tensor<1x1000000xf32>
  return %1 : tensor<1x1000000xf32>
}

// CHECK-LABEL: @runtime_error_and_elided_data
// CHECK: tosa.intdiv
// CHECK: tosa.abs
func.func @runtime_error_and_elided_data() -> (tensor<2xi32>, tensor<2xi32>) {
  %a = "tosa.const"() <{values = dense<[1, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %elided = "tosa.const"() <{values = dense_resource<__elided__> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.intdiv %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %1 = tosa.abs %elided : (tensor<2xi32>) -> tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: @shape_arithmetic
// CHECK-NEXT: dense<6> : tensor<1xindex>
// CHECK-NEXT: tosa.reshape
func.func @shape_arithmetic(%x: tensor<2x3xf32>) -> tensor<?xf32> {
  %rows = tosa.dim %x {axis = 0 : i32} : (tensor<2x3xf32>) -> !tosa.shape<1>
  %three = tosa.const_shape {values = dense<[3]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.mul_shape %rows, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %0 = tosa.reshape %x, %size : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

{-# dialect_resources: { builtin: {
  one_two: "0x040000000000803F00000040", shared: "0x040000000000803F00000040"
} } #-}
