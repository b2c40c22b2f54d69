// A data movement op cannot change the storage type of its elements.
// RUN: not tosa-run %s --random-inputs 2>&1 | FileCheck %s

// CHECK: error: 'tosa.identity' op cannot turn elements of type i8 into i32
func.func @main(%x: tensor<64xi8>) -> tensor<64xi32> {
  %0 = tosa.identity %x : (tensor<64xi8>) -> tensor<64xi32>
  return %0 : tensor<64xi32>
}
