//! Attribute names. Those that ops define are enum variants, so that no pass compares strings.

use std::fmt;

use crate::Interned;

macro_rules! names {
    ($($case:ident $text:literal,)*) => {
        /// The name of an attribute.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Name {
            $(#[doc = concat!("`", $text, "`.")] $case,)*
            /// Any other name. Create it with [`Name::new`].
            Other(Interned<String>),
        }

        impl Name {
            /// Returns the name for `text`, and interns it if no op defines it.
            pub fn new(text: &str) -> Self {
                match text {
                    $($text => Self::$case,)*
                    _ => Self::Other(Interned::new(text)),
                }
            }

            /// The name as it appears in MLIR text.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$case => $text,)*
                    Self::Other(text) => text.get(),
                }
            }
        }
    };
}
names! {
    AccType "acc_type",
    AllowBroadcast "allow_broadcast",
    ArgAttrs "arg_attrs",
    Axis "axis",
    BlockShape "block_shape",
    BlockSize "block_size",
    Callee "callee",
    Dilation "dilation",
    DomainName "domain_name",
    FastMath "fastmath",
    FunctionType "function_type",
    Global "global",
    ImplementationAttrs "implementation_attrs",
    InitialValue "initial_value",
    InputUnsigned "input_unsigned",
    Inverse "inverse",
    IsExact "isExact",
    IsMutable "is_mutable",
    Kernel "kernel",
    LocalBound "local_bound",
    MaxVal "max_val",
    MinVal "min_val",
    Mode "mode",
    Name "name",
    NanMode "nan_mode",
    NoInline "no_inline",
    OperatorName "operator_name",
    OutPad "out_pad",
    OutputUnsigned "output_unsigned",
    OverflowFlags "overflowFlags",
    Pad "pad",
    PerChannel "per_channel",
    Perms "perms",
    Predicate "predicate",
    Reassociation "reassociation",
    Quantization "tosa.quantization",
    ResAttrs "res_attrs",
    Round "round",
    RoundingMode "rounding_mode",
    Scale32 "scale32",
    StaticOutputShape "static_output_shape",
    Stride "stride",
    SymName "sym_name",
    SymVisibility "sym_visibility",
    TargetEnv "tosa.target_env",
    TensorName "tosa.tensor_name",
    TruncationRounding "roundingmode",
    Type "type",
    Value "value",
    Values "values",
    VarShape "var_shape",
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
