// The input shapes bind each dynamic size, and shape ops are evaluated from them.
// RUN: tosa-run %s --backend=direct --input=3x2xf32=1,2,3,4,5,6 --input=1x2xf32=10,20 | FileCheck %s
// RUN: tosa-run %s --backend=reference --input=3x2xf32=1,2,3,4,5,6 --input=1x2xf32=10,20 | FileCheck %s
// RUN: tosa-run %s --backend=rust --input=3x2xf32=1,2,3,4,5,6 --input=1x2xf32=10,20 | FileCheck %s
// RUN: tosa-run %s --input=1x2xf32=1 --input=1x2xf32=2 | FileCheck %s --check-prefix=ONE
// RUN: not tosa-run %s --input=3x2xf32=1 --input=2x2xf32=1 2>&1 | FileCheck %s --check-prefix=MISMATCH

// CHECK: 6xf32=11 22 13 24 15 26
// CHECK: 2x3xf32=[11 22 13][24 15 26]
// ONE: 2xf32=3 3
// ONE: 2x1xf32=[3][3]
// MISMATCH: dynamic-shapes.mlir:{{[0-9]+}}:{{[0-9]+}}: error: 'tosa.add' op
func.func @main(%a: tensor<?x2xf32>, %b: tensor<*xf32>) -> (tensor<?xf32>, tensor<?x?xf32>) {
  %sum = tosa.add %a, %b : (tensor<?x2xf32>, tensor<*xf32>) -> tensor<?x2xf32>
  %rest = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %flat = tosa.reshape %sum, %rest : (tensor<?x2xf32>, !tosa.shape<1>) -> tensor<?xf32>
  %rows = tosa.dim %sum {axis = 0 : i32} : (tensor<?x2xf32>) -> !tosa.shape<1>
  %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %swapped = tosa.concat_shape %two, %rows : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %wide = tosa.reshape %sum, %swapped : (tensor<?x2xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %flat, %wide : tensor<?xf32>, tensor<?x?xf32>
}
