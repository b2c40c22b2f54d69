// RUN: tosa-opt %s --tosa-simplify-gather-indices --canonicalize | FileCheck %s

// CHECK-LABEL: @row_and_column
// CHECK-NOT: tosa.tile
// CHECK: %[[STRIDE:.*]] = "tosa.const"() <{values = dense<5> : tensor<1x1x1xi32>}>
// CHECK-NOT: tosa.tile
// CHECK: %[[OFFSETS:.*]] = tosa.mul %arg0, %[[STRIDE]], {{.*}} -> tensor<2x1x1xi32>
// CHECK-NEXT: %[[SUM:.*]] = tosa.add %[[OFFSETS]], %arg1 {{.*}} -> tensor<2x3x1xi32>
// CHECK-NEXT: %[[INDICES:.*]] = tosa.reshape %[[SUM]]
// CHECK-NEXT: return %[[INDICES]]
func.func @row_and_column(%row: tensor<2x1x1xi32>, %column: tensor<1x3x1xi32>) -> tensor<6x1xi32> {
  %row_multiples = tosa.const_shape {values = dense<[1, 3, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %column_multiples = tosa.const_shape {values = dense<[2, 1, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %shape = tosa.const_shape {values = dense<[6, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %strides = "tosa.const"() <{values = dense<[[5, 1]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.tile %row, %row_multiples : (tensor<2x1x1xi32>, !tosa.shape<3>) -> tensor<2x3x1xi32>
  %1 = tosa.tile %column, %column_multiples : (tensor<1x3x1xi32>, !tosa.shape<3>) -> tensor<2x3x1xi32>
  %2 = tosa.concat %0, %1 {axis = 2 : i32} : (tensor<2x3x1xi32>, tensor<2x3x1xi32>) -> tensor<2x3x2xi32>
  %3 = tosa.reshape %2, %shape : (tensor<2x3x2xi32>, !tosa.shape<2>) -> tensor<6x2xi32>
  %4 = tosa.mul %3, %strides, %shift : (tensor<6x2xi32>, tensor<1x2xi32>, tensor<1xi8>) -> tensor<6x2xi32>
  %5 = tosa.reduce_sum %4 {axis = 1 : i32} : (tensor<6x2xi32>) -> tensor<6x1xi32>
  return %5 : tensor<6x1xi32>
}
