// With --strict, a run fails where a REQUIRE condition of the specification does. Each function runs at its
// bound, and then just past it.

// RUN: tosa-run %s --strict --function=add --input=1xi32=2147483646 --input=1xi32=1 --expected_output=1xi32=2147483647
// RUN: not tosa-run %s --strict --function=add --input=1xi32=2147483647 --input=1xi32=1 2>&1 | FileCheck %s --check-prefix=ADD
// RUN: tosa-run %s --function=add --input=1xi32=2147483647 --input=1xi32=1 --expected_output=1xi32=-2147483648
// ADD: unpredictable.mlir:[[@LINE+2]]:8: error: tosa.add failed: 2147483647 + 1 overflows i32, at element [0]
func.func @add(%a: tensor<1xi32>, %b: tensor<1xi32>) -> tensor<1xi32> {
  %0 = tosa.add %a, %b : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// The element is an index of the broadcast result, in the layout of the source.
// RUN: tosa-run %s --strict --function=sub --input="3x1xi32=0 0 -2147483647" --input="1x2xi32=1 0"
// RUN: not tosa-run %s --strict --function=sub --input="3x1xi32=0 0 -2147483647" --input="1x2xi32=2 0" 2>&1 | FileCheck %s --check-prefix=SUB
// SUB: tosa.sub failed: -2147483647 - 2 overflows i32, at element [0, 2]
func.func @sub(%a: tensor<3x1xi32>, %b: tensor<1x2xi32>) -> tensor<3x2xi32> {
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<3x1xi32>) -> tensor<1x3xi32>
  %1 = tosa.transpose %b {perms = array<i32: 1, 0>} : (tensor<1x2xi32>) -> tensor<2x1xi32>
  %2 = tosa.sub %0, %1 : (tensor<1x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (tensor<2x3xi32>) -> tensor<3x2xi32>
  return %3 : tensor<3x2xi32>
}

// Without a shift, the product is modular.
// RUN: tosa-run %s --strict --function=mul --input=1xi32=65536 --input=1xi8=0 --expected_output=1xi32=0
// RUN: tosa-run %s --strict --function=mul --input=1xi32=65535 --input=1xi8=1 --expected_output=1xi32=2147418113
// RUN: not tosa-run %s --strict --function=mul --input=1xi32=65536 --input=1xi8=1 2>&1 | FileCheck %s --check-prefix=MUL
// MUL: tosa.mul failed: 65536 * 65536 >> 1 overflows i32, at element [0]
func.func @mul(%a: tensor<1xi32>, %shift: tensor<1xi8>) -> tensor<1xi32> {
  %0 = tosa.mul %a, %a, %shift : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// RUN: tosa-run %s --strict --function=intdiv --input=1xi32=-2147483647 --input=1xi32=-1
// RUN: not tosa-run %s --strict --function=intdiv --input=1xi32=-2147483648 --input=1xi32=-1 2>&1 | FileCheck %s --check-prefix=DIV
// DIV: tosa.intdiv failed: -2147483648 / -1 overflows i32, at element [0]
func.func @intdiv(%a: tensor<1xi32>, %b: tensor<1xi32>) -> tensor<1xi32> {
  %0 = tosa.intdiv %a, %b : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// The two negations cancel, and nothing uses the `abs`, but all are checked.
// RUN: tosa-run %s --strict --function=removed --input=1xi32=-2147483647 --input=1xi32=-2147483647
// RUN: not tosa-run %s --strict --function=removed --input=1xi32=-2147483648 --input=1xi32=0 2>&1 | FileCheck %s --check-prefix=NEGATE
// RUN: not tosa-run %s --strict --function=removed --input=1xi32=0 --input=1xi32=-2147483648 2>&1 | FileCheck %s --check-prefix=ABS
// NEGATE: tosa.negate failed: 0 - -2147483648 overflows i32, at element [0]
// ABS: tosa.abs failed: 0 - -2147483648 overflows i32, at element [0]
func.func @removed(%a: tensor<1xi32>, %b: tensor<1xi32>) -> tensor<1xi32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.negate %a, %zero, %zero : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %1 = tosa.negate %0, %zero, %zero : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %2 = tosa.abs %b : (tensor<1xi32>) -> tensor<1xi32>
  return %1 : tensor<1xi32>
}

// An op on constants fails only if its branch runs, and the folding pass keeps it.
// RUN: tosa-run %s --strict --function=branch --input=i1=0
// RUN: not tosa-run %s --strict --function=branch --input=i1=1 2>&1 | FileCheck %s --check-prefix=BRANCH
// RUN: tosa-opt %s --tosa-layerwise-constant-fold | FileCheck %s --check-prefix=FOLD
// BRANCH: tosa.pow failed: {{.*}}; got base -3.0 and exponent 2.0, at element [1]
// FOLD-LABEL: @branch
// FOLD: tosa.pow
func.func @branch(%condition: tensor<i1>) -> tensor<2xf32> {
  %0 = "tosa.cond_if"(%condition) ({
    %base = "tosa.const"() <{values = dense<[0.0, -3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
    %two = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
    %1 = tosa.pow %base, %two : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
    tosa.yield %1 : tensor<2xf32>
  }, {
    %zeros = "tosa.const"() <{values = dense<0.0> : tensor<2xf32>}> : () -> tensor<2xf32>
    tosa.yield %zeros : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// A partial sum must fit, even if the total does.
// RUN: tosa-run %s --strict --function=sum --input="3x2xi32=0 2147483647 0 -1 0 1"
// RUN: not tosa-run %s --strict --function=sum --input="3x2xi32=0 2147483647 0 1 0 -1" 2>&1 | FileCheck %s --check-prefix=SUM
// SUM: tosa.reduce_sum failed: accumulator 2147483647 + 1 overflows i32, at element [0, 1]
func.func @sum(%x: tensor<3x2xi32>) -> tensor<1x2xi32> {
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<3x2xi32>) -> tensor<1x2xi32>
  return %0 : tensor<1x2xi32>
}

// RUN: tosa-run %s --strict --function=matmul --input=1x1x131072xi8=-127
// RUN: not tosa-run %s --strict --function=matmul --input=1x1x131072xi8=-128 2>&1 | FileCheck %s --check-prefix=MATMUL
// MATMUL: tosa.matmul failed: accumulator 2147467264 + 16384 overflows i32, at element [0, 0, 0]
func.func @matmul(%a: tensor<1x1x131072xi8>) -> tensor<1x1x1xi32> {
  %b = "tosa.const"() <{values = dense<-128> : tensor<1x131072x1xi8>}> : () -> tensor<1x131072x1xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul %a, %b, %zero, %zero : (tensor<1x1x131072xi8>, tensor<1x131072x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1xi32>
  return %0 : tensor<1x1x1xi32>
}

// The shift of each channel limits its input.
// RUN: tosa-run %s --strict --function=rescale --input="2x2xi32=-512 100000 511 0"
// RUN: not tosa-run %s --strict --function=rescale --input="2x2xi32=-512 100000 512 0" 2>&1 | FileCheck %s --check-prefix=RESCALE
// RESCALE: tosa.rescale failed: zero-point-adjusted input 512 is outside the range [-512, 511], at element [1, 0]
func.func @rescale(%x: tensor<2x2xi32>) -> tensor<2x2xi8> {
  %multiplier = "tosa.const"() <{values = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
  %shift = "tosa.const"() <{values = dense<[10, 20]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %input_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %output_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.rescale %x, %multiplier, %shift, %input_zp, %output_zp {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x2xi8>
  return %0 : tensor<2x2xi8>
}

// Only the slopes that an input reaches must fit: here the first of the 512 does not.
// RUN: tosa-run %s --strict --function=table --input="2xi16=32767 -32640"
// RUN: not tosa-run %s --strict --function=table --input="2xi16=32767 -32641" 2>&1 | FileCheck %s --check-prefix=TABLE
// TABLE: tosa.table failed: table slope 32768 is outside the range [-32768, 32767], at element [1]
func.func @table(%x: tensor<2xi16>) -> tensor<2xi32> {
  %first = "tosa.const"() <{values = dense<-1> : tensor<1xi16>}> : () -> tensor<1xi16>
  %others = "tosa.const"() <{values = dense<32767> : tensor<512xi16>}> : () -> tensor<512xi16>
  %table = tosa.concat %first, %others {axis = 0 : i32} : (tensor<1xi16>, tensor<512xi16>) -> tensor<513xi16>
  %0 = tosa.table %x, %table : (tensor<2xi16>, tensor<513xi16>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// Different batches may have the same index.
// RUN: tosa-run %s --strict --function=scatter --input="2x2xi32=0 9 9 0"
// RUN: not tosa-run %s --strict --function=scatter --input="2x2xi32=0 9 9 9" 2>&1 | FileCheck %s --check-prefix=REPEATED
// RUN: not tosa-run %s --strict --function=scatter --input="2x2xi32=0 10 9 0" 2>&1 | FileCheck %s --check-prefix=INDEX
// REPEATED: tosa.scatter failed: index 9 is repeated, at element [1, 1]
// INDEX: tosa.scatter failed: index 10 is outside the range [0, 9], at element [0, 1]
func.func @scatter(%indices: tensor<2x2xi32>) -> tensor<2x10x1xf32> {
  %values = "tosa.const"() <{values = dense<0.0> : tensor<2x10x1xf32>}> : () -> tensor<2x10x1xf32>
  %rows = "tosa.const"() <{values = dense<1.0> : tensor<2x2x1xf32>}> : () -> tensor<2x2x1xf32>
  %0 = tosa.scatter %values, %indices, %rows : (tensor<2x10x1xf32>, tensor<2x2xi32>, tensor<2x2x1xf32>) -> tensor<2x10x1xf32>
  return %0 : tensor<2x10x1xf32>
}

// Emitted code has the checks too. Those of the convolution and the rescale pass.
// RUN: not tosa-run %s --strict --backend=rust --function=emitted --input="1x1x2x1xi8=1 1" --input=1xi32=0 2>&1 | FileCheck %s --check-prefix=EMITTED
// EMITTED: tosa.scatter failed: index 1 is repeated, at element [0, 1]
func.func @emitted(%x: tensor<1x1x2x1xi8>, %bias: tensor<1xi32>) -> tensor<1x2x1xi8> {
  %weight = "tosa.const"() <{values = dense<4> : tensor<1x1x1x1xi8>}> : () -> tensor<1x1x1x1xi8>
  %rows = "tosa.const"() <{values = dense<0> : tensor<1x2x1xi8>}> : () -> tensor<1x2x1xi8>
  %multiplier = "tosa.const"() <{values = dense<256> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shape = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.conv2d %x, %weight, %bias, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x1xi32>
  %1 = tosa.rescale %0, %multiplier, %shift, %zero32, %zero32 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x1x2x1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<1x1x2x1xi32>
  %2 = tosa.reshape %1, %shape : (tensor<1x1x2x1xi32>, !tosa.shape<2>) -> tensor<1x2xi32>
  %3 = tosa.scatter %rows, %2, %rows : (tensor<1x2x1xi8>, tensor<1x2xi32>, tensor<1x2x1xi8>) -> tensor<1x2x1xi8>
  return %3 : tensor<1x2x1xi8>
}
