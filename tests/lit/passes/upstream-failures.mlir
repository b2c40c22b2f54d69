// Inputs on which mlir-opt 22 crashes, rejects valid IR, or prints IR that it cannot parse.
// RUN: tosa-opt %s --canonicalize | tosa-opt | FileCheck %s --check-prefix=CANON
// RUN: tosa-opt %s --tosa-layerwise-constant-fold | tosa-opt | FileCheck %s --check-prefix=FOLD
// RUN: tosa-opt %s --tosa-optional-decompositions | tosa-opt | FileCheck %s --check-prefix=DECOMPOSE
// RUN: tosa-opt %s --tosa-reduce-transposes | tosa-opt | FileCheck %s --check-prefix=REDUCE
// RUN: tosa-opt %S/Inputs/pad-of-rank-4.mlir --tosa-attach-target="level=8k profiles=pro_fp" --tosa-validate | FileCheck %s --check-prefix=VALID
// VALID: tosa.pad

// CANON-LABEL: @splats_with_dynamic_results
// CANON-DAG: dense<9> : tensor<2xi32>
// CANON-DAG: dense<3> : tensor<2xi32>
// CANON-DAG: dense<18> : tensor<2xi32>
// CANON-DAG: dense<2> : tensor<2xi32>
// CANON-DAG: dense<6.000000e+00> : tensor<2xf32>
// CANON-DAG: dense<false> : tensor<2xi1>
// CANON-DAG: dense<true> : tensor<2xi1>
// CANON-COUNT-7: tensor.cast
// CANON-NEXT: return
!ints = tensor<?xi32>
func.func @splats_with_dynamic_results() -> (!ints, !ints, !ints, !ints, tensor<?xf32>, tensor<?xi1>, tensor<?xi1>) {
  %a = "tosa.const"() <{values = dense<6> : tensor<2xi32>}> : () -> tensor<2xi32>
  %b = "tosa.const"() <{values = dense<3> : tensor<2xi32>}> : () -> tensor<2xi32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.add %a, %b : (tensor<2xi32>, tensor<2xi32>) -> !ints
  %1 = tosa.sub %a, %b : (tensor<2xi32>, tensor<2xi32>) -> !ints
  %2 = tosa.mul %a, %b, %shift : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> !ints
  %3 = tosa.intdiv %a, %b : (tensor<2xi32>, tensor<2xi32>) -> !ints
  %4 = tosa.cast %a : (tensor<2xi32>) -> tensor<?xf32>
  %5 = tosa.equal %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<?xi1>
  %6 = tosa.greater %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<?xi1>
  return %0, %1, %2, %3, %4, %5, %6 : !ints, !ints, !ints, !ints, tensor<?xf32>, tensor<?xi1>, tensor<?xi1>
}

