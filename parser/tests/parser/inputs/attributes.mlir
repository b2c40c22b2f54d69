// Each kind of attribute and type, spelled otherwise than it is printed where that can be.
!pixel = !quant.uniform<u8<0:255>:f32, 0.0235294122248888:128>
#step = affine_map<(d0) -> (d0 + 1)>
func.func private @numbers() attributes {ints = [1, 255 : i8, 0x10 : index, 1 : i1, 18446744073709551615 : ui64], arrays = [array<i1: true>, array<i64>, array<f32: 2.5>]}
func.func private @floats() attributes {f32 = dense<[0xFF800000, -0.0, 1.401298e-45, 3.40282347E+38, 16777217.0, 0.1, 0.012345678, 0.00012345678, 1234.5678, 1.2345678e10]> : tensor<10xf32>, f64 = [0.1, 123456789.123456789, 0x7FF0000000000000 : f64], narrow = [0.1 : f16, 3.0e38 : bf16, 0.3 : f8E4M3FN]}
func.func private @tensors() attributes {bits = dense<"0x0501"> : tensor<9xi1>, empty = dense<> : tensor<0xi8>, equal = dense<[[7], [7]]> : tensor<2x1xi48>, hex = dense<"0x0f0701"> : tensor<3xi4>, mx = dense<["0x01", "0xFF"]> : tensor<2x!tosa.mxint8>, shared = dense_resource<layer.weight> : tensor<2xi8>}
func.func private @others() attributes {"odd key" = "tab\t\"é", map = #step, symbols = [@"a", @outer::@inner], opaque = #vendor.layout<"nhwc", [4]> : i32, nested = {z, a = unit}, target = #tosa.target_env<specification_version="1.0", level="8k", profiles=[pro_int], extensions=[int4, fft]>}
func.func private @types(tensor<2 x ? x !pixel>, tensor<*xbf16>, tensor<2x!quant.uniform<i8<-127:127>:f32:0, {2.5e-3, 0.125:1}>>, !vendor.handle<3>) -> ((si4) -> ())
{-#
  dialect_resources: { builtin: { unused: "0x0100000007", layer.weight: "0x040000000aff" } }
#-}
