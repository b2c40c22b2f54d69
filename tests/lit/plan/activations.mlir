// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// SiLU is one function.
// CHECK-LABEL: plan "silu"
// CHECK: 0: elementwise {{.*}} code=[SiluF32]
func.func @silu(%x: tensor<2x272xf32>) -> tensor<2x272xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sigmoid = tosa.sigmoid %x : (tensor<2x272xf32>) -> tensor<2x272xf32>
  %silu = tosa.mul %x, %sigmoid, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  return %silu : tensor<2x272xf32>
}

// -----

// So is GELU.
// CHECK-LABEL: plan "gelu"
// CHECK: 0: elementwise {{.*}} code=[GeluF32]
func.func @gelu(%x: tensor<2x272xf32>) -> tensor<2x272xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.707106769> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %scaled = tosa.mul %x, %scale, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %erf = tosa.erf %scaled : (tensor<2x272xf32>) -> tensor<2x272xf32>
  %gate = tosa.add %erf, %one : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xf32>
  %halved = tosa.mul %gate, %half, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %gelu = tosa.mul %x, %halved, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  return %gelu : tensor<2x272xf32>
}

// -----

// Also if its input is halved first.
// CHECK-LABEL: plan "halved_input"
// CHECK: 0: elementwise {{.*}} code=[GeluF32]
func.func @halved_input(%x: tensor<2x272xf32>) -> tensor<2x272xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.707106769> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %scaled = tosa.mul %x, %scale, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %erf = tosa.erf %scaled : (tensor<2x272xf32>) -> tensor<2x272xf32>
  %gate = tosa.add %erf, %one : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xf32>
  %halved = tosa.mul %x, %half, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %gelu = tosa.mul %halved, %gate, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  return %gelu : tensor<2x272xf32>
}

// -----

// A product that is halved last can overflow, and GELU does not.
// CHECK-LABEL: plan "halved_product"
// CHECK: 0: elementwise {{.*}} code=[ErfF32]
func.func @halved_product(%x: tensor<2x272xf32>) -> tensor<2x272xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.707106769> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %scaled = tosa.mul %x, %scale, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %erf = tosa.erf %scaled : (tensor<2x272xf32>) -> tensor<2x272xf32>
  %gate = tosa.add %erf, %one : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xf32>
  %product = tosa.mul %x, %gate, %shift : (tensor<2x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %gelu = tosa.mul %product, %half, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  return %gelu : tensor<2x272xf32>
}

// -----

// A PReLU is one instruction, with no mask in a register.
// CHECK-LABEL: plan "prelu"
// CHECK: 0: elementwise {{.*}} code=[ArithmeticF32]
func.func @prelu(%x: tensor<2x272xf32>, %slopes: tensor<1x272xf32>) -> tensor<2x272xf32> {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %zero = arith.constant dense<0.0> : tensor<1x1xf32>
  %is_positive = tosa.greater %x, %zero : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xi1>
  %scaled = tosa.mul %slopes, %x, %shift : (tensor<1x272xf32>, tensor<2x272xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %y = tosa.select %is_positive, %x, %scaled : (tensor<2x272xi1>, tensor<2x272xf32>, tensor<2x272xf32>) -> tensor<2x272xf32>
  return %y : tensor<2x272xf32>
}

// -----

// So is a leaky ReLU as torch-mlir writes it.
// CHECK-LABEL: plan "leaky_relu"
// CHECK: 0: elementwise {{.*}} code=[ArithmeticF32]
func.func @leaky_relu(%x: tensor<2x272xf32>) -> tensor<2x272xf32> {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %zero = arith.constant dense<0.0> : tensor<1x1xf32>
  %slope = arith.constant dense<0.1> : tensor<1x1xf32>
  %positive = tosa.maximum %x, %zero : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xf32>
  %negative = tosa.minimum %x, %zero : (tensor<2x272xf32>, tensor<1x1xf32>) -> tensor<2x272xf32>
  %scaled = tosa.mul %negative, %slope, %shift : (tensor<2x272xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x272xf32>
  %y = tosa.add %positive, %scaled : (tensor<2x272xf32>, tensor<2x272xf32>) -> tensor<2x272xf32>
  return %y : tensor<2x272xf32>
}
