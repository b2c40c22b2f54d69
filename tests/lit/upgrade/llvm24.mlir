// RUN: tosa-opt %s | FileCheck %s
// RUN: tosa-opt %s --print-syntax=24 --mlir-print-elementsattrs-with-hex-if-larger=2 > %t
// RUN: FileCheck %s --check-prefix=AS24 < %t
// RUN: tosa-opt %s > %t.22
// RUN: tosa-opt %t | diff - %t.22
// RUN: tosa-run %s --function=unsigned --input="2xi8=-1 5" --expected_output="2xf32=255 5"

// CHECK: "tosa.const"() <{values = dense<[true, false, true]> : tensor<3xi1>}> {note}
// CHECK: tosa.conv2d {{.*}} {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>}
// CHECK: tosa.clamp %arg0 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32, nan_mode = IGNORE}
// CHECK: tosa.transpose %arg0 {perms = array<i32: 0, 2, 1, 3>}
// CHECK: tosa.reduce_max %arg0 {axis = 1 : i32}

// AS24: tosa.const values(dense<"0x010001"> : tensor<3xi1>) {note} :
// AS24: tosa.conv2d {{.*}} pad([0, 0, 1, 1]) stride([1, 1]) dilation([1, 1]) acc_type(f32) local_bound(true) :
// AS24: tosa.clamp %arg0 min_val(0.000000e+00 : f32) max_val(6.000000e+00 : f32) nan_mode<IGNORE> :
// AS24: tosa.transpose %arg0 perms([0, 2, 1, 3]) :
// AS24: tosa.reduce_max %arg0 axis(1) :
!pixel = tensor<1x1x1x1xf32>
func.func @clauses(%x: !pixel, %z: tensor<1xf32>) {
  %0 = tosa.const values(dense<"0x010001"> : tensor<3xi1>) {note} : () -> tensor<3xi1>
  %1 = tosa.conv2d %x, %x, %z, %z, %z pad([0, 0, 1, 1]) stride([1, 1]) dilation([1, 1]) acc_type(f32) local_bound(true) : (!pixel, !pixel, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  %2 = tosa.clamp %x min_val(0.0 : f32) max_val(6.0 : f32) nan_mode<IGNORE> : (!pixel) -> !pixel
  %3 = tosa.transpose %x perms([0, 2, 1, 3]) : (!pixel) -> !pixel
  %4 = tosa.reduce_max %x axis(1) : (!pixel) -> !pixel
  return
}

func.func @unsigned(%x: tensor<2xi8>) -> tensor<2xf32> {
  %0 = tosa.cast %x input_unsigned(true) : (tensor<2xi8>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
