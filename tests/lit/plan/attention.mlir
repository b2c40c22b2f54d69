// Attention is one step, which reads and writes its operands in place.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// The scores would take 128 MiB.
// CHECK-LABEL: plan "long_sequence" arena_bytes={{[0-9][0-9][0-9][0-9][0-9][0-9][0-9]}} {
// CHECK: 0: f32_attention query_scale=1.0 score_ops=[] safe_softmax=false
// CHECK-NEXT: queries {{.*}} shape=[2, 4096, 32] strides=[128, 256, 4]
// CHECK-NEXT: keys {{.*}} shape=[2, 4096, 32] strides=[128, 256, 4]
// CHECK-NEXT: values {{.*}} shape=[2, 4096, 32] strides=[128, 256, 4]
// CHECK-NEXT: output {{.*}} shape=[2, 4096, 32] strides=[128, 256, 4]
// CHECK-NOT: 1:
func.func @long_sequence(%q: tensor<4096x2x32xf32>, %k: tensor<4096x2x32xf32>, %v: tensor<4096x2x32xf32>)
    -> tensor<4096x2x32xf32> {
  %queries = tosa.transpose %q {perms = array<i32: 1, 0, 2>} : (tensor<4096x2x32xf32>) -> tensor<2x4096x32xf32>
  %keys = tosa.transpose %k {perms = array<i32: 1, 2, 0>} : (tensor<4096x2x32xf32>) -> tensor<2x32x4096xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %scores = tosa.matmul %queries, %keys, %zero, %zero
    : (tensor<2x4096x32xf32>, tensor<2x32x4096xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4096x4096xf32>
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (tensor<2x4096x4096xf32>) -> tensor<2x4096x1xf32>
  %shifted = tosa.sub %scores, %max : (tensor<2x4096x4096xf32>, tensor<2x4096x1xf32>) -> tensor<2x4096x4096xf32>
  %weights = tosa.exp %shifted : (tensor<2x4096x4096xf32>) -> tensor<2x4096x4096xf32>
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (tensor<2x4096x4096xf32>) -> tensor<2x4096x1xf32>
  %factor = tosa.reciprocal %sum : (tensor<2x4096x1xf32>) -> tensor<2x4096x1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %probabilities = tosa.mul %weights, %factor, %shift
    : (tensor<2x4096x4096xf32>, tensor<2x4096x1xf32>, tensor<1xi8>) -> tensor<2x4096x4096xf32>
  %values = tosa.transpose %v {perms = array<i32: 1, 0, 2>} : (tensor<4096x2x32xf32>) -> tensor<2x4096x32xf32>
  %heads = tosa.matmul %probabilities, %values, %zero, %zero
    : (tensor<2x4096x4096xf32>, tensor<2x4096x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4096x32xf32>
  %result = tosa.transpose %heads {perms = array<i32: 1, 0, 2>} : (tensor<2x4096x32xf32>) -> tensor<4096x2x32xf32>
  return %result : tensor<4096x2x32xf32>
}

// -----

// The three heads that share keys and values become the queries of one head. Nothing is repeated.
// CHECK-LABEL: plan "grouped_heads"
// CHECK: 0: f32_attention query_scale=0.25 score_ops=[add] safe_softmax=true
// CHECK-NEXT: queries {{.*}} shape=[2, 2, 3, 16] strides=[384, 192, 64, 4]
// CHECK-NEXT: keys {{.*}} shape=[2, 2, 40, 16] strides=[5120, 2560, 64, 4]
// CHECK-NEXT: values {{.*}} shape=[2, 2, 40, 16] strides=[5120, 2560, 64, 4]
// CHECK-NEXT: mask {{.*}} shape=[2, 2, 3, 40] strides=[160, 0, 0, 4] element_size=4 overread=32
// CHECK-NEXT: output
// CHECK-NOT: 1:
func.func @grouped_heads(%q: tensor<2x6x1x16xf32>, %k: tensor<2x2x1x40x16xf32>, %v: tensor<2x2x1x40x16xf32>, %mask: tensor<2x1x1x40xf32>)
    -> tensor<2x1x6x16xf32> {
  %k_repeated_multiples = tosa.const_shape {values = dense<[1, 1, 3, 1, 1]> : tensor<5xindex>} : () -> !tosa.shape<5>
  %k_repeated = tosa.tile %k, %k_repeated_multiples : (tensor<2x2x1x40x16xf32>, !tosa.shape<5>) -> tensor<2x2x3x40x16xf32>
  %keys_shape = tosa.const_shape {values = dense<[12, 40, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %keys = tosa.reshape %k_repeated, %keys_shape : (tensor<2x2x3x40x16xf32>, !tosa.shape<3>) -> tensor<12x40x16xf32>
  %v_repeated_multiples = tosa.const_shape {values = dense<[1, 1, 3, 1, 1]> : tensor<5xindex>} : () -> !tosa.shape<5>
  %v_repeated = tosa.tile %v, %v_repeated_multiples : (tensor<2x2x1x40x16xf32>, !tosa.shape<5>) -> tensor<2x2x3x40x16xf32>
  %values_shape = tosa.const_shape {values = dense<[12, 40, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %values = tosa.reshape %v_repeated, %values_shape : (tensor<2x2x3x40x16xf32>, !tosa.shape<3>) -> tensor<12x40x16xf32>
  %transposed_keys = tosa.transpose %keys {perms = array<i32: 0, 2, 1>} : (tensor<12x40x16xf32>) -> tensor<12x16x40xf32>
  %scale = arith.constant dense<0.25> : tensor<1x1x1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %scaled_keys = tosa.mul %transposed_keys, %scale, %shift
    : (tensor<12x16x40xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<12x16x40xf32>
  %queries_shape = tosa.const_shape {values = dense<[12, 1, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %queries = tosa.reshape %q, %queries_shape : (tensor<2x6x1x16xf32>, !tosa.shape<3>) -> tensor<12x1x16xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %products = tosa.matmul %queries, %scaled_keys, %zero, %zero
    : (tensor<12x1x16xf32>, tensor<12x16x40xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<12x1x40xf32>
  %scores_shape = tosa.const_shape {values = dense<[2, 6, 1, 40]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %scores = tosa.reshape %products, %scores_shape : (tensor<12x1x40xf32>, !tosa.shape<4>) -> tensor<2x6x1x40xf32>
  %masked = tosa.add %scores, %mask : (tensor<2x6x1x40xf32>, tensor<2x1x1x40xf32>) -> tensor<2x6x1x40xf32>
  %max = tosa.reduce_max %masked {axis = 3 : i32} : (tensor<2x6x1x40xf32>) -> tensor<2x6x1x1xf32>
  %shifted = tosa.sub %masked, %max : (tensor<2x6x1x40xf32>, tensor<2x6x1x1xf32>) -> tensor<2x6x1x40xf32>
  %weights = tosa.exp %shifted : (tensor<2x6x1x40xf32>) -> tensor<2x6x1x40xf32>
  %sum = tosa.reduce_sum %weights {axis = 3 : i32} : (tensor<2x6x1x40xf32>) -> tensor<2x6x1x1xf32>
  %factor = tosa.reciprocal %sum : (tensor<2x6x1x1xf32>) -> tensor<2x6x1x1xf32>
  %probabilities = tosa.mul %weights, %factor, %shift
    : (tensor<2x6x1x40xf32>, tensor<2x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x1x40xf32>
  %hidden = arith.constant dense<0xFF800000> : tensor<1x1x1x1xf32>
  %is_masked = tosa.equal %masked, %hidden : (tensor<2x6x1x40xf32>, tensor<1x1x1x1xf32>) -> tensor<2x6x1x40xi1>
  %is_row_masked = tosa.reduce_all %is_masked {axis = 3 : i32} : (tensor<2x6x1x40xi1>) -> tensor<2x6x1x1xi1>
  %zeros = arith.constant dense<0.0> : tensor<1x1x1x1xf32>
  %safe = tosa.select %is_row_masked, %zeros, %probabilities
    : (tensor<2x6x1x1xi1>, tensor<1x1x1x1xf32>, tensor<2x6x1x40xf32>) -> tensor<2x6x1x40xf32>
  %rows_shape = tosa.const_shape {values = dense<[12, 1, 40]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %rows = tosa.reshape %safe, %rows_shape : (tensor<2x6x1x40xf32>, !tosa.shape<3>) -> tensor<12x1x40xf32>
  %sums = tosa.matmul %rows, %values, %zero, %zero
    : (tensor<12x1x40xf32>, tensor<12x40x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<12x1x16xf32>
  %heads_shape = tosa.const_shape {values = dense<[2, 6, 1, 16]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %heads = tosa.reshape %sums, %heads_shape : (tensor<12x1x16xf32>, !tosa.shape<4>) -> tensor<2x6x1x16xf32>
  %result = tosa.transpose %heads {perms = array<i32: 0, 2, 1, 3>} : (tensor<2x6x1x16xf32>) -> tensor<2x1x6x16xf32>
  return %result : tensor<2x1x6x16xf32>
}

// -----

// CHECK-LABEL: plan "ops_on_scores"
// CHECK: 0: normalize_bools
// CHECK: 1: f32_attention {{.*}} score_ops=[scale(0.125), tanh, scale(30.0), add, fill(-1000000000.0 if false)]
// CHECK: keys {{.*}} shape=[2, 20, 50] strides=[4000, 200, 4] element_size=4 overread=56
// CHECK: mask {{.*}} strides=[6000, 200, 4] element_size=4 overread=56
// CHECK-NEXT: mask {{.*}} strides=[0, 0, 1] element_size=1 overread=62
// CHECK-NOT: 2:
func.func @ops_on_scores(%q: tensor<2x30x20xf32>, %k: tensor<2x20x50xf32>, %v: tensor<2x50x24xf32>, %bias: tensor<2x30x50xf32>, %is_visible: tensor<1x1x50xi1>)
    -> tensor<2x30x24xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %scores = tosa.matmul %q, %k, %zero, %zero
    : (tensor<2x30x20xf32>, tensor<2x20x50xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x30x50xf32>
  %scale = arith.constant dense<0.125> : tensor<1x1x1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %scaled = tosa.mul %scores, %scale, %shift : (tensor<2x30x50xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x30x50xf32>
  %unit = tosa.tanh %scaled : (tensor<2x30x50xf32>) -> tensor<2x30x50xf32>
  %cap = arith.constant dense<30.0> : tensor<1x1x1xf32>
  %capped = tosa.mul %unit, %cap, %shift : (tensor<2x30x50xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x30x50xf32>
  %biased = tosa.add %capped, %bias : (tensor<2x30x50xf32>, tensor<2x30x50xf32>) -> tensor<2x30x50xf32>
  %hidden = arith.constant dense<-1.0e9> : tensor<1x1x1xf32>
  %masked = tosa.select %is_visible, %biased, %hidden
    : (tensor<1x1x50xi1>, tensor<2x30x50xf32>, tensor<1x1x1xf32>) -> tensor<2x30x50xf32>
  %max = tosa.reduce_max %masked {axis = 2 : i32} : (tensor<2x30x50xf32>) -> tensor<2x30x1xf32>
  %shifted = tosa.sub %masked, %max : (tensor<2x30x50xf32>, tensor<2x30x1xf32>) -> tensor<2x30x50xf32>
  %weights = tosa.exp %shifted : (tensor<2x30x50xf32>) -> tensor<2x30x50xf32>
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (tensor<2x30x50xf32>) -> tensor<2x30x1xf32>
  %factor = tosa.reciprocal %sum : (tensor<2x30x1xf32>) -> tensor<2x30x1xf32>
  %probabilities = tosa.mul %weights, %factor, %shift
    : (tensor<2x30x50xf32>, tensor<2x30x1xf32>, tensor<1xi8>) -> tensor<2x30x50xf32>
  %result = tosa.matmul %probabilities, %v, %zero, %zero
    : (tensor<2x30x50xf32>, tensor<2x50x24xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x30x24xf32>
  return %result : tensor<2x30x24xf32>
}
