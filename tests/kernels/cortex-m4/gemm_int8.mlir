// Each weight format and epilogue, on full tiles and single pixels, with short and long K.
func.func @main(%input0: tensor<2x5x7x3xi8>, %input1: tensor<1x2x5x134xi8>) -> (tensor<2x5x7x5xi8>, tensor<2x5x4x4xi8>, tensor<2x5x7x1xi8>, tensor<2x5x5x3xi8>, tensor<2x4x6x3xi32>, tensor<2x5x7x2xi8>, tensor<1x2x5x2xi8>, tensor<1x2x5x3xi8>, tensor<1x2x5x2xi32>) {
  %v1 = arith.constant dense<-7> : tensor<1xi8>
  %v2 = arith.constant dense<0> : tensor<1xi8>
  %v3 = arith.constant dense<"0xa312594e4491c29fff43f4f927e24ab699fd886556e4ef1c44458133f3c5394ebb18729b67d2888687270b837162e230b879ed3a8808b944f171ff0ebcd9bc2eb943f674cb6e86eb576b0f6d259ab0227f3a5dcc9f3fd666397a37017078ed02556a2cb1cec9177a6200597102e5175b89fbbf3f4de8eb2badde0d6234472d3de097f12a039c48"> : tensor<5x3x3x3xi8>
  %v4 = arith.constant dense<[-565, 166, 820, -95, -142]> : tensor<5xi32>
  %v5 = tosa.conv2d %input0, %v3, %v4, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, dilation = array<i64: 1, 1>} : (tensor<2x5x7x3xi8>, tensor<5x3x3x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x7x5xi32>
  %v6 = arith.constant dense<[2125350654, 1137253571, 2081599156, 1167130070, 1736303723]> : tensor<5xi32>
  %v7 = arith.constant dense<[40, 39, 39, 39, 39]> : tensor<5xi8>
  %v8 = arith.constant dense<0> : tensor<1xi32>
  %v9 = arith.constant dense<-128> : tensor<1xi8>
  %v10 = tosa.rescale %v5, %v6, %v7, %v8, %v9 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2x5x7x5xi32>, tensor<5xi32>, tensor<5xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x5x7x5xi8>
  %v11 = arith.constant dense<"0xfbf64f30346b098244c2e95a9c763ae6537880543180296a8ef5dadcae0290a4aa8867870fff09b8de3014a3d5d102d60b1668247e72ba8c1f452f57e004b701eb5d8af3894bca92"> : tensor<4x2x3x3xi8>
  %v12 = arith.constant dense<[572, -572, 12, 543]> : tensor<4xi32>
  %v13 = tosa.conv2d %input0, %v11, %v12, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 2>, pad = array<i64: 0, 1, 2, 2>, dilation = array<i64: 1, 2>} : (tensor<2x5x7x3xi8>, tensor<4x2x3x3xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x4x4xi32>
  %v14 = arith.constant dense<[1989997985, 1547476173, 2041924157, 1553051104]> : tensor<4xi32>
  %v15 = arith.constant dense<[39, 40, 40, 40]> : tensor<4xi8>
  %v16 = arith.constant dense<3> : tensor<1xi8>
  %v17 = tosa.rescale %v13, %v14, %v15, %v8, %v16 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2x5x4x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x5x4x4xi8>
  %v18 = tosa.clamp %v17 {min_val = -90 : i8, max_val = 70 : i8} : (tensor<2x5x4x4xi8>) -> tensor<2x5x4x4xi8>
  %v19 = arith.constant dense<"0x903dcd"> : tensor<1x1x1x3xi8>
  %v20 = arith.constant dense<-643> : tensor<1xi32>
  %v21 = tosa.conv2d %input0, %v19, %v20, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<2x5x7x3xi8>, tensor<1x1x1x3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x7x1xi32>
  %v22 = arith.constant dense<1529291167> : tensor<1xi32>
  %v23 = arith.constant dense<38> : tensor<1xi8>
  %v24 = arith.constant dense<9> : tensor<1xi8>
  %v25 = tosa.rescale %v21, %v22, %v23, %v8, %v24 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2x5x7x1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x5x7x1xi8>
  %v26 = arith.constant dense<-40> : tensor<1xi8>
  %v27 = arith.constant dense<"0xcf935c94d06b71cd3fa9eb11c1a28310615a8a1852b8776712f6ac"> : tensor<3x1x3x3xi8>
  %v28 = arith.constant dense<[795, 877, 881]> : tensor<3xi32>
  %v29 = tosa.conv2d %input0, %v27, %v28, %v1, %v26 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<2x5x7x3xi8>, tensor<3x1x3x3xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x5x3xi32>
  %v30 = arith.constant dense<[1154107911, 1885423720, 1504113566]> : tensor<3xi32>
  %v31 = arith.constant dense<[40, 39, 39]> : tensor<3xi8>
  %v32 = tosa.rescale %v29, %v30, %v31, %v8, %v2 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2x5x5x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x5x5x3xi8>
  %v33 = arith.constant dense<"0x132d66ef18b2ff9b712be4cc020085d41d60e767c985a9b45cd4507d1149a3d7eeb7c52d"> : tensor<3x2x2x3xi8>
  %v34 = arith.constant dense<[-703, 815, -124]> : tensor<3xi32>
  %v35 = tosa.conv2d %input0, %v33, %v34, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<2x5x7x3xi8>, tensor<3x2x2x3xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x4x6x3xi32>
  %v36 = arith.constant dense<30> : tensor<1xi8>
  %v37 = arith.constant dense<"0x6f0dd96b6257"> : tensor<2x1x1x3xi8>
  %v38 = arith.constant dense<[507, 194]> : tensor<2xi32>
  %v39 = tosa.conv2d %input0, %v37, %v38, %v1, %v36 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<2x5x7x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x7x2xi32>
  %v40 = arith.constant dense<[2114194907, 1577628324]> : tensor<2xi32>
  %v41 = arith.constant dense<22> : tensor<2xi8>
  %v42 = tosa.rescale %v39, %v40, %v41, %v8, %v9 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<2x5x7x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x5x7x2xi8>
  %v43 = arith.constant dense<"0x96a3acab6a0ab7c543d61a0258c2dfd7d89ecbbd5f721b48753864fea3150e469bd38be993e25e7e4aa655a1d89e1e17496ee194130dba119574c5de65cc11096d9ef666c79c4a8c54cc841e2c8498ea9e54634b8bb1be4a7d17ecaa9ef4ab2fbea93f599bf06a77e14f790b6952cc0dc137fbd19ab627d28b87834a7c6dcc3a19d2f4e5d1e791916ad2791a79f59dc1b8491f487b650b5f31f92adcc3af0bb6cfb3c0dd9552c8977c41f398271425d771bbe478cf8bd4b0d24b5915656ccebfd69a0c1d154f1998bfb9864fbfe793c50e5f933b94862383cb414bdcfff95d5ca89a01484cd49403742badae47a77da5535ed2cf9c3604566c1bcca165b5a50c6a398948d15368204e2d690e"> : tensor<2x1x1x134xi8>
  %v44 = arith.constant dense<[821, 628]> : tensor<2xi32>
  %v45 = tosa.conv2d %input1, %v43, %v44, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x2x5x134xi8>, tensor<2x1x1x134xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x5x2xi32>
  %v46 = arith.constant dense<[1514908318, 1456326495]> : tensor<2xi32>
  %v47 = arith.constant dense<42> : tensor<2xi8>
  %v48 = arith.constant dense<-20> : tensor<1xi8>
  %v49 = tosa.rescale %v45, %v46, %v47, %v8, %v48 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x2x5x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2x5x2xi8>
  %v50 = arith.constant dense<"0xfb98fe01a0645c006068854a2dd704788c55899f35c6c0c6040d4b4dd8adf77883da2260f3fa207d75f3532c0cf098a43cd1e81f18193ed46dabbf41dacf005aef9a7d493244d494ae02b308aac7a963fb435d4bd42660c079ecbd5c51bc170eff4182e1608a8ffc05e9d811cbe60b1f0064d6367b57beea44e811b78cbc8617c5a63f1f5f368080bf6266331c4c2d7cb94143e8810ee56c511cd766e53881475a4f2ca27cfe148a50cf4b0adba5853207521bcd6c0478d66f970ab258a335a2628ad4d2af4d0d1beaeaf92a09a3a63c6f99d6180a36f6484cd8770428f104fd8f4e225dff09e1a5d463cb066bd3c6c661381e4dfbbbe91ca2b6f44b247cb3df979c8bee917d622f0cbcd8b0f14cf77d6641d6f6f8116c47ec6704297eb8eda897878275234413e44cd1cd8f8746ca9d4202c2a86c1b87929fc2950cbc5daee18e7fc20ee26547280905fcfd9ed9335b9f3453e659a308a500dab1cd9ee85b969bae703db22094c09062c14a648c0aae0026ab1a91449d0520c20542bb1bb059fde9292d4876b5c2658f15d0e63d4726b151"> : tensor<3x1x1x134xi8>
  %v51 = arith.constant dense<[-193, -642, 277]> : tensor<3xi32>
  %v52 = tosa.conv2d %input1, %v50, %v51, %v1, %v2 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x2x5x134xi8>, tensor<3x1x1x134xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x5x3xi32>
  %v53 = arith.constant dense<[1213033784, 1167317604, 1719052365]> : tensor<3xi32>
  %v54 = arith.constant dense<42> : tensor<3xi8>
  %v55 = tosa.rescale %v52, %v53, %v54, %v8, %v9 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x2x5x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2x5x3xi8>
  %v56 = arith.constant dense<11> : tensor<1xi8>
  %v57 = arith.constant dense<"0xd2dbc6d4404006018307a0a7d26b3bd449d41392f47bc8fbf56ade6e3e79e251646d956d154e8fa38d07fe145b7fc149bf341340d7dd7e724d25dfe8cff71a7bd80902ab88a6c130b911a3699db045ea713b1f8d509a7b0c2fc5379cb5c39222130725955b934c5ab82557ad035def8618df6759fd364fc9b965b41aff5e6765bdedf42dde0c6a72b14dfc3a9351587ac2e9b483400946e20461fd94e81e62034c1516ed8bdb5a7df682b176cd333125820b9f53ce04647f40d179470c26137f0ec907ea0b71526e7505e91b2215cff4cea202f217a40d467b7aaac123837fed3d2a118adfece7c9702966412c8567986d985982e3c5f7c64c49e023405bfc45d7e4f54e9efcdba6eba6857f"> : tensor<2x1x1x134xi8>
  %v58 = arith.constant dense<[-548, 767]> : tensor<2xi32>
  %v59 = tosa.conv2d %input1, %v57, %v58, %v1, %v56 {acc_type = i32, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>} : (tensor<1x2x5x134xi8>, tensor<2x1x1x134xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x5x2xi32>
  return %v10, %v18, %v25, %v32, %v35, %v42, %v49, %v55, %v59 : tensor<2x5x7x5xi8>, tensor<2x5x4x4xi8>, tensor<2x5x7x1xi8>, tensor<2x5x5x3xi8>, tensor<2x4x6x3xi32>, tensor<2x5x7x2xi8>, tensor<1x2x5x2xi8>, tensor<1x2x5x3xi8>, tensor<1x2x5x2xi32>
}
