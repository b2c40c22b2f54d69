// RUN: tosa-opt %s --tosa-infer-shapes | FileCheck %s

// CHECK-LABEL: @broadcast
func.func @broadcast(%a: tensor<?x1x?xf32>, %b: tensor<5x?x1xf32>, %row: tensor<7xf32>, %any: tensor<*xf32>) {
  // CHECK: tosa.add {{.*}} -> tensor<5x?x?xf32>
  %0 = tosa.add %a, %b : (tensor<?x1x?xf32>, tensor<5x?x1xf32>) -> tensor<*xf32>
  // CHECK: tosa.greater {{.*}} -> tensor<5x?x7xi1>
  %1 = tosa.greater %0, %row : (tensor<*xf32>, tensor<7xf32>) -> tensor<*xi1>
  // CHECK: tosa.sub {{.*}} -> tensor<*xf32>
  %2 = tosa.sub %a, %any : (tensor<?x1x?xf32>, tensor<*xf32>) -> tensor<*xf32>
  // Static sizes in the result type are preserved.
  // CHECK: tosa.abs {{.*}} -> tensor<2x1x?xf32>
  %3 = tosa.abs %a : (tensor<?x1x?xf32>) -> tensor<2x?x?xf32>
  return
}

// CHECK-LABEL: @windows
func.func @windows(%x: tensor<2x7x?x3xf32>, %w: tensor<5x3x3x3xf32>, %open: tensor<?x3x3x3xf32>, %one: tensor<1xf32>) {
  // CHECK: tosa.conv2d {{.*}} -> tensor<2x3x?x5xf32>
  %0 = tosa.conv2d %x, %w, %one, %one, %one {acc_type = f32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 1, 0, 0>, stride = array<i64: 2, 1>}
    : (tensor<2x7x?x3xf32>, tensor<5x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  // A bias of one element broadcasts, so it does not determine the channel count.
  // CHECK: tosa.conv2d {{.*}} -> tensor<2x5x?x?xf32>
  %1 = tosa.conv2d %x, %open, %one, %one, %one {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<2x7x?x3xf32>, tensor<?x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  // CHECK: tosa.transpose_conv2d {{.*}} -> tensor<2x14x?x5xf32>
  %2 = tosa.transpose_conv2d %x, %w, %one, %one, %one {acc_type = f32, out_pad = array<i64: 0, -1, 0, 0>, stride = array<i64: 2, 1>}
    : (tensor<2x7x?x3xf32>, tensor<5x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  // CHECK: tosa.depthwise_conv2d {{.*}} -> tensor<2x3x?x9xf32>
  %3 = tosa.depthwise_conv2d %x, %w, %one, %one, %one {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<2x7x?x3xf32>, tensor<5x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  // CHECK: tosa.max_pool2d {{.*}} -> tensor<2x4x?x3xf32>
  %4 = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 1, 0, 0>, stride = array<i64: 2, 2>} : (tensor<2x7x?x3xf32>) -> tensor<*xf32>
  return
}

// CHECK-LABEL: @layout
func.func @layout(%x: tensor<4x6xi8>, %open: tensor<?x6xi8>, %zero: tensor<1xi8>) {
  %rest = tosa.const_shape {values = dense<[3, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %start = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sides = tosa.const_shape {values = dense<[1, 2, 0, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  // CHECK: tosa.reshape {{.*}} -> tensor<3x8xi8>
  // CHECK: tosa.reshape {{.*}} -> tensor<3x?xi8>
  %0 = tosa.reshape %x, %rest : (tensor<4x6xi8>, !tosa.shape<2>) -> tensor<*xi8>
  %1 = tosa.reshape %open, %rest : (tensor<?x6xi8>, !tosa.shape<2>) -> tensor<*xi8>
  // CHECK: tosa.slice {{.*}} -> tensor<3x4xi8>
  %2 = tosa.slice %open, %start, %rest : (tensor<?x6xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<*xi8>
  // CHECK: tosa.tile {{.*}} -> tensor<?x12xi8>
  %3 = tosa.tile %open, %start : (tensor<?x6xi8>, !tosa.shape<2>) -> tensor<*xi8>
  // CHECK: tosa.pad {{.*}} -> tensor<7x9xi8>
  %4 = tosa.pad %x, %sides, %zero : (tensor<4x6xi8>, !tosa.shape<4>, tensor<1xi8>) -> tensor<*xi8>
  // CHECK: tosa.concat {{.*}} -> tensor<4x12xi8>
  %5 = tosa.concat %open, %x {axis = 1 : i32} : (tensor<?x6xi8>, tensor<4x6xi8>) -> tensor<*xi8>
  // CHECK: tosa.transpose {{.*}} -> tensor<6x?xi8>
  %6 = tosa.transpose %open {perms = array<i32: 1, 0>} : (tensor<?x6xi8>) -> tensor<*xi8>
  // CHECK: tosa.reduce_max {{.*}} -> tensor<1x6xi8>
  %7 = tosa.reduce_max %open {axis = 0 : i32} : (tensor<?x6xi8>) -> tensor<*xi8>
  // CHECK: tosa.argmax {{.*}} -> tensor<6xi32>
  %8 = tosa.argmax %open {axis = 0 : i32} : (tensor<?x6xi8>) -> tensor<*xi32>
  return
}

// A size that overflows 64 bits stays dynamic.
// CHECK-LABEL: @overflow
func.func @overflow(%x: tensor<4611686018427387904xi8>) {
  // CHECK: tosa.concat {{.*}} -> tensor<?xi8>
  %0 = tosa.concat %x, %x {axis = 0 : i32} : (tensor<4611686018427387904xi8>, tensor<4611686018427387904xi8>) -> tensor<*xi8>
  return
}

// CHECK-LABEL: @block_scaled
func.func @block_scaled(%x: tensor<2x3x64xf32>) {
  // CHECK: -> (tensor<2x3x64xf4E2M1FN>, tensor<2x3x2xf8E8M0FNU>)
  %data, %scale = tosa.cast_to_block_scaled %x {block_size = BLOCK_SIZE_32} : (tensor<2x3x64xf32>) -> (tensor<*xf4E2M1FN>, tensor<*xf8E8M0FNU>)
  // CHECK: -> tensor<2x3x3xf32>
  %0 = tosa.matmul_t_block_scaled %data, %scale, %data, %scale {block_size = BLOCK_SIZE_32}
    : (tensor<*xf4E2M1FN>, tensor<*xf8E8M0FNU>, tensor<*xf4E2M1FN>, tensor<*xf8E8M0FNU>) -> tensor<*xf32>
  return
}

// CHECK-LABEL: @encoding
func.func @encoding(%x: tensor<2xf32, "tiled">) -> tensor<?xf32, "tiled"> {
  // CHECK: tensor.cast %0 : tensor<2xf32> to tensor<?xf32, "tiled">
  %0 = tosa.abs %x : (tensor<2xf32, "tiled">) -> tensor<?xf32, "tiled">
  return %0 : tensor<?xf32, "tiled">
}
