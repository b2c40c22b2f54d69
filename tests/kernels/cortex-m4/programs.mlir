// Reductions along and across rows as in a quantized softmax and a mean, a quantization, and a copy.
func.func @main(%input0: tensor<3x21xi8>, %input1: tensor<4x5xf32>) -> (tensor<3x21xi8>, tensor<1x21xi8>, tensor<4x5xi8>, tensor<21x3xi8>) {
  %v1 = arith.constant dense<1073741824> : tensor<1xi32>
  %v2 = arith.constant dense<30> : tensor<1xi8>
  %v3 = arith.constant dense<0> : tensor<1xi8>
  %v4 = arith.constant dense<0> : tensor<1xi32>
  %v5 = tosa.rescale %input0, %v1, %v2, %v3, %v4 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x21xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x21xi32>
  %v6 = tosa.reduce_max %v5 {axis = 1 : i32} : (tensor<3x21xi32>) -> tensor<3x1xi32>
  %v7 = tosa.sub %v5, %v6 : (tensor<3x21xi32>, tensor<3x1xi32>) -> tensor<3x21xi32>
  %v8 = arith.constant dense<23> : tensor<1xi8>
  %v9 = arith.constant dense<0> : tensor<1xi16>
  %v10 = tosa.rescale %v7, %v1, %v8, %v4, %v9 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x21xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<3x21xi16>
  %v11 = arith.constant dense<"0xec21db01cc1df00f5103090a3e07cb17051ec70f5e18cc228606f50fd600de0d1f1ae311a70bec18360a9a04e108781c1b0876081d005700670dca0d9d0aa70a83121214ba0c82221b0da00b990c86181f1361011d178d1a9f0a5309e2102b043d1549133700a0153904d613be169613c41e3514d30bcc1e3e1e450ba50365107601e316df1928012323ce1a6f1716189400fb1cfd02940b930c9e07bf0f941d0a16cc20b41694210e109f1dea068117ef125802b51bd505570dce15d32035177c09c115a411e322e405ff13461498135b0b01058709cb13f61e560a1b032e052522fa190902300f01160310291dfe1a510990031802961f6315400d5b087f087c1ad306cd0acf1bdf178d09c203eb1ade120909001dd50a6b21061d3d1f5514a81e8911a012151ed71960093407201808227b0bf41fa915870bb4057a1f6d11f82014232e201f170904c316320290134217f911151ff310ce12c3156e0bbd005a1e01230b10db148411a01d7c120520d216431687111e16241a6716090bc91c5017651529211409e021a20ab60c2b178b1e1a120b05aa1aff0a0d21ee1a5e135311c401840c3d0a3a1c910b040e8d0bad022e1e7a0e9b0a77038b0817074f149e0be31e600c17234802971ac71d781656189b04140d380fef170a006e16f119d3113e1a5d070623ed174e0249131106e512e422cf20b815c31280164408d21a311a7422a417eb1d1809080a7e18871ebe0c8208d00578160f007018e806dd1485220109d4140d18781ba01b7c0e941fa712b11e4e1891182d0aa0104013c31f1110971a42016c14ad13781f54122b09861e8501cc07611cb60fc2128e02bb081c19d800bd1e15228511950f5a1e5a02b80f5e1f2111e7094912c312811f601e2a219007080110083e13111224228315ff12e921b401b71d62161b177a0854022e002710281de206ea223c0cee007f1b5f1bd71eab18721e1419920cf912c31d3a046f133400b31b53123c1ee6132109960a9e1e2423da1f2a156d22d3093c1ba6221b036004b80e191173050604a20150157a1b6504ef19251f2103e507d407070e1d079d08b812071c9509b70bdb0b7d1a500a4d04a40dc902ec0644189b04e911af03930781199808a300a01bda052114531f551f9e16f2179103d808dc12ab095f2093121e0ed9100b04140f4410231216218f08000fc117031de318790b65083201dc1574054c02d505fc076920061d440ff3189b1dbf1eb014e206f721e201b1229d186f03a6097a1b470e6d075c05731f890df1080e18ac160a0f8c1254155016b0183318bb08ee16f012bc1b2e171e215302c00d8d0b50190c0435065f021f02ed0bf40c840c86025c1fc81e4e160700531b171e3c136e1bb014cb1d8f1d6206430ce6092d0a8e04fa17ae180e1ebc0942100e07c111560a5f120c0f1f02"> : tensor<513xi16>
  %v12 = tosa.table %v10, %v11 : (tensor<3x21xi16>, tensor<513xi16>) -> tensor<3x21xi32>
  %v13 = tosa.reduce_sum %v12 {axis = 1 : i32} : (tensor<3x21xi32>) -> tensor<3x1xi32>
  %v14 = tosa.clz %v13 : (tensor<3x1xi32>) -> tensor<3x1xi32>
  %v15 = tosa.arithmetic_right_shift %v12, %v14 {round = true} : (tensor<3x21xi32>, tensor<3x1xi32>) -> tensor<3x21xi32>
  %v16 = arith.constant dense<70.5> : tensor<1x1xf32>
  %v17 = tosa.mul %input1, %v16, %v3 : (tensor<4x5xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<4x5xf32>
  %v18 = tosa.cast %v17 : (tensor<4x5xf32>) -> tensor<4x5xi8>
  %v19 = arith.constant dense<2108906080> : tensor<1xi32>
  %v20 = arith.constant dense<36> : tensor<1xi8>
  %v21 = tosa.rescale %v15, %v19, %v20, %v4, %v3 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x21xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<3x21xi8>
  %v22 = arith.constant dense<4> : tensor<1xi8>
  %v23 = tosa.rescale %input0, %v1, %v2, %v22, %v4 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x21xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x21xi32>
  %v24 = tosa.reduce_sum %v23 {axis = 0 : i32} : (tensor<3x21xi32>) -> tensor<1x21xi32>
  %v25 = arith.constant dense<1866094632> : tensor<1xi32>
  %v26 = arith.constant dense<33> : tensor<1xi8>
  %v27 = tosa.rescale %v24, %v25, %v26, %v4, %v3 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x21xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x21xi8>
  %v28 = tosa.transpose %input0 {perms = array<i32: 1, 0>} : (tensor<3x21xi8>) -> tensor<21x3xi8>
  return %v21, %v27, %v18, %v28 : tensor<3x21xi8>, tensor<1x21xi8>, tensor<4x5xi8>, tensor<21x3xi8>
}
