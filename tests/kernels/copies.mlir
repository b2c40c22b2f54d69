// Strided and indexed copies, padding, transposes and reversal.
func.func @main(%input0: tensor<3x18x21xf32>, %input1: tensor<3x5x37xi8>) -> (tensor<3x18x21xf32>, tensor<3x21x18xf32>, tensor<18x3x21xf32>, tensor<3x21x24xf32>, tensor<3x18x21xf32>, tensor<3x18x42xf32>, tensor<3x5x21xf32>, tensor<5x37x3xi8>) {
  %v1 = tosa.transpose %input0 {perms = array<i32: 0, 2, 1>} : (tensor<3x18x21xf32>) -> tensor<3x21x18xf32>
  %v2 = tosa.transpose %input0 {perms = array<i32: 1, 0, 2>} : (tensor<3x18x21xf32>) -> tensor<18x3x21xf32>
  %v3 = tosa.const_shape {values = dense<[0, 0, 1, 2, 2, 1]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %v4 = "tosa.const"() <{values = dense<1.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %v5 = tosa.pad %input0, %v3, %v4 : (tensor<3x18x21xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<3x21x24xf32>
  %v6 = tosa.reverse %input0 {axis = 2 : i32} : (tensor<3x18x21xf32>) -> tensor<3x18x21xf32>
  %v7 = tosa.concat %input0, %input0 {axis = 2 : i32} : (tensor<3x18x21xf32>, tensor<3x18x21xf32>) -> tensor<3x18x42xf32>
  %v8 = "tosa.const"() <{values = dense<[[3, 0, 17, 4, 4], [3, 0, 17, 4, 4], [3, 0, 17, 4, 4]]> : tensor<3x5xi32>}> : () -> tensor<3x5xi32>
  %v9 = tosa.gather %input0, %v8 : (tensor<3x18x21xf32>, tensor<3x5xi32>) -> tensor<3x5x21xf32>
  %v10 = tosa.transpose %input1 {perms = array<i32: 1, 2, 0>} : (tensor<3x5x37xi8>) -> tensor<5x37x3xi8>
  return %input0, %v1, %v2, %v5, %v6, %v7, %v9, %v10 : tensor<3x18x21xf32>, tensor<3x21x18xf32>, tensor<18x3x21xf32>, tensor<3x21x24xf32>, tensor<3x18x21xf32>, tensor<3x18x42xf32>, tensor<3x5x21xf32>, tensor<5x37x3xi8>
}
