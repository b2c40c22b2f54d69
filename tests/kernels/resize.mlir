// Bilinear and nearest-neighbour resize, and a bilinear one whose result has the channels first.
func.func @main(%input0: tensor<1x4x5x19xf32>, %input1: tensor<1x4x5x19xi8>, %input2: tensor<1x4x5x19xi8>) -> (tensor<1x8x10x19xf32>, tensor<1x8x10x19xi32>, tensor<1x8x10x19xi8>, tensor<1x19x8x80xf32>) {
  %v1 = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %v2 = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v3 = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v4 = tosa.resize %input0, %v1, %v2, %v3 {mode = BILINEAR} : (tensor<1x4x5x19xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x10x19xf32>
  %v5 = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %v6 = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v7 = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v8 = tosa.resize %input1, %v5, %v6, %v7 {mode = BILINEAR} : (tensor<1x4x5x19xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x10x19xi32>
  %v9 = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %v10 = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v11 = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v12 = tosa.resize %input2, %v9, %v10, %v11 {mode = NEAREST_NEIGHBOR} : (tensor<1x4x5x19xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x10x19xi8>
  %wide_scale = tosa.const_shape {values = dense<[4, 2, 16, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %wide_border = tosa.const_shape {values = dense<[1, 14]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = tosa.resize %input0, %wide_scale, %v2, %wide_border {mode = BILINEAR} : (tensor<1x4x5x19xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x80x19xf32>
  %planes = tosa.transpose %wide {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x8x80x19xf32>) -> tensor<1x19x8x80xf32>
  return %v4, %v8, %v12, %planes : tensor<1x8x10x19xf32>, tensor<1x8x10x19xi32>, tensor<1x8x10x19xi8>, tensor<1x19x8x80xf32>
}
