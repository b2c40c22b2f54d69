module {
  ml_program.global private mutable @total(dense<1.000000e+00> : tensor<2xf32>) : tensor<2xf32> {a.b}
  ml_program.global public @c(dense<1.000000e+00> : tensor<2xf32>) : tensor<2xf32>
  ml_program.global private mutable @u : tensor<?xf32>
  func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<2xi32>, %arg2: index, %arg3: tensor<?x2xf32>, %arg4: i1, %arg5: tensor<2xindex>) {
    %0 = tensor.empty(%arg2) {a} : tensor<?x2xf32>
    %dim = tensor.dim {a} %arg3, %arg2 : tensor<?x2xf32>
    %1 = quant.qcast %arg0 {a} : tensor<2xf32> to tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>>
    %2 = quant.dcast %1 : tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>> to tensor<2xf32>
    %3 = quant.scast %1 : tensor<2x!quant.uniform<i8:f32, 5.000000e-01:3>> to tensor<2xi8>
    %4:2 = builtin.unrealized_conversion_cast %arg0, %arg1 : tensor<2xf32>, tensor<2xi32> to i1, i8 {a}
    %5 = builtin.unrealized_conversion_cast to i1
    %6 = arith.addf %arg0, %arg0 fastmath<nnan,ninf> {a} : tensor<2xf32>
    %7 = arith.addi %arg1, %arg1 overflow<nsw, nuw> : tensor<2xi32>
    %8 = arith.cmpf olt, %arg0, %arg0 fastmath<fast> {a} : tensor<2xf32>
    %9 = arith.cmpi slt, %arg1, %arg1 : tensor<2xi32>
    %10 = arith.select %8, %arg0, %arg0 {a} : tensor<2xi1>, tensor<2xf32>
    %11 = arith.select %arg4, %arg0, %arg0 : tensor<2xf32>
    %12 = arith.truncf %arg0 to_nearest_even fastmath<nnan> : tensor<2xf32> to tensor<2xf16>
    %13 = arith.extf %arg0 : tensor<2xf32> to tensor<2xf64>
    %14 = arith.divsi %arg1, %arg1 exact : tensor<2xi32>
    %15 = arith.trunci %arg1 : tensor<2xi32> to tensor<2xi8>
    %16 = arith.index_cast %arg2 : index to i32
    %total = ml_program.global_load @total : tensor<2xf32> {a}
    %c = ml_program.global_load_const @c : tensor<2xf32>
    ml_program.global_store @total = %arg0 : tensor<2xf32> {a}
    %extracted = tensor.extract %arg3[%arg2, %arg2] {a} : tensor<?x2xf32>
    %reshape = tensor.reshape %arg3(%arg5) {a} : (tensor<?x2xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    %expanded = tensor.expand_shape %arg3 [[0], [1, 2]] output_shape [%arg2, 1, 2] {a} : tensor<?x2xf32> into tensor<?x1x2xf32>
    %collapsed = tensor.collapse_shape %arg3 [[0, 1]] {a} : tensor<?x2xf32> into tensor<?xf32>
    %17 = shape.shape_of %arg3 {a} : tensor<?x2xf32> -> tensor<2xindex>
    %from_elements = tensor.from_elements %arg2, %arg2 {a} : tensor<2xindex>
    %18 = arith.negf %arg0 : tensor<2xf32>
    %19 = arith.shli %arg1, %arg1 : tensor<2xi32>
    %20 = arith.truncf %arg0 : tensor<2xf32> to tensor<2xf16>
    %rank = tensor.rank %arg0 : tensor<2xf32>
    return
  }
}

