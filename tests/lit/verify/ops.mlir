// RUN: tosa-opt %s --split-input-file --verify-diagnostics=only-expected

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{has 1 operands, but needs 2 (input1, input2)}}
  %0 = "tosa.add"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<0xf32>) {
  // expected-error @+1 {{no size may be 0}}
  %0 = "tosa.abs"(%a) : (tensor<0xf32>) -> tensor<0xf32>
  return
}

// -----

func.func @f(%a: tensor<2xi8>) {
  // expected-error @+1 {{'input1' must be a tensor of i1}}
  %0 = "tosa.logical_not"(%a) : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%a: tensor<2xi8>) {
  // expected-error @+1 {{needs the attribute 'axis'}}
  %0 = "tosa.reverse"(%a) : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error @+1 {{'input2' has elements of type f16}}
  %0 = "tosa.add"(%a, %b) : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [2] and [3]}}
  %0 = "tosa.add"(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<1xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{gives a result of shape [1]}}
  %0 = "tosa.add"(%a, %b) : (tensor<1xf32>, tensor<1xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %c = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @+1 {{'shift' must be 0 for f32}}
  %0 = "tosa.mul"(%a, %b, %c) : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xui8>) {
  // expected-error @+1 {{above the 'max_val'}}
  %0 = "tosa.clamp"(%a) <{max_val = 1 : ui8, min_val = 200 : ui8}> : (tensor<2xui8>) -> tensor<2xui8>
  return
}

// -----

func.func @f(%a: tensor<1x6x6x2xf32>, %b: tensor<4x3x3x2xf32>, %c: tensor<4xf32>, %d: tensor<1xf32>, %e: tensor<1xf32>) {
  // expected-error @+1 {{not a multiple of the stride 2}}
  %0 = "tosa.conv2d"(%a, %b, %c, %d, %e) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 1>}> : (tensor<1x6x6x2xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x6x2xf32>, %b: tensor<4x3x3x2xf32>, %c: tensor<4xf32>, %d: tensor<1xf32>, %e: tensor<1xf32>) {
  // expected-error @+1 {{gives size 4 along axis 1, but the result has 5}}
  %0 = "tosa.conv2d"(%a, %b, %c, %d, %e) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x6x6x2xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x6x2xf32>, %b: tensor<4x3x3x2xf32>, %c: tensor<3xf32>, %d: tensor<1xf32>, %e: tensor<1xf32>) {
  // expected-error @+1 {{has 3 biases for 4 output channels}}
  %0 = "tosa.conv2d"(%a, %b, %c, %d, %e) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x6x6x2xf32>, tensor<4x3x3x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x6x2xf32>, %b: tensor<4x3x3x2xf32>, %c: tensor<4xf32>, %e: tensor<1xf32>) {
  %d = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{'input_zp' must be 0 for f32}}
  %0 = "tosa.conv2d"(%a, %b, %c, %d, %e) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x6x6x2xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x1xi8>, %b: tensor<1xi8>) {
  // expected-error @+1 {{must be smaller than the kernel}}
  %0 = "tosa.avg_pool2d"(%a, %b, %b) <{acc_type = i32, kernel = array<i64: 2, 2>, pad = array<i64: 2, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x4x4x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<*xi8>
  return
}

// -----

func.func @f(%a: tensor<1x3x4xf32>) {
  // expected-error @+1 {{powers of two, not 3}}
  %0:2 = "tosa.rfft2d"(%a) : (tensor<1x3x4xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{leaves one element along its axis, not 3}}
  %0 = "tosa.reduce_sum"(%a) <{axis = 1 : i32}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{'axis' is 2, which is not an axis}}
  %0 = "tosa.argmax"(%a) <{axis = 2 : i32}> : (tensor<2x3xf32>) -> tensor<2xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3x3xf32>) {
  // expected-error @+1 {{cannot concatenate tensor<3x3xf32>}}
  %0 = "tosa.concat"(%a, %b) <{axis = 1 : i32}> : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  %b = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{only one size may be -1}}
  %0 = "tosa.reshape"(%a, %b) : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  %b = tosa.const_shape {values = dense<[5]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{cannot reshape 6 elements to [5]}}
  %0 = "tosa.reshape"(%a, %b) : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: !tosa.shape<1>) {
  // expected-error @+1 {{'shape' must come from a shape op}}
  %0 = "tosa.reshape"(%a, %b) : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{must name each axis once}}
  %0 = "tosa.transpose"(%a) <{perms = array<i32: 1, 1>}> : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %c: tensor<1xf32>) {
  %b = tosa.const_shape {values = dense<[-2, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{cannot be below -1}}
  %0 = "tosa.pad"(%a, %b, %c) : (tensor<2xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x3xf32>, %b: tensor<1x4xi32>, %c: tensor<1x4x3xf32>) {
  // expected-error @+1 {{cannot replace 4 of 2 rows}}
  %0 = "tosa.scatter"(%a, %b, %c) : (tensor<1x2x3xf32>, tensor<1x4xi32>, tensor<1x4x3xf32>) -> tensor<1x2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x1xf32>) {
  %b = tosa.const_shape {values = dense<[1, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %c = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %d = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{not a multiple of their step 2}}
  %0 = "tosa.resize"(%a, %b, %c, %d) <{mode = #tosa.resize_mode<BILINEAR>}> : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x4x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xi16>, %b: tensor<3xi32>, %c: tensor<3xi8>, %e: tensor<1xi8>) {
  %d = "tosa.const"() <{values = dense<5> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-error @+1 {{'input_zp' must be 0 or 32768}}
  %0 = "tosa.rescale"(%a, %b, %c, %d, %e) <{input_unsigned = true, output_unsigned = false, per_channel = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<2x3xi16>, tensor<3xi32>, tensor<3xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @f(%a: tensor<2x3xi16>, %b: tensor<2xi32>, %c: tensor<3xi8>, %d: tensor<1xi16>, %e: tensor<1xi8>) {
  // expected-error @+1 {{'multiplier' has 2 elements, but needs 3}}
  %0 = "tosa.rescale"(%a, %b, %c, %d, %e) <{input_unsigned = true, output_unsigned = false, per_channel = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<2x3xi16>, tensor<2xi32>, tensor<3xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @f() {
  %a = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %b = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{gives a !tosa.shape<2>}}
  %0 = "tosa.add_shape"(%a, %b) : (!tosa.shape<1>, !tosa.shape<2>) -> !tosa.shape<1>
  return
}

// -----

func.func @f(%a: tensor<40xf32>) {
  // expected-error @+1 {{whole blocks of 32}}
  %0:2 = "tosa.cast_to_block_scaled"(%a) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}> : (tensor<40xf32>) -> (tensor<*xf8E5M2>, tensor<*xf8E8M0FNU>)
  return
}

// -----
func.func @f(%x: tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) {
  // expected-error@+1 {{cannot turn elements of type i8 into i32}}
  %0 = tosa.reverse %x {axis = 0 : i32} : (tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) -> tensor<2xi32>
  return
}
