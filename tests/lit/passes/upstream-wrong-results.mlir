// Programs whose results mlir-opt 22 changes. Each function is run after the passes.
// RUN: tosa-opt %s --canonicalize --tosa-layerwise-constant-fold --tosa-infer-shapes -o %t
// RUN: FileCheck %s < %t
// RUN: tosa-run %t --function=add_broadcasts --input=1xf32=5 | FileCheck %s --check-prefix=BROADCAST
// RUN: tosa-run %t --function=select_broadcasts --input=1xf32=5 | FileCheck %s --check-prefix=BROADCAST
// RUN: tosa-run %t --function=mul_by_zero --input="3xf32=nan inf -1" | FileCheck %s --check-prefix=MUL
// RUN: tosa-run %t --function=clamp_ignores_nan --input=1xf32=nan | FileCheck %s --check-prefix=CLAMP
// RUN: tosa-run %t --function=add_zero --input=1xf32=-0 | FileCheck %s --check-prefix=ZERO
// RUN: tosa-run %t --function=negate_twice --input=1xi8=-128 | FileCheck %s --check-prefix=NEGATE
// RUN: tosa-run %t --function=bilinear --input="1x1x2x1xf32=1 inf" | FileCheck %s --check-prefix=RESIZE
// RUN: tosa-run %t --function=pool_of_pad --input=1x1x1x1xf32=-inf | FileCheck %s --check-prefix=POOL

// CHECK-LABEL: @mul_widens
// CHECK-NEXT: dense<10000> : tensor<2xi32>
func.func @mul_widens() -> tensor<2xi32> {
  %a = "tosa.const"() <{values = dense<100> : tensor<2xi8>}> : () -> tensor<2xi8>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %a, %a, %shift : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @cast_of_booleans
// CHECK-DAG: %0 = {{.*}}dense<1.000000e+00> : tensor<2xf32>
// CHECK-DAG: %1 = {{.*}}dense<true> : tensor<3xi1>
// CHECK: return %0, %1
func.func @cast_of_booleans() -> (tensor<2xf32>, tensor<3xi1>) {
  %true = "tosa.const"() <{values = dense<true> : tensor<2xi1>}> : () -> tensor<2xi1>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<3xf32>}> : () -> tensor<3xf32>
  %0 = tosa.cast %true : (tensor<2xi1>) -> tensor<2xf32>
  %1 = tosa.cast %one : (tensor<3xf32>) -> tensor<3xi1>
  return %0, %1 : tensor<2xf32>, tensor<3xi1>
}

// BROADCAST: 4xf32=5 5 5 5
func.func @add_broadcasts(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zeros = "tosa.const"() <{values = dense<-0.0> : tensor<4xf32>}> : () -> tensor<4xf32>
  %0 = tosa.add %x, %zeros : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

func.func @select_broadcasts(%x: tensor<?xf32>) -> tensor<?xf32> {
  %true = "tosa.const"() <{values = dense<true> : tensor<4xi1>}> : () -> tensor<4xi1>
  %0 = tosa.select %true, %x, %x : (tensor<4xi1>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// MUL: 3xf32={{-?(nan|NAN) -?(nan|NAN)}} -0
func.func @mul_by_zero(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<3xf32>}> : () -> tensor<3xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %x, %zero, %shift : (tensor<3xf32>, tensor<3xf32>, tensor<1xi8>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CLAMP: 1xf32=-{{inf|INF}}
func.func @clamp_ignores_nan(%x: tensor<1xf32>) -> tensor<1xf32> {
  %0 = tosa.clamp %x {min_val = 0xFF800000 : f32, max_val = 0x7F800000 : f32, nan_mode = IGNORE} : (tensor<1xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// ZERO: 1xf32=0
func.func @add_zero(%x: tensor<1xf32>) -> tensor<1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.add %x, %zero : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// NEGATE: 1xi8=-127
func.func @negate_twice(%x: tensor<1xi8>) -> tensor<1xi8> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.negate %x, %zero, %zero : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  %1 = tosa.negate %0, %zero, %zero : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  return %1 : tensor<1xi8>
}

// RESIZE: 1x1x2x1xf32={{\[+-?(nan|NAN)}}
func.func @bilinear(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x2x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %none, %none {mode = BILINEAR} : (tensor<1x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x2x1xf32>
  return %0 : tensor<1x1x2x1xf32>
}

// POOL: 1x1x1x1xf32={{\[+}}-3.40282
func.func @pool_of_pad(%x: tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32> {
  %padding = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %lowest = "tosa.const"() <{values = dense<-3.40282347E+38> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.pad %x, %padding, %lowest : (tensor<1x1x1x1xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x2x1x1xf32>
  %1 = tosa.max_pool2d %0 {kernel = array<i64: 2, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x1x1xf32>) -> tensor<1x1x1x1xf32>
  return %1 : tensor<1x1x1x1xf32>
}

// CHECK-LABEL: @bias_of_one_element
// CHECK: tosa.conv2d {{.*}} -> tensor<1x4x4x?xf32>
func.func @bias_of_one_element(%x: tensor<1x4x4x2xf32>, %w: tensor<?x1x1x2xf32>, %b: tensor<1xf32>) -> tensor<?x?x?x?xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xf32>, tensor<?x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x?x?xf32>
  return %0 : tensor<?x?x?x?xf32>
}

// CHECK-LABEL: @transpose_into_dynamic
// CHECK-NEXT: dense<{{\[\[1, 3\], \[2, 4\]\]}}> : tensor<2x2xi32>
// CHECK-NEXT: tensor.cast {{.*}} to tensor<?x?xi32>
func.func @transpose_into_dynamic() -> tensor<?x?xi32> {
  %a = "tosa.const"() <{values = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x2xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}
