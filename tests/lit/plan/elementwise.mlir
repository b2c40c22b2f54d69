// Fusion of elementwise ops and reductions.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// A chain is one step, which reads a broadcast operand with a stride of 0.
// CHECK-LABEL: plan "chain"
// CHECK: 0: elementwise {{.*}} // add+abs+tanh
// CHECK-NEXT: input {{.*}} strides=[128, 4]
// CHECK-NEXT: input {{.*}} strides=[0, 4]
// CHECK-NOT: 1:
func.func @chain(%x: tensor<8x32xf32>, %row: tensor<1x32xf32>) -> tensor<8x32xf32> {
  %sum = tosa.add %x, %row : (tensor<8x32xf32>, tensor<1x32xf32>) -> tensor<8x32xf32>
  %magnitude = tosa.abs %sum : (tensor<8x32xf32>) -> tensor<8x32xf32>
  %y = tosa.tanh %magnitude : (tensor<8x32xf32>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}

// -----

// Reductions along the last axis fuse with their users.
// CHECK-LABEL: plan "softmax"
// CHECK: 0: elementwise {{.*}} // reduce_max+sub+exp+reduce_sum
// CHECK-NOT: 1:
func.func @softmax(%x: tensor<8x32xf32>) -> tensor<8x32xf32> {
  %no_shift = arith.constant dense<0> : tensor<1xi8>
  %max = tosa.reduce_max %x {axis = 1 : i32} : (tensor<8x32xf32>) -> tensor<8x1xf32>
  %shifted = tosa.sub %x, %max : (tensor<8x32xf32>, tensor<8x1xf32>) -> tensor<8x32xf32>
  %exp = tosa.exp %shifted : (tensor<8x32xf32>) -> tensor<8x32xf32>
  %sum = tosa.reduce_sum %exp {axis = 1 : i32} : (tensor<8x32xf32>) -> tensor<8x1xf32>
  %inverse = tosa.reciprocal %sum : (tensor<8x1xf32>) -> tensor<8x1xf32>
  %y = tosa.mul %exp, %inverse, %no_shift : (tensor<8x32xf32>, tensor<8x1xf32>, tensor<1xi8>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}

// -----

// A reduction across rows ends its group.
// CHECK-LABEL: plan "reduce_across_rows"
// CHECK: 0: elementwise {{.*}} // abs+reduce_sum
// CHECK: 1: elementwise {{.*}} // sub
func.func @reduce_across_rows(%x: tensor<8x32xf32>) -> tensor<8x32xf32> {
  %magnitude = tosa.abs %x : (tensor<8x32xf32>) -> tensor<8x32xf32>
  %sum = tosa.reduce_sum %magnitude {axis = 0 : i32} : (tensor<8x32xf32>) -> tensor<1x32xf32>
  %y = tosa.sub %x, %sum : (tensor<8x32xf32>, tensor<1x32xf32>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}

// -----

// A chain of functions of one int8 value is a lookup table.
// CHECK-LABEL: plan "lookup_table"
// CHECK: 0: elementwise {{.*}} code=[LookupU8] {{.*}} // cast+exp+cast
// CHECK-NOT: 1:
func.func @lookup_table(%x: tensor<256xi8>) -> tensor<256xi8> {
  %float = tosa.cast %x : (tensor<256xi8>) -> tensor<256xf32>
  %exp = tosa.exp %float : (tensor<256xf32>) -> tensor<256xf32>
  %y = tosa.cast %exp : (tensor<256xf32>) -> tensor<256xi8>
  return %y : tensor<256xi8>
}

// -----

// An int8 addition and its three rescales are one operation.
// CHECK-LABEL: plan "quantized_add"
// CHECK: 0: elementwise {{.*}} code=[QuantizedAdd] {{.*}} // qs8 rescale+rescale+add+rescale
// CHECK-NOT: 1:
func.func @quantized_add(%a: tensor<256xi8>, %b: tensor<256xi8>) -> tensor<256xi8> {
  %multiplier = arith.constant dense<1073741824> : tensor<1xi32>
  %input_shift = arith.constant dense<10> : tensor<1xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %zero_i32 = arith.constant dense<0> : tensor<1xi32>
  %output_shift = arith.constant dense<51> : tensor<1xi8>
  %wide_a = tosa.rescale %a, %multiplier, %input_shift, %zero, %zero_i32 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<256xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<256xi32>
  %wide_b = tosa.rescale %b, %multiplier, %input_shift, %zero, %zero_i32 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<256xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<256xi32>
  %sum = tosa.add %wide_a, %wide_b : (tensor<256xi32>, tensor<256xi32>) -> tensor<256xi32>
  %y = tosa.rescale %sum, %multiplier, %output_shift, %zero_i32, %zero {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<256xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<256xi8>
  return %y : tensor<256xi8>
}

// -----

// Scalars that are compared with constant thresholds are gathered into a vector, and searched together.
// CHECK-LABEL: plan "bucketize"
// CHECK: 0: concat_scalars
// CHECK: 1: bucketize thresholds=3
// CHECK-NEXT: input {{.*}} shape=[4]
// CHECK-NOT: {{elementwise|copy}}
func.func @bucketize(%a: tensor<1xf32>, %b: tensor<1xf32>, %c: tensor<1xf32>, %d: tensor<1xf32>) -> tensor<4xi32> {
  %thresholds = arith.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %a_above = tosa.greater %a, %thresholds : (tensor<1xf32>, tensor<3xf32>) -> tensor<3xi1>
  %a_ones = tosa.cast %a_above : (tensor<3xi1>) -> tensor<3xi32>
  %a_bucket = tosa.reduce_sum %a_ones {axis = 0 : i32} : (tensor<3xi32>) -> tensor<1xi32>
  %b_above = tosa.greater %b, %thresholds : (tensor<1xf32>, tensor<3xf32>) -> tensor<3xi1>
  %b_ones = tosa.cast %b_above : (tensor<3xi1>) -> tensor<3xi32>
  %b_bucket = tosa.reduce_sum %b_ones {axis = 0 : i32} : (tensor<3xi32>) -> tensor<1xi32>
  %c_above = tosa.greater %c, %thresholds : (tensor<1xf32>, tensor<3xf32>) -> tensor<3xi1>
  %c_ones = tosa.cast %c_above : (tensor<3xi1>) -> tensor<3xi32>
  %c_bucket = tosa.reduce_sum %c_ones {axis = 0 : i32} : (tensor<3xi32>) -> tensor<1xi32>
  %d_above = tosa.greater %d, %thresholds : (tensor<1xf32>, tensor<3xf32>) -> tensor<3xi1>
  %d_ones = tosa.cast %d_above : (tensor<3xi1>) -> tensor<3xi32>
  %d_bucket = tosa.reduce_sum %d_ones {axis = 0 : i32} : (tensor<3xi32>) -> tensor<1xi32>
  %y = tosa.concat %a_bucket, %b_bucket, %c_bucket, %d_bucket {axis = 0 : i32}
    : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
