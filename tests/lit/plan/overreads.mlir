// Kernels load whole 64-byte vectors. In a parallel step, a load past the end of a row must not reach bytes that
// another task writes. A row of 32 floats is two vectors, and a row of 20 ends inside a vector.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// A parallel step runs in place on rows of whole vectors.
// CHECK-LABEL: plan "elementwise_whole_vectors"
// CHECK: 1: elementwise {{.*}} parallel // add
// CHECK-NEXT: input {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0
// CHECK: output {{%[0-9]+}}@[[OFFSET]] offset=0
func.func @elementwise_whole_vectors(%x: tensor<2000x32xf32>, %column: tensor<2000x1xf32>) -> tensor<2000x32xf32> {
  %reversed = tosa.reverse %x {axis = 0 : i32} : (tensor<2000x32xf32>) -> tensor<2000x32xf32>
  %y = tosa.add %reversed, %column : (tensor<2000x32xf32>, tensor<2000x1xf32>) -> tensor<2000x32xf32>
  return %y : tensor<2000x32xf32>
}

// -----

// With an over-read, the output gets its own memory.
// CHECK-LABEL: plan "elementwise_partial_vectors"
// CHECK: 1: elementwise {{.*}} parallel // add
// CHECK-NEXT: input {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0 {{.*}} overread=48
// CHECK-NOT: @[[OFFSET]] offset=0
func.func @elementwise_partial_vectors(%x: tensor<2000x20xf32>, %column: tensor<2000x1xf32>) -> tensor<2000x20xf32> {
  %reversed = tosa.reverse %x {axis = 0 : i32} : (tensor<2000x20xf32>) -> tensor<2000x20xf32>
  %y = tosa.add %reversed, %column : (tensor<2000x20xf32>, tensor<2000x1xf32>) -> tensor<2000x20xf32>
  return %y : tensor<2000x20xf32>
}

// -----

// A parallel GEMM overwrites a residual with rows of whole vectors.
// CHECK-LABEL: plan "residual_whole_vectors"
// CHECK: 1: f32_igemm {{.*}} parallel // matmul+add
// CHECK: residual {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0
// CHECK-NEXT: output {{%[0-9]+}}@[[OFFSET]] offset=0
func.func @residual_whole_vectors(%x: tensor<1x2000x32xf32>) -> tensor<1x2000x32xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %skip = tosa.tanh %x : (tensor<1x2000x32xf32>) -> tensor<1x2000x32xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x2000x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2000x32xf32>
  %y = tosa.add %product, %skip : (tensor<1x2000x32xf32>, tensor<1x2000x32xf32>) -> tensor<1x2000x32xf32>
  return %y : tensor<1x2000x32xf32>
}

// -----

// With an over-read of the residual, the output gets its own memory.
// CHECK-LABEL: plan "residual_partial_vectors"
// CHECK: 1: f32_igemm{{.*}} parallel // matmul+add
// CHECK: residual {{%[0-9]+}}@[[OFFSET:[0-9]+]] offset=0 {{.*}} overread=
// CHECK-NOT: @[[OFFSET]] offset=0
func.func @residual_partial_vectors(%x: tensor<1x2000x20xf32>) -> tensor<1x2000x20xf32> {
  %weights = arith.constant dense<0.5> : tensor<1x20x20xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %skip = tosa.tanh %x : (tensor<1x2000x20xf32>) -> tensor<1x2000x20xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
    : (tensor<1x2000x20xf32>, tensor<1x20x20xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2000x20xf32>
  %y = tosa.add %product, %skip : (tensor<1x2000x20xf32>, tensor<1x2000x20xf32>) -> tensor<1x2000x20xf32>
  return %y : tensor<1x2000x20xf32>
}

// -----

// The `exp` reads one half of each row of the result, and writes the other half in parallel.
// CHECK-LABEL: plan "concat_whole_vectors"
// CHECK: 1: elementwise {{.*}} parallel // exp
// CHECK-NEXT: input [[Y:%[0-9]+]]@{{.*}} offset=128
// CHECK: output [[Y]]@{{.*}} offset=0
func.func @concat_whole_vectors(%x: tensor<2000x32xf32>, %column: tensor<2000x1xf32>) -> tensor<2000x64xf32> {
  %first = tosa.add %x, %column : (tensor<2000x32xf32>, tensor<2000x1xf32>) -> tensor<2000x32xf32>
  %second = tosa.exp %first : (tensor<2000x32xf32>) -> tensor<2000x32xf32>
  %y = tosa.concat %second, %first {axis = 1 : i32} : (tensor<2000x32xf32>, tensor<2000x32xf32>) -> tensor<2000x64xf32>
  return %y : tensor<2000x64xf32>
}

// -----

// The over-read reaches the half that the step writes, so the step is serial.
// CHECK-LABEL: plan "concat_partial_vectors"
// CHECK: 0: elementwise {{.*}} parallel // add
// CHECK: 1: elementwise
// CHECK-NOT: parallel
// CHECK: // exp
// CHECK-NEXT: input [[Y:%[0-9]+]]@{{.*}} offset=80 {{.*}} overread=48
// CHECK: output [[Y]]@{{.*}} offset=0
func.func @concat_partial_vectors(%x: tensor<2000x20xf32>, %column: tensor<2000x1xf32>) -> tensor<2000x40xf32> {
  %first = tosa.add %x, %column : (tensor<2000x20xf32>, tensor<2000x1xf32>) -> tensor<2000x20xf32>
  %second = tosa.exp %first : (tensor<2000x20xf32>) -> tensor<2000x20xf32>
  %y = tosa.concat %second, %first {axis = 1 : i32} : (tensor<2000x20xf32>, tensor<2000x20xf32>) -> tensor<2000x40xf32>
  return %y : tensor<2000x40xf32>
}