// CANON-LABEL: @unranked_clamp
// CANON-NEXT: tosa.clamp
func.func @unranked_clamp(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CANON-LABEL: @cast_of_a_resource
// CANON-NEXT: dense_resource<three>
// FOLD-LABEL: @cast_of_a_resource
// FOLD-NEXT: dense<3> : tensor<1xi32>
func.func @cast_of_a_resource() -> tensor<1xi32> {
  %a = "tosa.const"() <{values = dense_resource<three> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %a : (tensor<1xf32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// CANON-LABEL: @identities_with_dynamic_results
// CANON-NEXT: dense<2.000000e+00> : tensor<3xf32>
// CANON-NEXT: tensor.cast %arg0 : tensor<1x2xf32> to tensor<?x?xf32>
// CANON-NEXT: tensor.cast %arg0 : tensor<1x2xf32> to tensor<?x2xf32>
// CANON-NEXT: tensor.cast %0 : tensor<3xf32> to tensor<?xf32>
func.func @identities_with_dynamic_results(%x: tensor<1x2xf32>) -> (tensor<?x?xf32>, tensor<?x2xf32>, tensor<?xf32>) {
  %splat = "tosa.const"() <{values = dense<2.0> : tensor<3xf32>}> : () -> tensor<3xf32>
  %0 = tosa.transpose %x {perms = array<i32: 0, 1>} : (tensor<1x2xf32>) -> tensor<?x?xf32>
  %1 = tosa.reverse %x {axis = 0 : i32} : (tensor<1x2xf32>) -> tensor<?x2xf32>
  %2 = tosa.reverse %splat {axis = 0 : i32} : (tensor<3xf32>) -> tensor<?xf32>
  return %0, %1, %2 : tensor<?x?xf32>, tensor<?x2xf32>, tensor<?xf32>
}

// FOLD-LABEL: @constants_with_dynamic_results
// FOLD-DAG: dense<{{\[\[1, 3\], \[2, 4\]\]}}> : tensor<2x2xi32>
// FOLD-DAG: dense<[5.000000e-01, 2.500000e-01]> : tensor<2xf32>
// FOLD: return {{.*}} : tensor<*xi32>, tensor<?xf32>
func.func @constants_with_dynamic_results() -> (tensor<*xi32>, tensor<?xf32>) {
  %a = "tosa.const"() <{values = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %b = "tosa.const"() <{values = dense<[2.0, 4.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x2xi32>) -> tensor<*xi32>
  %1 = tosa.reciprocal %b : (tensor<2xf32>) -> tensor<?xf32>
  return %0, %1 : tensor<*xi32>, tensor<?xf32>
}

// DECOMPOSE-LABEL: @unranked_convolutions
// DECOMPOSE: tosa.depthwise_conv2d
// DECOMPOSE: tosa.transpose_conv2d
func.func @unranked_convolutions(%x: tensor<*xf32>, %w: tensor<1x1x1x1xf32>, %b: tensor<1xf32>) -> tensor<*xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.depthwise_conv2d %x, %w, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<*xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  %1 = tosa.transpose_conv2d %0, %w, %b, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<*xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// REDUCE-LABEL: @reshape_of_unranked
// REDUCE: tosa.reshape
// REDUCE-NEXT: tosa.transpose
func.func @reshape_of_unranked(%x: tensor<*xf32>) -> tensor<3x2xf32> {
  %shape = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<*xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// REDUCE-LABEL: @booleans_between_transposes
// REDUCE-NEXT: dense<{{\[\[true, false\], \[true, false\]\]}}>
// REDUCE-NEXT: tosa.logical_and %arg0, %0
// REDUCE-NEXT: return
func.func @booleans_between_transposes(%x: tensor<2x2xi1>) -> tensor<2x2xi1> {
  %mask = "tosa.const"() <{values = dense<[[true, true], [false, false]]> : tensor<2x2xi1>}> : () -> tensor<2x2xi1>
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x2xi1>) -> tensor<2x2xi1>
  %1 = tosa.logical_and %0, %mask : (tensor<2x2xi1>, tensor<2x2xi1>) -> tensor<2x2xi1>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<2x2xi1>) -> tensor<2x2xi1>
  return %2 : tensor<2x2xi1>
}

// REDUCE-LABEL: @negate_between_transposes
// REDUCE-NEXT: dense<5> : tensor<1xi8>
// REDUCE-NEXT: tosa.negate %arg0, %0, %0 : (tensor<2x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
// REDUCE-NEXT: return
func.func @negate_between_transposes(%x: tensor<2x3xi8>) -> tensor<2x3xi8> {
  %zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  %1 = tosa.negate %0, %zp, %zp : (tensor<3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3x2xi8>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x2xi8>) -> tensor<2x3xi8>
  return %2 : tensor<2x3xi8>
}

// CANON-LABEL: @table_of_dynamic_input
// CANON-NEXT: tosa.table {{.*}} -> tensor<4xi8>
func.func @table_of_dynamic_input(%x: tensor<?xi8>, %table: tensor<256xi8>) -> tensor<4xi8> {
  %0 = tosa.table %x, %table : (tensor<?xi8>, tensor<256xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

{-# dialect_resources: { builtin: { three: "0x0400000000004040" } } #-}
