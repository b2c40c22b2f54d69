// The flags and small passes of mlir-opt that scripts use.

// RUN: tosa-opt %s --pass-pipeline='builtin.module(func.func(cse, cse))' --mlir-print-ir-after-all --mlir-print-ir-after-change \
// RUN:   --mlir-print-ir-module-scope -o %t 2>&1 | FileCheck %s --check-prefix=CHANGE
// CHANGE: IR Dump After CSE (cse) ('func.func' operation: @main)
// CHANGE-NEXT: module {
// CHANGE-NOT: IR Dump

// RUN: not tosa-opt %s --cse --tosa-validate --mlir-print-ir-after-failure --mlir-print-op-on-diagnostic 2>&1 | FileCheck %s --check-prefix=FAILURE
// FAILURE-NOT: CSE
// FAILURE: IR Dump After TosaValidation Failed (tosa-validate)
// FAILURE: note: see current operation: %0 = "tosa.abs"(%arg0) : (tensor<?xf32>) -> tensor<?xf32>

// A symbol cannot leave the directory.
// RUN: tosa-opt %s --tosa-infer-shapes --cse --mlir-print-ir-after-all --mlir-print-ir-tree-dir=%t.tree -o %t
// RUN: cat %t.tree/builtin_module_no-symbol-name/func_func_.._.._other/0_0_tosa-infer-shapes.mlir \
// RUN:   %t.tree/builtin_module_no-symbol-name/1_cse.mlir | FileCheck %s --check-prefix=TREE
// TREE: IR Dump After TosaInferShapesPass
// TREE-NEXT: func.func private @"../../other"
// TREE: IR Dump After CSE

// RUN: tosa-opt %s --canonicalize=top-down=false --tosa-infer-shapes --cse --dump-pass-pipeline --mlir-pass-statistics -o %t 2>&1 | FileCheck %s --check-prefix=REPORT
// REPORT: Pass Manager with 3 passes:
// REPORT-NEXT: builtin.module(
// REPORT-NEXT: canonicalize{top-down=false},
// REPORT-NEXT: func.func(tosa-infer-shapes),
// REPORT: Pass statistics report
// REPORT: CSE
// REPORT-NEXT: (S) 8 num-ops-before
// REPORT-NEXT: (S) 7 num-ops-after

// RUN: tosa-opt --list-passes | FileCheck %s --check-prefix=LIST
// LIST: --symbol-privatize
// LIST-NEXT: exclude=...

// RUN: not tosa-opt %s --no-implicit-module 2>&1 | FileCheck %s --check-prefix=SEVERAL
// SEVERAL: needs one top-level op, not 2
// RUN: tosa-opt %S/../passes/narrow-movement.mlir --no-implicit-module --pass-pipeline='func.func(cse)' | FileCheck %s --check-prefix=BARE
// BARE-NOT: module
// BARE: func.func @main

// RUN: tosa-opt %s --print-op-stats --print-op-stats=json -o %t 2>&1 | FileCheck %s --check-prefix=STATS
// STATS: tosa.abs , 2
// STATS: "tosa.abs" : 2,

// RUN: tosa-opt %s --strip-debuginfo --symbol-privatize --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=STRIP
// STRIP: func.func private @main(%arg0: tensor<?xf32> loc(unknown))
// STRIP-NEXT: tosa.abs {{.*}} loc(unknown)
// RUN: tosa-opt %s --symbol-privatize=exclude=main | FileCheck %s --check-prefix=EXCLUDE
// EXCLUDE: func.func @main

// RUN: tosa-opt %s --tosa-experimental-input-shape=args=arg0:4 | FileCheck %s --check-prefix=SHAPE
// SHAPE: @main(%arg0: tensor<4xf32>)

// RUN: tosa-opt %s --tosa-serialize=tosa-flatbuffer-filename=%t.tosa | FileCheck %s --check-prefix=EXCLUDE
// RUN: tosa-opt --tosa-deserialize --tosa-deserialize-filename=%t.tosa --cse | FileCheck %s --check-prefix=SERIALIZED
// SERIALIZED: @main(%arg0: tensor<?xf32> {tosa.tensor_name = "TosaInput_0"})
// RUN: tosa-opt %s --tosa-serialize=retain-graph-input-output-names --tosa-flatbuffer-filename=%t.tosa -o %t
// RUN: tosa-run %t.tosa --input=input_0=1xf32=-2 --expected_output=1xf32=4

// RUN: not tosa-opt %s --emit-bytecode 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: '--emit-bytecode' is a flag of mlir-opt that tosa-opt does not have

// Only the program that has the flag advises it.
// RUN: not tosa-opt %S/Inputs/unregistered.mlir 2>&1 | FileCheck %s --check-prefix=ADVICE
// ADVICE: is not a TOSA op; --allow-unregistered-dialect accepts it
// RUN: not tosa-run %S/Inputs/unregistered.mlir 2>&1 | FileCheck %s --check-prefix=NO-ADVICE
// NO-ADVICE: 'vendor.op' is not a TOSA op
// NO-ADVICE-NOT: --allow

func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32> loc("first")
  %1 = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  %2 = tosa.add %0, %1 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

func.func private @"../../other"() {
  return
}
