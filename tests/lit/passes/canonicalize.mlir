// RUN: tosa-opt %s --canonicalize | FileCheck %s
// RUN: tosa-opt %s --canonicalize=disable-patterns=ClampClampOptimization | FileCheck %s --check-prefix=DISABLED
// RUN: not tosa-opt %s --canonicalize="max-iterations=1 test-convergence" 2>&1 | FileCheck %s --check-prefix=UNCONVERGED
// UNCONVERGED: error: {{.*}}did not converge within max-iterations=1

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0, %arg1
func.func @identities(%i: tensor<?x2xi32>, %f: tensor<2xf32>) -> (tensor<?x2xi32>, tensor<2xf32>) {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %four = "tosa.const"() <{values = dense<4> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %shift = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %minus_zero = "tosa.const"() <{values = dense<-0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.add %zero, %i : (tensor<1x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  %1 = tosa.mul %0, %four, %shift : (tensor<?x2xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<?x2xi32>
  %2 = tosa.add %f, %minus_zero : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  %dead = tosa.exp %2 : (tensor<2xf32>) -> tensor<2xf32>
  return %1, %2 : tensor<?x2xi32>, tensor<2xf32>
}

// CHECK-LABEL: @clamps
// CHECK-NEXT: tosa.clamp %arg0 {max_val = 6 : i8, min_val = 0 : i8}
// CHECK-NEXT: return
// DISABLED-LABEL: @clamps
// DISABLED-COUNT-2: tosa.clamp
func.func @clamps(%x: tensor<2xi8>) -> tensor<2xi8> {
  %0 = tosa.clamp %x {min_val = -128 : i8, max_val = 127 : i8} : (tensor<2xi8>) -> tensor<2xi8>
  %1 = tosa.clamp %0 {min_val = 0 : i8, max_val = 100 : i8} : (tensor<2xi8>) -> tensor<2xi8>
  %2 = tosa.clamp %1 {min_val = -5 : i8, max_val = 6 : i8} : (tensor<2xi8>) -> tensor<2xi8>
  return %2 : tensor<2xi8>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: dense<[2, 1, 3]>
// CHECK-NEXT: tosa.reshape %arg0
// CHECK-NEXT: return
func.func @transposes(%x: tensor<1x2x3xf32>) -> tensor<2x1x3xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 2, 1, 0>} : (tensor<1x2x3xf32>) -> tensor<3x2x1xf32>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 2, 0>} : (tensor<3x2x1xf32>) -> tensor<2x1x3xf32>
  return %1 : tensor<2x1x3xf32>
}

// CHECK-LABEL: @slice_of_concats
// CHECK-NEXT: return %arg1
func.func @slice_of_concats(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %start = tosa.const_shape {values = dense<[4]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<[-1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = tosa.concat %a, %0 {axis = 0 : i32} : (tensor<2xf32>, tensor<5xf32>) -> tensor<7xf32>
  %2 = tosa.slice %1, %start, %size : (tensor<7xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// A pad folds into a convolution only if its value is the input zero point.
// CHECK-LABEL: @padded_convolutions
// CHECK: tosa.conv2d %arg0, {{.*}} pad = array<i64: 1, 0, 0, 1>
// CHECK: tosa.pad
// CHECK: tosa.conv2d {{.*}} pad = array<i64: 0, 0, 0, 0>
!image = tensor<1x3x3x1xi8>
!accumulators = tensor<1x3x3x1xi32>
func.func @padded_convolutions(%x: tensor<1x2x2x1xi8>, %w: tensor<1x1x1x1xi8>, %b: tensor<1xi32>) -> (!accumulators, !accumulators) {
  %padding = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %zp = "tosa.const"() <{values = dense<7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.pad %x, %padding, %zp : (tensor<1x2x2x1xi8>, !tosa.shape<8>, tensor<1xi8>) -> !image
  %1 = tosa.conv2d %0, %w, %b, %zp, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!image, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> !accumulators
  %2 = tosa.pad %x, %padding, %zero : (tensor<1x2x2x1xi8>, !tosa.shape<8>, tensor<1xi8>) -> !image
  %3 = tosa.conv2d %2, %w, %b, %zp, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!image, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> !accumulators
  return %1, %3 : !accumulators, !accumulators
}

// LLVM 22 rejects a dynamic channel count.
// CHECK-LABEL: @channels_stay_static
// CHECK-NEXT: tosa.abs
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: tosa.rescale {{.*}} : (tensor<2xi32>,
func.func @channels_stay_static(%x: tensor<?xi32>, %by: tensor<2xi16>, %shift: tensor<2xi8>, %zp: tensor<1xi32>) -> tensor<2xi32> {
  %0 = tosa.abs %x : (tensor<?xi32>) -> tensor<?xi32>
  %1 = tosa.abs %0 : (tensor<?xi32>) -> tensor<2xi32>
  %2 = tosa.rescale %1, %by, %shift, %zp, %zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = false} : (tensor<2xi32>, tensor<2xi16>, tensor<2xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  return %2 : tensor<2xi32>
}
