// RUN: tosa-opt %s --split-input-file | FileCheck %s

// Syntax from between releases: properties with an `i32` shift, enumerations as strings, zero points as
// separate attributes, and the dictionary that preceded `#tosa.matmul_quant`.
// CHECK-LABEL: @between
// CHECK: %[[SHIFT:.*]] = "tosa.const"() <{values = dense<3> : tensor<1xi8>}>
// CHECK: tosa.mul %arg0, %arg0, %[[SHIFT]] :
// CHECK: tosa.maximum %arg0, %arg0 {nan_mode = IGNORE}
// CHECK: %[[IN:.*]] = "tosa.const"() <{values = dense<-1> : tensor<1xi8>}>
// CHECK: %[[OUT:.*]] = "tosa.const"() <{values = dense<2> : tensor<1xi8>}>
// CHECK: tosa.negate %arg1, %[[IN]], %[[OUT]] :
// CHECK: %[[A:.*]] = "tosa.const"() <{values = dense<4> : tensor<1xi8>}>
// CHECK: %[[B:.*]] = "tosa.const"() <{values = dense<5> : tensor<1xi8>}>
// CHECK: tosa.matmul %arg1, %arg1, %[[A]], %[[B]] :
// CHECK: tosa.const_shape {values = dense<[1, 2]>
func.func @between(%a: tensor<2xi32>, %b: tensor<1x2x2xi8>) {
  %0 = "tosa.mul"(%a, %a) <{shift = 3 : i32}> : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %1 = tosa.maximum %a, %a {nan_mode = "IGNORE"} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %2 = tosa.negate %b {input1_zp = -1 : i32, output_zp = 2 : i32} : (tensor<1x2x2xi8>) -> tensor<1x2x2xi8>
  %3 = "tosa.matmul"(%b, %b) {quantization_info = {a_zp = 4 : i32, b_zp = 5 : i32}} : (tensor<1x2x2xi8>, tensor<1x2x2xi8>) -> tensor<1x2x2xi32>
  %4 = tosa.const_shape {value = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  return
}

// -----

// An f16 op without `acc_type` gets the wider accumulator type.
// CHECK-LABEL: @accumulator
// CHECK: tosa.avg_pool2d {{.*}} {acc_type = f32,
func.func @accumulator(%a: tensor<1x2x2x1xf16>) {
  %0 = "tosa.avg_pool2d"(%a) {kernel = [2, 2], pad = [0, 0, 0, 0], stride = [1, 1]} : (tensor<1x2x2x1xf16>) -> tensor<1x1x1x1xf16>
  return
}

// -----

// A static result shape determines the sign of `out_pad`, regardless of the attribute's syntax.
// CHECK-LABEL: @out_pad
// CHECK: out_pad = array<i64: -1, -1, -1, -1>{{.*}} -> tensor<1x7x7x1xf32>
// CHECK: out_pad = array<i64: 1, 1, 1, 1>{{.*}} -> tensor<1x11x11x1xf32>
func.func @out_pad(%a: tensor<1x4x4x1xf32>, %w: tensor<1x3x3x1xf32>, %b: tensor<1xf32>) {
  %0 = "tosa.transpose_conv2d"(%a, %w, %b) {out_pad = array<i64: 1, 1, 1, 1>, out_shape = array<i64: -1, -1, -1, -1>, stride = array<i64: 2, 2>} : (tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x7x7x1xf32>
  %1 = "tosa.transpose_conv2d"(%a, %w, %b) {out_pad = [1, 1, 1, 1], out_shape = [-1, -1, -1, -1], stride = [2, 2]} : (tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x11x11x1xf32>
  return
}

// -----

// Ops that older releases did not verify. The unused padding constant is erased.
// CHECK-LABEL: @lenient
// CHECK-NEXT: "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
// CHECK-NEXT: tosa.const_shape {values = dense<[0, 2]>
// CHECK: %[[PADDED:.*]] = tosa.pad {{.*}} -> tensor<5xf32>
// CHECK: %[[START:.*]] = tosa.const_shape {values = dense<1>
// CHECK: tosa.slice %[[PADDED]], %[[START]], {{.*}} -> tensor<4xf32>
// CHECK: %[[SUM:.*]] = tosa.reduce_sum {{.*}} -> tensor<1xf32>
// CHECK: tosa.reshape %[[SUM]], {{.*}} -> tensor<f32>
// CHECK: tosa.identity
// CHECK: dense_resource<__elided__> : tensor<8xf32>
func.func @lenient(%a: tensor<3xf32>) {
  %0 = "tosa.const"() {value = dense<[[1, 2]]> : tensor<1x2xi32>} : () -> tensor<2xi8>
  %p = arith.constant dense<[[-1, 2]]> : tensor<1x2xi32>
  %1 = "tosa.pad"(%a, %p) : (tensor<3xf32>, tensor<1x2xi32>) -> tensor<4xf32>
  %2 = "tosa.reduce_sum"(%a) {axis = 0 : i64} : (tensor<3xf32>) -> tensor<f32>
  %3 = tosa.reduce_max %2 {axis = 0 : i32} : (tensor<f32>) -> tensor<f32>
  %4 = "tosa.const"() {value = opaque<"elided_large_const", "0xDEADBEEF"> : tensor<8xf32>} : () -> tensor<8xf32>
  return
}

// -----

// CHECK: tosa.variable @state = dense<0.000000e+00> : tensor<2xf32>
// CHECK-NEXT: @structure
// CHECK-NEXT: tosa.variable_read @state
// CHECK-NEXT: tosa.cond_if %arg0 : tensor<i1> -> tensor<2xf32> {
// CHECK: tosa.custom {{.*}} {domain_name = "lab", implementation_attrs = "", operator_name = "blend"}
// CHECK: tosa.variable_write @state
func.func @structure(%c: tensor<i1>) {
  tosa.variable @state = dense<0.0> : tensor<2xf32>
  %0 = tosa.variable.read @state : tensor<2xf32>
  %1 = tosa.cond_if %c -> (tensor<2xf32>) {
    %2 = "tosa.custom"(%0) {identifier = "blend", config = "lab"} : (tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %2 : tensor<2xf32>
  } else {
    tosa.yield %0 : tensor<2xf32>
  }
  tosa.variable.write @state, %1 : tensor<2xf32>
  return
}

// -----

// CHECK-LABEL: @quantized_padding
// CHECK: "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1x!quant.uniform<i8:f32, 5.000000e-01:3>>
// CHECK: tosa.concat {{.*}} {axis = 0 : i32}
!pixel = !quant.uniform<i8:f32, 0.5:3>
func.func @quantized_padding(%a: tensor<2x!pixel>) {
  %p = "tosa.const"() {value = dense<[[1, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %0 = "tosa.pad"(%a, %p) {quantization_info = #tosa.pad_quant<input_zp = 3>} : (tensor<2x!pixel>, tensor<1x2xi32>) -> tensor<4x!pixel>
  %1 = "tosa.concat"(%a, %a) {axis = -1 : i64} : (tensor<2x!pixel>, tensor<2x!pixel>) -> tensor<4x!pixel>
  return
}

// -----

// CHECK-LABEL: @branch_arguments
// CHECK-NEXT: tosa.cond_if %arg0 (%arg2 = %arg1)
func.func @branch_arguments(%c: tensor<i1>, %a: tensor<2xf32>) {
  %0 = "tosa.cond_if"(%c, %a) ({
    "tosa.yield"(%a) : (tensor<2xf32>) -> ()
  }, {
  ^bb0(%unused: tensor<2xf32>, %too: tensor<i1>):
    "tosa.yield"(%a) : (tensor<2xf32>) -> ()
  }) : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// A pool that LLVM 22 rejects is upgraded even in a file without old syntax. A valid pool is unchanged.
// CHECK-LABEL: @pools_without_old_syntax
// CHECK: %[[CUT:.*]] = tosa.slice %arg0
// CHECK-NEXT: tosa.max_pool2d %[[CUT]]
// CHECK-NEXT: tosa.max_pool2d %arg0
func.func @pools_without_old_syntax(%a: tensor<1x5x2x1xf32>) {
  %0 = tosa.max_pool2d %a {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x5x2x1xf32>) -> tensor<1x2x1x1xf32>
  %1 = tosa.max_pool2d %a {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x5x2x1xf32>) -> tensor<*xf32>
  return
}
