// An upgrade preserves results. Each expected output is what LLVM 15 computes for the function,
// lowered by its `mlir-opt` and run by its `mlir-cpu-runner`.

// `fully_connected` becomes a convolution.
// RUN: tosa-run %s --function=fully_connected --input="2x3xf32=2 3 -5 9 -5 2" \
// RUN:   --input="2x3xf32=3 6 4 7 0 -9" --input="2xf32=7 6" \
// RUN:   --expected_output="2x2xf32=11 65 12 51"
func.func @fully_connected(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>, %c: tensor<2xf32>) -> tensor<2x2xf32> {
  %0 = "tosa.fully_connected"(%a, %b, %c) : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// The zero points of `fully_connected` become those of the convolution.
// RUN: tosa-run %s --function=fully_connected_i8 --input="2x3xi8=-7 -4 -3 -1 5 -2" \
// RUN:   --input="2x3xi8=-2 -1 6 2 8 -3" --input="2xi32=-5 0" \
// RUN:   --expected_output="2x2xi32=14 -6 -33 43"
func.func @fully_connected_i8(%a: tensor<2x3xi8>, %b: tensor<2x3xi8>, %c: tensor<2xi32>) -> tensor<2x2xi32> {
  %0 = "tosa.fully_connected"(%a, %b, %c) {quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 2>} : (tensor<2x3xi8>, tensor<2x3xi8>, tensor<2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// `reluN` clamps from 0.
// RUN: tosa-run %s --function=relu --input="4xi32=-5 0 3 9" --expected_output="4xi32=0 0 3 6"
func.func @relu(%a: tensor<4xi32>) -> tensor<4xi32> {
  %0 = "tosa.reluN"(%a) {max_fp = 0.0 : f32, max_int = 6 : i64} : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// `div` rounds toward 0.
// RUN: tosa-run %s --function=div --input="3xi32=7 -7 9" --input="3xi32=2 2 -4" \
// RUN:   --expected_output="3xi32=3 -3 -2"
func.func @div(%a: tensor<3xi32>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %0 = "tosa.div"(%a, %b) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// Bounds outside the range of the type saturate, and do not wrap.
// RUN: tosa-run %s --function=wide_bounds --input="3xi8=-128 50 127" \
// RUN:   --expected_output="3xi8=-128 50 127"
func.func @wide_bounds(%a: tensor<3xi8>) -> tensor<3xi8> {
  %0 = "tosa.clamp"(%a) {max_fp = 0.0 : f32, max_int = 300 : i64, min_fp = 0.0 : f32, min_int = -200 : i64} : (tensor<3xi8>) -> tensor<3xi8>
  return %0 : tensor<3xi8>
}

// An operand of lower rank gains leading sizes of 1.
// RUN: tosa-run %s --function=lower_rank --input="2x2xf32=-1 -5 2 8" --input="2xf32=-7 -6" \
// RUN:   --expected_output="2x2xf32=6 1 9 14"
func.func @lower_rank(%a: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<2x2xf32> {
  %0 = "tosa.sub"(%a, %b) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// Padding that no window reaches is dropped.
// RUN: tosa-run %s --function=unused_padding \
// RUN:   --input="1x4x4x1xf32=5 -7 -6 5 -1 5 -7 -4 -1 9 -8 0 -9 -2 5 2" \
// RUN:   --input="1x3x3x1xf32=8 -6 -6 -8 0 5 -9 5 5" --input="1xf32=4" \
// RUN:   --expected_output="1x2x2x1xf32=-11 -15 -30 91"
func.func @unused_padding(%a: tensor<1x4x4x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1xf32>) -> tensor<1x2x2x1xf32> {
  %0 = "tosa.conv2d"(%a, %b, %c) {dilation = [1, 1], pad = [1, 1, 1, 1], stride = [2, 2]} : (tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// After the padding, input that no window reaches is dropped too.
// RUN: tosa-run %s --function=unused_input --input="1x5x3x1xi8=2 6 2 9 3 8 3 6 8 -9 -5 3 5 -5 -4" \
// RUN:   --input="1x2x1x1xi8=7 -2" --input="1xi32=2" --expected_output="1x2x1x1xi32=-21 -60"
func.func @unused_input(%a: tensor<1x5x3x1xi8>, %b: tensor<1x2x1x1xi8>, %c: tensor<1xi32>) -> tensor<1x2x1x1xi32> {
  %0 = "tosa.conv2d"(%a, %b, %c) {dilation = [1, 1], pad = [0, 1, 0, 0], stride = [3, 3], quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 2>} : (tensor<1x5x3x1xi8>, tensor<1x2x1x1xi8>, tensor<1xi32>) -> tensor<1x2x1x1xi32>
  return %0 : tensor<1x2x1x1xi32>
}

// An average pool keeps its divisors when padding is dropped.
// RUN: tosa-run %s --function=unused_average_padding \
// RUN:   --input="1x4x4x1xf32=-8 -8 -9 7 3 -6 -7 -7 -7 3 1 1 -2 9 -5 9" \
// RUN:   --expected_output="1x2x2x1xf32=-8 -8.5 -2 -2.25"
func.func @unused_average_padding(%a: tensor<1x4x4x1xf32>) -> tensor<1x2x2x1xf32> {
  %0 = "tosa.avg_pool2d"(%a) {kernel = [2, 2], pad = [1, 0, 1, 0], stride = [2, 2]} : (tensor<1x4x4x1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// An unsigned element type marks the input or output of a rescale as unsigned.
// RUN: tosa-run %s --function=unsigned --input="3xi8=-128 0 127" \
// RUN:   --expected_output="3xi32=-5 123 250"
func.func @unsigned(%a: tensor<3xi8>) -> tensor<3xi32> {
  %1 = "tosa.rescale"(%a) {double_round = false, input_zp = 0 : i32, multiplier = [1073741824 : i32], output_zp = 128 : i32, per_channel = false, scale32 = true, shift = [30 : i32]} : (tensor<3xi8>) -> tensor<3xui8>
  %0 = "tosa.rescale"(%1) {double_round = false, input_zp = 5 : i32, multiplier = [1073741824 : i32], output_zp = 0 : i32, per_channel = false, scale32 = true, shift = [30 : i32]} : (tensor<3xui8>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// Floating-point strides and offsets become fractions.
// RUN: tosa-run %s --function=resize_float --input="1x2x2x1xf32=1 9 4 3" \
// RUN:   --expected_output="1x4x3x1xf32=1 5 9 1.75 4.625 7.5 3.25 3.875 4.5 4 3.5 3"
func.func @resize_float(%a: tensor<1x2x2x1xf32>) -> tensor<1x4x3x1xf32> {
  %0 = "tosa.resize"(%a) {mode = "BILINEAR", offset = [0, 0], offset_fp = [-0.25 : f32, -0.166666672 : f32], output_size = [4, 3], shift = 0 : i32, stride = [0, 0], stride_fp = [0.5 : f32, 0.666666686 : f32]} : (tensor<1x2x2x1xf32>) -> tensor<1x4x3x1xf32>
  return %0 : tensor<1x4x3x1xf32>
}

// A sample halfway between two inputs selects the higher index.
// RUN: tosa-run %s --function=resize_nearest --input="1x1x3x1xf32=1 2 3" \
// RUN:   --expected_output="1x1x5x1xf32=1 2 2 3 3"
func.func @resize_nearest(%a: tensor<1x1x3x1xf32>) -> tensor<1x1x5x1xf32> {
  %0 = "tosa.resize"(%a) {mode = "NEAREST_NEIGHBOR", offset = [0, 0], offset_fp = [0.0 : f32, 0.0 : f32], output_size = [1, 5], shift = 0 : i32, stride = [0, 0], stride_fp = [1.0 : f32, 0.5 : f32]} : (tensor<1x1x3x1xf32>) -> tensor<1x1x5x1xf32>
  return %0 : tensor<1x1x5x1xf32>
}

// A fixed-point result stays scaled by 4^shift.
// RUN: tosa-run %s --function=resize_fixed_point --input="1x2x2x1xi8=1 2 -1 -5" \
// RUN:   --expected_output="1x3x3x1xi32=20 28 32 -6 -18 -24 -32 -64 -80"
func.func @resize_fixed_point(%a: tensor<1x2x2x1xi8>) -> tensor<1x3x3x1xi32> {
  %0 = "tosa.resize"(%a) {mode = "BILINEAR", offset = [0, 1], offset_fp = [0.0 : f32, 0.0 : f32], output_size = [3, 3], shift = 2 : i32, stride = [2, 2], stride_fp = [0.0 : f32, 0.0 : f32]} : (tensor<1x2x2x1xi8>) -> tensor<1x3x3x1xi32>
  return %0 : tensor<1x3x3x1xi32>
}

// Without an output size, the result has as many samples as fit the input.
// RUN: tosa-run %s --function=resize_unknown --input="1x1x4x1xf32=1 2 3 4" \
// RUN:   --expected_output="1x1x4x1xf32=1 2 3 4"
func.func @resize_unknown(%a: tensor<1x1x4x1xf32>) -> tensor<?x?x?x?xf32> {
  %0 = "tosa.resize"(%a) {mode = "NEAREST_NEIGHBOR", offset = [0, 0], offset_fp = [0.0 : f32, 0.0 : f32], output_size = [-1, -1], shift = 0 : i32, stride = [0, 0], stride_fp = [1.0 : f32, 0.875 : f32]} : (tensor<1x1x4x1xf32>) -> tensor<?x?x?x?xf32>
  return %0 : tensor<?x?x?x?xf32>
}

// `out_pad` is subtracted.
// RUN: tosa-run %s --function=out_pad_crops --input="1x3x3x1xf32=-3 -2 -5 1 -1 4 -2 -5 -8" \
// RUN:   --input="1x3x3x1xf32=5 -9 0 -4 9 8 6 2 8" --input="1xf32=4" \
// RUN:   --expected_output="1x3x3x1xf32=-29 11 -93 -8 -66 78 2 5 -108"
func.func @out_pad_crops(%a: tensor<1x3x3x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1xf32>) -> tensor<?x?x?x?xf32> {
  %0 = "tosa.transpose_conv2d"(%a, %b, %c) {out_pad = [1, 1, 1, 1], out_shape = [-1, -1, -1, -1], stride = [1, 1]} : (tensor<1x3x3x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<?x?x?x?xf32>
  return %0 : tensor<?x?x?x?xf32>
}

// The window is adjusted to a size that only shape inference determines.
// RUN: tosa-run %s --function=inferred_window \
// RUN:   --input="1x5x5x1xf32=8 4 9 -5 -5 -4 -5 2 0 2 4 3 2 1 -9 -9 9 3 -4 -5 -9 3 0 3 7" \
// RUN:   --expected_output="1x2x2x1xf32=8 9 9 4"
func.func @inferred_window(%a: tensor<1x5x5x1xf32>) -> tensor<?x?x?x?xf32> {
  %1 = "tosa.abs"(%a) : (tensor<1x5x5x1xf32>) -> tensor<?x?x?x?xf32>
  %0 = "tosa.max_pool2d"(%1) {kernel = [2, 2], pad = [0, 0, 0, 0], stride = [2, 2]} : (tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %0 : tensor<?x?x?x?xf32>
}

// A pad without a pad value uses the zero point.
// RUN: tosa-run %s --function=pad_zero_point --input="1x2xi8=-2 4" \
// RUN:   --expected_output="2x3xi8=7 -2 4 7 7 7"
func.func @pad_zero_point(%a: tensor<1x2xi8>) -> tensor<2x3xi8> {
  %p = "tosa.const"() {value = dense<[[0, 1], [1, 0]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %0 = "tosa.pad"(%a, %p) {quantization_info = #tosa.pad_quant<input_zp = 7>} : (tensor<1x2xi8>, tensor<2x2xi32>) -> tensor<2x3xi8>
  return %0 : tensor<2x3xi8>
}
