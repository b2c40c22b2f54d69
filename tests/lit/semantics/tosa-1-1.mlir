// The ops of TOSA 1.1 give the same results from text, from a .tosa file, and after the rewrite for LLVM 22.

// RUN: not tosa-opt %s --print-syntax=22 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// DYNAMIC: 'tosa.matmul' op has no equivalent in LLVM 22
// RUN: tosa-opt %s --tosa-input-shape="function=matmul_t args=arg0:2x1x2" --print-syntax=22 -o %t.22.mlir
// RUN: tosa-opt %t.22.mlir | FileCheck %s --check-prefix=OLD
// OLD-NOT: {{tosa.argmin|_adaptive|tosa.matmul_t|row_gather|assert_equal}}

// RUN: tosa-run %s --function=argmin --input="2x3xi8=[5 -128 -128][127 0 1]" --input="2x3xf32=[1 nan 0][nan nan nan]" \
// RUN:   --expected_output="2xi32=1 1" --expected_output="2xi32=1 0" --expected_output="2xi64=2 0"
// RUN: tosa-opt %s --function=argmin --emit-tosa -o %t.argmin.tosa
// RUN: tosa-run %t.argmin.tosa --backend=reference --input="2x3xi8=[5 -128 -128][127 0 1]" --input="2x3xf32=[1 nan 0][nan nan nan]" \
// RUN:   --expected_output="2xi32=1 1" --expected_output="2xi32=1 0" --expected_output="2xi64=2 0"
func.func @argmin(%i: tensor<2x3xi8>, %f: tensor<2x3xf32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi64>) {
  %0 = tosa.argmin %i axis(1) : (tensor<2x3xi8>) -> tensor<2xi32>
  %1 = tosa.argmin %f axis(1) : (tensor<2x3xf32>) -> tensor<2xi32>
  %2 = tosa.argmin %f {axis = 1 : i32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2xi64>
  return %0, %1, %2 : tensor<2xi32>, tensor<2xi32>, tensor<2xi64>
}

// RUN: tosa-run %s --function=matmul_t --input="2x1x2xi8=2 3 4 5" --input="3x2xi8=[1 0][0 1][1 10]" --expected_output="2x1x3xi32=1 2 21 3 4 43"
// RUN: tosa-run %s --function=matmul_t --input=0x1x2xi8 --input=3x2xi8=1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: 0x1x3xi32=
// RUN: tosa-opt %s --function=matmul_t --tosa-input-shape="function=matmul_t args=arg0:2x1x2" --emit-tosa -o %t.matmul.tosa
// RUN: tosa-run %t.matmul.tosa --strict --tosa-version=1.1 --input="2x1x2xi8=2 3 4 5" --input="3x2xi8=[1 0][0 1][1 10]" \
// RUN:   --expected_output="2x1x3xi32=1 2 21 3 4 43"
// RUN: not tosa-run %t.matmul.tosa --strict --random-inputs 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: 'tosa.matmul_t' op needs version 1.1.draft
func.func @matmul_t(%a: tensor<?x1x2xi8>, %b: tensor<3x2xi8>) -> tensor<?x1x3xi32> {
  %a_zp = tosa.const values(dense<1> : tensor<1xi8>) : () -> tensor<1xi8>
  %b_zp = tosa.const values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %0 = tosa.matmul_t %a, %b, %a_zp, %b_zp : (tensor<?x1x2xi8>, tensor<3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x1x3xi32>
  return %0 : tensor<?x1x3xi32>
}

// RUN: tosa-run %s --function=rows --input="1x4x1xf32=10 11 12 13" --input="1x2xi32=2 0" --expected_output="1x4x1xf32=12 13 10 11"
// RUN: tosa-run %t.22.mlir --function=rows --input="1x4x1xf32=10 11 12 13" --input="1x2xi32=2 0" --expected_output="1x4x1xf32=12 13 10 11"
// RUN: not tosa-run %s --function=rows --input=1x4x1xf32=0 --input="1x2xi32=3 0" 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not tosa-run %s --function=rows --input=1x4x1xf32=0 --input="1x2xi32=3 0" --backend=reference 2>&1 | FileCheck %s --check-prefix=INDEX
// INDEX: index 4 is out of bounds
func.func @rows(%values: tensor<1x4x1xf32>, %indices: tensor<1x?xi32>) -> tensor<1x?x1xf32> {
  %count = tosa.const values(dense<2> : tensor<1xi32>) : () -> tensor<1xi32>
  %0 = tosa.row_gather_block_scaled %values, %indices, %count block_size<BLOCK_SIZE_1>
      : (tensor<1x4x1xf32>, tensor<1x?xi32>, tensor<1xi32>) -> tensor<1x?x1xf32>
  return %0 : tensor<1x?x1xf32>
}

// RUN: tosa-run %s --function=pools --input="1x2x3x1xf32=1 2 3 4 5 9" --expected_output="1x1x2x1xf32=2.5 4.75" --expected_output="1x1x2x1xf32=4 9"
// RUN: tosa-opt %s --function=pools --emit-tosa -o %t.pools.tosa
// RUN: tosa-run %t.pools.tosa --input="1x2x3x1xf32=1 2 3 4 5 9" --expected_output="1x1x2x1xf32=2.5 4.75" --expected_output="1x1x2x1xf32=4 9"
func.func @pools(%x: tensor<1x2x3x1xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %kernel = tosa.const_shape values(dense<2> : tensor<2xindex>) : () -> !tosa.shape<2>
  %stride = tosa.const_shape values(dense<[1, 2]> : tensor<2xindex>) : () -> !tosa.shape<2>
  %pad = tosa.const_shape values(dense<[0, 0, 1, 0]> : tensor<4xindex>) : () -> !tosa.shape<4>
  tosa.assert_equal_shape %kernel, %stride allow_broadcast(true) : (!tosa.shape<2>, !tosa.shape<2>) -> ()
  %0 = tosa.avg_pool2d_adaptive %x, %zero, %zero, %kernel, %stride, %pad acc_type(f32)
      : (tensor<1x2x3x1xf32>, tensor<1xf32>, tensor<1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<*xf32>
  %1 = tosa.max_pool2d_adaptive %x, %kernel, %stride, %pad
      : (tensor<1x2x3x1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// RUN: tosa-run %s --function=mixed --input="1x1x1x2xf8E4M3FN=3 0.5" --input="1x1x1x2xbf16=2 -4" --input=1xbf16=1 --expected_output=1x1x1x1xbf16=5
// RUN: tosa-run %t.22.mlir --function=mixed --input="1x1x1x2xf8E4M3FN=3 0.5" --input="1x1x1x2xbf16=2 -4" --input=1xbf16=1 --expected_output=1x1x1x1xbf16=5
// OLD-LABEL: @mixed
// OLD: tosa.conv2d {{.*}}acc_type = f32{{.*}} -> tensor<1x1x1x1xf32>
func.func @mixed(%x: tensor<1x1x1x2xf8E4M3FN>, %w: tensor<1x1x1x2xbf16>, %bias: tensor<1xbf16>) -> tensor<1x1x1x1xbf16> {
  %x_zp = tosa.const values(dense<0.0> : tensor<1xf8E4M3FN>) : () -> tensor<1xf8E4M3FN>
  %w_zp = tosa.const values(dense<0.0> : tensor<1xbf16>) : () -> tensor<1xbf16>
  %0 = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(bf16)
      : (tensor<1x1x1x2xf8E4M3FN>, tensor<1x1x1x2xbf16>, tensor<1xbf16>, tensor<1xf8E4M3FN>, tensor<1xbf16>) -> tensor<1x1x1x1xbf16>
  return %0 : tensor<1x1x1x1xbf16>
}

// RUN: tosa-run %s --function=row_counts --input="1x5x1xi8=1 2 3 4 5" --input="1x2xi32=3 0" --expected_output="1x5x1xi8=2 3 3 4 5"
func.func @row_counts(%values: tensor<1x5x1xi8>, %indices: tensor<1x2xi32>) -> tensor<1x5x1xi8> {
  %count = tosa.const values(dense<2> : tensor<1xi32>) : () -> tensor<1xi32>
  %starts = tosa.const values(dense<[[3, 1]]> : tensor<1x2xi32>) : () -> tensor<1x2xi32>
  %0 = tosa.gather %values, %starts, %count : (tensor<1x5x1xi8>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x4x1xi8>
  %1 = tosa.scatter %values, %indices, %0, %count
      : (tensor<1x5x1xi8>, tensor<1x2xi32>, tensor<1x4x1xi8>, tensor<1xi32>) -> tensor<1x5x1xi8>
  return %1 : tensor<1x5x1xi8>
}

// The rewrite of `input_unsigned` uses only legal types.
// RUN: tosa-opt %s --function=unsigned --emit-tosa -o %t.unsigned.tosa
// RUN: tosa-run %t.unsigned.tosa --strict --input="3xi32=-1 65537 -2147483392" --input=1xi8=-1 \
// RUN:   --expected_output="3xf32=4294967296 65537 2147483904" --expected_output=1xi32=255
func.func @unsigned(%word: tensor<3xi32>, %byte: tensor<1xi8>) -> (tensor<3xf32>, tensor<1xi32>) {
  %0 = tosa.cast %word input_unsigned(true) : (tensor<3xi32>) -> tensor<3xf32>
  %1 = tosa.cast %byte input_unsigned(true) : (tensor<1xi8>) -> tensor<1xi32>
  return %0, %1 : tensor<3xf32>, tensor<1xi32>
}
