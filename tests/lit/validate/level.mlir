// Every violation of level 8K is reported, with the limit's name.
// RUN: not tosa-run %s --strict 2>&1 | FileCheck %s

// CHECK: error: 'tosa.abs' op exceeds level 8k: a rank of 7 is above MAX_RANK = 6
// CHECK: error: 'tosa.abs' op exceeds level 8k: the shape of tensor<?xf32> must be known
// CHECK: error: 'tosa.abs' op exceeds level 8k: a tensor byte count of 2147483648 is above
func.func @tensors(%deep: tensor<1x1x1x1x1x1x1xf32>, %open: tensor<?xf32>, %large: tensor<536870912xf32>) {
  %0 = tosa.abs %deep : (tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1xf32>
  %1 = tosa.abs %open : (tensor<?xf32>) -> tensor<?xf32>
  %2 = tosa.abs %large : (tensor<536870912xf32>) -> tensor<536870912xf32>
  return
}

// From rank 4 on, the padding list is longer than MAX_RANK, which is not a violation.
// CHECK-NOT: 'tosa.pad'
func.func @padding(%x: tensor<1x1x1x1xf32>) {
  %amounts = tosa.const_shape {values = dense<1> : tensor<8xindex>} : () -> !tosa.shape<8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.pad %x, %amounts, %zero : (tensor<1x1x1x1xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<3x3x3x3xf32>
  return
}

// CHECK: error: 'tosa.max_pool2d' op exceeds level 8k: a kernel size of 8193 is above MAX_KERNEL = 8192
// CHECK: error: 'tosa.max_pool2d' op exceeds level 8k: a stride of 9000 is above MAX_STRIDE = 8192
// CHECK: error: 'tosa.conv2d' op exceeds level 8k: a dilated kernel size of 8194 is above MAX_KERNEL
// CHECK: error: 'tosa.resize' op exceeds level 8k: a scale of 257 is above MAX_SCALE = 256
func.func @windows(%x: tensor<1x8193x1x1xf32>, %weight: tensor<1x2x1x1xf32>, %bias: tensor<1xf32>) {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 8193, 1>, stride = array<i64: 1, 9000>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<1x8193x1x1xf32>) -> tensor<1x1x1x1xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = tosa.conv2d %x, %weight, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 4097, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<1x8193x1x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4096x1x1xf32>
  %scale = tosa.const_shape {values = dense<[257, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.resize %weight, %scale, %none, %none {mode = BILINEAR}
      : (tensor<1x2x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x258x1x1xf32>
  return
}
