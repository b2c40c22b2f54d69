// Block-scaled casts and products, and the other ops of TOSA 1.1.
!fp4 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>
!fp6 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f6E2M3FN>
func.func @main(%x: tensor<2x4x64xf32>, %w: tensor<5x64xf32>) -> (tensor<2x4x5xf32>, tensor<2x4xi32>, tensor<2x4x64x!fp6>) {
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %a = tosa.cast %x : (tensor<2x4x64xf32>) -> tensor<2x4x64x!fp6>
  %b = tosa.cast %w : (tensor<5x64xf32>) -> tensor<5x64x!fp4>
  %product = tosa.matmul_t %a, %b, %zero, %zero : (tensor<2x4x64x!fp6>, tensor<5x64x!fp4>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x5xf32>
  %index = tosa.argmin %x axis(2) : (tensor<2x4x64xf32>) -> tensor<2x4xi32>
  %starts = tosa.const values(dense<[[2, 0], [1, 1]]> : tensor<2x2xi32>) : () -> tensor<2x2xi32>
  %count = tosa.const values(dense<2> : tensor<1xi32>) : () -> tensor<1xi32>
  %rows = tosa.row_gather %a, %starts, %count : (tensor<2x4x64x!fp6>, tensor<2x2xi32>, tensor<1xi32>) -> tensor<2x4x64x!fp6>
  return %product, %index, %rows : tensor<2x4x5xf32>, tensor<2x4xi32>, tensor<2x4x64x!fp6>
}
