// Programs that pass the verifier, but violate TOSA 1.0.
// RUN: tosa-opt %s > %t
// RUN: not tosa-run %s --strict 2>&1 | FileCheck %s

// CHECK: error: 'tosa.add' op has operands of ranks 2 and 1
// CHECK: error: 'tosa.add' op has types that no profile or extension offers (input1: i8, input2: i8, output: i8)
// CHECK: error: 'tosa.mul' op needs a shift in 0..=0 for i8, not 1
// CHECK: error: 'tosa.table' op needs 256 entries for i8, not 2
func.func @elementwise(%matrix: tensor<2x2xi32>, %row: tensor<2xi32>, %bytes: tensor<2xi8>) {
  %0 = tosa.add %matrix, %row : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  %1 = tosa.add %bytes, %bytes : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %bytes, %bytes, %one : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi32>
  %3 = tosa.table %bytes, %bytes : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// CHECK: error: 'tosa.rescale' op needs 'scale32' for DOUBLE_ROUND
// CHECK: error: 'tosa.rescale' op cannot have an unsigned side from i32 to i8
func.func @rescale(%x: tensor<2xi32>, %multiplier: tensor<1xi16>, %byte: tensor<1xi8>, %zero: tensor<1xi32>) {
  %0 = tosa.rescale %x, %multiplier, %byte, %zero, %byte {input_unsigned = false, output_unsigned = true, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = false}
      : (tensor<2xi32>, tensor<1xi16>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// CHECK: error: 'tosa.reshape' op needs 'shape' to be at least 1, not -1
// CHECK: error: 'tosa.scatter' op writes the row 1 more than once
// CHECK: error: 'tosa.resize' op needs the height's offset in -1..16, not -2
// CHECK: error: 'tosa.resize' op gives a width of 1, not 5
func.func @layout(%x: tensor<1x3x1xf32>, %pixel: tensor<1x1x1x1xf32>) {
  %rest = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.reshape %x, %rest : (tensor<1x3x1xf32>, !tosa.shape<1>) -> tensor<3xf32>
  %indices = "tosa.const"() <{values = dense<[[1, 0, 1]]> : tensor<1x3xi32>}> : () -> tensor<1x3xi32>
  %1 = tosa.scatter %x, %indices, %x : (tensor<1x3x1xf32>, tensor<1x3xi32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-2, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.resize %pixel, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x1x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x3x5x1xf32>
  return
}

// CHECK: error: 'tosa.cond_if' op must pass in the outer values that 'then_graph' uses
// CHECK: note: this op uses one
// CHECK: error: 'tosa.dim' op needs version 1.1.draft and the extension shape
func.func @regions(%condition: tensor<i1>, %x: tensor<2xf32>) {
  %0 = tosa.cond_if %condition : tensor<i1> -> tensor<2xf32> {
    tosa.yield %x : tensor<2xf32>
  } else {
    tosa.yield %x : tensor<2xf32>
  }
  %1 = tosa.dim %x {axis = 0 : i32} : (tensor<2xf32>) -> !tosa.shape<1>
  return
}
