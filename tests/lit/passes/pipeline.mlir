// RUN: tosa-opt %s --pass-pipeline='builtin.module(func.func(canonicalize{top-down=false max-iterations=5}, cse), symbol-dce)' | FileCheck %s --check-prefix=OUTER
// RUN: tosa-opt %s --pass-pipeline='any(builtin.module(any(cse)))' | FileCheck %s --check-prefix=INNER
// RUN: not tosa-opt %s --pass-pipeline='cse' 2>&1 | FileCheck %s --check-prefix=UNANCHORED
// RUN: not tosa-opt %s --pass-pipeline='builtin.module(func.func(cse)' 2>&1 | FileCheck %s --check-prefix=UNCLOSED
// RUN: not tosa-opt %s --pass-pipeline='builtin.module(tosa-infer-shapes)' 2>&1 | FileCheck %s --check-prefix=NEST
// RUN: not tosa-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg))' 2>&1 | FileCheck %s --check-prefix=UNSUPPORTED
// RUN: not tosa-opt %s --pass-pipeline='builtin.module(canonicalise)' 2>&1 | FileCheck %s --check-prefix=MISSPELLED
// RUN: not tosa-opt %s --mlir-print-ir-after=canonicalise 2>&1 | FileCheck %s --check-prefix=MISSPELLED
// RUN: not tosa-opt %s --canonicalize=depth=3 2>&1 | FileCheck %s --check-prefix=OPTION
// RUN: not tosa-opt %s --tosa-attach-target=level=9k 2>&1 | FileCheck %s --check-prefix=VALUE
// RUN: not tosa-opt %s --tosa-validate=profile=bi 2>&1 | FileCheck %s --check-prefix=PROFILE
// RUN: tosa-opt %s --tosa-validate="profile=mi level=none strict-op-spec-alignment"

// UNANCHORED: wrapped in its anchor op
// UNCLOSED: is missing a closing )
// NEST: write 'func.func(tosa-infer-shapes)'
// UNSUPPORTED: 'tosa-to-linalg' is a pass of mlir-opt that tosa-opt does not have
// MISSPELLED: {{did you mean|similar value exists:}} 'canonicalize'
// OPTION: 'canonicalize' has no option 'depth'
// VALUE: takes 8k or none, not '9k'
// PROFILE: error: {{.*}}pro_fp

// OUTER-NOT: tosa.exp
// OUTER: tosa.log
// INNER: tosa.exp
// INNER-NOT: tosa.log
func.func @outer(%x: tensor<2xf32>) {
  %dead = tosa.exp %x : (tensor<2xf32>) -> tensor<2xf32>
  return
}

module @nested {
  func.func @inner(%x: tensor<2xf32>) {
    %dead = tosa.log %x : (tensor<2xf32>) -> tensor<2xf32>
    return
  }
}
