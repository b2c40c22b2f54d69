// Named values bind by name, and the others by position.

// RUN: tosa-run %s --input=2xi32=10,20 --input=2xi32=1 | FileCheck %s
// RUN: tosa-run %s --input=b=2xi32=1 --input=2xi32=10,20 | FileCheck %s
// CHECK: 2xi32=9 19
// CHECK: 2xi32=1 1

// The output archive of one run can be the input of the next.
// RUN: tosa-run %s --input=2xi32=11,21 --input=2xi32=1 --output=@%t.npz
// RUN: tosa-run %s --input=@%t.npz | FileCheck %s
// RUN: tosa-run %s --input=2xi32=11,21 --input=2xi32=1 --output=@%t.npy --output=@%t.bin
// RUN: tosa-run %s --input=@%t.npy --input=2xi32=@%t.bin | FileCheck %s

// RUN: tosa-run %s --input=2xi32=10,20 --input=2xi32=1 --output=b=- | FileCheck %s --check-prefix=ONLY
// ONLY: EXEC @main
// ONLY-NEXT: result[1]

// RUN: not tosa-run %s --input=c=2xi32=1 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no tensor is named "c"; the names are ["a", "b"]

// RUN: not tosa-run %s --input=a=first.npy 2>&1 | FileCheck %s --check-prefix=NO-AT-SIGN
// NO-AT-SIGN: a file name needs the prefix @: @first.npy

// RUN: not tosa-run %s --input=b=0xi32 --random-inputs 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: must be 2xi32, but is 0xi32

// RUN: not tosa-run %s --input=a=2xi32=1 --input=a=2xi32=1 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: "a" is set twice

// RUN: not tosa-run %s --random-inputs --output=@%t.npy --output=@%t.npy 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: cannot hold several results

func.func @main(%a: tensor<2xi32>, %b: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
    attributes {tf.entry_function = {inputs = "a,b", outputs = "a,b"}} {
  %difference = tosa.sub %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %difference, %b : tensor<2xi32>, tensor<2xi32>
}
