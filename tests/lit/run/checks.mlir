// RUN: tosa-run %s --input=1x3xf32=1,-2,4 --expected_output=1x3xf32=1,0.50001,0.25 | FileCheck %s
// RUN: tosa-run %s --input=1x3xf32=1,-2,4 --expected_output=1x3xf32=1,0.6,0.25 --atol=0.2 | FileCheck %s
// RUN: tosa-run %s --input=1x3xf32=0,nan,4 --expected_output=1x3xf32=inf,nan,0.25 | FileCheck %s
// RUN: tosa-run %s --random-inputs "--expected_output=(ignored)" | FileCheck %s
// RUN: tosa-run %s --random-inputs=7 --compare-with=reference | FileCheck %s
// CHECK: [SUCCESS]

// A failed run leaves an existing output file unchanged.
// RUN: tosa-run %s --input=1x3xf32=1 --output=@%t.npy
// RUN: not tosa-run %s --input=1x3xf32=1,-2,4 --expected_output=1x3xf32=1,0.6,0.75 --output=@%t.npy 2>&1 | FileCheck %s --check-prefix=MAX-ERROR
// RUN: tosa-run %s --input=1x3xf32=1 --expected_output=@%t.npy | FileCheck %s
// MAX-ERROR: 2 of 3 elements differ; the worst is at [0, 2]: expected 0.75, actual 0.25

// RUN: not tosa-run %s --input=1x3xf32=nan --expected_output=1x3xf32=1 --atol=inf 2>&1 | FileCheck %s --check-prefix=NAN
// NAN: expected 1.0, actual NaN

// RUN: not tosa-run %s --input=2x3xf32=1 --expected_output=1x3xf32=1 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: expected 1x3xf32, actual 2x3xf32

// A seed gives the same inputs on every run.
// RUN: tosa-run %s --random-inputs=7 --input=4x3xf32 --output=@%t.npy
// RUN: tosa-run %s --random-inputs=7 --input=4x3xf32 --expected_output=@%t.npy | FileCheck %s
// RUN: not tosa-run %s --random-inputs=8 --input=4x3xf32 --expected_output=@%t.npy

// RUN: tosa-run %s --input=1x3xf32=1,-2,4 --backend=reference --save-intermediates=%t.steps
// RUN: tosa-run %s --input=1x3xf32=1,0.5,0.25 --expected_output=@%t.steps/0000-abs.npy | FileCheck %s

// RUN: tosa-run %s --random-inputs --backend=reference --profile --benchmark=0.01 --json | FileCheck %s --check-prefix=TIMES
// TIMES: GMAC/s
// TIMES-NEXT: abs: 1x3xf32 -> 1x3xf32
// TIMES-NEXT: reciprocal: 1x3xf32 -> 1x3xf32
// TIMES: total
// TIMES-NEXT: "median_us": {{[0-9.]+}}, "load_s": {{[0-9.]+}}, "runs": {{[0-9]+}}

func.func @main(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %magnitude = tosa.abs %x : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %inverse = tosa.reciprocal %magnitude : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %inverse : tensor<?x3xf32>
}
