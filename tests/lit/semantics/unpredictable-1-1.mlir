// An error names the op of TOSA 1.1 and its element, although the planner runs other ops in its place.

// Each row of `b` has 2^17 terms. The batch dimensions broadcast.
// RUN: tosa-run %s --strict --tosa-version=1.1 --function=matmul_t --input="2x1x1x1xi8=1 -127" --input="2x2x1xi8=1 1 -128 1"
// RUN: not tosa-run %s --strict --tosa-version=1.1 --function=matmul_t --input="2x1x1x1xi8=1 -128" --input="2x2x1xi8=1 1 -128 1" 2>&1 | FileCheck %s --check-prefix=MATMUL
// MATMUL: tosa.matmul_t failed: accumulator 2147467264 + 16384 overflows i32, at element [1, 1, 0, 0]
func.func @matmul_t(%x: tensor<2x1x1x1xi8>, %y: tensor<2x2x1xi8>) -> tensor<2x2x1x2xi32> {
  %a_multiples = tosa.const_shape {values = dense<[1, 1, 1, 131072]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %b_multiples = tosa.const_shape {values = dense<[1, 1, 131072]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %a = tosa.tile %x, %a_multiples : (tensor<2x1x1x1xi8>, !tosa.shape<4>) -> tensor<2x1x1x131072xi8>
  %b = tosa.tile %y, %b_multiples : (tensor<2x2x1xi8>, !tosa.shape<3>) -> tensor<2x2x131072xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul_t %a, %b, %zero, %zero : (tensor<2x1x1x131072xi8>, tensor<2x2x131072xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x2x1x2xi32>
  return %0 : tensor<2x2x1x2xi32>
}

// RUN: tosa-run %s --strict --tosa-version=1.1 --function=pool --input=1x257x256x1xi16=32640
// RUN: not tosa-run %s --strict --tosa-version=1.1 --function=pool --input=1x257x256x1xi16=32641 2>&1 | FileCheck %s --check-prefix=POOL
// POOL: tosa.avg_pool2d_adaptive failed: accumulator {{[0-9]+}} + 32641 overflows i32, at element [0, 0, 0, 0]
func.func @pool(%x: tensor<1x257x256x1xi16>) -> tensor<1x1x1x1xi16> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %kernel = tosa.const_shape {values = dense<[257, 256]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %pad = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.avg_pool2d_adaptive %x, %zero, %zero, %kernel, %kernel, %pad {acc_type = i32} : (tensor<1x257x256x1xi16>, tensor<1xi16>, tensor<1xi16>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x1x1x1xi16>
  return %0 : tensor<1x1x1x1xi16>
}

// RUN: tosa-run %s --strict --tosa-version=1.1 --function=row_gather --input=1x8x1xf32=0 --input="1x2xi32=0 5"
// RUN: not tosa-run %s --strict --tosa-version=1.1 --function=row_gather --input=1x8x1xf32=0 --input="1x2xi32=0 6" 2>&1 | FileCheck %s --check-prefix=GATHER
// GATHER: tosa.row_gather failed: index 6 is outside the range [0, 5], at element [0, 1]
func.func @row_gather(%values: tensor<1x8x1xf32>, %indices: tensor<1x2xi32>) -> tensor<1x6x1xf32> {
  %row_count = "tosa.const"() <{values = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.row_gather %values, %indices, %row_count : (tensor<1x8x1xf32>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x6x1xf32>
  return %0 : tensor<1x6x1xf32>
}
