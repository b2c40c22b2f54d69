// A `pad` and a `tile` with the channels first, a lookup on a narrow slice, and a transposed convolution of one pixel.
func.func @main(%pad_x: tensor<1x40x32xf32>, %tile_x: tensor<1x8x8x32xf32>, %lookup_x: tensor<512x48xi8>, %pixel_x: tensor<2x1x1x8xf32>) -> (tensor<1x1x41x32xf32>, tensor<1x16x15x32xf32>, tensor<512x16xi8>, tensor<2x4x3x16xf32>) {
  %pad_one = arith.constant dense<1.0> : tensor<1xf32>
  %pad_amounts = tosa.const_shape {values = dense<[0, 0, 0, 0, 2, 0]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %pad_shape = tosa.const_shape {values = dense<[1, 32, 1, 42]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %pad_tanh = tosa.tanh %pad_x : (tensor<1x40x32xf32>) -> tensor<1x40x32xf32>
  %pad_planes = tosa.transpose %pad_tanh {perms = array<i32: 0, 2, 1>} : (tensor<1x40x32xf32>) -> tensor<1x32x40xf32>
  %pad_padded = tosa.pad %pad_planes, %pad_amounts, %pad_one : (tensor<1x32x40xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<1x32x42xf32>
  %pad_rows = tosa.reshape %pad_padded, %pad_shape : (tensor<1x32x42xf32>, !tosa.shape<4>) -> tensor<1x32x1x42xf32>
  %pad_image = tosa.transpose %pad_rows {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x32x1x42xf32>) -> tensor<1x1x42x32xf32>
  %pad_y = tosa.max_pool2d %pad_image {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x1x42x32xf32>) -> tensor<1x1x41x32xf32>
  %tile_split = tosa.const_shape {values = dense<[1, 32, 8, 1, 8, 1]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %tile_multiples = tosa.const_shape {values = dense<[1, 1, 1, 2, 1, 2]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %tile_merged = tosa.const_shape {values = dense<[1, 32, 16, 16]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %tile_planes = tosa.transpose %tile_x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x8x8x32xf32>) -> tensor<1x32x8x8xf32>
  %tile_pixels = tosa.reshape %tile_planes, %tile_split : (tensor<1x32x8x8xf32>, !tosa.shape<6>) -> tensor<1x32x8x1x8x1xf32>
  %tile_tiled = tosa.tile %tile_pixels, %tile_multiples : (tensor<1x32x8x1x8x1xf32>, !tosa.shape<6>) -> tensor<1x32x8x2x8x2xf32>
  %tile_rows = tosa.reshape %tile_tiled, %tile_merged : (tensor<1x32x8x2x8x2xf32>, !tosa.shape<4>) -> tensor<1x32x16x16xf32>
  %tile_image = tosa.transpose %tile_rows {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x32x16x16xf32>) -> tensor<1x16x16x32xf32>
  %tile_y = tosa.max_pool2d %tile_image {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x16x16x32xf32>) -> tensor<1x16x15x32xf32>
  %lookup_start = tosa.const_shape {values = dense<[0, 16]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %lookup_size = tosa.const_shape {values = dense<[512, 16]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %lookup_table = arith.constant dense<"0x00010409101924314051647990a9c4e10526496e95bee91b4a7baee31f5893d0145598dd2972bd0f5eaf075cb3116cc92d8ef15bc2309b0d7ced65da56cf4fcc50d159de6af38315a43acd67039c3cd97d23c6701cc57527d68c44f9b57333f0b47a420cd3a1714317e8c09a76543416f5dbc3ad998777695d534b45413f3f41454b535d69778799adc3dbf5163454769ac0e8174371a1d30c427ab4f03373b5f9448cd62775c51c70c6237dd93c9c0367cd3aa41583f36ade59d150cc4fcf56da65ed7c0d9b30c25bf18e2dc96c11b35c07af5e0fbd7229dd985514d093581fe3ae7b4a1be9be956e492605e1c4a99079645140312419100904010001040910"> : tensor<256xi8>
  %lookup_part = tosa.slice %lookup_x, %lookup_start, %lookup_size : (tensor<512x48xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<512x16xi8>
  %lookup_y = tosa.table %lookup_part, %lookup_table : (tensor<512x16xi8>, tensor<256xi8>) -> tensor<512x16xi8>
  %pixel_zero = arith.constant dense<0.0> : tensor<1xf32>
  %pixel_weights = arith.constant dense<0.5> : tensor<16x4x3x8xf32>
  %pixel_y = tosa.transpose_conv2d %pixel_x, %pixel_weights, %pixel_zero, %pixel_zero, %pixel_zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<2x1x1x8xf32>, tensor<16x4x3x8xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3x16xf32>
  return %pad_y, %tile_y, %lookup_y, %pixel_y : tensor<1x1x41x32xf32>, tensor<1x16x15x32xf32>, tensor<512x16xi8>, tensor<2x4x3x16xf32>
}
