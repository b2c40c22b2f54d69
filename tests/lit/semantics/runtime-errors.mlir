// An input for which an op is undefined causes a runtime error at the location of the op.
// RUN: tosa-run %s --input=1x1xi32=2 --input=1x1x1xi32=3 --input=1x1x1xi32=1 | FileCheck %s
// RUN: not tosa-run %s --backend=direct --input=1x1xi32=3 --input=1x1x1xi32=3 --input=1x1x1xi32=1 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not tosa-run %s --backend=reference --input=1x1xi32=3 --input=1x1x1xi32=3 --input=1x1x1xi32=1 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not tosa-run %s --backend=rust --input=1x1xi32=3 --input=1x1x1xi32=3 --input=1x1x1xi32=1 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not tosa-run %s --backend=direct --input=1x1xi32=2 --input=1x1x1xi32=0 --input=1x1x1xi32=1 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: not tosa-run %s --backend=reference --input=1x1xi32=2 --input=1x1x1xi32=0 --input=1x1x1xi32=1 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: not tosa-run %s --backend=rust --input=1x1xi32=2 --input=1x1x1xi32=0 --input=1x1x1xi32=1 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: not tosa-run %s --backend=direct --input=1x1xi32=2 --input=1x1x1xi32=3 --input=1x1x1xi32=-1 2>&1 | FileCheck %s --check-prefix=SHIFT
// RUN: not tosa-run %s --backend=reference --input=1x1xi32=2 --input=1x1x1xi32=3 --input=1x1x1xi32=-1 2>&1 | FileCheck %s --check-prefix=SHIFT
// RUN: not tosa-run %s --backend=rust --input=1x1xi32=2 --input=1x1x1xi32=3 --input=1x1x1xi32=-1 2>&1 | FileCheck %s --check-prefix=SHIFT

// CHECK: 1x1x1xi32={{\[\[20\]\]}}
func.func @main(%index: tensor<1x1xi32>, %divisor: tensor<1x1x1xi32>, %amount: tensor<1x1x1xi32>) -> tensor<1x1x1xi32> {
  %values = "tosa.const"() <{values = dense<[[[10], [20], [30]]]> : tensor<1x3x1xi32>}> : () -> tensor<1x3x1xi32>
  // INDEX: runtime-errors.mlir:[[@LINE+1]]:{{[0-9]+}}: error: tosa.gather failed: index 3 is out of bounds for a dimension of size 3
  %row = tosa.gather %values, %index : (tensor<1x3x1xi32>, tensor<1x1xi32>) -> tensor<1x1x1xi32>
  // ZERO: runtime-errors.mlir:[[@LINE+1]]:{{[0-9]+}}: error: tosa.intdiv failed: division by zero
  %quotient = tosa.intdiv %row, %divisor : (tensor<1x1x1xi32>, tensor<1x1x1xi32>) -> tensor<1x1x1xi32>
  // SHIFT: runtime-errors.mlir:[[@LINE+1]]:{{[0-9]+}}: error: tosa.logical_left_shift failed: shift amount -1 is below the minimum of 0
  %shifted = tosa.logical_left_shift %quotient, %amount : (tensor<1x1x1xi32>, tensor<1x1x1xi32>) -> tensor<1x1x1xi32>
  return %shifted : tensor<1x1x1xi32>
}
