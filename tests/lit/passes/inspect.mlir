// RUN: tosa-opt %s --summary | FileCheck %s --check-prefix=SUMMARY
// RUN: tosa-opt %s --view-op-graph -o %t 2>&1 | FileCheck %s --check-prefix=DOT
// RUN: tosa-opt %s --emit-svg | FileCheck %s --check-prefix=SVG

// SUMMARY: inputs input_0: 1x?x2xf32
// SUMMARY-NEXT: outputs output_0: 1x?x3xf32
// SUMMARY-NEXT: parameters 7 in 28 bytes
// SUMMARY-NEXT: MACs 6, with 1 for each ?
// SUMMARY: profiles pro_fp
// SUMMARY-NEXT: extensions none
// SUMMARY: ops 3 in all
// SUMMARY-NEXT: 2 tosa.const
// SUMMARY-NEXT: 1 tosa.matmul

// RUN: tosa-opt %s --tosa-input-shape=args=arg0:1x1000x2 --summary | FileCheck %s --check-prefix=STATIC
// STATIC: MACs 6,000
// STATIC-NEXT: arena {{[0-9,]+}} bytes

// Names are escaped.
// DOT: digraph G {
// DOT: sym_name: \"\<b\>&amp;\|\\22\"
// DOT: v{{[0-9]+}}:res_arg0:s -> v{{[0-9]+}}:arg_arg0:n[style = solid];

// SVG: <svg xmlns
// SVG: >@&lt;b&gt;&amp;|"<
// SVG: class="shape">1x?x2xf32<
// SVG: >matmul<
// SVG: >b 1x2x3xf32<
func.func @"<b>&|\22"(%x: tensor<1x?x2xf32>) -> tensor<1x?x3xf32> {
  %w = "tosa.const"() <{values = dense<[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]> : tensor<1x2x3xf32>}> : () -> tensor<1x2x3xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %x, %w, %zero, %zero : (tensor<1x?x2xf32>, tensor<1x2x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x3xf32>
  return %0 : tensor<1x?x3xf32>
}
