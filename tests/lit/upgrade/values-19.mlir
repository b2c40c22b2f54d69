// An upgrade preserves results. Each expected output is what LLVM 19 computes for the function,
// lowered by its `mlir-opt` and run by its `mlir-cpu-runner`.

// `out_pad` is added.
// RUN: tosa-run %s --function=out_pad_grows --input="1x2x2x1xf32=5 -3 7 -9" \
// RUN:   --input="1x2x2x1xf32=-1 6 -1 0" --input="1xf32=4" \
// RUN:   --expected_output="1x5x5x1xf32=4 4 4 4 4 -1 34 7 -14 4 -1 4 7 4 4 -3 46 13 -50 4 -3 4 13 4 4"
func.func @out_pad_grows(%a: tensor<1x2x2x1xf32>, %b: tensor<1x2x2x1xf32>, %c: tensor<1xf32>) -> tensor<1x5x5x1xf32> {
  %0 = "tosa.transpose_conv2d"(%a, %b, %c) {out_pad = array<i64: 1, 0, 0, 1>, out_shape = array<i64: 1, 5, 5, 1>, stride = array<i64: 2, 2>} : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>) -> tensor<1x5x5x1xf32>
  return %0 : tensor<1x5x5x1xf32>
}

// The shift becomes an operand.
// RUN: tosa-run %s --function=mul_shift --input="3xi32=7 -7 100" --input="3xi32=3 3 -5" \
// RUN:   --expected_output="3xi32=5 -5 -125"
func.func @mul_shift(%a: tensor<3xi32>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %0 = "tosa.mul"(%a, %b) {shift = 2 : i8} : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// Zero points become operands.
// RUN: tosa-run %s --function=matmul --input="1x2x2xi8=-7 8 -1 -2" --input="1x2x2xi8=-3 -5 3 6" \
// RUN:   --expected_output="1x2x2xi32=43 80 -13 -18"
func.func @matmul(%a: tensor<1x2x2xi8>, %b: tensor<1x2x2xi8>) -> tensor<1x2x2xi32> {
  %0 = "tosa.matmul"(%a, %b) {quantization_info = #tosa.matmul_quant<a_zp = 1, b_zp = -2>} : (tensor<1x2x2xi8>, tensor<1x2x2xi8>) -> tensor<1x2x2xi32>
  return %0 : tensor<1x2x2xi32>
}

// RUN: tosa-run %s --function=negate --input="3xi8=-128 0 127" \
// RUN:   --expected_output="3xi8=126 -2 -128"
func.func @negate(%a: tensor<3xi8>) -> tensor<3xi8> {
  %0 = "tosa.negate"(%a) {quantization_info = #tosa.unary_quant<input_zp = 3, output_zp = -5>} : (tensor<3xi8>) -> tensor<3xi8>
  return %0 : tensor<3xi8>
}

// Zero points that LLVM 22 does not allow for the type become separate ops.
// RUN: tosa-run %s --function=negate_i16 --input="3xi16=-32768 0 32767" \
// RUN:   --expected_output="3xi16=32766 -2 -32768"
func.func @negate_i16(%a: tensor<3xi16>) -> tensor<3xi16> {
  %0 = "tosa.negate"(%a) {quantization_info = #tosa.unary_quant<input_zp = 3, output_zp = -5>} : (tensor<3xi16>) -> tensor<3xi16>
  return %0 : tensor<3xi16>
}

// RUN: tosa-run %s --function=average_i8 --input="1x3x3x1xi8=-3 -3 -4 6 3 8 2 -4 9" \
// RUN:   --expected_output="1x1x1x1xi8=-7"
func.func @average_i8(%a: tensor<1x3x3x1xi8>) -> tensor<1x1x1x1xi8> {
  %0 = "tosa.avg_pool2d"(%a) {acc_type = i32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, quantization_info = #tosa.unary_quant<input_zp = 3, output_zp = -5>} : (tensor<1x3x3x1xi8>) -> tensor<1x1x1x1xi8>
  return %0 : tensor<1x1x1x1xi8>
}

// RUN: tosa-run %s --function=depthwise --input="1x4x1x1xi8=-6 6 5 -7" \
// RUN:   --input="2x1x1x2xi8=3 8 -9 -2" --input="2xi32=0 4" \
// RUN:   --expected_output="1x1x1x2xi32=-91 -46"
func.func @depthwise(%a: tensor<1x4x1x1xi8>, %b: tensor<2x1x1x2xi8>, %c: tensor<2xi32>) -> tensor<1x1x1x2xi32> {
  %0 = "tosa.depthwise_conv2d"(%a, %b, %c) {dilation = array<i64: 2, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 1>, quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 2>} : (tensor<1x4x1x1xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>) -> tensor<1x1x1x2xi32>
  return %0 : tensor<1x1x1x2xi32>
}

// `double_round` becomes a rounding mode.
// RUN: tosa-run %s --function=double_round --input="2x2xi32=5 100 -6 -1000" \
// RUN:   --expected_output="2x2xi8=1 3 -3 -45"
func.func @double_round(%a: tensor<2x2xi32>) -> tensor<2x2xi8> {
  %0 = "tosa.rescale"(%a) {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 1073741824, 1518500250>, output_zp = -1 : i32, per_channel = true, scale32 = true, shift = array<i8: 32, 35>} : (tensor<2x2xi32>) -> tensor<2x2xi8>
  return %0 : tensor<2x2xi8>
}

// A rescale also keeps zero points that LLVM 22 does not allow for the type.
// RUN: tosa-run %s --function=wide_zero_points --input="3xi32=-20000 10 500" \
// RUN:   --expected_output="3xi16=-8020 32000 32767"
func.func @wide_zero_points(%a: tensor<3xi32>) -> tensor<3xi16> {
  %0 = "tosa.rescale"(%a) {double_round = false, input_zp = 10 : i32, multiplier = array<i32: 1073741824>, output_zp = 32000 : i32, per_channel = false, scale32 = true, shift = array<i8: 29>} : (tensor<3xi32>) -> tensor<3xi16>
  return %0 : tensor<3xi16>
}

// A zero point outside the range of the type is preserved.
// RUN: tosa-run %s --function=signless_zero_point --input="3xi8=-128 0 127" \
// RUN:   --expected_output="3xi32=-256 -128 -1"
func.func @signless_zero_point(%a: tensor<3xi8>) -> tensor<3xi32> {
  %0 = "tosa.rescale"(%a) {double_round = false, input_zp = 128 : i32, multiplier = array<i32: 1073741824>, output_zp = 0 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (tensor<3xi8>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// `scale`, `offset` and `border` become shapes.
// RUN: tosa-run %s --function=resize --input="1x2x2x1xf32=-8 -9 -3 2" \
// RUN:   --expected_output="1x4x4x1xf32=-8 -8.25 -8.75 -9 -6.75 -6.625 -6.375 -6.25 -4.25 -3.375 -1.625 -0.75 -3 -1.75 0.75 2"
func.func @resize(%a: tensor<1x2x2x1xf32>) -> tensor<1x4x4x1xf32> {
  %0 = "tosa.resize"(%a) {border = array<i64: 1, 1>, mode = "BILINEAR", offset = array<i64: -1, -1>, scale = array<i64: 4, 2, 4, 2>} : (tensor<1x2x2x1xf32>) -> tensor<1x4x4x1xf32>
  return %0 : tensor<1x4x4x1xf32>
}

// A rank-0 pad value becomes a tensor of shape 1.
// RUN: tosa-run %s --function=pad_value --input="2xf32=-6 -9" --input="f32=1" \
// RUN:   --expected_output="5xf32=1 -6 -9 1 1"
func.func @pad_value(%a: tensor<2xf32>, %b: tensor<f32>) -> tensor<5xf32> {
  %p = "tosa.const"() {value = dense<[[1, 2]]> : tensor<1x2xi64>} : () -> tensor<1x2xi64>
  %0 = "tosa.pad"(%a, %p, %b) : (tensor<2xf32>, tensor<1x2xi64>, tensor<f32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// The permutation becomes an attribute.
// RUN: tosa-run %s --function=transpose --input="2x3xi32=-4 -9 -8 -9 -1 -7" \
// RUN:   --expected_output="3x2xi32=-4 -9 -9 -1 -8 -7"
func.func @transpose(%a: tensor<2x3xi32>) -> tensor<3x2xi32> {
  %p = "tosa.const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tosa.transpose"(%a, %p) : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

// Padding as wide as the kernel becomes a pad op.
// RUN: tosa-run %s --function=wide_pool_padding --input="1x2x1x1xi8=-8 9" \
// RUN:   --expected_output="1x3x1x1xi8=-128 -8 9"
func.func @wide_pool_padding(%a: tensor<1x2x1x1xi8>) -> tensor<1x3x1x1xi8> {
  %0 = "tosa.max_pool2d"(%a) {kernel = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x1x1xi8>) -> tensor<1x3x1x1xi8>
  return %0 : tensor<1x3x1x1xi8>
}
