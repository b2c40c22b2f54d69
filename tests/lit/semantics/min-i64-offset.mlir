// The minimum i64 has no absolute value, and is rejected like other out-of-range offsets.
// RUN: not tosa-run %s --backend=direct --input=1x1x1x1xf32=1 2>&1 | FileCheck %s
// RUN: not tosa-run %s --backend=reference --input=1x1x1x1xf32=1 2>&1 | FileCheck %s

// CHECK: error: tosa.resize failed: shape value -9223372036854775808 is below the minimum of -2147483648
!image = tensor<1x1x1x1xf32>
func.func @main(%x: !image) -> !image {
  %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %ends = tosa.const_shape {values = dense<[0, -9223372036854775808]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %ends, %ends {mode = BILINEAR} : (!image, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !image
  return %0 : !image
}
