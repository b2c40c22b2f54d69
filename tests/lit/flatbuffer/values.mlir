// A .tosa file computes the same results as its source text.

// RUN: tosa-opt %s --emit-tosa --function=sum -o %t
// RUN: tosa-run %t --input=i32=4 --input=i32=5 | FileCheck %s --check-prefix=SUM
// SUM: i32=120
tosa.variable @total = dense<100> : tensor<i32>
func.func private @add(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %0 = tosa.add %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}
// Both regions capture values of the enclosing block.
func.func @sum(%times: tensor<i32>, %step: tensor<i32>) -> tensor<i32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = tosa.while_loop (%i = %zero) : (tensor<i32>) -> tensor<i32> {
    %more = tosa.greater %times, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>):
    %old = tosa.variable_read @total : tensor<i32>
    %new = func.call @add(%old, %step) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.variable_write @total, %new : tensor<i32>
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next : tensor<i32>
  }
  %total = tosa.variable_read @total : tensor<i32>
  return %total : tensor<i32>
}

// RUN: tosa-opt %s --emit-tosa --function=unsigned -o %t 2>&1 | FileCheck %s --check-prefix=BATCH
// BATCH: note: the batch is set to 1
// RUN: tosa-run %t --input="1x2xi8=-1 7" | FileCheck %s --check-prefix=UNSIGNED
// UNSIGNED: 1x2xf32=[255 7]
func.func @unsigned(%x: tensor<?x2x!quant.uniform<u8:f32, 1.0>>) -> tensor<?x2xf32> {
  %0 = tosa.cast %x : (tensor<?x2x!quant.uniform<u8:f32, 1.0>>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// RUN: tosa-opt %s --emit-tosa --function=long -o %t 2>&1 | FileCheck %s --check-prefix=ILLEGAL
// ILLEGAL: note: TOSA has no 'tosa.cast' of (input: i64, output: f32)
// RUN: tosa-run %t --input=3xi64=4294967296 | FileCheck %s --check-prefix=I64
// I64: 3xf32=4{{.?}}29
func.func @long(%x: tensor<*xi64>) -> tensor<*xf32> {
  %0 = tosa.cast %x : (tensor<*xi64>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// RUN: not tosa-opt %s --emit-tosa --function=double 2>&1 | FileCheck %s --check-prefix=DOUBLE
// DOUBLE: error: {{.*}} tensor<f64>, which a .tosa file cannot hold
// DOUBLE: --tosa-narrow-f64-to-f32
func.func @double(%x: tensor<f64>) -> tensor<f64> {
  return %x : tensor<f64>
}

// RUN: not tosa-opt %s --emit-tosa --function=oversized 2>&1 | FileCheck %s --check-prefix=TOO-LARGE
// TOO-LARGE: error: 'tosa.const' op makes the .tosa file exceed its size limit of 2 GB
func.func @oversized() -> tensor<65536x65536xi8> {
  %0 = "tosa.const"() <{values = dense<1> : tensor<65536x65536xi8>}> : () -> tensor<65536x65536xi8>
  return %0 : tensor<65536x65536xi8>
}
