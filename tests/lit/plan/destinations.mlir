// A producer writes its result at the address, and in the encoding, that its consumer needs.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// Each operand is written into its part of the result.
// CHECK-LABEL: plan "concat"
// CHECK: output "output_0": 8x32xf32 [[Y:%[0-9]+]]@
// CHECK-NEXT: 0: elementwise {{.*}} // abs
// CHECK: output [[Y]]@{{.*}} offset=0 shape=[8, 16] strides=[128, 4]
// CHECK-NEXT: 1: elementwise {{.*}} // exp
// CHECK: output [[Y]]@{{.*}} offset=64 shape=[8, 16] strides=[128, 4]
// CHECK-NOT: 2:
func.func @concat(%x: tensor<8x16xf32>) -> tensor<8x32xf32> {
  %left = tosa.abs %x : (tensor<8x16xf32>) -> tensor<8x16xf32>
  %right = tosa.exp %x : (tensor<8x16xf32>) -> tensor<8x16xf32>
  %y = tosa.concat %left, %right {axis = 1 : i32} : (tensor<8x16xf32>, tensor<8x16xf32>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}

// -----

// An input has its own buffer, so only that operand is copied.
// CHECK-LABEL: plan "concat_of_input"
// CHECK: output "output_0": 8x32xf32 [[Y:%[0-9]+]]@
// CHECK-NEXT: 0: elementwise {{.*}} // abs
// CHECK: output [[Y]]@{{.*}} offset=0
// CHECK-NEXT: 1: strided_copy
// CHECK: output [[Y]]@{{.*}} offset=64
// CHECK-NOT: 2:
func.func @concat_of_input(%x: tensor<8x16xf32>) -> tensor<8x32xf32> {
  %left = tosa.abs %x : (tensor<8x16xf32>) -> tensor<8x16xf32>
  %y = tosa.concat %left, %x {axis = 1 : i32} : (tensor<8x16xf32>, tensor<8x16xf32>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}

// -----

// The producer writes the interior of the padded buffer, and only the border is filled.
// CHECK-LABEL: plan "padding"
// CHECK: 0: elementwise {{.*}} // abs
// CHECK: output [[PADDED:%[0-9]+]]@{{.*}} offset=576
// CHECK-NEXT: 1: pad_fill pattern=0xff800000
// CHECK-NEXT: output [[PADDED]]@
// CHECK-NEXT: 2: f32_maxpool
// CHECK-NEXT: input [[PADDED]]@{{.*}} shape=[8, 8, 16]
func.func @padding(%x: tensor<1x6x6x16xf32>) -> tensor<1x6x6x16xf32> {
  %magnitude = tosa.abs %x : (tensor<1x6x6x16xf32>) -> tensor<1x6x6x16xf32>
  %y = tosa.max_pool2d %magnitude {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x6x6x16xf32>) -> tensor<1x6x6x16xf32>
  return %y : tensor<1x6x6x16xf32>
}

// -----

// An input is copied into the padded buffer.
// CHECK-LABEL: plan "padding_of_input"
// CHECK: 0: strided_copy
// CHECK: output [[PADDED:%[0-9]+]]@{{.*}} offset=576
// CHECK-NEXT: 1: pad_fill
// CHECK-NEXT: output [[PADDED]]@
// CHECK-NEXT: 2: f32_maxpool
// CHECK-NEXT: input [[PADDED]]@
func.func @padding_of_input(%x: tensor<1x6x6x16xf32>) -> tensor<1x6x6x16xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x6x6x16xf32>) -> tensor<1x6x6x16xf32>
  return %y : tensor<1x6x6x16xf32>
}

// -----

