// Tensors of !tosa.block_scaled. A function takes and returns their scales after its other tensors.
!fp4 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>
!fp6 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f6E2M3FN>
!fp8 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E4M3FN>
!int8 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:mxi8>

// RUN: tosa-opt %s --print-syntax=24 --verify-roundtrip | FileCheck %s
// RUN: tosa-opt %s --print-syntax=22 -o %t.22.mlir
// RUN: tosa-opt %t.22.mlir | FileCheck %s --check-prefix=OLD
// OLD-NOT: {{tosa.block_scaled|compose}}

// The scale is the smallest that avoids overflow. A tie overflows f4E2M1FN, but not f8E4M3FN.
// RUN: tosa-run %s --function=quantize --input=32xf32=6.9 --expected_output=32xf4E2M1FN=6 --expected_output=32xf8E4M3FN=448 \
// RUN:   --expected_output=1xf8E8M0FNU=1 --expected_output=1xf8E8M0FNU=0.015625
// RUN: tosa-run %s --function=quantize --input=32xf32=7 --expected_output=32xf4E2M1FN=4 --expected_output=32xf8E4M3FN=448 \
// RUN:   --expected_output=1xf8E8M0FNU=2 --expected_output=1xf8E8M0FNU=0.015625
// RUN: tosa-run %s --function=quantize --input=32xf32=-464 --expected_output=32xf4E2M1FN=-4 --expected_output=32xf8E4M3FN=-448 \
// RUN:   --expected_output=1xf8E8M0FNU=128 --expected_output=1xf8E8M0FNU=1
// RUN: tosa-run %s --function=quantize --input=32xf32=inf | FileCheck %s --check-prefix=NAN
// NAN: 1xf8E8M0FNU={{nan|NAN|NaN}}
func.func @quantize(%x: tensor<32xf32>) -> (tensor<32x!fp4>, tensor<32x!fp8>) {
  %0 = tosa.cast %x : (tensor<32xf32>) -> tensor<32x!fp4>
  %1 = tosa.cast %x : (tensor<32xf32>) -> tensor<32x!fp8>
  return %0, %1 : tensor<32x!fp4>, tensor<32x!fp8>
}

// An .npy file packs the values, and a second file has the scales.
// RUN: tosa-run %s --function=quantize --input=32xf32=12 --output=@%t.npy --output=@%t.fp8.npy
// RUN: tosa-run %s --function=dequantize --input=@%t.npy --expected_output=32xf16=12
// RUN: tosa-run %s --function=dequantize --input=@%t.npy --input=input_0_scale=1xf8E8M0FNU=0.5 --expected_output=32xf16=3
func.func @dequantize(%x: tensor<32x!fp4>) -> tensor<32xf16> {
  %0 = tosa.cast %x : (tensor<32x!fp4>) -> tensor<32xf16>
  return %0 : tensor<32xf16>
}

