// A convolution whose result exceeds the L2 cache fuses with a channelwise consumer, through a line buffer.
// RUN: tosa-opt %s --split-input-file --print-plan | FileCheck %s

// The intermediate tensor has 1 MiB.
// CHECK-LABEL: plan "depthwise_consumer"
// CHECK: 0: depth_first {{.*}} (f32_igemm {{.*}}) (f32_dwconv_3 {{.*}})
// CHECK: output line_buffer
// CHECK-NEXT: input line_buffer
// CHECK-NOT: 1:
func.func @depthwise_consumer(%x: tensor<1x64x64x4xf32>) -> tensor<1x64x64x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<64x1x1x4xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %depthwise_weights = arith.constant dense<0.5> : tensor<3x3x64x1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x64x64x4xf32>, tensor<64x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x64x64xf32>
  %y = tosa.depthwise_conv2d %expanded, %depthwise_weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x64x64x64xf32>, tensor<3x3x64x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x64x64xf32>
  return %y : tensor<1x64x64x64xf32>
}

// -----

// A smaller tensor with several panels of channels passes through the line buffer one panel at a time.
// CHECK-LABEL: plan "channel_blocks"
// CHECK: 0: depth_first rows_per_band=14 blocks=3
// CHECK: output line_buffer {{.*}} shape=[14, 14, 176] strides=[4096, 256, 4]
func.func @channel_blocks(%x: tensor<1x14x14x4xf32>) -> tensor<1x14x14x176xf32> {
  %weights = arith.constant dense<0.5> : tensor<176x1x1x4xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %depthwise_weights = arith.constant dense<0.5> : tensor<3x3x176x1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x4xf32>, tensor<176x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  %y = tosa.depthwise_conv2d %expanded, %depthwise_weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x176xf32>, tensor<3x3x176x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  return %y : tensor<1x14x14x176xf32>
}

// -----

// In a tall and narrow image, the depthwise window slides down the columns, which fusion would prevent.
// CHECK-LABEL: plan "tall_image"
// CHECK-NOT: depth_first
// CHECK: {{[0-9]}}: f32_igemm
// CHECK: {{[0-9]}}: f32_dwconv_3
func.func @tall_image(%x: tensor<1x49x4x4xf32>) -> tensor<1x49x4x176xf32> {
  %weights = arith.constant dense<0.5> : tensor<176x1x1x4xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %depthwise_weights = arith.constant dense<0.5> : tensor<3x3x176x1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x49x4x4xf32>, tensor<176x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x49x4x176xf32>
  %y = tosa.depthwise_conv2d %expanded, %depthwise_weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x49x4x176xf32>, tensor<3x3x176x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x49x4x176xf32>
  return %y : tensor<1x49x4x176xf32>
}

// -----

// Compressed weights stay compressed, which a stage cannot read.
// CHECK-LABEL: plan "compressed_producer"
// CHECK-NOT: depth_first
// CHECK: {{[0-9]}}: compressed_igemm weights=Bf16
// CHECK: {{[0-9]}}: f32_dwconv_3
func.func @compressed_producer(%x: tensor<1x14x14x128xf32>) -> tensor<1x14x14x176xf32> {
  %pattern = arith.constant dense<[[[[0.5, 1.5]]]]> : tensor<1x1x1x2xbf16>
  %multiples = tosa.const_shape {values = dense<[176, 1, 1, 64]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %stored = tosa.tile %pattern, %multiples : (tensor<1x1x1x2xbf16>, !tosa.shape<4>) -> tensor<176x1x1x128xbf16>
  %weights = tosa.cast %stored : (tensor<176x1x1x128xbf16>) -> tensor<176x1x1x128xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %depthwise_weights = arith.constant dense<0.5> : tensor<3x3x176x1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x128xf32>, tensor<176x1x1x128xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  %y = tosa.depthwise_conv2d %expanded, %depthwise_weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x176xf32>, tensor<3x3x176x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  return %y : tensor<1x14x14x176xf32>
}

// -----

// CHECK-LABEL: plan "pool_consumer"
// CHECK: 0: depth_first {{.*}} (f32_igemm {{.*}}) (f32_maxpool {{.*}})
// CHECK-NOT: 1:
func.func @pool_consumer(%x: tensor<1x64x64x4xf32>) -> tensor<1x32x32x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<64x1x1x4xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x64x64x4xf32>, tensor<64x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x64x64xf32>
  %y = tosa.max_pool2d %expanded {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x64x64x64xf32>) -> tensor<1x32x32x64xf32>
  return %y : tensor<1x32x32x64xf32>
}

// -----

