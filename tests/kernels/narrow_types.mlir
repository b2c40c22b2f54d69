// Conversions that are merged with an operation, in whole and partial tiles, and resizes to 16-bit floats.
func.func @main(%bytes: tensor<531xi8>, %halves: tensor<531xf16>, %brains: tensor<2x64xbf16>, %words: tensor<3x5xi32>, %image: tensor<1x3x5x19xf16>, %mask: tensor<1x3x9x1xbf16>)
    -> (tensor<531xbf16>, tensor<531xi16>, tensor<531xi1>, tensor<531xf16>, tensor<2x64xbf16>, tensor<3x5xbf16>, tensor<1x6x10x19xf16>, tensor<1x6x18x1xbf16>) {
  %floats = tosa.cast %bytes : (tensor<531xi8>) -> tensor<531xbf16>
  %integers = tosa.cast %halves : (tensor<531xf16>) -> tensor<531xi16>
  %is_nonzero = tosa.cast %halves : (tensor<531xf16>) -> tensor<531xi1>
  %floor = tosa.floor %halves : (tensor<531xf16>) -> tensor<531xf16>
  %sum = tosa.add %brains, %brains : (tensor<2x64xbf16>, tensor<2x64xbf16>) -> tensor<2x64xbf16>
  %rounded = tosa.cast %words : (tensor<3x5xi32>) -> tensor<3x5xbf16>
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %large_image = tosa.resize %image, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x3x5x19xf16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x10x19xf16>
  %large_mask = tosa.resize %mask, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x3x9x1xbf16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x18x1xbf16>
  return %floats, %integers, %is_nonzero, %floor, %sum, %rounded, %large_image, %large_mask : tensor<531xbf16>, tensor<531xi16>, tensor<531xi1>, tensor<531xf16>, tensor<2x64xbf16>, tensor<3x5xbf16>, tensor<1x6x10x19xf16>, tensor<1x6x18x1xbf16>
}
