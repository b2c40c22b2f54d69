// The weights are tiled, and then folded to constants that are large enough to quantize.
// RUN: tosa-opt %s --tosa-layerwise-constant-fold=aggressive-reduce-constant -o %t.mlir
// RUN: tosa-opt %t.mlir --tosa-quantize-weights=int8 --tosa-validate=profile=pro_int,pro_fp -o %t.int8.mlir 2>&1 | FileCheck %s --check-prefix=INT8-REPORT
// RUN: tosa-opt %t.int8.mlir | FileCheck %s --check-prefix=INT8
// RUN: tosa-opt %t.mlir --tosa-quantize-weights=bf16 2>&1 | FileCheck %s --check-prefix=BF16
// RUN: tosa-run %t.int8.mlir --function=linear --input=1x1x32xf32=1 | FileCheck %s --check-prefix=RESULT
// RUN: not tosa-opt %t.mlir --tosa-quantize-weights=type=int3 2>&1 | FileCheck %s --check-prefix=INVALID

// 2.25 becomes 2 in a channel whose largest weight is 127, and 1.001 becomes 1 in bf16.
// INT8-REPORT: tosa-quantize-weights: quantized 2 constants from 8192 to 2304 bytes; largest error 2.500e-1, at most 0.098% of a constant's largest weight
// BF16: quantized 3 constants from 12288 to 6144 bytes; largest error 1.000e-3
// BF16: tosa.cast {{.*}} : (tensor<1x32x32xbf16>) -> tensor<1x32x32xf32>
// INVALID: takes int8 or bf16, not 'int3'

// INT8-LABEL: @linear
// INT8: [[WIDE:%[0-9]+]] = tosa.cast {{.*}} : (tensor<1x32x32xi8>) -> tensor<1x32x32xf32>
// INT8: [[WEIGHTS:%[0-9]+]] = tosa.mul [[WIDE]], {{.*}} : (tensor<1x32x32xf32>, tensor<1x1x32xf32>, tensor<1xi8>)
// INT8: tosa.matmul %arg0, [[WEIGHTS]]
// RESULT: 1x1x32xf32={{\[\[}}2064 -4064 2064 -4064
func.func @linear(%x: tensor<1x1x32xf32>) -> tensor<1x1x32xf32> {
  %pattern = "tosa.const"() <{values = dense<[[[127.0, -254.0], [2.25, 0.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %multiples = tosa.const_shape {values = dense<[1, 16, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %weights = tosa.tile %pattern, %multiples : (tensor<1x2x2xf32>, !tosa.shape<3>) -> tensor<1x32x32xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x1x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x32xf32>
  return %y : tensor<1x1x32xf32>
}

// Each row of a table has a scale.
// INT8-LABEL: @embedding
// INT8: tosa.mul {{.*}} : (tensor<1x32x32xf32>, tensor<1x32x1xf32>, tensor<1xi8>)
func.func @embedding(%tokens: tensor<1x2xi32>) -> tensor<1x2x32xf32> {
  %pattern = "tosa.const"() <{values = dense<[[[127.0, 1.001], [0.0, 0.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %multiples = tosa.const_shape {values = dense<[1, 16, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %table = tosa.tile %pattern, %multiples : (tensor<1x2x2xf32>, !tosa.shape<3>) -> tensor<1x32x32xf32>
  %y = tosa.gather %table, %tokens : (tensor<1x32x32xf32>, tensor<1x2xi32>) -> tensor<1x2x32xf32>
  return %y : tensor<1x2x32xf32>
}

// INT8-LABEL: @infinite_weight
// INT8-NOT: xi8>
func.func @infinite_weight(%tokens: tensor<1x2xi32>) -> tensor<1x2x32xf32> {
  %pattern = "tosa.const"() <{values = dense<[[[0x7F800000, 1.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %multiples = tosa.const_shape {values = dense<[1, 32, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %table = tosa.tile %pattern, %multiples : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x32x32xf32>
  %y = tosa.gather %table, %tokens : (tensor<1x32x32xf32>, tensor<1x2xi32>) -> tensor<1x2x32xf32>
  return %y : tensor<1x2x32xf32>
}
