// A cast to the wide type is narrowed only if the narrow type holds each of its results.
// RUN: tosa-opt %s --tosa-narrow-f64-to-f32 --tosa-narrow-i64-to-i32 --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @lossless
// CHECK-NOT: 64>
// CHECK: return
func.func @lossless(%x: tensor<2xi16>) -> tensor<2xf32> {
  %0 = tosa.cast %x : (tensor<2xi16>) -> tensor<2xf64>
  %1 = tosa.cast %0 : (tensor<2xf64>) -> tensor<2xi32>
  %2 = tosa.cast %1 : (tensor<2xi32>) -> tensor<2xi64>
  %3 = tosa.cast %2 : (tensor<2xi64>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// -----

func.func @integer_to_f64(%x: tensor<2xi32>) -> tensor<2xf64> {
  // expected-error@+1 {{may lose values}}
  %0 = tosa.cast %x : (tensor<2xi32>) -> tensor<2xf64>
  return %0 : tensor<2xf64>
}

// -----

func.func @to_i64(%float: tensor<2xf32>, %unsigned: tensor<2xui32>, %signed: tensor<2xi8>) {
  // expected-error@+1 {{may lose values}}
  %0 = tosa.cast %float : (tensor<2xf32>) -> tensor<2xi64>
  // expected-error@+1 {{may lose values}}
  %1 = tosa.cast %unsigned : (tensor<2xui32>) -> tensor<2xi64>
  // expected-error@+1 {{may lose values}}
  %2 = tosa.cast %signed : (tensor<2xi8>) -> tensor<2xui64>
  return
}

// -----

tosa.variable @state = dense<4294967296> : tensor<2xi64>
func.func @variable() -> tensor<2xi64> {
  %0 = tosa.variable_read @state : tensor<2xi64>
  // expected-error@+1 {{may lose values}}
  %1 = tosa.reverse %0 {axis = 0 : i32} : (tensor<2xi64>) -> tensor<2xi64>
  return %1 : tensor<2xi64>
}
