// RUN: not tosa-opt %s --verify-diagnostics 2>&1 | FileCheck %s
// RUN: tosa-opt %s --verify-diagnostics=lines

// CHECK: error: expected error "in other words" was not produced
// CHECK: error: unexpected error: unknown op 'tosa.nothing'

// expected-error@+1 {{in other words}}
"tosa.nothing"() : () -> ()
