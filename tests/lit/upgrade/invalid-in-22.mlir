// An invalid op in a file of LLVM 22 is rejected, although an older release would accept it.
// RUN: tosa-opt %s --split-input-file --verify-diagnostics

func.func @output_width(%x: tensor<1x4x4x1xf32>, %w: tensor<1x1x1x1xf32>, %z: tensor<1xf32>) {
  // expected-error@+1 {{gives size 4 along axis 2}}
  %0 = tosa.transpose_conv2d %x, %w, %z, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, out_shape = array<i64: 1, 4, 12, 1>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x12x1xf32>
  return
}

// -----

func.func @window(%x: tensor<1x1x5x1xf32>) {
  // expected-error@+1 {{not a multiple of the stride}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, nan_mode = IGNORE, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x5x1xf32>) -> tensor<1x1x2x1xf32>
  return
}

// -----

func.func @scalar(%x: tensor<f32>) {
  // expected-error@+1 {{requires an input of rank 1 or more}}
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<f32>) -> tensor<f32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<i8>}> : () -> tensor<i8>
  return
}

// -----

func.func @branch_arguments(%c: tensor<i1>) {
  %x = "tosa.const"() <{values = dense<0> : tensor<i8>}> : () -> tensor<i8>
  // expected-error@+1 {{requires one block argument for each input}}
  %0 = "tosa.cond_if"(%c, %x) ({ tosa.yield %x : tensor<i8> }, { tosa.yield %x : tensor<i8> }) : (tensor<i1>, tensor<i8>) -> tensor<i8>
  return
}

// -----

func.func @local_variable() {
  // expected-error@+1 {{must be declared outside functions}}
  tosa.variable @state : tensor<i8>
  %0 = tosa.variable_read @state : tensor<i8>
  return
}
