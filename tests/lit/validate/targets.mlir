// A violation names the profile or extension that the target lacks.

// RUN: not tosa-opt %s --tosa-validate=strict-op-spec-alignment 2>&1 | FileCheck %s --check-prefix=DEFAULT
// RUN: not tosa-opt %s --tosa-validate --strict 2>&1 | FileCheck %s --check-prefix=DEFAULT
// DEFAULT-NOT: pro_fp
// DEFAULT: error: 'tosa.abs' op needs the extension bf16 for bf16
// DEFAULT: error: 'tosa.mul' op needs the extension dynamic, or a constant 'shift'
// DEFAULT: error: 'tosa.rescale' op needs the extension doubleround for DOUBLE_ROUND
// DEFAULT: error: 'tosa.cond_if' op needs the extension controlflow

// RUN: not tosa-opt %s --tosa-attach-target="profiles=pro_int extensions=bf16,dynamic,doubleround,controlflow" --tosa-validate=strict-op-spec-alignment 2>&1 | FileCheck %s --check-prefix=INT
// RUN: not tosa-opt %s --tosa-validate=profile=bi 2>&1 | FileCheck %s --check-prefix=INT
// INT: error: 'tosa.abs' op needs the profile pro_fp for f32
// INT: error: 'tosa.abs' op needs the profile pro_fp for bf16
// INT-NOT: error

// RUN: tosa-opt %s --tosa-attach-target="profiles=pro_int,pro_fp extensions=bf16,dynamic,doubleround,controlflow" --tosa-validate=strict-op-spec-alignment

// As in mlir-opt, types and op kinds are checked only with strict alignment.
// RUN: tosa-opt %s --tosa-attach-target=extensions=dynamic,doubleround --tosa-validate
// RUN: tosa-opt %s --tosa-attach-target="specification_version=1.1.draft extensions=dynamic,doubleround" --tosa-validate
// RUN: not tosa-opt %s --tosa-attach-target="specification_version=1.1.draft extensions=dynamic,doubleround" --tosa-validate=strict-op-spec-alignment

// RUN: not tosa-opt %s --tosa-attach-target=extensions=int64 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: targets version 1.0, but the extension 'int64' needs 1.1.draft

// RUN: tosa-opt %s --summary | FileCheck %s --check-prefix=MINIMAL
// MINIMAL: pro_int, pro_fp
// MINIMAL: bf16, controlflow, doubleround, dynamic

func.func @main(%float: tensor<2xf32>, %bf16: tensor<2xbf16>, %int: tensor<2xi32>, %shift: tensor<1xi8>, %condition: tensor<i1>) {
  %0 = tosa.abs %float : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tosa.abs %bf16 : (tensor<2xbf16>) -> tensor<2xbf16>
  %2 = tosa.mul %int, %int, %shift : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %bits = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.rescale %int, %zero, %bits, %zero, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %4 = tosa.cond_if %condition (%x = %int) : tensor<i1> (tensor<2xi32>) -> tensor<2xi32> {
  ^bb0(%x: tensor<2xi32>):
    tosa.yield %x : tensor<2xi32>
  } else {
  ^bb0(%x: tensor<2xi32>):
    tosa.yield %x : tensor<2xi32>
  }
  return
}