// RUN: tosa-run %s --function=product --expected_output="1x2xf32=48 12"
// RUN: tosa-run %t.22.mlir --function=product --expected_output="1x2xf32=48 12"
// RUN: tosa-opt %s --function=product --emit-tosa -o %t.tosa
// RUN: tosa-run %t.tosa --strict --tosa-version=1.1 --expected_output="1x2xf32=48 12"
// CHECK: values(dense<tensor<1x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f6E2M3FN, {2.000000e+00}>> : {{..}}-4.000000e+00 : f6E2M3FN, -3.5
// CHECK: values(dense<tensor<2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:!tosa.mxint8, {4.000000e+00, 1.000000e+00}>> : -48 : i8>)
func.func @product() -> tensor<1x2xf32> {
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %a = tosa.const values(dense<tensor<1x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f6E2M3FN, {2.0}>> : [[
      -4.0 : f6E2M3FN, -3.5 : f6E2M3FN, -3.0 : f6E2M3FN, -2.5 : f6E2M3FN, -2.0 : f6E2M3FN, -1.5 : f6E2M3FN, -1.0 : f6E2M3FN, -0.5 : f6E2M3FN,
      0.0 : f6E2M3FN, 0.5 : f6E2M3FN, 1.0 : f6E2M3FN, 1.5 : f6E2M3FN, 2.0 : f6E2M3FN, 2.5 : f6E2M3FN, 3.0 : f6E2M3FN, 3.5 : f6E2M3FN,
      -4.0 : f6E2M3FN, -3.5 : f6E2M3FN, -3.0 : f6E2M3FN, -2.5 : f6E2M3FN, -2.0 : f6E2M3FN, -1.5 : f6E2M3FN, -1.0 : f6E2M3FN, -0.5 : f6E2M3FN,
      0.0 : f6E2M3FN, 0.5 : f6E2M3FN, 1.0 : f6E2M3FN, 1.5 : f6E2M3FN, 2.0 : f6E2M3FN, 2.5 : f6E2M3FN, 3.0 : f6E2M3FN, 3.5 : f6E2M3FN]]>)
      : () -> tensor<1x32x!fp6>
  %b = tosa.const values(dense<tensor<2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:!tosa.mxint8, {4.0, 1.0}>> : -48 : i8>)
      : () -> tensor<2x32x!int8>
  %0 = tosa.matmul_t %a, %b, %zero, %zero : (tensor<1x32x!fp6>, tensor<2x32x!int8>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// Scales move with their values, also through calls and regions.
// RUN: tosa-run %s --function=move --input=2x64xf4E2M1FN=3 --input=i1=1 --input="2x2xf8E8M0FNU=1 2 4 8" \
// RUN:   --expected_output=96xf4E2M1FN=3 --expected_output="3xf8E8M0FNU=1 8 4"
// RUN: tosa-run %s --function=move --input=2x64xf4E2M1FN=3 --input=i1=0 --input="2x2xf8E8M0FNU=1 2 4 8" \
// RUN:   --expected_output=96xf4E2M1FN=3 --expected_output="3xf8E8M0FNU=2 4 8"
// RUN: tosa-run %t.22.mlir --function=move --input=2x64xf4E2M1FN=3 --input=i1=1 --input="2x2xf8E8M0FNU=1 2 4 8" \
// RUN:   --expected_output=96xf4E2M1FN=3 --expected_output="3xf8E8M0FNU=1 8 4"
func.func @move(%x: tensor<?x64x!fp4>, %is_reversed: tensor<i1>) -> tensor<96x!fp4> {
  %0 = tosa.cond_if %is_reversed (%y = %x) : tensor<i1> (tensor<?x64x!fp4>) -> tensor<?x64x!fp4> {
  ^bb0(%y: tensor<?x64x!fp4>):
    %reversed = tosa.reverse %y axis(1) : (tensor<?x64x!fp4>) -> tensor<?x64x!fp4>
    tosa.yield %reversed : tensor<?x64x!fp4>
  } else {
  ^bb0(%y: tensor<?x64x!fp4>):
    tosa.yield %y : tensor<?x64x!fp4>
  }
  %1 = call @drop_first_block(%0) : (tensor<?x64x!fp4>) -> tensor<96x!fp4>
  return %1 : tensor<96x!fp4>
}

func.func private @drop_first_block(%x: tensor<?x64x!fp4>) -> tensor<96x!fp4> {
  %shape = tosa.const_shape values(dense<-1> : tensor<1xindex>) : () -> !tosa.shape<1>
  %0 = tosa.reshape %x, %shape : (tensor<?x64x!fp4>, !tosa.shape<1>) -> tensor<?x!fp4>
  %start = tosa.const_shape values(dense<32> : tensor<1xindex>) : () -> !tosa.shape<1>
  %size = tosa.const_shape values(dense<96> : tensor<1xindex>) : () -> !tosa.shape<1>
  %1 = tosa.slice %0, %start, %size : (tensor<?x!fp4>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<96x!fp4>
  return %1 : tensor<96x!fp4>
}

// A cast to blocks depends on the layout, so the transposes cannot cancel.
// RUN: tosa-opt %s --tosa-reduce-transposes --print-syntax=24 | FileCheck %s --check-prefix=LAYOUT
// LAYOUT-LABEL: @transposed
// LAYOUT: tosa.transpose
// LAYOUT: tosa.transpose
func.func @transposed(%x: tensor<32x64xf32>) -> tensor<32x64xf32> {
  %0 = tosa.transpose %x perms([1, 0]) : (tensor<32x64xf32>) -> tensor<64x32xf32>
  %1 = tosa.cast %0 : (tensor<64x32xf32>) -> tensor<64x32x!fp4>
  %2 = tosa.cast %1 : (tensor<64x32x!fp4>) -> tensor<64x32xf32>
  %3 = tosa.transpose %2 perms([1, 0]) : (tensor<64x32xf32>) -> tensor<32x64xf32>
  return %3 : tensor<32x64xf32>
}

// RUN: tosa-run %s --function=rows --input=0x32xf32 --input=0x32xf4E2M1FN --input=0x1xf8E8M0FNU | FileCheck %s --check-prefix=EMPTY
// EMPTY: 0x32xf4E2M1FN=
// EMPTY: 0x1xf8E8M0FNU=
func.func @rows(%x: tensor<?x32xf32>, %y: tensor<?x32x!fp4>) -> tensor<?x32x!fp4> {
  %0 = tosa.cast %x : (tensor<?x32xf32>) -> tensor<?x32x!fp4>
  %1 = tosa.concat %0, %y axis(0) : (tensor<?x32x!fp4>, tensor<?x32x!fp4>) -> tensor<?x32x!fp4>
  return %1 : tensor<?x32x!fp4>
}
