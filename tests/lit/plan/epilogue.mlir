// The ops that fuse into the epilogue of a GEMM.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// CHECK-LABEL: plan "bias_scale_clamp"
// CHECK: 0: f32_igemm {{.*}} clamp=[0.0, 6.0] // matmul+add+mul+clamp
// CHECK-NOT: residual
// CHECK-NOT: 1:
func.func @bias_scale_clamp(%x: tensor<1x8x16xf32>) -> tensor<1x8x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %bias = arith.constant dense<0.25> : tensor<1x1x32xf32>
  %scale = arith.constant dense<1.5> : tensor<1x1x32xf32>
  %no_shift = arith.constant dense<0> : tensor<1xi8>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %biased = tosa.add %product, %bias : (tensor<1x8x32xf32>, tensor<1x1x32xf32>) -> tensor<1x8x32xf32>
  %scaled = tosa.mul %biased, %scale, %no_shift : (tensor<1x8x32xf32>, tensor<1x1x32xf32>, tensor<1xi8>) -> tensor<1x8x32xf32>
  %y = tosa.clamp %scaled {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}

// -----

// CHECK-LABEL: plan "residual"
// CHECK: input "input_1": 1x8x32xf32 [[SKIP:%[0-9]+]]@
// CHECK: 0: f32_igemm {{.*}} clamp=[0.0, 6.0] // matmul+add+clamp
// CHECK: residual [[SKIP]]@
// CHECK-NOT: 1:
func.func @residual(%x: tensor<1x8x16xf32>, %skip: tensor<1x8x32xf32>) -> tensor<1x8x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %sum = tosa.add %product, %skip : (tensor<1x8x32xf32>, tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  %y = tosa.clamp %sum {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}

// -----

// CHECK-LABEL: plan "hard_swish"
// CHECK: 0: f32_igemm {{.*}} hard_swish=[0.0, 6.0] // matmul+add+clamp+mul+mul
// CHECK-NOT: 1:
func.func @hard_swish(%x: tensor<1x8x16xf32>) -> tensor<1x8x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %three = arith.constant dense<3.0> : tensor<1x1x1xf32>
  %no_shift = arith.constant dense<0> : tensor<1xi8>
  %sixth = arith.constant dense<0.166666672> : tensor<1x1x1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %shifted = tosa.add %product, %three : (tensor<1x8x32xf32>, tensor<1x1x1xf32>) -> tensor<1x8x32xf32>
  %gate = tosa.clamp %shifted {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  %gated = tosa.mul %product, %gate, %no_shift : (tensor<1x8x32xf32>, tensor<1x8x32xf32>, tensor<1xi8>) -> tensor<1x8x32xf32>
  %y = tosa.mul %gated, %sixth, %no_shift : (tensor<1x8x32xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}

// -----

// The bounds are in the offset-u8 encoding.
// CHECK-LABEL: plan "requantize"
// CHECK: 1: u8s8_igemm {{.*}} requantize=[128, 228] // matmul+rescale+clamp
// CHECK-NOT: 2:
func.func @requantize(%x: tensor<1x8x64xi8>) -> tensor<1x8x32xi8> {
  %weights = arith.constant dense<3> : tensor<1x64x32xi8>
  %zero = arith.constant dense<0> : tensor<1xi8>
  %multiplier = arith.constant dense<1073741824> : tensor<1xi32>
  %shift = arith.constant dense<38> : tensor<1xi8>
  %zero_i32 = arith.constant dense<0> : tensor<1xi32>
  %acc = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x64xi8>, tensor<1x64x32xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x32xi32>
  %narrow = tosa.rescale %acc, %multiplier, %shift, %zero_i32, %zero {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x8x32xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x32xi8>
  %y = tosa.clamp %narrow {min_val = 0 : i8, max_val = 100 : i8} : (tensor<1x8x32xi8>) -> tensor<1x8x32xi8>
  return %y : tensor<1x8x32xi8>
}

// -----

// A transpose between the product and its clamp does not end the epilogue.
// CHECK-LABEL: plan "through_transpose"
// CHECK: 0: f32_igemm {{.*}} clamp=[0.0, 6.0] // matmul+clamp
// CHECK-NOT: 1:
func.func @through_transpose(%x: tensor<2x8x16xf32>) -> tensor<8x2x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<2x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<2x8x16xf32>, tensor<2x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x8x32xf32>
  %swapped = tosa.transpose %product {perms = array<i32: 1, 0, 2>} : (tensor<2x8x32xf32>) -> tensor<8x2x32xf32>
  %y = tosa.clamp %swapped {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<8x2x32xf32>) -> tensor<8x2x32xf32>
  return %y : tensor<8x2x32xf32>
}

// -----

// A product with a second user must be stored, so its clamp is a separate step.
// CHECK-LABEL: plan "shared_product"
// CHECK: 0: f32_igemm {{.*}} clamp=[-inf, inf] // matmul
// CHECK: 1: elementwise {{.*}} // clamp
func.func @shared_product(%x: tensor<1x8x16xf32>) -> (tensor<1x8x32xf32>, tensor<1x8x32xf32>) {
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %y = tosa.clamp %product {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y, %product : tensor<1x8x32xf32>, tensor<1x8x32xf32>
}

// -----

// CHECK-LABEL: plan "unsupported_op"
// CHECK: 0: f32_igemm {{.*}} // matmul
// CHECK: 1: elementwise {{.*}} // tanh
func.func @unsupported_op(%x: tensor<1x8x16xf32>) -> tensor<1x8x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x8x16xf32>, tensor<1x16x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x32xf32>
  %y = tosa.tanh %product : (tensor<1x8x32xf32>) -> tensor<1x8x32xf32>
  return %y : tensor<1x8x32xf32>
}
