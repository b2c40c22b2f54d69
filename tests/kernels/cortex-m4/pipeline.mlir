// A residual block whose layers are interleaved by rows.
func.func @main(%input0: tensor<1x24x8x2xi8>) -> (tensor<1x12x4x3xi8>) {
  %v1 = arith.constant dense<-7> : tensor<1xi8>
  %v2 = arith.constant dense<0> : tensor<1xi8>
  %v3 = arith.constant dense<"0xbd180ca2df6b1bfa2115911c846957f9c30ebcb27f38f90b570dfae6245da7bc23a75f6e06e43e842c4791a94376188bce4888535ec5fa19396c61e4374a6ceee63b4e14f27770a361de998aa3ffb8c3782df048215bceec0256e313da0916e916bc68d72f6b6e885cc87e1c2c33aa335dd4770b6813129b3728b723557d13c5c9a091fc5b247efc97d94d92ea66a786ccee45eb609f8c1b1e438ce13817d50e626d7cc802bd8ad082949c1a0a8973b379e9cb1dc4a8318b7b5fd7d1dd76a4665de1e1f65f06e3255e192f109b1f7a715002c6ef233938bd"> : tensor<12x3x3x2xi8>
  %v4 = arith.constant dense<"0xe4fefffffbffffff8cfeffffa7000000e8feffffdf00000032ffffff93fcffffca020000ceffffff1f01000000ffffff"> : tensor<12xi32>
  %v5 = tosa.conv2d %input0, %v3, %v4, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x24x8x2xi8>, tensor<12x3x3x2xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x24x8x12xi32>
  %v6 = arith.constant dense<"0xd9179142d5b1317089f00e51dab7b047cebf8d6a1e18ae7bc2582c6d1b3e216d8acbb363be07a87e08e0d64206fbc047"> : tensor<12xi32>
  %v7 = arith.constant dense<"0x272828282828272827282828"> : tensor<12xi8>
  %v8 = arith.constant dense<0> : tensor<1xi32>
  %v9 = tosa.rescale %v5, %v6, %v7, %v8, %v1 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x24x8x12xi32>, tensor<12xi32>, tensor<12xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x24x8x12xi8>
  %v10 = arith.constant dense<"0xcd4ae19b4651877912303da2d001b9284ec5bed4b02ef02733999b1ad373d62d56baf1505c76ac95d73e27b86312f4c6ba4a9f890876b1d14f575714af5ec8d84f5425964f1fd917a2eccb054c5ac6f7d923ebcbec12e98a6ceaa8b482fb725662207d03f010747d6e38b989"> : tensor<3x3x12x1xi8>
  %v11 = arith.constant dense<"0x72020000230000002d03000082020000c901000077020000a2000000cbfeffffd500000036ffffff4dfeffff60030000"> : tensor<12xi32>
  %v12 = tosa.depthwise_conv2d %v9, %v10, %v11, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x24x8x12xi8>, tensor<3x3x12x1xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x24x8x12xi32>
  %v13 = arith.constant dense<"0x9470b64842c8bc64190a5c4f64e34c5fb513c545569d7f44fa69675958870677595351460bb8ae41a5f9927dc4d4764f"> : tensor<12xi32>
  %v14 = arith.constant dense<"0x272827272827272827282827"> : tensor<12xi8>
  %v15 = tosa.rescale %v12, %v13, %v14, %v8, %v1 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x24x8x12xi32>, tensor<12xi32>, tensor<12xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x24x8x12xi8>
  %v16 = arith.constant dense<"0xdbb9b3a00964529facbe4bc76c644fa1536c82fd21135de78d42c6c0c51f0706ed8efad34752815c8f47a18ca08d92fc7a895b37970401fed1a9d193dae326e417ceddc4b17dd5eea0a10f81383ae24c9512ae8be0f61b27490be2234e8c2063ef8ee021004334d1ec7432ecf685bfb80ac63218934eedbaeea2628870d4e07966104b5fc4a0f731a071513c2a5a6408"> : tensor<12x1x1x12xi8>
  %v17 = arith.constant dense<"0xd20200007effffffd30100005afdffff5a02000008fffffffe000000bd0000004ffdfffffa0200002f01000037020000"> : tensor<12xi32>
  %v18 = tosa.conv2d %v15, %v16, %v17, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x24x8x12xi8>, tensor<12x1x1x12xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x24x8x12xi32>
  %v19 = arith.constant dense<"0xec9aa0407c359d7c49cf5e522546345ef90dc071390bac45c010c04b5ad9b54c75ed18705b81ee565fa20143d0beb56b"> : tensor<12xi32>
  %v20 = arith.constant dense<"0x272727282828272727272727"> : tensor<12xi8>
  %v21 = tosa.rescale %v18, %v19, %v20, %v8, %v2 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x24x8x12xi32>, tensor<12xi32>, tensor<12xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x24x8x12xi8>
  %v22 = arith.constant dense<1770056660> : tensor<1xi32>
  %v23 = arith.constant dense<12> : tensor<1xi8>
  %v24 = arith.constant dense<3> : tensor<1xi8>
  %v25 = tosa.rescale %v9, %v22, %v23, %v24, %v8 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x24x8x12xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x24x8x12xi32>
  %v26 = arith.constant dense<1239823404> : tensor<1xi32>
  %v27 = arith.constant dense<13> : tensor<1xi8>
  %v28 = arith.constant dense<-9> : tensor<1xi8>
  %v29 = tosa.rescale %v21, %v26, %v27, %v28, %v8 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x24x8x12xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x24x8x12xi32>
  %v30 = tosa.add %v25, %v29 : (tensor<1x24x8x12xi32>, tensor<1x24x8x12xi32>) -> tensor<1x24x8x12xi32>
  %v31 = arith.constant dense<1459800197> : tensor<1xi32>
  %v32 = arith.constant dense<50> : tensor<1xi8>
  %v33 = arith.constant dense<4> : tensor<1xi8>
  %v34 = tosa.rescale %v30, %v31, %v32, %v8, %v33 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x24x8x12xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x24x8x12xi8>
  %v35 = tosa.max_pool2d %v34 {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x24x8x12xi8>) -> tensor<1x12x4x12xi8>
  %v36 = arith.constant dense<"0x6849013c4b3356aa40f853d25477cf4dccd3b17e7762dfc508e5cb21f6175308ef1d8b097543e6d838fa2477c95675e96f8e76a54c976ff5f8a3ef02fbe104c6df9202d69720dd58aeabbcaf07159236672c838f2b295f4278a7eb7a48c023bd0ca75db96000b13f3c661707b62dba7c349e16ddccdb3d68bfb7c8295719df6a761fdaa3b6dc4837b3080a449bc595750afe352a4e65a3347eb9cd0ab3b9b9dee05548c1ca4be3d7dbe7003d168f635044211e7e19778fe181b7f77bd86be5e3ec9263b911cec56fad998d38f7a77f892d252830c4a991a82fe9a0e65ff17821b79551a7e6d2487e72a258ea7a1b8b6d6a4d60dc6993033b3d65394df281eb04"> : tensor<256xi8>
  %v37 = tosa.table %v35, %v36 : (tensor<1x12x4x12xi8>, tensor<256xi8>) -> tensor<1x12x4x12xi8>
  %v38 = arith.constant dense<"0x49dfa55bf609b2a9b686ac16e801ac2388a49d1cacf2feb0905886e8f3d2e98935378ebee88be6ff87697863b9be99e4fab1abd6209ed96aa0198e4f3bcbc77c4a72f84b6f77cdfec010c58851d7227fd9d2988f2ff07997181f819b882f9885ac018afc8eb1280367d5b4677a42fbd84efb6bda712989e2cf411c2273e59773ccb05aea9e02e40dd60a2f486ee8ad57"> : tensor<12x1x1x12xi8>
  %v39 = arith.constant dense<"0x67020000660300005b02000092ffffff2b030000e90000005bfffffff4fdffff63ffffffe5020000cdfffffffdffffff"> : tensor<12xi32>
  %v40 = tosa.conv2d %v37, %v38, %v39, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x12x4x12xi8>, tensor<12x1x1x12xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x12x4x12xi32>
  %v41 = arith.constant dense<"0x1d235d5ddab0e478c6ca847dfb572e6c02957d62be24ba55cba58271c8bf597e054b784518a6b2535279f9551f25f042"> : tensor<12xi32>
  %v42 = arith.constant dense<"0x282727282727272828282827"> : tensor<12xi8>
  %v43 = tosa.rescale %v40, %v41, %v42, %v8, %v2 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x12x4x12xi32>, tensor<12xi32>, tensor<12xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x12x4x12xi8>
  %v44 = arith.constant dense<"0x93b2e74a756b9bd712d09df4955327b6be318d7ba87026a5167d839dbbca78b6b95a1004ec0248691bd24a630a49b1f8ae20958b544f9d1a875c789ab47265c2969cf8e7ba54552f1e9c25fd432c6034d9e81b2af3489dcb567219f251e2b59e0b82f7cd3b2594d8d9b2fd41936d0e303ddeed4926921c05b7c0da577f90d6bdeff196c1b8d3ab406fb53ab860617d3d"> : tensor<12x1x1x12xi8>
  %v45 = arith.constant dense<"0x61010000310000002c020000c50000004e030000d5ffffff6dffffff03feffff79010000c2ffffff5b000000ac020000"> : tensor<12xi32>
  %v46 = tosa.conv2d %v37, %v44, %v45, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x12x4x12xi8>, tensor<12x1x1x12xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x12x4x12xi32>
  %v47 = arith.constant dense<"0xaef61774a40c157c37c0794413b0616589b85142997ea0574961454c6d5d9e43b1aa49538489ab65a5dada474faf6d7c"> : tensor<12xi32>
  %v48 = arith.constant dense<"0x272727282828272828272827"> : tensor<12xi8>
  %v49 = tosa.rescale %v46, %v47, %v48, %v8, %v24 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x12x4x12xi32>, tensor<12xi32>, tensor<12xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x12x4x12xi8>
  %v50 = arith.constant dense<1073741824> : tensor<1xi32>
  %v51 = arith.constant dense<30> : tensor<1xi8>
  %v52 = tosa.rescale %v43, %v50, %v51, %v24, %v8 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x12x4x12xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x12x4x12xi32>
  %v53 = tosa.rescale %v49, %v50, %v51, %v28, %v8 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x12x4x12xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x12x4x12xi32>
  %v54 = tosa.mul %v52, %v53, %v2 : (tensor<1x12x4x12xi32>, tensor<1x12x4x12xi32>, tensor<1xi8>) -> tensor<1x12x4x12xi32>
  %v55 = arith.constant dense<1716555330> : tensor<1xi32>
  %v56 = arith.constant dense<38> : tensor<1xi8>
  %v57 = tosa.rescale %v54, %v55, %v56, %v8, %v33 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x12x4x12xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x12x4x12xi8>
  %v58 = arith.constant dense<"0xf294b5a8fd445034c97ae17b4f6123e072aaefd071f7fa070bb9dd755bcaca88f7e064dc"> : tensor<3x1x1x12xi8>
  %v59 = arith.constant dense<[753, 801, -291]> : tensor<3xi32>
  %v60 = tosa.conv2d %v57, %v58, %v59, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x12x4x12xi8>, tensor<3x1x1x12xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x12x4x3xi32>
  %v61 = arith.constant dense<[1594728336, 1095341378, 1104423088]> : tensor<3xi32>
  %v62 = arith.constant dense<39> : tensor<3xi8>
  %v63 = tosa.rescale %v60, %v61, %v62, %v8, %v2 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x12x4x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x12x4x3xi8>
  %v64 = arith.constant dense<5> : tensor<1xi8>
  %v65 = arith.constant dense<-3> : tensor<1xi8>
  %v66 = tosa.avg_pool2d %v63, %v64, %v65 {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, acc_type = i32} : (tensor<1x12x4x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x12x4x3xi8>
  return %v66 : tensor<1x12x4x3xi8>
}
