// Values are read and printed as iree-run-module does.

// RUN: tosa-run %s --function=floats --input="2x2x2xf32=1.23456789 1e-5 1e10 nan -inf 100000 -0 0.0001" | FileCheck %s
// CHECK: EXEC @floats
// CHECK-NEXT: result[0]: hal.buffer_view
// CHECK-NEXT: 2x2x2xf32={{\[\[}}1.23457 1E-05][1E+10 NAN]]{{\[\[}}-INF 100000][-0 0.0001]]

// RUN: tosa-run %s --function=floats --input=2x3xf32=999999.5 --output_max_element_count=4 | FileCheck %s --check-prefix=TRUNCATED
// TRUNCATED: 2x3xf32=[1E+06 1E+06 1E+06][1E+06...]

// Brackets need not match the shape.
// RUN: tosa-run %s --function=bytes --input="2x2xi8=[1 2][3 -4]" | FileCheck %s --check-prefix=BYTES
// RUN: tosa-run %s --function=bytes --input="2x2xsi8=[[1], [2, 3, -4]]" | FileCheck %s --check-prefix=BYTES
// BYTES: 2x2xi8=[1 2][3 -4]

// RUN: tosa-run %s --function=bytes --input=2x2xi8 | FileCheck %s --check-prefix=ZEROS
// ZEROS: 2x2xi8=[0 0][0 0]

// RUN: not tosa-run %s --function=bytes --input=2x2xi8=128 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: error: cannot read --input=2x2xi8=128: '128' is not a value of type i8

// RUN: not tosa-run %s --function=bytes --input=2x2xi8=1,2,3 2>&1 | FileCheck %s --check-prefix=TOO-FEW
// TOO-FEW: expected 4 elements for 2x2xi8, but got 3

// RUN: not tosa-run %s --function=floats --input=99999999999x99999999999xf32=1 2>&1 | FileCheck %s --check-prefix=TOO-LARGE
// TOO-LARGE: exceeds the memory limit of 16384 MiB

// RUN: not tosa-run %s --function=floats --input=f32=1e39 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// OVERFLOW: '1e39' is not a value of type f32

// RUN: not tosa-run %s --function=bytes --input=2x3xf32=1 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: values.mlir:{{[0-9]+}}:{{[0-9]+}}: error: input 0 ("input_0") must be 2x2xi8, but is 2x3xf32

// RUN: not tosa-run %s --function=bytes 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: values.mlir:{{[0-9]+}}:{{[0-9]+}}: error: the function takes 1 input, but got 0
// MISSING: func.func @bytes
// MISSING: --random-inputs

func.func @floats(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

func.func @bytes(%x: tensor<2x2xi8>) -> tensor<2x2xi8> {
  return %x : tensor<2x2xi8>
}
