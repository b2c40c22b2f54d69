// RUN: tosa-opt %s --mlir-elide-elementsattrs-if-larger=2 --mlir-elide-resource-strings-if-larger=8 \
// RUN:   | FileCheck %s --check-prefix=ELIDED
// ELIDED: dense_resource<__elided__> : tensor<3xi8>
// ELIDED: dense_resource<weights>
// ELIDED-NOT: dialect_resources

// RUN: tosa-opt %s -mlir-print-elementsattrs-with-hex-if-larger 2 | FileCheck %s --check-prefix=HEX
// HEX: dense<"0x0102FF"> : tensor<3xi8>
// HEX: weights: "0x01000000AB0001"

// Passes run in the order given, with one dash or two, and as often as they are named.
// RUN: tosa-opt -cse --tosa-infer-shapes -cse -mlir-print-ir-after-all -verify-each=false \
// RUN:   -mlir-disable-threading -o=%t - < %s 2>&1 | FileCheck %s --check-prefix=DUMP
// DUMP: IR Dump After CSE (cse)
// DUMP-NEXT: module {
// DUMP: IR Dump After TosaInferShapesPass (tosa-infer-shapes)
// DUMP-NEXT: func.func @main
// DUMP: IR Dump After CSE (cse)

// RUN: tosa-opt %s --pass-pipeline="builtin.module(func.func(tosa-infer-shapes), cse)" | diff - %t
// RUN: tosa-opt %s --mlir-print-op-generic=false --tosa-infer-shapes --cse | diff - %t

// RUN: tosa-opt %s --cse --mlir-timing -o %t 2>&1 | FileCheck %s --check-prefix=TIMING
// TIMING: Execution time report
// TIMING: Parser
// TIMING: CSE
// TIMING: Output
// TIMING: (100.0%) Total

// RUN: not tosa-opt %s --tosa-to-linalg 2>&1 | FileCheck %s --check-prefix=UPSTREAM
// UPSTREAM: 'tosa-to-linalg' is a pass of mlir-opt that tosa-opt does not have

// RUN: not tosa-opt %s --tosa-infer-shape 2>&1 | FileCheck %s --check-prefix=MISSPELLED
// MISSPELLED: --tosa-infer-shapes

// RUN: not tosa-opt %s --cse --pass-pipeline="builtin.module()" 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: --cse cannot be combined with --pass-pipeline

// RUN: tosa-opt --completions bash | FileCheck %s --check-prefix=COMPLETIONS
// COMPLETIONS: --tosa-infer-shapes

func.func @main() -> tensor<?xi8> {
  %0 = "tosa.const"() <{values = dense<[1, 2, -1]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %1 = "tosa.const"() <{values = dense_resource<weights> : tensor<3xi8>}> : () -> tensor<3xi8>
  %2 = tosa.add %0, %1 : (tensor<3xi8>, tensor<3xi8>) -> tensor<?xi8>
  return %2 : tensor<?xi8>
}

{-# dialect_resources: { builtin: { weights: "0x01000000ab0001" } } #-}
