//! TOSA's enumerations, and the keyword of each case.

macro_rules! keyword_enums {
    ($($(#[$doc:meta])* $name:ident { $($case:ident $keyword:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`.")] $case,)*
        }

        impl $name {
            /// Every case.
            pub const ALL: &[Self] = &[$(Self::$case),*];

            /// The keyword in MLIR text.
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$case => $keyword,)*
                }
            }

            /// Returns the case with this `keyword`.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|case| case.keyword() == keyword)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.keyword())
            }
        }
    )*};
}

keyword_enums! {
    /// Whether an op that compares floats propagates or ignores NaN.
    NanMode { Propagate "PROPAGATE", Ignore "IGNORE" }

    /// How a rescale rounds.
    RoundingMode { Single "SINGLE_ROUND", Inexact "INEXACT_ROUND", Double "DOUBLE_ROUND" }

    /// How a resize samples.
    ResizeMode { NearestNeighbor "NEAREST_NEIGHBOR", Bilinear "BILINEAR" }

    /// How many elements share a scale.
    BlockSize { Size1 "BLOCK_SIZE_1", Size32 "BLOCK_SIZE_32" }

    /// The shape of the elements that share a scale.
    BlockShape { Shape32 "BLOCK_SHAPE_32" }

    /// A version of the specification.
    SpecVersion { V1_0 "1.0", V1_1Draft "1.1.draft" }

    /// A TOSA level: a set of limits on sizes.
    Level { None "none", EightK "8k" }

    /// A TOSA profile: a set of ops and types that an implementation supports as a whole.
    Profile { None "none", Int "pro_int", Fp "pro_fp" }

    /// A TOSA extension: optional ops and types on top of a profile.
    Extension {
        None "none", Int16 "int16", Int4 "int4", Bf16 "bf16", Fp8E4M3 "fp8e4m3", Fp8E5M2 "fp8e5m2",
        Fft "fft", Variable "variable", ControlFlow "controlflow", DoubleRound "doubleround",
        InexactRound "inexactround", Dynamic "dynamic", Mxfp "mxfp",
        Int64 "int64", MxfpConv "mxfp_conv",
        Shape "shape", MxCommon "mx_common", MxFp4E2M1 "mx_fp4e2m1", MxFp6E2M3 "mx_fp6e2m3",
        MxFp6E3M2 "mx_fp6e3m2", MxFp8E4M3 "mx_fp8e4m3", MxFp8E5M2 "mx_fp8e5m2", MxInt8 "mx_int8"
    }
}
