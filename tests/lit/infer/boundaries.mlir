// RUN: tosa-opt %s --tosa-input-shape=args=arg0:2x6 --tosa-infer-shapes | FileCheck %s
// CHECK: func.func @main(%arg0: tensor<2x6xf32>) -> (tensor<*xf32>, tensor<?xf32>)
// CHECK: tosa.dim
// CHECK: tosa.reshape {{.*}} -> tensor<4x3xf32>
// CHECK: tosa.variable_read @state : tensor<?xf32>

// RUN: tosa-opt %s --tosa-input-shape=args=arg0:2x6 \
// RUN:   --tosa-infer-shapes="convert-function-boundaries fold-shape-expressions" | FileCheck %s --check-prefix=ALL
// ALL: func.func @main(%arg0: tensor<2x6xf32>) -> (tensor<4x3xf32>, tensor<5xf32>)
// ALL-NOT: tosa.dim
// ALL: tosa.const_shape {values = dense<[4, 3]> : tensor<2xindex>}
// ALL-NEXT: tosa.reshape
// ALL: func.func private @caller(%arg0: tensor<?x6xf32>) -> tensor<*xf32>
// ALL: tensor.cast %arg0 : tensor<?x6xf32> to tensor<2x6xf32>
// ALL: call @main({{.*}}) : (tensor<2x6xf32>) -> (tensor<4x3xf32>, tensor<5xf32>)

// RUN: tosa-opt %s --tosa-input-shape="args=arg0:3x? function=caller" | FileCheck %s --check-prefix=NAMED
// NAMED: @main(%arg0: tensor<?x6xf32>)
// NAMED: @caller(%arg0: tensor<3x6xf32>)

// RUN: not tosa-opt %s --tosa-input-shape=args=arg0:2x5 2>&1 | FileCheck %s --check-prefix=MISMATCH
// MISMATCH: arg0 has type tensor<?x6xf32>, which is incompatible with tensor<2x5xf32>
// RUN: not tosa-opt %s --tosa-input-shape=args=arg1:2 2>&1 | FileCheck %s --check-prefix=INDEX
// INDEX: arg1 is out of range
// RUN: not tosa-opt %s --tosa-input-shape=args=arg0:0x6 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: error: invalid argument shape 'arg0:0x6'
// SYNTAX-NOT: error
// RUN: not tosa-opt %s --tosa-input-shape="args=arg0:2x6 function=missing" 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: there is no function '@missing'

tosa.variable @state = dense<0.0> : tensor<5xf32>

func.func @main(%x: tensor<?x6xf32>) -> (tensor<*xf32>, tensor<?xf32>) {
  %batch = tosa.dim %x {axis = 0 : i32} : (tensor<?x6xf32>) -> !tosa.shape<1>
  %twice = tosa.add_shape %batch, %batch : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %three = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %shape = tosa.concat_shape %twice, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<?x6xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  %1 = tensor.cast %0 : tensor<?x?xf32> to tensor<*xf32>
  %2 = tosa.variable_read @state : tensor<?xf32>
  return %1, %2 : tensor<*xf32>, tensor<?xf32>
}

func.func private @caller(%x: tensor<?x6xf32>) -> tensor<*xf32> {
  %0:2 = call @main(%x) : (tensor<?x6xf32>) -> (tensor<*xf32>, tensor<?xf32>)
  func.call @sink(%0#0) : (tensor<*xf32>) -> ()
  %1 = call @source() : () -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

func.func private @sink(tensor<*xf32>)
func.func private @source() -> tensor<*xf32>
