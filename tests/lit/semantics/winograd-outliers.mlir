// An input outside an output's window does not change that output.

// A sentinel affects only the windows that contain it, and a window of zeros gives exactly zero.
// RUN: tosa-run %s --function=square --input=1x1x1x16xf32=-1e9 --input=1xf32=1 --expected_output="1x1x6x1xf32=72 -8e9 -8e9 -8e9 72 72"
// RUN: tosa-run %s --function=square --input=1x1x1x16xf32=-1e4 --input=1xf32=1 --expected_output="1x1x6x1xf32=72 -79936 -79936 -79936 72 72" --rtol=1e-6
// RUN: tosa-run %s --function=square --input=1x1x1x16xf32=1 --input=1xf32=0 --expected_output="1x1x6x1xf32=0 8 8 8 0 0" --atol=0
// RUN: tosa-run %s --function=line --input=1x1x1x16xf32=-1e9 --input=1xf32=1 --expected_output="1x1x6x1xf32=24 -8e9 -8e9 -8e9 24 24"
// RUN: tosa-run %s --function=line --input=1x1x1x16xf32=1 --input=1xf32=0 --expected_output="1x1x6x1xf32=0 8 8 8 0 0" --atol=0
// RUN: tosa-run %s --function=square --random-inputs --profile | FileCheck %s
// RUN: tosa-run %s --function=line --random-inputs --profile | FileCheck %s
// CHECK: winograd

// The transforms would overflow where the result does not.
// RUN: tosa-run %s --function=square --input=1x1x1x16xf32=4e36 --input=1xf32=4e36 --expected_output=1x1x6x1xf32=2.88e38
// RUN: tosa-run %s --function=line --input=1x1x1x16xf32=1.4e37 --input=1xf32=1.4e37 --expected_output=1x1x6x1xf32=3.36e38

// Integer-valued weights give exact counts.
// RUN: tosa-run %s --function=count --input=1x1x1x16xf32=0 --input=1xf32=1 --expected_output="1x1x6x1xf32=432 384 384 384 432 432" --atol=0 --rtol=0

func.func @square(%patch: tensor<1x1x1x16xf32>, %background: tensor<1xf32>) -> tensor<1x1x6x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %weights = "tosa.const"() <{values = dense<0.5> : tensor<16x3x3x16xf32>}> : () -> tensor<16x3x3x16xf32>
  %padding = tosa.const_shape {values = dense<[0, 0, 4, 11, 4, 11, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %image = tosa.pad %patch, %padding, %background : (tensor<1x1x1x16xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x16x16x16xf32>
  %conv = tosa.conv2d %image, %weights, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x16x16x16xf32>, tensor<16x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x16xf32>
  %start = tosa.const_shape {values = dense<[0, 5, 2, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[1, 1, 6, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %row = tosa.slice %conv, %start, %size : (tensor<1x16x16x16xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x1x6x1xf32>
  return %row : tensor<1x1x6x1xf32>
}

func.func @line(%patch: tensor<1x1x1x16xf32>, %background: tensor<1xf32>) -> tensor<1x1x6x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %weights = "tosa.const"() <{values = dense<0.5> : tensor<64x1x3x16xf32>}> : () -> tensor<64x1x3x16xf32>
  %padding = tosa.const_shape {values = dense<[0, 0, 4, 11, 4, 11, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %image = tosa.pad %patch, %padding, %background : (tensor<1x1x1x16xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x16x16x16xf32>
  %conv = tosa.conv2d %image, %weights, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x16x16x16xf32>, tensor<64x1x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x64xf32>
  %start = tosa.const_shape {values = dense<[0, 4, 2, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[1, 1, 6, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %row = tosa.slice %conv, %start, %size : (tensor<1x16x16x64xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x1x6x1xf32>
  return %row : tensor<1x1x6x1xf32>
}

func.func @count(%patch: tensor<1x1x1x16xf32>, %background: tensor<1xf32>) -> tensor<1x1x6x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %weights = "tosa.const"() <{values = dense<3.0> : tensor<16x3x3x16xf32>}> : () -> tensor<16x3x3x16xf32>
  %padding = tosa.const_shape {values = dense<[0, 0, 4, 11, 4, 11, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %image = tosa.pad %patch, %padding, %background : (tensor<1x1x1x16xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x16x16x16xf32>
  %conv = tosa.conv2d %image, %weights, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x16x16x16xf32>, tensor<16x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x16xf32>
  %start = tosa.const_shape {values = dense<[0, 5, 2, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[1, 1, 6, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %row = tosa.slice %conv, %start, %size : (tensor<1x16x16x16xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x1x6x1xf32>
  return %row : tensor<1x1x6x1xf32>
}
