// Types that exporters emit, but TOSA 1.0 does not define.
// RUN: tosa-run %s --backend=direct --input=2xui8=255,3 --input=2xui16=65535,1 --input=2xi64=9007199254740993,-5 --input=2xf64=1e-12,2.5 | FileCheck %s
// RUN: tosa-run %s --backend=reference --input=2xui8=255,3 --input=2xui16=65535,1 --input=2xi64=9007199254740993,-5 --input=2xf64=1e-12,2.5 | FileCheck %s
// RUN: tosa-run %s --backend=rust --input=2xui8=255,3 --input=2xui16=65535,1 --input=2xi64=9007199254740993,-5 --input=2xf64=1e-12,2.5 | FileCheck %s
// RUN: not tosa-run %s --strict --random-inputs 2>&1 | FileCheck %s --check-prefix=STRICT

// CHECK: 2xi8=127 -125
// CHECK: 2xf32=255 3
// CHECK: 2xi64=65535 1
// CHECK: 2xi64=9007199254806528 -4
// CHECK: 2xi1=1 0
// CHECK: 2xui8=255 0
// CHECK: 2xf64=1.00009E-12 2.5
// CHECK: 2xi64=0 2
// STRICT: error: 'tosa.rescale' op has elements of type ui8
// STRICT: error: 'tosa.add' op has elements of type i64
// STRICT: error: 'tosa.sub' op has elements of type f64
func.func @main(%bytes: tensor<2xui8>, %words: tensor<2xui16>, %longs: tensor<2xi64>, %doubles: tensor<2xf64>)
    -> (tensor<2xi8>, tensor<2xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi1>, tensor<2xui8>, tensor<2xf64>, tensor<2xi64>) {
  %multiplier = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %middle = "tosa.const"() <{values = dense<128> : tensor<1xui8>}> : () -> tensor<1xui8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %signed = tosa.rescale %bytes, %multiplier, %shift, %middle, %zero {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> tensor<2xi8>
  %floats = tosa.cast %bytes : (tensor<2xui8>) -> tensor<2xf32>
  %widened = tosa.cast %words : (tensor<2xui16>) -> tensor<2xi64>
  %sum = tosa.add %longs, %widened : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  %above = tosa.greater %longs, %widened : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
  %real = tosa.cast %longs : (tensor<2xi64>) -> tensor<2xf64>
  %saturated = tosa.cast %real : (tensor<2xf64>) -> tensor<2xui8>
  // In f32, 1 + 1e-12 would round to 1.
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1xf64>}> : () -> tensor<1xf64>
  %lifted = tosa.add %doubles, %one : (tensor<2xf64>, tensor<1xf64>) -> tensor<2xf64>
  %back = tosa.sub %lifted, %one : (tensor<2xf64>, tensor<1xf64>) -> tensor<2xf64>
  %even = tosa.cast %doubles : (tensor<2xf64>) -> tensor<2xi64>
  return %signed, %floats, %widened, %sum, %above, %saturated, %back, %even
      : tensor<2xi8>, tensor<2xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi1>, tensor<2xui8>, tensor<2xf64>, tensor<2xi64>
}
