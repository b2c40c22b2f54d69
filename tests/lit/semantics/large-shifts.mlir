// A shift by the width or more, and a `rescale` shift of 63 or more, give the mathematical result.
// With --strict they are errors, also on constants.
// CHECK: error: tosa.{{.*}} failed: shift amount {{(8|16|32|63|127)}} is outside the range {{\[(0, 7|0, 15|0, 31|2, 62)\]}}, at element

// RUN: tosa-run %s --backend=direct --function=shift_i8 --input="6xi8=-128 -128 127 -1 -1 5" --input="6xi8=7 8 8 9 127 64" --expected_output="6xi8=0 0 0 0 0 0" --expected_output="6xi8=1 0 0 0 0 0" --expected_output="6xi8=-1 -1 0 -1 -1 0" --expected_output="6xi8=-1 0 0 0 0 0"
// RUN: tosa-run %s --simd=portable --function=shift_i8 --input="6xi8=-128 -128 127 -1 -1 5" --input="6xi8=7 8 8 9 127 64" --expected_output="6xi8=0 0 0 0 0 0" --expected_output="6xi8=1 0 0 0 0 0" --expected_output="6xi8=-1 -1 0 -1 -1 0" --expected_output="6xi8=-1 0 0 0 0 0"
// RUN: tosa-run %s --backend=reference --function=shift_i8 --input="6xi8=-128 -128 127 -1 -1 5" --input="6xi8=7 8 8 9 127 64" --expected_output="6xi8=0 0 0 0 0 0" --expected_output="6xi8=1 0 0 0 0 0" --expected_output="6xi8=-1 -1 0 -1 -1 0" --expected_output="6xi8=-1 0 0 0 0 0"
// RUN: not tosa-run %s --strict --backend=direct --function=shift_i8 --input="6xi8=-128 -128 127 -1 -1 5" --input="6xi8=7 8 8 9 127 64" 2>&1 | FileCheck %s
// RUN: not tosa-run %s --strict --backend=reference --function=shift_i8 --input="6xi8=-128 -128 127 -1 -1 5" --input="6xi8=7 8 8 9 127 64" 2>&1 | FileCheck %s
func.func @shift_i8(%x: tensor<6xi8>, %amount: tensor<6xi8>) -> (tensor<6xi8>, tensor<6xi8>, tensor<6xi8>, tensor<6xi8>) {
  %0 = tosa.logical_left_shift %x, %amount : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  %1 = tosa.logical_right_shift %x, %amount : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  %2 = tosa.arithmetic_right_shift %x, %amount {round = false} : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  %3 = tosa.arithmetic_right_shift %x, %amount {round = true} : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  return %0, %1, %2, %3 : tensor<6xi8>, tensor<6xi8>, tensor<6xi8>, tensor<6xi8>
}

// RUN: tosa-run %s --backend=direct --function=shift_i16 --input="6xi16=-32768 -32768 32767 -1 -1 5" --input="6xi16=15 16 16 17 32767 64" --expected_output="6xi16=0 0 0 0 0 0" --expected_output="6xi16=1 0 0 0 0 0" --expected_output="6xi16=-1 -1 0 -1 -1 0" --expected_output="6xi16=-1 0 0 0 0 0"
// RUN: tosa-run %s --simd=portable --function=shift_i16 --input="6xi16=-32768 -32768 32767 -1 -1 5" --input="6xi16=15 16 16 17 32767 64" --expected_output="6xi16=0 0 0 0 0 0" --expected_output="6xi16=1 0 0 0 0 0" --expected_output="6xi16=-1 -1 0 -1 -1 0" --expected_output="6xi16=-1 0 0 0 0 0"
// RUN: tosa-run %s --backend=reference --function=shift_i16 --input="6xi16=-32768 -32768 32767 -1 -1 5" --input="6xi16=15 16 16 17 32767 64" --expected_output="6xi16=0 0 0 0 0 0" --expected_output="6xi16=1 0 0 0 0 0" --expected_output="6xi16=-1 -1 0 -1 -1 0" --expected_output="6xi16=-1 0 0 0 0 0"
// RUN: not tosa-run %s --strict --backend=direct --function=shift_i16 --input="6xi16=-32768 -32768 32767 -1 -1 5" --input="6xi16=15 16 16 17 32767 64" 2>&1 | FileCheck %s
// RUN: not tosa-run %s --strict --backend=reference --function=shift_i16 --input="6xi16=-32768 -32768 32767 -1 -1 5" --input="6xi16=15 16 16 17 32767 64" 2>&1 | FileCheck %s
func.func @shift_i16(%x: tensor<6xi16>, %amount: tensor<6xi16>) -> (tensor<6xi16>, tensor<6xi16>, tensor<6xi16>, tensor<6xi16>) {
  %0 = tosa.logical_left_shift %x, %amount : (tensor<6xi16>, tensor<6xi16>) -> tensor<6xi16>
  %1 = tosa.logical_right_shift %x, %amount : (tensor<6xi16>, tensor<6xi16>) -> tensor<6xi16>
  %2 = tosa.arithmetic_right_shift %x, %amount {round = false} : (tensor<6xi16>, tensor<6xi16>) -> tensor<6xi16>
  %3 = tosa.arithmetic_right_shift %x, %amount {round = true} : (tensor<6xi16>, tensor<6xi16>) -> tensor<6xi16>
  return %0, %1, %2, %3 : tensor<6xi16>, tensor<6xi16>, tensor<6xi16>, tensor<6xi16>
}

