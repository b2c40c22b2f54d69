// The neighbouring ops that have a TOSA equivalent run.

// RUN: tosa-run %s --function=state --repeat=2 --input="3xf32=3 4 5" --expected_output="3xf32=18 30 42"
ml_program.global private mutable @total(dense<[10.0, 20.0, 30.0]> : tensor<3xf32>) : tensor<3xf32>
ml_program.global private @step(dense<1.0> : tensor<3xf32>) : tensor<3xf32>
func.func @state(%x: tensor<3xf32>) -> tensor<3xf32> {
  %total = ml_program.global_load @total : tensor<3xf32>
  %step = ml_program.global_load_const @step : tensor<3xf32>
  %0 = tosa.add %total, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %1 = arith.addf %0, %step : tensor<3xf32>
  ml_program.global_store @total = %1 : tensor<3xf32>
  return %1 : tensor<3xf32>
}

// RUN: tosa-run %s --function=quantized --input="2x2xf32=[1.3 -100][1000 0.6]" \
// RUN:   --expected_output="2x2xi8=[13 1][-1 -54]" --expected_output="2x2xf32=[1.5 -49.75][122.5 0.5]"
!q = tensor<2x2x!quant.uniform<u8<1:255>:f32:1, {0.5:10, 0.25:200}>>
func.func @quantized(%x: tensor<2x2xf32>) -> (tensor<2x2xi8>, tensor<2x2xf32>) {
  %0 = quant.qcast %x : tensor<2x2xf32> to !q
  %1 = quant.scast %0 : !q to tensor<2x2xi8>
  %2 = quant.dcast %0 : !q to tensor<2x2xf32>
  return %1, %2 : tensor<2x2xi8>, tensor<2x2xf32>
}

// RUN: tosa-run %s --function=floats --input="3xf32=1 nan 3" --input="3xf32=2 2 2" \
// RUN:   --expected_output="3xi1=1 1 0" --expected_output="3xi1=1 0 0" --expected_output="3xf32=-4 -4 2"
func.func @floats(%x: tensor<3xf32>, %y: tensor<3xf32>) -> (tensor<3xi1>, tensor<3xi1>, tensor<3xf32>) {
  %0 = arith.cmpf ult, %x, %y : tensor<3xf32>
  %1 = arith.cmpf olt, %x, %y : tensor<3xf32>
  %2 = arith.maxnumf %x, %y : tensor<3xf32>
  %3 = arith.mulf %2, %y : tensor<3xf32>
  %4 = arith.negf %3 : tensor<3xf32>
  %5 = arith.select %0, %4, %y : tensor<3xi1>, tensor<3xf32>
  return %0, %1, %5 : tensor<3xi1>, tensor<3xi1>, tensor<3xf32>
}

// Integers wrap.
// RUN: tosa-run %s --function=integers --input="2xui8=100 249" \
// RUN:   --expected_output="2xi8=-56 -14" --expected_output="2xi8=16 49" --expected_output="2x1xi32=[-56][-14]"
func.func @integers(%x: tensor<?xui8>) -> (tensor<?xi8>, tensor<?xi8>, tensor<?x1xi32>) {
  %0 = builtin.unrealized_conversion_cast %x : tensor<?xui8> to tensor<?xi8>
  %1 = arith.addi %0, %0 : tensor<?xi8>
  %2 = arith.muli %0, %0 : tensor<?xi8>
  %3 = arith.extsi %1 : tensor<?xi8> to tensor<?xi32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %3, %c0 : tensor<?xi32>
  %4 = tensor.expand_shape %3 [[0, 1]] output_shape [%dim, 1] : tensor<?xi32> into tensor<?x1xi32>
  return %1, %2, %4 : tensor<?xi8>, tensor<?xi8>, tensor<?x1xi32>
}

// RUN: tosa-run %s --function=empty --expected_output=2xf32=0
func.func @empty() -> tensor<2xf32> {
  %0 = tensor.empty() : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// RUN: not tosa-run %s --function=unconverted --input=2xf32=1 2>&1 | FileCheck %s
// CHECK: 'arith.remf' op cannot be run
func.func @unconverted(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = arith.remf %x, %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