// An int8 tensor between two GEMMs stays in the offset-u8 encoding. Inputs and outputs are signed.
// CHECK-LABEL: plan "offset_u8"
// CHECK: 0: strided_copy
// CHECK: output {{.*}} offset_u8
// CHECK-NEXT: 1: u8s8_igemm
// CHECK: output [[HIDDEN:%[0-9]+]]@{{.*}} offset_u8
// CHECK-NEXT: 2: u8s8_igemm
// CHECK-NEXT: input [[HIDDEN]]@{{.*}} offset_u8
// CHECK-NOT: offset_u8
// CHECK-NOT: 3:
func.func @offset_u8(%x: tensor<1x8x64xi8>) -> tensor<1x8x64xi8> {
  %weights = arith.constant dense<3> : tensor<1x64x64xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %multiplier = arith.constant dense<1073741824> : tensor<1xi32>
  %shift = arith.constant dense<38> : tensor<1xi8>
  %zero_i32 = arith.constant dense<0> : tensor<1xi32>
  %acc0 = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x64xi8>, tensor<1x64x64xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x64xi32>
  %hidden = tosa.rescale %acc0, %multiplier, %shift, %zero_i32, %zero {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x8x64xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x64xi8>
  %acc1 = tosa.matmul %hidden, %weights, %zero, %zero
    : (tensor<1x8x64xi8>, tensor<1x64x64xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x64xi32>
  %y = tosa.rescale %acc1, %multiplier, %shift, %zero_i32, %zero {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x8x64xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x64xi8>
  return %y : tensor<1x8x64xi8>
}

// -----

// A sequence that is padded with its channels first is stored as the next window op reads it.
// CHECK-LABEL: plan "channels_first_pad"
// CHECK: 0: elementwise
// CHECK: 1: pad_fill
// CHECK: 2: f32_maxpool
func.func @channels_first_pad(%x: tensor<1x40x32xf32>) -> tensor<1x1x41x32xf32> {
  %one = arith.constant dense<1.0> : tensor<1xf32>
  %amounts = tosa.const_shape {values = dense<[0, 0, 0, 0, 2, 0]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %shape = tosa.const_shape {values = dense<[1, 32, 1, 42]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %tanh = tosa.tanh %x : (tensor<1x40x32xf32>) -> tensor<1x40x32xf32>
  %planes = tosa.transpose %tanh {perms = array<i32: 0, 2, 1>} : (tensor<1x40x32xf32>) -> tensor<1x32x40xf32>
  %padded = tosa.pad %planes, %amounts, %one : (tensor<1x32x40xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<1x32x42xf32>
  %rows = tosa.reshape %padded, %shape : (tensor<1x32x42xf32>, !tosa.shape<4>) -> tensor<1x32x1x42xf32>
  %image = tosa.transpose %rows {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x32x1x42xf32>) -> tensor<1x1x42x32xf32>
  %y = tosa.max_pool2d %image {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x1x42x32xf32>) -> tensor<1x1x41x32xf32>
  return %y : tensor<1x1x41x32xf32>
}

// -----

// Upsampling by `tile` with the channels first copies whole pixels.
// CHECK-LABEL: plan "channels_first_tile"
// CHECK: 0: strided_copy
// CHECK: 1: f32_maxpool
func.func @channels_first_tile(%x: tensor<1x8x8x32xf32>) -> tensor<1x16x15x32xf32> {
  %split = tosa.const_shape {values = dense<[1, 32, 8, 1, 8, 1]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %multiples = tosa.const_shape {values = dense<[1, 1, 1, 2, 1, 2]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %merged = tosa.const_shape {values = dense<[1, 32, 16, 16]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %planes = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x8x8x32xf32>) -> tensor<1x32x8x8xf32>
  %pixels = tosa.reshape %planes, %split : (tensor<1x32x8x8xf32>, !tosa.shape<6>) -> tensor<1x32x8x1x8x1xf32>
  %tiled = tosa.tile %pixels, %multiples : (tensor<1x32x8x1x8x1xf32>, !tosa.shape<6>) -> tensor<1x32x8x2x8x2xf32>
  %rows = tosa.reshape %tiled, %merged : (tensor<1x32x8x2x8x2xf32>, !tosa.shape<4>) -> tensor<1x32x16x16xf32>
  %image = tosa.transpose %rows {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x32x16x16xf32>) -> tensor<1x16x16x32xf32>
  %y = tosa.max_pool2d %image {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x16x16x32xf32>) -> tensor<1x16x15x32xf32>
  return %y : tensor<1x16x15x32xf32>
}

// -----

// A concatenation with the channels first takes the order of the layer that reads it.
// CHECK-LABEL: plan "channels_first_concat"
// CHECK: 0: elementwise {{.*}} // abs
// CHECK: 1: {{.*}} // transpose
// CHECK: 2: {{.*}} // transpose
// CHECK: 3: f32_maxpool
// CHECK-NOT: 4:
func.func @channels_first_concat(%left: tensor<1x16x6x8xf32>, %second: tensor<1x16x6x8xf32>) -> tensor<1x4x6x32xf32> {
  %first = tosa.abs %left : (tensor<1x16x6x8xf32>) -> tensor<1x16x6x8xf32>
  %planes = tosa.concat %first, %second {axis = 1 : i32} : (tensor<1x16x6x8xf32>, tensor<1x16x6x8xf32>) -> tensor<1x32x6x8xf32>
  %pixels = tosa.transpose %planes {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x32x6x8xf32>) -> tensor<1x6x8x32xf32>
  %y = tosa.max_pool2d %pixels {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x6x8x32xf32>) -> tensor<1x4x6x32xf32>
  return %y : tensor<1x4x6x32xf32>
}
