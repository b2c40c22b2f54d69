// Decompositions and pad folding neither add nor remove a product of zero and an infinity.
// RUN: tosa-opt %s --tosa-optional-decompositions --canonicalize -o %t
// RUN: FileCheck %s --implicit-check-not=_conv2d < %t
// RUN: tosa-run %t --function=local_bound --input="1x1x3x1xf32=inf 1 1" --expected_output="1x1x7x1xf32=inf inf inf 1 2 1 1"
// RUN: tosa-run %t --backend=reference --function=short_phases --input="1x2x2x1xf32=inf 1 2 3" --input="1x3x2x1xf32=1 2 3 4 5 inf" --expected_output="1x5x5x1xf32=inf inf 0 1 2 inf inf 0 3 4 inf inf 0 8 inf 6 8 0 9 12 10 inf 0 15 inf"
// RUN: tosa-run %t --function=depthwise --input=1x1x1x1xf32=2 --input=1x1x1x1xf32=inf --expected_output="1x1x2x1xf32=0 inf"
// RUN: tosa-run %t --function=f32_accumulator --input=1x1x1x1xf16=256 --input=1xf16=-32768 --expected_output=1x1x1x1xf16=32768
// RUN: tosa-run %t --function=explicit_pad --input=1x1x1x1xf32=2 --input=1x1x1x1xf32=inf --expected_output="1x1x2x1xf32=nan inf"

// CHECK-LABEL: @local_bound
// CHECK: tosa.conv2d {{.*}}local_bound = true
func.func @local_bound(%x: tensor<1x1x3x1xf32>) -> tensor<1x1x7x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w = "tosa.const"() <{values = dense<1.0> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  %0 = tosa.transpose_conv2d %x, %w, %z, %z, %z {acc_type = f32, local_bound = true, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x7x1xf32>
  return %0 : tensor<1x1x7x1xf32>
}

// One row phase has fewer taps than the other, and one column phase has none.
func.func @short_phases(%x: tensor<1x2x2x1xf32>, %w: tensor<1x3x2x1xf32>) -> tensor<1x5x5x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.transpose_conv2d %x, %w, %z, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 3>} : (tensor<1x2x2x1xf32>, tensor<1x3x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x5x1xf32>
  return %0 : tensor<1x5x5x1xf32>
}

func.func @depthwise(%x: tensor<1x1x1x1xf32>, %w: tensor<1x1x1x1xf32>) -> tensor<1x1x2x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.depthwise_conv2d %x, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x2x1xf32>
  return %0 : tensor<1x1x2x1xf32>
}

// The product exceeds the range of f16, and its sum with the bias does not.
func.func @f32_accumulator(%x: tensor<1x1x1x1xf16>, %bias: tensor<1xf16>) -> tensor<1x1x1x1xf16> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %0 = tosa.depthwise_conv2d %x, %x, %bias, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf16>, tensor<1x1x1x1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1x1xf16>
  return %0 : tensor<1x1x1x1xf16>
}

// CHECK-LABEL: @explicit_pad
// CHECK: tosa.pad
func.func @explicit_pad(%x: tensor<1x1x1x1xf32>, %w: tensor<1x1x1x1xf32>) -> tensor<1x1x2x1xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %p = tosa.const_shape {values = dense<[0, 0, 0, 0, 1, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %0 = tosa.pad %x, %p, %z : (tensor<1x1x1x1xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x1x2x1xf32>
  %1 = tosa.conv2d %0, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x2x1xf32>
  return %1 : tensor<1x1x2x1xf32>
}
