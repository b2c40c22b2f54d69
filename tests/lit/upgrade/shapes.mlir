// An old op with an unknown result gets the shape that LLVM 15 infers for it.
// RUN: tosa-opt %s --tosa-infer-shapes=convert-function-boundaries | FileCheck %s
// RUN: tosa-run %s --function=all_unknown --input="1x2xf32=1 2" --input="2x2xf32=1 1 0 1" \
// RUN:   --input="2xf32=10 20" --expected_output="1x2xf32=13 22"

// CHECK: @unranked{{.*}} -> tensor<3x5xf32> {
func.func @unranked(%a: tensor<3x4xf32>, %w: tensor<5x4xf32>, %b: tensor<5xf32>) -> tensor<*xf32> {
  %0 = "tosa.abs"(%a) : (tensor<3x4xf32>) -> tensor<?x?xf32>
  %1 = "tosa.fully_connected"(%0, %w, %b) : (tensor<?x?xf32>, tensor<5x4xf32>, tensor<5xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK: @from_input{{.*}} -> tensor<3x?xf32> {
func.func @from_input(%a: tensor<3x4xf32>, %w: tensor<?x?xf32>, %b: tensor<?xf32>) -> tensor<?x?xf32> {
  %0 = "tosa.fully_connected"(%a, %w, %b) : (tensor<3x4xf32>, tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK: @from_bias{{.*}} -> tensor<?x5xf32> {
func.func @from_bias(%a: tensor<?x?xf32>, %w: tensor<?x?xf32>, %b: tensor<5xf32>) -> tensor<?x?xf32> {
  %0 = "tosa.fully_connected"(%a, %w, %b) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<5xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK: @all_unknown{{.*}} -> tensor<?x?xf32> {
func.func @all_unknown(%a: tensor<?x?xf32>, %w: tensor<?x?xf32>, %b: tensor<?xf32>) -> tensor<?x?xf32> {
  %0 = "tosa.fully_connected"(%a, %w, %b) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK: @resize_fixed_point{{.*}} -> tensor<1x2x4x1xi8> {
func.func @resize_fixed_point(%a: tensor<1x2x4x1xi8>) -> tensor<?x?x?x?xi8> {
  %0 = "tosa.resize"(%a) {mode = "NEAREST_NEIGHBOR", offset = [64, 0], offset_fp = [0.0 : f32, 0.0 : f32], output_size = [-1, -1], shift = 8 : i32, stride = [128, 200], stride_fp = [0.0 : f32, 0.0 : f32]} : (tensor<1x2x4x1xi8>) -> tensor<?x?x?x?xi8>
  return %0 : tensor<?x?x?x?xi8>
}

// CHECK: @resize_after_unranked{{.*}} -> tensor<1x7x9x1xf32> {
func.func @resize_after_unranked(%a: tensor<1x2x4x1xf32>) -> tensor<*xf32> {
  %0 = "tosa.abs"(%a) : (tensor<1x2x4x1xf32>) -> tensor<*xf32>
  %1 = "tosa.resize"(%0) {mode = "BILINEAR", offset = [0, 0], offset_fp = [0.0 : f32, 0.0 : f32], output_size = [7, 9], shift = 0 : i32, stride = [0, 0], stride_fp = [0.25 : f32, 0.5 : f32]} : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
