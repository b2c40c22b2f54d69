// Inputs with a dimension of 0.

// The first step of a decoder, whose cache is empty.
// RUN: tosa-run %s --function=decode --input=2x0x2xf32 --input="2x1x2xf32=1 2 3 4" --compare-with=reference --output=- --output=- --output=@%t.npy | FileCheck %s --check-prefix=DECODE
// RUN: tosa-run %s --function=decode --input=@%t.npy --input="2x1x2xf32=1 2 3 4" --backend=reference | FileCheck %s --check-prefix=DECODE
// DECODE: 2x1x2xf32={{\[\[}}1 2]]{{\[\[}}3 4]]
// DECODE: 2x1x2xf32={{\[\[}}0 0]]{{\[\[}}0 0]]
func.func @decode(%past: tensor<2x?x2xf32>, %row: tensor<2x1x2xf32>) -> (tensor<2x?x2xf32>, tensor<2x1x2xf32>, tensor<2x?x2xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %present = tosa.concat %past, %row {axis = 1 : i32} : (tensor<2x?x2xf32>, tensor<2x1x2xf32>) -> tensor<2x?x2xf32>
  %keys = tosa.transpose %past {perms = array<i32: 0, 2, 1>} : (tensor<2x?x2xf32>) -> tensor<2x2x?xf32>
  %scores = tosa.matmul %row, %keys, %zero, %zero : (tensor<2x1x2xf32>, tensor<2x2x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x?xf32>
  %weights = tosa.exp %scores : (tensor<2x1x?xf32>) -> tensor<2x1x?xf32>
  %sum = tosa.matmul %weights, %past, %zero, %zero : (tensor<2x1x?xf32>, tensor<2x?x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x2xf32>
  %negated = tosa.negate %past, %zero, %zero : (tensor<2x?x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x?x2xf32>
  return %present, %sum, %negated : tensor<2x?x2xf32>, tensor<2x1x2xf32>, tensor<2x?x2xf32>
}

// A reduction over no elements gives its identity.
// RUN: tosa-run %s --function=reduce --input=0xf32=1 --input=0xi8 --input=0xi1 | FileCheck %s --check-prefix=REDUCE
// REDUCE: 1xf32=0
// REDUCE: 1xf32=1
// REDUCE: 1xf32=-INF
// REDUCE: 1xi8=127
// REDUCE: 1xi1=1
func.func @reduce(%x: tensor<?xf32>, %i: tensor<?xi8>, %b: tensor<?xi1>) -> (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xi8>, tensor<1xi1>) {
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  %product = tosa.reduce_product %x {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  %max = tosa.reduce_max %x {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  %min = tosa.reduce_min %i {axis = 0 : i32} : (tensor<?xi8>) -> tensor<1xi8>
  %all = tosa.reduce_all %b {axis = 0 : i32} : (tensor<?xi1>) -> tensor<1xi1>
  return %sum, %product, %max, %min, %all : tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xi8>, tensor<1xi1>
}

// RUN: tosa-run %s --function=layout --input=0x2xi32 | FileCheck %s --check-prefix=LAYOUT
// LAYOUT: 0xi32=
// LAYOUT: 0x6xi32=
// LAYOUT: 2x3xi32=[7 7 7][7 7 7]
// LAYOUT: 0xi32=
// LAYOUT: 0x2xi32=
func.func @layout(%x: tensor<?x2xi32>) -> (tensor<?xi32>, tensor<?x6xi32>, tensor<?x3xi32>, tensor<?xi32>, tensor<?x2xi32>) {
  %flat = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %multiples = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %padding = tosa.const_shape {values = dense<[1, 1, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %seven = arith.constant dense<7> : tensor<1xi32>
  %table = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %length = tosa.dim %x {axis = 0 : i32} : (tensor<?x2xi32>) -> !tosa.shape<1>
  %reshaped = tosa.reshape %x, %flat : (tensor<?x2xi32>, !tosa.shape<1>) -> tensor<?xi32>
  %tiled = tosa.tile %x, %multiples : (tensor<?x2xi32>, !tosa.shape<2>) -> tensor<?x6xi32>
  %padded = tosa.pad %x, %padding, %seven : (tensor<?x2xi32>, !tosa.shape<4>, tensor<1xi32>) -> tensor<?x3xi32>
  %sliced = tosa.slice %table, %length, %length : (tensor<3xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<?xi32>
  %joined = tosa.concat %x, %x {axis = 0 : i32} : (tensor<?x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  return %reshaped, %tiled, %padded, %sliced, %joined : tensor<?xi32>, tensor<?x6xi32>, tensor<?x3xi32>, tensor<?xi32>, tensor<?x2xi32>
}

// An empty batch stays empty, and windows that hold only padding give the bias.
// RUN: tosa-run %s --function=convolve --input=0x4x1x1xf32 | FileCheck %s --check-prefix=BATCH
// RUN: tosa-run %s --function=convolve --input=1x0x1x1xf32 | FileCheck %s --check-prefix=PADDING
// BATCH: 0x5x1x2xf32=
// PADDING: 1x1x1x2xf32={{\[\[\[}}5 6]]]
func.func @convolve(%x: tensor<?x?x1x1xf32>) -> tensor<?x?x1x2xf32> {
  %weights = arith.constant dense<1.0> : tensor<2x2x1x1xf32>
  %bias = arith.constant dense<[5.0, 6.0]> : tensor<2xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<?x?x1x1xf32>, tensor<2x2x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x1x2xf32>
  return %y : tensor<?x?x1x2xf32>
}

// RUN: tosa-run %s --function=index --input=1x2x1xi32=3 --input=1x0xi32 | FileCheck %s --check-prefix=INDEX
// RUN: not tosa-run %s --function=index --input=1x0x1xi32 --input=1x1xi32 2>&1 | FileCheck %s --check-prefix=NO-ROWS
// INDEX: 1x2x1xi32={{\[\[}}3][3]]
// NO-ROWS: error: 'tosa.scatter' op cannot replace 1 of 0 rows
func.func @index(%x: tensor<1x?x1xi32>, %indices: tensor<1x?xi32>) -> tensor<1x?x1xi32> {
  %rows = tosa.gather %x, %indices : (tensor<1x?x1xi32>, tensor<1x?xi32>) -> tensor<1x?x1xi32>
  %y = tosa.scatter %x, %indices, %rows : (tensor<1x?x1xi32>, tensor<1x?xi32>, tensor<1x?x1xi32>) -> tensor<1x?x1xi32>
  return %y : tensor<1x?x1xi32>
}

// RUN: tosa-run %s --function=loop --input=0xi32 --input=1xi32=0 | FileCheck %s --check-prefix=LOOP
// LOOP: 0xi32=
// LOOP: 1xi32=3
func.func @loop(%x: tensor<?xi32>, %start: tensor<1xi32>) -> (tensor<?xi32>, tensor<1xi32>) {
  %one = arith.constant dense<1> : tensor<1xi32>
  %end = arith.constant dense<3> : tensor<1xi32>
  %y:2 = tosa.while_loop (%value = %x, %index = %start) : (tensor<?xi32>, tensor<1xi32>) -> (tensor<?xi32>, tensor<1xi32>) {
    %more = tosa.greater %end, %index : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  } do {
  ^bb0(%value: tensor<?xi32>, %index: tensor<1xi32>):
    %sum = tosa.add %value, %index : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
    %next = tosa.add %index, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    tosa.yield %sum, %next : tensor<?xi32>, tensor<1xi32>
  }
  return %y#0, %y#1 : tensor<?xi32>, tensor<1xi32>
}

// RUN: not tosa-run %s --function=argmax --input=0x2xf32 --input=0x2xf32 2>&1 | FileCheck %s --check-prefix=ARGMAX
// RUN: not tosa-run %s --function=argmax --input=0x2xf32 --input=1x3xf32 2>&1 | FileCheck %s --check-prefix=MISMATCH
// ARGMAX: error: 'tosa.argmax' op cannot compute a tensor<2xi32> from the empty tensor<0x2xf32>
// MISMATCH: error: 'tosa.concat' op cannot concatenate
func.func @argmax(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?xi32> {
  %joined = tosa.concat %x, %y {axis = 0 : i32} : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %indices = tosa.argmax %joined {axis = 0 : i32} : (tensor<?x?xf32>) -> tensor<?xi32>
  return %indices : tensor<?xi32>
}

// RUN: not tosa-run %s --function=reshape --input=0xf32 2>&1 | FileCheck %s --check-prefix=RESHAPE
// RESHAPE: error: 'tosa.reshape' op cannot reshape tensor<0xf32> to tensor<1xf32>
func.func @reshape(%x: tensor<?xf32>) -> tensor<1xf32> {
  %shape = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %y = tosa.reshape %x, %shape : (tensor<?xf32>, !tosa.shape<1>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// RUN: not tosa-run %s --function=identity --input=0x4611686018427387904x8xf32=1 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: exceeds the memory limit
func.func @identity(%x: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  return %x : tensor<?x?x?xf32>
}
