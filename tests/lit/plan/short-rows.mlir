// Rows that are much shorter than a vector are rearranged to fill the vectors.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// Each copy keeps the bytes between its elements, and so declares its whole extent.
// CHECK-LABEL: plan "concat"
// CHECK: 0: shuffled_copy
// CHECK: output {{.*}} offset=0 shape=[12286] strides=[1]
// CHECK: 1: shuffled_copy
// CHECK: output {{.*}} offset=1 shape=[12287] strides=[1]
func.func @concat(%x: tensor<4096x1xi8>, %pairs: tensor<4096x2xi8>) -> tensor<4096x3xi8> {
  %y = tosa.concat %x, %pairs {axis = 1 : i32} : (tensor<4096x1xi8>, tensor<4096x2xi8>) -> tensor<4096x3xi8>
  return %y : tensor<4096x3xi8>
}

// -----

// The shuffles write zeros themselves.
// CHECK-LABEL: plan "zero_pad"
// CHECK: 0: shuffled_copy {{.*}}// pad
// CHECK-NOT: 1:
func.func @zero_pad(%x: tensor<4096x3xi8>) -> tensor<4096x4xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.pad %x, %amounts, %zero : (tensor<4096x3xi8>, !tosa.shape<4>, tensor<1xi8>) -> tensor<4096x4xi8>
  return %y : tensor<4096x4xi8>
}

// -----

// For any other value, the whole buffer is filled first.
// CHECK-LABEL: plan "pad"
// CHECK: 0: pad_fill
// CHECK: 1: shuffled_copy
func.func @pad(%x: tensor<4096x3xi8>) -> tensor<4096x4xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %value = arith.constant dense<7> : tensor<1xi8>
  %y = tosa.pad %x, %amounts, %value : (tensor<4096x3xi8>, !tosa.shape<4>, tensor<1xi8>) -> tensor<4096x4xi8>
  return %y : tensor<4096x4xi8>
}

// -----

// CHECK-LABEL: plan "reverse"
// CHECK: 0: shuffled_copy {{.*}}// reverse
func.func @reverse(%x: tensor<4096x3xi8>) -> tensor<4096x3xi8> {
  %y = tosa.reverse %x {axis = 1 : i32} : (tensor<4096x3xi8>) -> tensor<4096x3xi8>
  return %y : tensor<4096x3xi8>
}

// -----

// The row is repeated 256 times, so that 256 rows merge.
// CHECK-LABEL: plan "broadcast_row"
// CHECK: 1: elementwise
// CHECK: input {{.*}} shape=[16, 768] strides=[0, 4]
func.func @broadcast_row(%x: tensor<4096x3xf32>, %row: tensor<1x3xf32>) -> tensor<4096x3xf32> {
  %y = tosa.add %x, %row : (tensor<4096x3xf32>, tensor<1x3xf32>) -> tensor<4096x3xf32>
  return %y : tensor<4096x3xf32>
}

// -----

// More than four equal parts are stacked, and then interleaved by one copy.
// CHECK-LABEL: plan "stack"
// CHECK-COUNT-5: strided_copy
// CHECK: 5: {{.*}} // transpose
// CHECK-NOT: 6:
func.func @stack(%x: tensor<4096x1xi8>, %y: tensor<4096x1xi8>) -> tensor<4096x5xi8> {
  %z = tosa.concat %x, %y, %x, %y, %x {axis = 1 : i32}
    : (tensor<4096x1xi8>, tensor<4096x1xi8>, tensor<4096x1xi8>, tensor<4096x1xi8>, tensor<4096x1xi8>) -> tensor<4096x5xi8>
  return %z : tensor<4096x5xi8>
}

// -----

// Fewer are read where they are.
// CHECK-LABEL: plan "interleave"
// CHECK: 0: shuffled_copy {{.*}} // concat
// CHECK-NOT: 1:
func.func @interleave(%x: tensor<4096x1xi8>, %y: tensor<4096x1xi8>) -> tensor<4096x3xi8> {
  %z = tosa.concat %x, %y, %x {axis = 1 : i32} : (tensor<4096x1xi8>, tensor<4096x1xi8>, tensor<4096x1xi8>) -> tensor<4096x3xi8>
  return %z : tensor<4096x3xi8>
}

