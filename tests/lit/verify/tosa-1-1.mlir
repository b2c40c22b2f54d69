// RUN: tosa-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<40xf32>) {
  // expected-error@+1 {{needs rows of whole blocks of 32, not of 40}}
  %0 = tosa.cast %x : (tensor<40xf32>) -> tensor<40x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>
  return
}

// -----

func.func @main(%x: tensor<32xi8>) {
  // expected-error@+1 {{only to and from floats}}
  %0 = tosa.cast %x : (tensor<32xi8>) -> tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>
  return
}

// -----

func.func @main(%x: tensor<32x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>) {
  // expected-error@+1 {{must keep the last axis}}
  %0 = tosa.transpose %x perms([1, 0]) : (tensor<32x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>) -> tensor<32x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>
  return
}

// -----

func.func @main(%x: tensor<64x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>) {
  %s = tosa.const_shape values(dense<16> : tensor<1xindex>) : () -> !tosa.shape<1>
  %n = tosa.const_shape values(dense<32> : tensor<1xindex>) : () -> !tosa.shape<1>
  // expected-error@+1 {{must be at the start of a block}}
  %0 = tosa.slice %x, %s, %n : (tensor<64x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>
  return
}

// -----

func.func @main() {
  // expected-error@+1 {{has 1 scales for 2 blocks}}
  %0 = tosa.const values(dense<tensor<64x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN, {1.0}>> : 1.0 : f4E2M1FN>) : () -> tensor<64x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>
  return
}

// -----

func.func @main(%x: tensor<32xf32>) {
  // expected-error@+1 {{the values of a block cannot have the type 'f16'}}
  %0 = tosa.cast %x : (tensor<32xf32>) -> tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f16>>
  return
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %z: tensor<1xf32>) {
  // expected-error@+1 {{has 3 as its depth}}
  %0 = tosa.matmul_t %a, %b, %z, %z : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @main(%x: tensor<1x4x2xf32>, %i: tensor<1x2xi32>) {
  %n = tosa.const values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  // expected-error@+1 {{'row_count' is 0, but must be positive}}
  %0 = tosa.row_gather %x, %i, %n : (tensor<1x4x2xf32>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @main(%x: tensor<1x4x4x1xf32>) {
  %k = tosa.const_shape values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %p = tosa.const_shape values(dense<0> : tensor<4xindex>) : () -> !tosa.shape<4>
  // expected-error@+1 {{'kernel' is [0, 0], but cannot be below 1}}
  %0 = tosa.max_pool2d_adaptive %x, %k, %k, %p : (tensor<1x4x4x1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<*xf32>
  return
}
