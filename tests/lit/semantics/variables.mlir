// A variable persists between inferences, and a read sees the write before it.
// RUN: tosa-run %s --backend=direct --input=2xi32=1,10 --repeat=3 | FileCheck %s
// RUN: tosa-run %s --backend=reference --input=2xi32=1,10 --repeat=3 | FileCheck %s
// RUN: tosa-run %s --backend=rust --input=2xi32=1,10 --repeat=3 | FileCheck %s

// CHECK: 2xi32=102 220
// CHECK: 2xi32=103 230
// CHECK: f32=0
tosa.variable @total = dense<[100, 200]> : tensor<2xi32>
tosa.variable @untouched : tensor<f32>

func.func @main(%step: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<f32>) {
  %before = tosa.variable_read @total : tensor<2xi32>
  %sum = tosa.add %before, %step : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  tosa.variable_write @total, %sum : tensor<2xi32>
  %after = tosa.variable_read @total : tensor<2xi32>
  %zero = tosa.variable_read @untouched : tensor<f32>
  return %before, %after, %zero : tensor<2xi32>, tensor<2xi32>, tensor<f32>
}
