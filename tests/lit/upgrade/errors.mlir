// RUN: tosa-opt %s --split-input-file --verify-diagnostics --strict

func.func @permutation(%a: tensor<2x3xf32>, %p: tensor<2xi32>) {
  // expected-error@+1 {{needs a constant permutation: LLVM 22 cannot express a computed one}}
  %0 = "tosa.transpose"(%a, %p) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @zero_point(%a: tensor<1x2x2xi8>) {
  // expected-error@+1 {{has a zero point of 128, not an i8}}
  %0 = "tosa.matmul"(%a, %a) {quantization_info = #tosa.matmul_quant<a_zp = 128, b_zp = 0>} : (tensor<1x2x2xi8>, tensor<1x2x2xi8>) -> tensor<1x2x2xi32>
  return
}

// -----

func.func @neither_form(%a: tensor<2x3xf32>) {
  // expected-error@+1 {{takes 2 operands, not 1; or, in an older release, the attribute 'new_shape'}}
  %0 = tosa.reshape %a : (tensor<2x3xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @no_upgrade_when_strict(%a: tensor<1x5x4x1xf32>) {
  // expected-error@+1 {{stride}}
  %0 = "tosa.max_pool2d"(%a) {kernel = [2, 2], pad = [0, 0, 0, 0], stride = [2, 2]} : (tensor<1x5x4x1xf32>) -> tensor<1x2x2x1xf32>
  return
}
