// RUN: not tosa-opt %s --emit-rust 2>&1 | FileCheck %s --check-prefix=AMBIGUOUS
// AMBIGUOUS: error: name the function to run, one of ["length", "custom"]

// RUN: not tosa-opt %s --emit-rust --function=length 2>&1 | FileCheck %s --check-prefix=LENGTH
// LENGTH: errors.mlir:[[@LINE+2]]:{{[0-9]+}}: error: the shape of input "input_0" must be static, but is 1x?xf32
// LENGTH: --tosa-input-shape
func.func @length(%x: tensor<1x?xf32>) -> tensor<1x?xf32> {
  return %x : tensor<1x?xf32>
}

// RUN: not tosa-opt %s --emit-crate --function=custom 2>&1 | FileCheck %s --check-prefix=DIR
// DIR: error: --emit-crate needs -o DIR
func.func @custom(%x: tensor<1xf32>) -> tensor<1xf32> {
  %y = tosa.custom %x {operator_name = "mine", domain_name = "", implementation_attrs = ""} : (tensor<1xf32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}
