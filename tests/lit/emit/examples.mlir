// The example models give the same results on every back end.

// RUN: tosa-run %S/../../../examples/models/xor.mlir --input="4x2xf32=[0 0][0 1][1 0][1 1]" | FileCheck %s
// RUN: tosa-run %S/../../../examples/models/xor.mlir --input="4x2xf32=[0 0][0 1][1 0][1 1]" --backend=rust | FileCheck %s
// RUN: tosa-run %S/../../../examples/models/xor.mlir --input="4x2xf32=[0 0][0 1][1 0][1 1]" --backend=reference | FileCheck %s
// CHECK: 4xf32=0 1 1 0
