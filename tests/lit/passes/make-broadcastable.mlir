// RUN: tosa-opt %s --tosa-make-broadcastable -o %t
// RUN: FileCheck %s < %t
// RUN: tosa-run %t --function=integers --input="2x2xi32=[12 -7][5 2]" --input="2xi32=1 2" | FileCheck %s --check-prefix=INT
// RUN: tosa-run %t --function=booleans --input="2x2xi1=[1 1][0 0]" --input="2xi1=1 0" | FileCheck %s --check-prefix=BOOL
// RUN: tosa-run %t --function=rank_zero --input="2xf32=2 3" --input=f32=2 | FileCheck %s --check-prefix=SCALAR
// RUN: tosa-run %t --function=select --input="2xi1=1 0" --input="2x2xi32=[1 2][3 4]" --input=i32=9 | FileCheck %s --check-prefix=SELECT
// RUN: tosa-run %t --function=dynamic --input="2x1x2xi32=10 20 30 40" --input="2xi32=1 2" --input="1x2xi32=100 200" | FileCheck %s --check-prefix=DYNAMIC

!m = tensor<2x2xi32>
!v = tensor<2xi32>
!b = tensor<2x2xi1>

// CHECK-LABEL: @integers
// CHECK-COUNT-15: tosa.reshape %arg1, {{.*}} -> tensor<1x2xi32>
// INT: =[13 -5][6 4]
// INT: =[-11 9][-4 0]
// INT: =[12 -14][5 4]
// INT: =[12 -3][5 1]
// INT: =[12 2][5 2]
// INT: =[1 -7][1 2]
// INT: =[0 0][1 2]
// INT: =[13 -5][5 2]
// INT: =[13 -5][4 0]
// INT: =[24 -28][10 8]
// INT: =[6 1073741822][2 0]
// INT: =[6 -2][2 0]
// INT: =[0 0][0 1]
// INT: =[1 0][1 0]
// INT: =[1 0][1 1]
func.func @integers(%m: !m, %v: !v) -> (!m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !b, !b, !b) {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.add %m, %v : (!m, !v) -> !m
  %1 = tosa.sub %v, %m : (!v, !m) -> !m
  %2 = tosa.mul %m, %v, %shift : (!m, !v, tensor<1xi8>) -> !m
  %3 = tosa.intdiv %m, %v : (!m, !v) -> !m
  %4 = tosa.maximum %m, %v : (!m, !v) -> !m
  %5 = tosa.minimum %m, %v : (!m, !v) -> !m
  %6 = tosa.bitwise_and %m, %v : (!m, !v) -> !m
  %7 = tosa.bitwise_or %m, %v : (!m, !v) -> !m
  %8 = tosa.bitwise_xor %m, %v : (!m, !v) -> !m
  %9 = tosa.logical_left_shift %m, %v : (!m, !v) -> !m
  %10 = tosa.logical_right_shift %m, %v : (!m, !v) -> !m
  %11 = tosa.arithmetic_right_shift %m, %v {round = false} : (!m, !v) -> !m
  %12 = tosa.equal %m, %v : (!m, !v) -> !b
  %13 = tosa.greater %m, %v : (!m, !v) -> !b
  %14 = tosa.greater_equal %m, %v : (!m, !v) -> !b
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14 : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !b, !b, !b
}

// CHECK-LABEL: @booleans
// CHECK-COUNT-3: tosa.reshape %arg1, {{.*}} -> tensor<1x2xi1>
// BOOL: =[1 0][0 0]
// BOOL: =[1 1][1 0]
// BOOL: =[0 1][1 0]
func.func @booleans(%m: !b, %v: tensor<2xi1>) -> (!b, !b, !b) {
  %0 = tosa.logical_and %m, %v : (!b, tensor<2xi1>) -> !b
  %1 = tosa.logical_or %m, %v : (!b, tensor<2xi1>) -> !b
  %2 = tosa.logical_xor %m, %v : (!b, tensor<2xi1>) -> !b
  return %0, %1, %2 : !b, !b, !b
}

// CHECK-LABEL: @rank_zero
// CHECK: tosa.pow {{.*}} : (tensor<2xf32>, tensor<1xf32>)
// SCALAR: 2xf32=4 9
func.func @rank_zero(%x: tensor<2xf32>, %power: tensor<f32>) -> tensor<2xf32> {
  %0 = tosa.pow %x, %power : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @select
// CHECK: tosa.select {{.*}} : (tensor<1x2xi1>, tensor<2x2xi32>, tensor<1x1xi32>)
// SELECT: 2x2xi32=[1 9][3 9]
func.func @select(%condition: tensor<2xi1>, %m: !m, %other: tensor<i32>) -> !m {
  %0 = tosa.select %condition, %m, %other : (tensor<2xi1>, !m, tensor<i32>) -> !m
  return %0 : !m
}

// One dynamic size becomes -1. Two dynamic sizes are read from the tensor.
// CHECK-LABEL: @dynamic
// CHECK: tosa.reshape %arg1, {{.*}} -> tensor<1x1x?xi32>
// CHECK: tosa.dim %arg2
// CHECK: tosa.reshape %arg2, {{.*}} -> tensor<1x?x?xi32>
// DYNAMIC: 2x1x2xi32={{\[\[111 222\]\]\[\[131 242\]\]}}
func.func @dynamic(%x: tensor<2x?x?xi32>, %row: tensor<?xi32>, %m: tensor<?x?xi32>) -> tensor<2x?x?xi32> {
  %0 = tosa.add %x, %row : (tensor<2x?x?xi32>, tensor<?xi32>) -> tensor<2x?x?xi32>
  %1 = tosa.add %0, %m : (tensor<2x?x?xi32>, tensor<?x?xi32>) -> tensor<2x?x?xi32>
  return %1 : tensor<2x?x?xi32>
}
