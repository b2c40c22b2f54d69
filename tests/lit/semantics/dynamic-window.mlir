// A window and an assertion that depend on the input's shape.

// RUN: tosa-run %s --input="1x2x2x1xf32=1 2 3 6" --expected_output=1x1x1x1xf32=3
// RUN: tosa-run %s --input="1x3x3x1xf32=1 2 3 4 5 6 7 8 9" --expected_output=1x1x1x1xf32=5
// RUN: not tosa-run %s --input=1x2x3x1xf32=0 2>&1 | FileCheck %s --check-prefix=UNEQUAL
// UNEQUAL: 'tosa.assert_equal_shape' op fails for the shapes [2] and [3]

// RUN: tosa-opt %s --emit-tosa -o %t.tosa
// RUN: tosa-run %t.tosa --input="1x2x2x1xf32=1 2 3 6" --expected_output=1x1x1x1xf32=3

// RUN: tosa-opt %s -o %t.mlir 2>&1 | FileCheck %s --check-prefix=NOTE
// NOTE: note: LLVM 22 lacks tosa.assert_equal_shape
// RUN: not tosa-opt %s --print-syntax=22 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: 'tosa.assert_equal_shape' op has no equivalent in LLVM 22
// RUN: tosa-opt %s --tosa-input-shape=args=arg0:1x5x5x1 --tosa-infer-shapes=fold-shape-expressions --print-syntax=22 | FileCheck %s
// CHECK: tosa.avg_pool2d {{.*}} kernel = array<i64: 5, 5>
func.func @main(%x: tensor<1x?x?x1xf32>) -> tensor<1x1x1x1xf32> {
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %height = tosa.dim %x axis(1) : (tensor<1x?x?x1xf32>) -> !tosa.shape<1>
  %width = tosa.dim %x axis(2) : (tensor<1x?x?x1xf32>) -> !tosa.shape<1>
  tosa.assert_equal_shape %height, %width allow_broadcast(false) : (!tosa.shape<1>, !tosa.shape<1>) -> ()
  %kernel = tosa.concat_shape %height, %width : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %pad = tosa.const_shape values(dense<0> : tensor<4xindex>) : () -> !tosa.shape<4>
  %0 = tosa.avg_pool2d_adaptive %x, %zero, %zero, %kernel, %kernel, %pad acc_type(f32)
      : (tensor<1x?x?x1xf32>, tensor<1xf32>, tensor<1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}
