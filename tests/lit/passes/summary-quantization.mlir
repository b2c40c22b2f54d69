// RUN: tosa-opt %s --summary | FileCheck %s

// CHECK: input_0: 2xi8, scale 0.1, zero point -3
// CHECK-NEXT: input_1: 2xi8, scales [0.5, 0.25], zero points [0, 1] along axis 0
// CHECK-NEXT: input_2: 2xui8, scale 0.5, zero point 200
// An attribute for another element type does not apply.
// CHECK-NEXT: input_3: 2xi16{{$}}
// CHECK-NEXT: output_0: 2xi8, scale 0.1, zero point -3
func.func @main(
    %typed: tensor<2x!quant.uniform<i8:f32, 0.1:-3>>,
    %per_channel: tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25:1}>>,
    %annotated: tensor<2xui8> {tosa.quantization = !quant.uniform<u8:f32, 0.5:200>},
    %widened: tensor<2xi16> {tosa.quantization = !quant.uniform<i8:f32, 0.5>}
) -> tensor<2x!quant.uniform<i8:f32, 0.1:-3>> {
  return %typed : tensor<2x!quant.uniform<i8:f32, 0.1:-3>>
}
