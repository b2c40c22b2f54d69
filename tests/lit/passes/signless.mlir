// Each result keeps its bits, even for ops that depend on signedness.
// RUN: tosa-opt %s --tosa-convert-integer-type-to-signless -o %t
// RUN: FileCheck %s --implicit-check-not=ui8 < %t
// RUN: tosa-run %s --input="2xui8=200 3" --input="2xf32=250 -4" | FileCheck %s --check-prefixes=BOTH,BEFORE
// RUN: tosa-run %t --input="2xi8=-56 3" --input="2xf32=250 -4" | FileCheck %s --check-prefixes=BOTH,AFTER

// CHECK: tosa.rescale {{.*}}input_unsigned = true, output_unsigned = false
// BOTH: 2xf32=200 3
// BOTH: 2xi1=1 0
// BOTH: 2xi8=72 -125
// BEFORE: 2xui8=150 10
// AFTER: 2xi8=-106 10
// BEFORE: 2xui8=250 0
// AFTER: 2xi8=-6 0
!bytes = tensor<2xui8>
func.func @main(%x: !bytes, %real: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xi1>, tensor<2xi8>, !bytes, !bytes) {
  %limits = "tosa.const"() <{values = dense<[100, 130]> : !bytes}> : () -> !bytes
  %multiplier = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %middle = "tosa.const"() <{values = dense<128> : tensor<1xui8>}> : () -> tensor<1xui8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.cast %x : (!bytes) -> tensor<2xf32>
  %1 = tosa.greater %x, %limits : (!bytes, !bytes) -> tensor<2xi1>
  %2 = tosa.rescale %x, %multiplier, %shift, %middle, %zero {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (!bytes, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> tensor<2xi8>
  %3 = tosa.clamp %x {min_val = 10 : ui8, max_val = 150 : ui8} : (!bytes) -> !bytes
  %4 = tosa.cast %real : (tensor<2xf32>) -> !bytes
  return %0, %1, %2, %3, %4 : tensor<2xf32>, tensor<2xi1>, tensor<2xi8>, !bytes, !bytes
}
