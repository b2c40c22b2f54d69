// Shuffled copies with and without gaps, transposes of each element size, and resizes of small pixels.
func.func @main(%bytes: tensor<1100x2xi8>, %planes: tensor<3x40xf32>, %halves: tensor<19x35xi16>, %longs: tensor<5x9xi64>, %image: tensor<1x3x5x3xi16>) -> (tensor<1100x4xi8>, tensor<1100x2xi8>, tensor<40x3xf32>, tensor<35x19xi16>, tensor<9x5xi64>, tensor<1x6x10x3xi48>) {
  %concat = tosa.concat %bytes, %bytes {axis = 1 : i32} : (tensor<1100x2xi8>, tensor<1100x2xi8>) -> tensor<1100x4xi8>
  %reversed = tosa.reverse %bytes {axis = 0 : i32} : (tensor<1100x2xi8>) -> tensor<1100x2xi8>
  %pixels = tosa.transpose %planes {perms = array<i32: 1, 0>} : (tensor<3x40xf32>) -> tensor<40x3xf32>
  %transposed_halves = tosa.transpose %halves {perms = array<i32: 1, 0>} : (tensor<19x35xi16>) -> tensor<35x19xi16>
  %transposed_longs = tosa.transpose %longs {perms = array<i32: 1, 0>} : (tensor<5x9xi64>) -> tensor<9x5xi64>
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %resized = tosa.resize %image, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x3x5x3xi16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x10x3xi48>
  return %concat, %reversed, %pixels, %transposed_halves, %transposed_longs, %resized : tensor<1100x4xi8>, tensor<1100x2xi8>, tensor<40x3xf32>, tensor<35x19xi16>, tensor<9x5xi64>, tensor<1x6x10x3xi48>
}