// -----

// Only the column is copied to the full size.
// CHECK-LABEL: plan "outer_sum"
// CHECK: 2: elementwise
// CHECK-NEXT: input {{.*}} shape=[16, 1024] strides=[4096, 4]
// CHECK-NEXT: input {{.*}} shape=[16, 1024] strides=[0, 4]
func.func @outer_sum(%column: tensor<4096x1xf32>, %row: tensor<1x4xf32>) -> tensor<4096x4xf32> {
  %y = tosa.add %column, %row : (tensor<4096x1xf32>, tensor<1x4xf32>) -> tensor<4096x4xf32>
  return %y : tensor<4096x4xf32>
}

// -----

// For a reduction that widens its operand, a short axis moves outermost.
// CHECK-LABEL: plan "widening_reduction"
// CHECK: 1: elementwise {{.*}}// reduce_sum
// CHECK-NEXT: input {{.*}} shape=[3, 4096] strides=[8192, 2]
func.func @widening_reduction(%x: tensor<4096x3xf16>) -> tensor<4096x1xf16> {
  %y = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<4096x3xf16>) -> tensor<4096x1xf16>
  return %y : tensor<4096x1xf16>
}

// -----

// Other reductions read 16 rows at once.
// CHECK-LABEL: plan "byte_reduction"
// CHECK: 0: elementwise {{.*}} code=[ShortExtremumOfInt8, ToI8]
func.func @byte_reduction(%x: tensor<4096x10xi8>) -> tensor<4096x1xi8> {
  %y = tosa.reduce_max %x {axis = 1 : i32} : (tensor<4096x10xi8>) -> tensor<4096x1xi8>
  return %y : tensor<4096x1xi8>
}

// -----

// CHECK-LABEL: plan "short_reduction"
// CHECK: 0: elementwise {{.*}} code=[ShortSumOfF32]
func.func @short_reduction(%x: tensor<4096x3xf32>) -> tensor<4096x1xf32> {
  %y = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<4096x3xf32>) -> tensor<4096x1xf32>
  return %y : tensor<4096x1xf32>
}

// -----

// The first stage takes 32 rows as one.
// CHECK-LABEL: plan "long_reduction"
// CHECK: 0: elementwise block={{[0-9]+}}x96 {{.*}}// reduce_sum
// CHECK: 1: elementwise block=32x3 {{.*}}// reduce_sum
func.func @long_reduction(%x: tensor<4096x3xf32>) -> tensor<1x3xf32> {
  %y = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<4096x3xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// The means of the groups are repeated for their channels, so that the groups merge into one row.
// CHECK-LABEL: plan "group_variance"
// CHECK: 1: elementwise block={{[0-9]+}}x32 code=[SubF32, DotOfF32]
func.func @group_variance(%x: tensor<64x8x4xf32>, %means: tensor<1x8x1xf32>) -> tensor<1x8x4xf32> {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %centered = tosa.sub %x, %means : (tensor<64x8x4xf32>, tensor<1x8x1xf32>) -> tensor<64x8x4xf32>
  %squares = tosa.mul %centered, %centered, %shift : (tensor<64x8x4xf32>, tensor<64x8x4xf32>, tensor<1xi8>) -> tensor<64x8x4xf32>
  %y = tosa.reduce_sum %squares {axis = 0 : i32} : (tensor<64x8x4xf32>) -> tensor<1x8x4xf32>
  return %y : tensor<1x8x4xf32>
}

// -----

// Blocks of 32 input rows stay in the cache until all their runs are copied.
// CHECK-LABEL: plan "blocked_copy"
// CHECK: 0: strided_copy
// CHECK-NEXT: input {{.*}} shape=[32, 16, 32]
func.func @blocked_copy(%x: tensor<1024x16x4xf32>) -> tensor<16x1024x4xf32> {
  %y = tosa.transpose %x {perms = array<i32: 1, 0, 2>} : (tensor<1024x16x4xf32>) -> tensor<16x1024x4xf32>
  return %y : tensor<16x1024x4xf32>
}

// -----

// CHECK-LABEL: plan "short_reverse"
// CHECK: 0: shuffled_copy
func.func @short_reverse(%x: tensor<256x17xi8>) -> tensor<256x17xi8> {
  %y = tosa.reverse %x {axis = 1 : i32} : (tensor<256x17xi8>) -> tensor<256x17xi8>
  return %y : tensor<256x17xi8>
}

// -----

// CHECK-LABEL: plan "short_argmax"
// CHECK: 0: transpose
// CHECK: 1: argmax
func.func @short_argmax(%x: tensor<256x33xf32>) -> tensor<256xi32> {
  %y = tosa.argmax %x {axis = 1 : i32} : (tensor<256x33xf32>) -> tensor<256xi32>
  return %y : tensor<256xi32>
}

// -----

// Eight planes are faster as tiles along their rows than as byte shuffles.
// CHECK-LABEL: plan "few_planes"
// CHECK: 0: zip_transpose
func.func @few_planes(%x: tensor<8x1024xi8>) -> tensor<1024x8xi8> {
  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<8x1024xi8>) -> tensor<1024x8xi8>
  return %y : tensor<1024x8xi8>
}

