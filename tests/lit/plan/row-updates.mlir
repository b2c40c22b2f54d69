// An update of some rows of a variable or of a loop-carried value costs these rows.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s --implicit-check-not=": copy //"

// CHECK-LABEL: plan "scatter"
// CHECK: 0: scatter
// CHECK: output [[CACHE:%[0-9]+]]@0 offset=0 shape=[3, 512, 1]
// CHECK-NEXT: 1: gather
// CHECK-NEXT: input [[CACHE]]@0
// CHECK: } reset {
// CHECK-NEXT: 2: copy //
tosa.variable @cache : tensor<3x512x64xf32>
func.func @scatter(%position: tensor<3x1xi32>, %row: tensor<3x1x64xf32>) -> tensor<3x1x64xf32> {
  %old = tosa.variable_read @cache : tensor<3x512x64xf32>
  %new = tosa.scatter %old, %position, %row : (tensor<3x512x64xf32>, tensor<3x1xi32>, tensor<3x1x64xf32>) -> tensor<3x512x64xf32>
  %y = tosa.gather %new, %position : (tensor<3x512x64xf32>, tensor<3x1xi32>) -> tensor<3x1x64xf32>
  tosa.variable_write @cache, %new : tensor<3x512x64xf32>
  return %y : tensor<3x1x64xf32>
}

// -----

// CHECK-LABEL: plan "select"
// CHECK: 0: elementwise {{.*}} // equal
// CHECK: 1: masked_copy // select
// CHECK-NEXT: input {{.*}} shape=[4, 3] strides=[0, 256] element_size=256
// CHECK: } reset {
// CHECK-NEXT: 2: copy //
tosa.variable @cache : tensor<3x4x64xf32>
func.func @select(%position: tensor<1x1x1xi32>, %row: tensor<3x1x64xf32>) {
  %positions = arith.constant dense<[[[0], [1], [2], [3]]]> : tensor<1x4x1xi32>
  %mask = tosa.equal %positions, %position : (tensor<1x4x1xi32>, tensor<1x1x1xi32>) -> tensor<1x4x1xi1>
  %old = tosa.variable_read @cache : tensor<3x4x64xf32>
  %new = tosa.select %mask, %row, %old : (tensor<1x4x1xi1>, tensor<3x1x64xf32>, tensor<3x4x64xf32>) -> tensor<3x4x64xf32>
  tosa.variable_write @cache, %new : tensor<3x4x64xf32>
  return
}

// -----

// CHECK-LABEL: plan "slices"
// CHECK: 0: strided_copy
// CHECK: output {{%[0-9]+}}@0 offset=1792 shape=[] strides=[] element_size=256
// CHECK-NEXT: } reset {
// CHECK-NEXT: 1: copy //
tosa.variable @cache : tensor<16x64xf32>
func.func @slices(%row: tensor<1x64xf32>) {
  %first = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %next = tosa.const_shape {values = dense<[8, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %head_size = tosa.const_shape {values = dense<[7, 64]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %tail_size = tosa.const_shape {values = dense<[8, 64]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %old = tosa.variable_read @cache : tensor<16x64xf32>
  %head = tosa.slice %old, %first, %head_size : (tensor<16x64xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<7x64xf32>
  %tail = tosa.slice %old, %next, %tail_size : (tensor<16x64xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<8x64xf32>
  %new = tosa.concat %head, %row, %tail {axis = 0 : i32} : (tensor<7x64xf32>, tensor<1x64xf32>, tensor<8x64xf32>) -> tensor<16x64xf32>
  tosa.variable_write @cache, %new : tensor<16x64xf32>
  return
}

// -----

// The variable passes through a loop and a branch. Only the counter is copied, because an input is preserved.
// CHECK-LABEL: plan "regions"
// CHECK: 0: copy //
// CHECK-NEXT: input {{.*}} shape=[] strides=[] element_size=4
// CHECK: scatter
// CHECK: output {{%[0-9]+}}@0 offset=0 shape=[512, 1]
// CHECK: } reset {
// CHECK-NEXT: copy //
tosa.variable @cache : tensor<1x512x64xf32>
func.func @regions(%start: tensor<1x1xi32>, %end: tensor<1x1xi32>, %row: tensor<1x1x64xf32>) {
  %one = arith.constant dense<1> : tensor<1x1xi32>
  %old = tosa.variable_read @cache : tensor<1x512x64xf32>
  %new:2 = tosa.while_loop (%index = %start, %cache = %old) : (tensor<1x1xi32>, tensor<1x512x64xf32>) -> (tensor<1x1xi32>, tensor<1x512x64xf32>) {
    %more = tosa.greater %end, %index : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi1>
    tosa.yield %more : tensor<1x1xi1>
  } do {
  ^bb0(%index: tensor<1x1xi32>, %cache: tensor<1x512x64xf32>):
    %is_written = tosa.greater %index, %one : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi1>
    %updated = tosa.cond_if %is_written : tensor<1x1xi1> -> tensor<1x512x64xf32> {
      %written = tosa.scatter %cache, %index, %row : (tensor<1x512x64xf32>, tensor<1x1xi32>, tensor<1x1x64xf32>) -> tensor<1x512x64xf32>
      tosa.yield %written : tensor<1x512x64xf32>
    } else {
      tosa.yield %cache : tensor<1x512x64xf32>
    }
    %next = tosa.add %index, %one : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    tosa.yield %next, %updated : tensor<1x1xi32>, tensor<1x512x64xf32>
  }
  tosa.variable_write @cache, %new#1 : tensor<1x512x64xf32>
  return
}

// -----

// A later use of the old value needs a copy.
// CHECK-LABEL: plan "old_value_is_used"
// CHECK: 0: elementwise
// CHECK: 1: copy //
// CHECK: 2: scatter
// CHECK: 3: elementwise
func.func @old_value_is_used(%x: tensor<1x8x16xf32>, %position: tensor<1x1xi32>, %row: tensor<1x1x16xf32>) -> tensor<1x8x16xf32> {
  %old = tosa.exp %x : (tensor<1x8x16xf32>) -> tensor<1x8x16xf32>
  %new = tosa.scatter %old, %position, %row : (tensor<1x8x16xf32>, tensor<1x1xi32>, tensor<1x1x16xf32>) -> tensor<1x8x16xf32>
  %y = tosa.sub %new, %old : (tensor<1x8x16xf32>, tensor<1x8x16xf32>) -> tensor<1x8x16xf32>
  return %y : tensor<1x8x16xf32>
}

// -----

// A gather reads a view, without a copy of its other rows.
// CHECK-LABEL: plan "gather_from_transpose"
// CHECK: 0: gather
// CHECK-NEXT: input {{.*}} shape=[512, 64] strides=[4, 2048] element_size=4
// CHECK-NOT: 1:
func.func @gather_from_transpose(%x: tensor<1x64x512xf32>, %indices: tensor<1x3xi32>) -> tensor<1x3x64xf32> {
  %rows = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (tensor<1x64x512xf32>) -> tensor<1x512x64xf32>
  %y = tosa.gather %rows, %indices : (tensor<1x512x64xf32>, tensor<1x3xi32>) -> tensor<1x3x64xf32>
  return %y : tensor<1x3x64xf32>
}
