// Lookup tables, and quantized add and multiply with their rescales.
func.func @main(%input0: tensor<3x70xi8>, %input1: tensor<3x70xi8>, %input2: tensor<3x37xi16>, %input3: tensor<3x70xi8>, %input4: tensor<1x5x6x8xi8>, %input5: tensor<1x5x5x8xi8>, %input6: tensor<1x5x6x8xi32>) -> (tensor<3x70xi8>, tensor<3x37xi32>, tensor<3x70xf32>, tensor<3x70xi8>, tensor<3x70xi8>, tensor<1x5x6x1xi32>, tensor<1x5x6x8xi32>, tensor<1x3x3x8xi32>, tensor<1x5x6x8xi32>) {
  %v1 = "tosa.const"() <{values = dense<"0xfb02335ba3b8415aceda4af1d242cfee1d0aada14933440840def63ab4d8b5f760b6e9ed51c400d09f32a8d400fdb361325dae2dd60855d32dbcdc5ef003d6b3f119f738e4173754f1a32c064bf8e5a8f71c3647c7133dd0e144100223026133a6b90940a925343a4bc20b3de3c2fcacc8472249444cdafa18d3549d441dce2cef4364d4fac7271c453d605d4fbaa4fce14f3cf00f124fa0fe23f7545b42f94daa20d1cd24364ec64b43dba83741f8bdb9e734dba22631bf0ceb009d1bd00bf016b1e51b36e8a02d011fbcf24d4adb1bac3ed1e05e094bc33464abccb9cfdaaa50cf5535be2837b5b6e7a9f0fc210ef7c811f744282e0ee5d4f60ee5b9b2a4c4"> : tensor<256xi8>}> : () -> tensor<256xi8>
  %v2 = tosa.table %input0, %v1 : (tensor<3x70xi8>, tensor<256xi8>) -> tensor<3x70xi8>
  %v3 = "tosa.const"() <{values = dense<"0xedffd5ffbfffdbff2b00daff54000f00b7ff5f004d003700bbff3b00280034002b001300e0ff540061002600e3ff00000c00abffadfffeff0c00c6ffd1ffb6ff54000100d3ff39005c00d7ff500036003b0005005300b9ffadff5d00feffecff2e00d7ff1c0046003d00b5ff5e002f002800c1ff5500eaff5900caffaeff45001100eaff60005f009eff19003e002700140004000700daffb8ffebff270059005d00c4ffa2ff6200220034003f00e4ff4a001c001d00e8ffe1ffe8ff2b000100a0ff9fffc2ffffff14005f003800d5ff030032004d00f5ff2b00c6fff8ff5100e8ff9fff3a00d9fff4ff6400e9ffd0ffcaff4600c7ff1500cbff3e002c001a00f1ffe4ff5a003400eaffa1ffb5fff5fff8ffe6ff6100fbff3b00b5ffe7ffc8ffb8ff0c00b8ffe9ff25003b000c001500d7ff4900c1ff2f00adff1400ceffd5ffe1ff39003a00ceff0800abff4e005d00e4ff080008003700aaff0600450016000b00a2ff5500c1ffe2ff2300f8ff0e001200bbff9eff5b003e00bbff220002003000b8ff28002c006400d3fff2ffb6ff9fffa5fff6ffbfff3100c2ff19000700defff6ff64005c00d3ff5b00c7ff3c00e1ff22001e004500e8ff58004c00a0ffb0ffb3ff1d00e4ffbaffaeff54001400a2ffd0ff2000d1ff3500d5ff1b00afff3e00300008001e00a8ff1500f7ffa2ffa1fff2ff2d002500bfffbbffceffe9ffb7ff9fffe4ffacffc3ffc7ffe8ffefffa6fff9ff52004d00b8ffdbff1f00a0ff0f0042003a00a8ffd3ffaeff00005d003c0033003300dfff6000b6ffb7ffe9fff8ffe0fffaff4b00f9fff0ff1c00acff4f005600a0ff19006400b3ffbaffb2ff5400f9ff5c00aeff26001a0007001700b5ffa2ff18003e0050003a00f8ff5300a2ff2200030027004a00bcff3800a0fff8ffa9ffcdff5d00edff1d005b005a00aeffe2ff63003300f0ffa9ff1e00bdff5200d3fff5ff0a00feff0c003d000000dffff1ff3b000f00f9ff5e00cffff8ff5c0044000f00a7ff0c00e9ff5e000c000f001800eeffceff0200ecff42005a00f9ff1e00c3ff1100baffa9ffc5ffa6ff4900c6ff5300b7ff22006100b2ff9cffd4ffe5fffdffa7ffa9ff1c00aeffa5ffe8ffa9ffb9ffacfffdffd2ff43000f00deff3d00c4ffd1ffb8ffd4ffeeff4100e4ff31004500b5ff2e003e00e2ff43003e00bfffbcff1a00f0ffc3ff5f00ccffbeffffffe5ff0400dcfffcfff9ff08005200c6ffefff38005200d3ff5a005300d3ff03002b00d9ffc8ffbffff9fffdff2d00e7fffeff190031000000c0ffa3ff000043000f00a6ffb0ff4200daff3f00bdff5500bfff2100f5ffbcffdffff4ffc9fff4ffb4ff1b005b00e8fff6ff23005700c4ffbbffe3ff5c000900a9fff1ff5f00b4ffcaff5e00a6ff2600070043005400e3ffd8ff590015003f00a1ff6000f2ff"> : tensor<513xi16>}> : () -> tensor<513xi16>
  %v4 = tosa.table %input2, %v3 : (tensor<3x37xi16>, tensor<513xi16>) -> tensor<3x37xi32>
  %v5 = tosa.cast %input3 : (tensor<3x70xi8>) -> tensor<3x70xf32>
  %v6 = "tosa.const"() <{values = dense<0.015625> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %v7 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v8 = tosa.mul %v5, %v6, %v7 : (tensor<3x70xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<3x70xf32>
  %v9 = tosa.exp %v8 : (tensor<3x70xf32>) -> tensor<3x70xf32>
  %v10 = tosa.tanh %v9 : (tensor<3x70xf32>) -> tensor<3x70xf32>
  %v11 = tosa.sin %v10 : (tensor<3x70xf32>) -> tensor<3x70xf32>
  %v12 = tosa.erf %v11 : (tensor<3x70xf32>) -> tensor<3x70xf32>
  %v13 = tosa.sigmoid %v12 : (tensor<3x70xf32>) -> tensor<3x70xf32>
  %v14 = tosa.cos %v13 : (tensor<3x70xf32>) -> tensor<3x70xf32>
  %v15 = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v16 = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v17 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v18 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v19 = tosa.rescale %input0, %v15, %v16, %v17, %v18 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x70xi32>
  %v20 = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v21 = tosa.rescale %input1, %v15, %v16, %v20, %v18 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x70xi32>
  %v22 = "tosa.const"() <{values = dense<1285692288> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v23 = "tosa.const"() <{values = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v24 = tosa.rescale %v21, %v22, %v23, %v18, %v18 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<3x70xi32>
  %v25 = tosa.add %v19, %v24 : (tensor<3x70xi32>, tensor<3x70xi32>) -> tensor<3x70xi32>
  %v26 = "tosa.const"() <{values = dense<1771273220> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v27 = "tosa.const"() <{values = dense<51> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v28 = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v29 = tosa.rescale %v25, %v26, %v27, %v18, %v28 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<3x70xi8>
  %v30 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v31 = tosa.rescale %input0, %v15, %v30, %v17, %v18 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x70xi32>
  %v32 = tosa.rescale %input1, %v15, %v30, %v20, %v18 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x70xi32>
  %v33 = tosa.mul %v31, %v32, %v7 : (tensor<3x70xi32>, tensor<3x70xi32>, tensor<1xi8>) -> tensor<3x70xi32>
  %v34 = "tosa.const"() <{values = dense<1586098648> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v35 = "tosa.const"() <{values = dense<37> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v36 = tosa.rescale %v33, %v34, %v35, %v18, %v28 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3x70xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<3x70xi8>
  %v37 = "tosa.const"() <{values = dense<"0x2fe9d61754ce1bb0bcfba81c10e9326255ed15d8ad3fecf9eed229d5a05a2a5d431d63d4bc2a25c762dc6008c0ecb6e20a5f5ebe2317e7a30aae40c63863fe2e"> : tensor<8x1x1x8xi8>}> : () -> tensor<8x1x1x8xi8>
  %v38 = "tosa.const"() <{values = dense<[-18, 74, 40, -91, -24, 36, -1, -12]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %v39 = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v40 = tosa.conv2d %input4, %v37, %v38, %v39, %v7 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x5x6x8xi8>, tensor<8x1x1x8xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x6x8xi32>
  %v41 = "tosa.const"() <{values = dense<1553949371> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v42 = "tosa.const"() <{values = dense<38> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v43 = tosa.rescale %v40, %v41, %v42, %v18, %v7 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x5x6x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x5x6x8xi8>
  %v44 = tosa.cast %v43 : (tensor<1x5x6x8xi8>) -> tensor<1x5x6x8xi32>
  %v45 = tosa.reduce_sum %v44 {axis = 3 : i32} : (tensor<1x5x6x8xi32>) -> tensor<1x5x6x1xi32>
  %v46 = "tosa.const"() <{values = dense<"0xef062ad5d9ff03fed02bea15073cbbbcd35ff0a1fbd33ca01da30d3c4ab3c3bbb0a1ebf8b7440b3b0f08b6ea2bcd0b1df1645418483bc8ccbdb254ecbbd634e3"> : tensor<8x1x1x8xi8>}> : () -> tensor<8x1x1x8xi8>
  %v47 = "tosa.const"() <{values = dense<[-38, 16, -28, -16, 11, -30, 86, 39]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %v48 = tosa.conv2d %v43, %v46, %v47, %v39, %v7 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x5x6x8xi8>, tensor<8x1x1x8xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x6x8xi32>
  %v49 = tosa.max_pool2d %input5 {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 1, 1, 1>} : (tensor<1x5x5x8xi8>) -> tensor<1x3x3x8xi8>
  %v50 = tosa.cast %v49 : (tensor<1x3x3x8xi8>) -> tensor<1x3x3x8xi32>
  %v51 = tosa.cast %input6 : (tensor<1x5x6x8xi32>) -> tensor<1x5x6x8xi8>
  %v52 = "tosa.const"() <{values = dense<"0x9c3fbc082ccdeb51d5b35dead1562b2b5dab35142a112d2d3de0d2fc19df3d2a4e1a52f25125afd8e731f7e44f5ef0ccd1cf9f0ed61938d7a010bd19da470624"> : tensor<8x1x1x8xi8>}> : () -> tensor<8x1x1x8xi8>
  %v53 = "tosa.const"() <{values = dense<[-28, -17, 77, 14, -59, -79, 12, 65]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %v54 = tosa.conv2d %v51, %v52, %v53, %v39, %v7 {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x5x6x8xi8>, tensor<8x1x1x8xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x6x8xi32>
  return %v2, %v4, %v14, %v29, %v36, %v45, %v48, %v50, %v54 : tensor<3x70xi8>, tensor<3x37xi32>, tensor<3x70xf32>, tensor<3x70xi8>, tensor<3x70xi8>, tensor<1x5x6x1xi32>, tensor<1x5x6x8xi32>, tensor<1x3x3x8xi32>, tensor<1x5x6x8xi32>
}