// RUN: tosa-run %s --backend=direct --function=shift_i32 --input="6xi32=-2147483648 -2147483648 2147483647 -1 -1 5" --input="6xi32=31 32 32 33 2147483647 64" --expected_output="6xi32=0 0 0 0 0 0" --expected_output="6xi32=1 0 0 0 0 0" --expected_output="6xi32=-1 -1 0 -1 -1 0" --expected_output="6xi32=-1 0 0 0 0 0"
// RUN: tosa-run %s --simd=portable --function=shift_i32 --input="6xi32=-2147483648 -2147483648 2147483647 -1 -1 5" --input="6xi32=31 32 32 33 2147483647 64" --expected_output="6xi32=0 0 0 0 0 0" --expected_output="6xi32=1 0 0 0 0 0" --expected_output="6xi32=-1 -1 0 -1 -1 0" --expected_output="6xi32=-1 0 0 0 0 0"
// RUN: tosa-run %s --backend=reference --function=shift_i32 --input="6xi32=-2147483648 -2147483648 2147483647 -1 -1 5" --input="6xi32=31 32 32 33 2147483647 64" --expected_output="6xi32=0 0 0 0 0 0" --expected_output="6xi32=1 0 0 0 0 0" --expected_output="6xi32=-1 -1 0 -1 -1 0" --expected_output="6xi32=-1 0 0 0 0 0"
// RUN: not tosa-run %s --strict --backend=direct --function=shift_i32 --input="6xi32=-2147483648 -2147483648 2147483647 -1 -1 5" --input="6xi32=31 32 32 33 2147483647 64" 2>&1 | FileCheck %s
// RUN: not tosa-run %s --strict --backend=reference --function=shift_i32 --input="6xi32=-2147483648 -2147483648 2147483647 -1 -1 5" --input="6xi32=31 32 32 33 2147483647 64" 2>&1 | FileCheck %s
func.func @shift_i32(%x: tensor<6xi32>, %amount: tensor<6xi32>) -> (tensor<6xi32>, tensor<6xi32>, tensor<6xi32>, tensor<6xi32>) {
  %0 = tosa.logical_left_shift %x, %amount : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
  %1 = tosa.logical_right_shift %x, %amount : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
  %2 = tosa.arithmetic_right_shift %x, %amount {round = false} : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
  %3 = tosa.arithmetic_right_shift %x, %amount {round = true} : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
  return %0, %1, %2, %3 : tensor<6xi32>, tensor<6xi32>, tensor<6xi32>, tensor<6xi32>
}

// RUN: tosa-run %s --backend=direct --function=constants --expected_output=1xi32=-1
// RUN: tosa-run %s --backend=reference --function=constants --expected_output=1xi32=-1
// RUN: not tosa-run %s --strict --backend=direct --function=constants 2>&1 | FileCheck %s
// RUN: not tosa-run %s --strict --backend=reference --function=constants 2>&1 | FileCheck %s
func.func @constants() -> tensor<1xi32> {
  %x = "tosa.const"() <{values = dense<-7> : tensor<1xi32>}> : () -> tensor<1xi32>
  %amount = "tosa.const"() <{values = dense<32> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.arithmetic_right_shift %x, %amount {round = false} : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// RUN: tosa-run %s --backend=direct --function=rescale --input="1x4xi32=100 -2147483648 2147483647 -100" --expected_output="1x4xi8=30 5 5 5"
// RUN: tosa-run %s --backend=reference --function=rescale --input="1x4xi32=100 -2147483648 2147483647 -100" --expected_output="1x4xi8=30 5 5 5"
// RUN: not tosa-run %s --strict --backend=direct --function=rescale --input="1x4xi32=100 -2147483648 2147483647 -100" 2>&1 | FileCheck %s
// RUN: not tosa-run %s --strict --backend=reference --function=rescale --input="1x4xi32=100 -2147483648 2147483647 -100" 2>&1 | FileCheck %s
func.func @rescale(%x: tensor<1x4xi32>) -> tensor<1x4xi8> {
  %multiplier = "tosa.const"() <{values = dense<[1073741824, 2147483647, 2147483647, 1073741824]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %shift = "tosa.const"() <{values = dense<[32, 63, 63, 127]> : tensor<4xi8>}> : () -> tensor<4xi8>
  %input_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %output_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.rescale %x, %multiplier, %shift, %input_zp, %output_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4xi8>
  return %0 : tensor<1x4xi8>
}

// RUN: tosa-run %s --function=old_rescale --input=1x2xi32=100 --expected_output="1x2xi8=30 5"
// RUN: not tosa-run %s --strict --function=old_rescale --input=1x2xi32=100 2>&1 | FileCheck %s
func.func @old_rescale(%x: tensor<1x2xi32>) -> tensor<1x2xi8> {
  %0 = "tosa.rescale"(%x) {double_round = true, input_zp = 0 : i32, multiplier = [1073741824 : i32, 1073741824 : i32], output_zp = 5 : i32, per_channel = true, scale32 = true, shift = [32 : i32, 200 : i32]} : (tensor<1x2xi32>) -> tensor<1x2xi8>
  return %0 : tensor<1x2xi8>
}
