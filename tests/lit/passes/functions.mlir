// RUN: tosa-opt %s --inline | FileCheck %s --check-prefix=INLINE --implicit-check-not=@unused --implicit-check-not=@inner
// RUN: tosa-opt %s --inline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=LOC
// RUN: tosa-opt %s --inline=inlining-threshold=1 | FileCheck %s --check-prefix=SMALL
// RUN: tosa-opt %s --symbol-dce | FileCheck %s --check-prefix=DCE --implicit-check-not=@unused

!t = tensor<2xf32>

// DCE: func.func private @declared
func.func private @declared(!t) -> !t

func.func private @unused(%x: !t) -> !t {
  %0 = call @unused(%x) : (!t) -> !t
  return %0 : !t
}

// DCE: func.func private @inner
func.func private @inner(%x: !t) -> !t {
  %0 = tosa.exp %x : (!t) -> !t loc("exp")
  return %0 : !t
}

func.func private @outer(%x: !t) -> !t {
  %0 = call @inner(%x) : (!t) -> !t loc("in outer")
  return %0 : !t
}

func.func private @recursive(%x: !t) -> !t {
  %0 = call @recursive(%x) : (!t) -> !t
  return %0 : !t
}

func.func private @marked(%x: !t) -> !t attributes {no_inline} {
  return %x : !t
}

// INLINE-LABEL: @main
// INLINE-NEXT: tosa.exp %arg0
// INLINE-NEXT: call @declared
// INLINE-NEXT: call @recursive
// INLINE-NEXT: call @marked
// LOC: tosa.exp {{.*}} loc(callsite(callsite("exp" at "in outer") at "in main"))
// SMALL: call @outer
func.func @main(%x: !t) -> !t {
  %0 = call @outer(%x) : (!t) -> !t loc("in main")
  %1 = call @declared(%0) : (!t) -> !t
  %2 = call @recursive(%1) : (!t) -> !t
  %3 = call @marked(%2) : (!t) -> !t
  return %3 : !t
}
