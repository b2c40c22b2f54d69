// RUN: tosa-opt %s --print-plan | FileCheck %s --check-prefix=DOT
// RUN: tosa-opt %s --print-plan --emit-target=x86-64-v4 | FileCheck %s --check-prefix=DOT
// RUN: tosa-opt %s --print-plan --emit-target=x86-64-v3 | FileCheck %s --check-prefix=AVX2
// RUN: tosa-opt %s --print-plan --emit-target=aarch64 | FileCheck %s --check-prefix=DOT
// RUN: tosa-opt %s --print-plan --emit-target=aarch64-i8mm | FileCheck %s --check-prefix=I8MM
// RUN: tosa-opt %s --print-plan --emit-target=aarch64-no-dot | FileCheck %s --check-prefix=WIDENED
// RUN: tosa-opt %s --print-plan --emit-target=wasm32-simd | FileCheck %s --check-prefix=WIDENED
// RUN: tosa-opt %s --emit-rust --emit-target=wasm32-simd | FileCheck %s --check-prefix=WASM
// RUN: tosa-opt %s --emit-rust --emit-target=x86-64-v3 | FileCheck %s --check-prefix=X86
// RUN: tosa-opt %s --emit-rust --emit-target=aarch64 | FileCheck %s --check-prefix=ARM
// RUN: not tosa-opt %s --emit-rust --emit-target=x86 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// DOT: u8s8_igemm
// DOT: u8s8_igemm

// Without a dot product instruction, a 3x3 convolution takes Winograd's algorithm, and a GEMM
// multiplies pairs.
// AVX2: u8s8_winograd_2d
// AVX2: u8s8_pair_igemm

// Only x86-64 has an instruction for those pairs.
// WIDENED: u8s8_winograd_2d
// WIDENED: u8s8_igemm

// I8MM: u8s8_matrix_igemm
// I8MM: u8s8_matrix_igemm

// WASM-NOT: arch::aarch64
// WASM: arch::wasm32
// WASM-NOT: arch::aarch64

// X86-NOT: arch::aarch64
// X86: WITH_AVX512: bool = false
// X86-NOT: arch::aarch64

// ARM-NOT: arch::x86_64
// ARM: arch::aarch64
// ARM-NOT: arch::x86_64

// UNKNOWN: possible values: generic, x86-64-v3, x86-64-v4, aarch64-no-dot, aarch64,
func.func @main(%input: tensor<1x11x14x16xi8>) -> tensor<1x11x14x32xi8> {
  %input_zp = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1499964166> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<39> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w0 = "tosa.const"() <{values = dense<100> : tensor<16x3x3x16xi8>}> : () -> tensor<16x3x3x16xi8>
  %b0 = "tosa.const"() <{values = dense<1> : tensor<16xi32>}> : () -> tensor<16xi32>
  %c0 = tosa.conv2d %input, %w0, %b0, %input_zp, %zero {acc_type = i32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x11x14x16xi8>, tensor<16x3x3x16xi8>, tensor<16xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x11x14x16xi32>
  %r0 = tosa.rescale %c0, %multiplier, %shift, %wide_zero, %input_zp {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x11x14x16xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x11x14x16xi8>
  %w1 = "tosa.const"() <{values = dense<64> : tensor<32x1x1x16xi8>}> : () -> tensor<32x1x1x16xi8>
  %b1 = "tosa.const"() <{values = dense<1> : tensor<32xi32>}> : () -> tensor<32xi32>
  %c1 = tosa.conv2d %r0, %w1, %b1, %input_zp, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x11x14x16xi8>, tensor<32x1x1x16xi8>, tensor<32xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x11x14x32xi32>
  %r1 = tosa.rescale %c1, %multiplier, %shift, %wide_zero, %zero {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x11x14x32xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x11x14x32xi8>
  return %r1 : tensor<1x11x14x32xi8>
}
