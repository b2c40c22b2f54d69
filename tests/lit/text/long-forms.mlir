// `!tosa<body>` and `#tosa<body>` are the same as `!tosa.body` and `#tosa.body`.
// RUN: tosa-opt %s | FileCheck %s

// CHECK: -> !tosa.shape<1>
// CHECK: tosa.maximum %1, %1 {nan_mode = IGNORE}
func.func @main(%x: tensor<f32>) {
  %0 = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa<shape<1>>
  %1 = tosa.reshape %x, %0 : (tensor<f32>, !tosa.shape<1>) -> tensor<1xf32>
  %2 = "tosa.maximum"(%1, %1) <{nan_mode = #tosa<nan_mode<IGNORE>>}> : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  return
}
