// The input has each format of the neighbouring ops, as mlir-opt 22 prints it.
// RUN: tosa-opt %S/Inputs/neighbors.mlir --verify-roundtrip | diff %S/Inputs/neighbors.mlir -

// RUN: tosa-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<2xi32>) {
  // expected-error @+1 {{needs floats, not i32}}
  %0 = arith.addf %x, %x : tensor<2xi32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{needs an operand of tensor<2xf32>, not tensor<3xf32>}}
  %0 = "arith.addf"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{'predicate' must be an i64 below 10}}
  %0 = "arith.cmpi"(%x, %x) <{predicate = 10 : i64}> : (i32, i32) -> i1
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{cannot create a tensor<?xf32> from 0 dynamic sizes}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot cast f32 to i8}}
  %0 = quant.qcast %x : tensor<2xf32> to tensor<2xi8>
  return
}

// -----

ml_program.global private @fixed(dense<1.0> : tensor<2xf32>) : tensor<2xf32>
func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a mutable global}}
  ml_program.global_store @fixed = %x : tensor<2xf32>
  return
}
