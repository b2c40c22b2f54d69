// Without --strict, a window is adjusted to input sizes that are known only at run time.
// RUN: tosa-run %s --input="1x1x5x1xf32=1 2 3 4 9" --expected_output="1x1x1x1xf32=4"
// RUN: tosa-run %s --input="1x1x4x1xf32=1 2 3 4" --expected_output="1x1x1x1xf32=4"
// RUN: tosa-opt %s --tosa-input-shape=args=arg0:1x1x7x1 --tosa-infer-shapes | tosa-run - --input="1x1x7x1xf32=1 2 3 4 9 9 9" --expected_output="1x1x1x1xf32=4"
// RUN: tosa-opt %s --tosa-input-shape=args=arg0:1x1x7x1 --emit-tosa -o %t
// RUN: tosa-run %t --input="1x1x7x1xf32=1 2 3 4 9 9 9" --expected_output="1x1x1x1xf32=4"
// RUN: tosa-opt %s --tosa-input-shape=args=arg0:1x1x7x1 --emit-rust | FileCheck %s
// RUN: tosa-opt %s --function=inferred --emit-rust | FileCheck %s
// RUN: tosa-opt %s --function=inferred --emit-tosa -o %t
// RUN: tosa-run %t --input="1x1x7x1xf32=1 2 3 4 9 9 9" --expected_output="1x1x1x1xf32=4"
// RUN: not tosa-run %s --input="1x1x5x1xf32=1 2 3 4 9" --strict
// RUN: not tosa-opt %s --strict --tosa-input-shape=args=arg0:1x1x7x1 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: not tosa-opt %s --strict --function=inferred --emit-rust 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: not tosa-opt %s --strict --function=inferred --emit-tosa 2>&1 | FileCheck %s --check-prefix=STRICT

// CHECK: ARENA_BYTES
// STRICT: not a multiple of the stride
func.func @main(%a: tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32> {
  %0 = "tosa.max_pool2d"(%a) {kernel = [1, 2], pad = [0, 0, 0, 0], stride = [1, 2]} : (tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32>
  %1 = "tosa.max_pool2d"(%0) {kernel = [1, 2], pad = [0, 0, 0, 0], stride = [1, 2]} : (tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32>
  return %1 : tensor<1x1x?x1xf32>
}

// The pools get their sizes only once the call is inlined.
func.func @inferred(%a: tensor<1x1x7x1xf32>) -> tensor<1x1x?x1xf32> {
  %0 = tensor.cast %a : tensor<1x1x7x1xf32> to tensor<1x1x?x1xf32>
  %1 = call @main(%0) : (tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32>
  return %1 : tensor<1x1x?x1xf32>
}
