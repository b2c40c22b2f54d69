// RUN: tosa-opt %s --tosa-tile-attention | FileCheck %s

// 9 MiB of scores become 14 tiles of 108 rows and one of 24 rows.
// CHECK-LABEL: @exceeds_cache
// CHECK-COUNT-14: tosa.exp {{.*}} -> tensor<1x108x1536xf32>
// CHECK: tosa.exp {{.*}} -> tensor<1x24x1536xf32>
// CHECK: tosa.concat {{.*}} {axis = 1 : i32} {{.*}} -> tensor<1x1536x8xf32>
// CHECK-NOT: tosa.exp
func.func @exceeds_cache(%q: tensor<1x1536x8xf32>, %k: tensor<1x8x1536xf32>, %v: tensor<1x1536x8xf32>) -> tensor<1x1536x8xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %q, %k, %zp, %zp : (tensor<1x1536x8xf32>, tensor<1x8x1536xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1536x1536xf32>
  %1 = tosa.exp %0 : (tensor<1x1536x1536xf32>) -> tensor<1x1536x1536xf32>
  %2 = tosa.matmul %1, %v, %zp, %zp : (tensor<1x1536x1536xf32>, tensor<1x1536x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1536x8xf32>
  return %2 : tensor<1x1536x8xf32>
}

// CHECK-LABEL: @fits_cache
// CHECK-NOT: tosa.slice
// CHECK: tosa.exp {{.*}} -> tensor<1x1024x1024xf32>
func.func @fits_cache(%q: tensor<1x1024x8xf32>, %k: tensor<1x8x1024xf32>, %v: tensor<1x1024x8xf32>) -> tensor<1x1024x8xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %q, %k, %zp, %zp : (tensor<1x1024x8xf32>, tensor<1x8x1024xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1024x1024xf32>
  %1 = tosa.exp %0 : (tensor<1x1024x1024xf32>) -> tensor<1x1024x1024xf32>
  %2 = tosa.matmul %1, %v, %zp, %zp : (tensor<1x1024x1024xf32>, tensor<1x1024x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1024x8xf32>
  return %2 : tensor<1x1024x8xf32>
}