// The intermediate tensor is smaller than 1 MiB.
// CHECK-LABEL: plan "fits_cache"
// CHECK: 0: f32_igemm
// CHECK: 1: f32_maxpool
func.func @fits_cache(%x: tensor<1x62x64x4xf32>) -> tensor<1x31x32x64xf32> {
  %weights = arith.constant dense<0.5> : tensor<64x1x1x4xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x62x64x4xf32>, tensor<64x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x62x64x64xf32>
  %y = tosa.max_pool2d %expanded {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x62x64x64xf32>) -> tensor<1x31x32x64xf32>
  return %y : tensor<1x31x32x64xf32>
}

// -----

// An intermediate tensor with a second user must be stored.
// CHECK-LABEL: plan "shared_intermediate"
// CHECK: 0: f32_igemm
// CHECK: 1: f32_maxpool
func.func @shared_intermediate(%x: tensor<1x64x64x4xf32>) -> (tensor<1x32x32x64xf32>, tensor<1x64x64x64xf32>) {
  %weights = arith.constant dense<0.5> : tensor<64x1x1x4xf32>
  %bias = arith.constant dense<0.25> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %expanded = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x64x64x4xf32>, tensor<64x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x64x64xf32>
  %y = tosa.max_pool2d %expanded {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x64x64x64xf32>) -> tensor<1x32x32x64xf32>
  return %y, %expanded : tensor<1x32x32x64xf32>, tensor<1x64x64x64xf32>
}

// -----

// A function such as SiLU runs in the line buffer.
// CHECK-LABEL: plan "activation"
// CHECK: 0: depth_first {{.*}} activation=SiluF32 {{.*}} // conv2d, sigmoid+mul, depthwise_conv2d
// CHECK-NOT: 1:
func.func @activation(%x: tensor<1x14x14x4xf32>) -> tensor<1x14x14x176xf32> {
  %weights = arith.constant dense<0.5> : tensor<176x1x1x4xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %depthwise_weights = arith.constant dense<0.5> : tensor<3x3x176x1xf32>
  %expanded = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x4xf32>, tensor<176x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  %gate = tosa.sigmoid %expanded : (tensor<1x14x14x176xf32>) -> tensor<1x14x14x176xf32>
  %silu = tosa.mul %expanded, %gate, %shift : (tensor<1x14x14x176xf32>, tensor<1x14x14x176xf32>, tensor<1xi8>) -> tensor<1x14x14x176xf32>
  %y = tosa.depthwise_conv2d %silu, %depthwise_weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x176xf32>, tensor<3x3x176x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  return %y : tensor<1x14x14x176xf32>
}

// -----

// It stays vectorized if the weights of a stage need the reference kernel.
// CHECK-LABEL: plan "infinite_weights"
// CHECK: 0: f32_igemm
// CHECK: 1: elementwise {{.*}} // sigmoid+mul
// CHECK: reference {{.*}} // depthwise_conv2d
func.func @infinite_weights(%x: tensor<1x14x14x4xf32>) -> tensor<1x14x14x176xf32> {
  %weights = arith.constant dense<0.5> : tensor<176x1x1x4xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %depthwise_weights = arith.constant dense<0x7F800000> : tensor<3x3x176x1xf32>
  %expanded = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x4xf32>, tensor<176x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  %gate = tosa.sigmoid %expanded : (tensor<1x14x14x176xf32>) -> tensor<1x14x14x176xf32>
  %silu = tosa.mul %expanded, %gate, %shift : (tensor<1x14x14x176xf32>, tensor<1x14x14x176xf32>, tensor<1xi8>) -> tensor<1x14x14x176xf32>
  %y = tosa.depthwise_conv2d %silu, %depthwise_weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x176xf32>, tensor<3x3x176x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  return %y : tensor<1x14x14x176xf32>
}

// -----

// It does not if another op uses a value inside it.
// CHECK-LABEL: plan "shared_gate"
// CHECK: 0: f32_igemm
// CHECK-NOT: depth_first
func.func @shared_gate(%x: tensor<1x14x14x4xf32>) -> (tensor<1x14x14x176xf32>, tensor<1x14x14x176xf32>) {
  %weights = arith.constant dense<0.5> : tensor<176x1x1x4xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %depthwise_weights = arith.constant dense<0.5> : tensor<3x3x176x1xf32>
  %expanded = tosa.conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x4xf32>, tensor<176x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  %gate = tosa.sigmoid %expanded : (tensor<1x14x14x176xf32>) -> tensor<1x14x14x176xf32>
  %silu = tosa.mul %expanded, %gate, %shift : (tensor<1x14x14x176xf32>, tensor<1x14x14x176xf32>, tensor<1xi8>) -> tensor<1x14x14x176xf32>
  %y = tosa.depthwise_conv2d %silu, %depthwise_weights, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x14x14x176xf32>, tensor<3x3x176x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x14x14x176xf32>
  return %y, %gate : tensor<1x14x14x176xf32>, tensor<1x14x14x176xf32>
}