// -----

// A table lookup costs more than a copy, so each block of a narrow slice of channels is made dense first.
// CHECK-LABEL: plan "narrow_lookup"
// CHECK: 0: elementwise {{.*}} flat code=[Move8, LookupU8]
func.func @narrow_lookup(%x: tensor<512x48xi8>) -> tensor<512x16xi8> {
  %start = tosa.const_shape {values = dense<[0, 16]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[512, 16]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %table = arith.constant dense<"0x00010409101924314051647990a9c4e10526496e95bee91b4a7baee31f5893d0145598dd2972bd0f5eaf075cb3116cc92d8ef15bc2309b0d7ced65da56cf4fcc50d159de6af38315a43acd67039c3cd97d23c6701cc57527d68c44f9b57333f0b47a420cd3a1714317e8c09a76543416f5dbc3ad998777695d534b45413f3f41454b535d69778799adc3dbf5163454769ac0e8174371a1d30c427ab4f03373b5f9448cd62775c51c70c6237dd93c9c0367cd3aa41583f36ade59d150cc4fcf56da65ed7c0d9b30c25bf18e2dc96c11b35c07af5e0fbd7229dd985514d093581fe3ae7b4a1be9be956e492605e1c4a99079645140312419100904010001040910"> : tensor<256xi8>
  %part = tosa.slice %x, %start, %size : (tensor<512x48xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<512x16xi8>
  %y = tosa.table %part, %table : (tensor<512x16xi8>, tensor<256xi8>) -> tensor<512x16xi8>
  return %y : tensor<512x16xi8>
}

// -----

// The maxima are repeated in a register, so that the exponentials have no idle lanes.
// CHECK-LABEL: plan "flat_blocks"
// CHECK: 0: elementwise block={{[0-9]+}}x17 flat code=[ShortMaxOfF32, Broadcast32, ExpF32]
func.func @flat_blocks(%x: tensor<700x17xf32>) -> tensor<700x17xf32> {
  %max = tosa.reduce_max %x {axis = 1 : i32} : (tensor<700x17xf32>) -> tensor<700x1xf32>
  %centered = tosa.sub %x, %max : (tensor<700x17xf32>, tensor<700x1xf32>) -> tensor<700x17xf32>
  %y = tosa.exp %centered : (tensor<700x17xf32>) -> tensor<700x17xf32>
  return %y : tensor<700x17xf32>
}

// -----

// One row of 147 elements replaces each matrix.
// CHECK-LABEL: plan "small_matrices"
// CHECK: elementwise block={{[0-9]+}}x147
func.func @small_matrices(%x: tensor<56x16x1x21xf32>, %y: tensor<56x1x7x1xf32>) -> tensor<56x16x7x21xf32> {
  %sum = tosa.add %x, %y : (tensor<56x16x1x21xf32>, tensor<56x1x7x1xf32>) -> tensor<56x16x7x21xf32>
  return %sum : tensor<56x16x7x21xf32>
}
