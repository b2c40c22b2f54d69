// Ops whose attributes differ between LLVM 19 and 22.
func.func private @identity(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  return %x : tensor<1x2x2x2xi8>
}
func.func @main(%x: tensor<1x4x4x1xi8>) -> tensor<1x4xi8> {
  %weight = "tosa.const"() <{value = dense<[[[[3]]], [[[-4]]]]> : tensor<2x1x1x1xi8>}> : () -> tensor<2x1x1x1x!quant.uniform<i8<-127:127>:f32:0, {0.5, 0.25}>>
  %bias = "tosa.const"() <{value = dense<[7, 9]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.conv2d %x, %weight, %bias {dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xi8>, tensor<2x1x1x1x!quant.uniform<i8<-127:127>:f32:0, {0.5, 0.25}>>, tensor<2xi32>) -> tensor<1x4x4x2xi32>
  %1 = tosa.mul %0, %0 {shift = 2 : i8} : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi32>
  %2 = tosa.rescale %1 {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 1073741824>, output_zp = 5 : i32, per_channel = false, scale32 = true, shift = array<i8: 33>} : (tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi8>
  %3 = tosa.clamp %2 {max_fp = 0.0 : f32, max_int = 100 : i64, min_fp = 0.0 : f32, min_int = -7 : i64} : (tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
  %4 = tosa.max_pool2d %3 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xi8>) -> tensor<1x2x2x2xi8>
  %5 = call @identity(%4) : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  %6 = tosa.avg_pool2d %5 {acc_type = i32, kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, quantization_info = #tosa.unary_quant<input_zp = 5, output_zp = 6>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  %7 = tosa.reduce_max %6 {axis = 3 : i32} : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x1xi8>
  %8 = tosa.reshape %7 {new_shape = array<i64: 1, 4>} : (tensor<1x2x2x1xi8>) -> tensor<1x4xi8>
  return %8 : tensor<1x4xi8>
}
