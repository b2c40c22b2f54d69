//! The op table: one [`OpDef`] for each op kind.

mod constraint;
mod def;
mod defs;
mod format;
mod infer;
mod kernel;
mod requirement;
pub(crate) mod rules;
mod signature;
mod traits;
mod type_table;

use std::sync::LazyLock;

use foldhash::HashMap;

pub use constraint::{Constraint, ElementConstraint, RankConstraint};
pub use def::OpDef;
pub use format::{Directive, Implied, OpFormat};
pub use infer::KnownShapes;
pub use signature::{AttrDef, AttrKind, OperandDef, Presence};
pub use traits::Traits;

pub use type_table::{Requirements, TypeRow, TypeSets, TypeTable};

macro_rules! op_kinds {
    ($($kind:ident = $family:ident::$def:ident $(as $name:literal)?,)*) => {
        /// An op kind: the TOSA ops, and the few ops of other dialects that models contain.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "each has the name of its op, and a summary in its definition")]
        pub enum OpKind {
            $($kind,)*
        }

        impl OpKind {
            /// Every kind, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$kind),*];
        }

        static DEFS: [&OpDef; OpKind::ALL.len()] = [$(&defs::$family::$def$(.with_name($name))?),*];
    };
}
op_kinds! {
    Add = binary::ADD,
    ArithmeticRightShift = binary::ARITHMETIC_RIGHT_SHIFT,
    BitwiseAnd = binary::BITWISE_AND,
    BitwiseOr = binary::BITWISE_OR,
    BitwiseXor = binary::BITWISE_XOR,
    IntDiv = binary::INTDIV,
    LogicalAnd = binary::LOGICAL_AND,
    LogicalLeftShift = binary::LOGICAL_LEFT_SHIFT,
    LogicalRightShift = binary::LOGICAL_RIGHT_SHIFT,
    LogicalOr = binary::LOGICAL_OR,
    LogicalXor = binary::LOGICAL_XOR,
    Maximum = binary::MAXIMUM,
    Minimum = binary::MINIMUM,
    Mul = binary::MUL,
    Pow = binary::POW,
    Sub = binary::SUB,
    Equal = binary::EQUAL,
    Greater = binary::GREATER,
    GreaterEqual = binary::GREATER_EQUAL,
    Abs = unary::ABS,
    BitwiseNot = unary::BITWISE_NOT,
    Ceil = unary::CEIL,
    Clz = unary::CLZ,
    Cos = unary::COS,
    Exp = unary::EXP,
    Floor = unary::FLOOR,
    Log = unary::LOG,
    LogicalNot = unary::LOGICAL_NOT,
    Reciprocal = unary::RECIPROCAL,
    Rsqrt = unary::RSQRT,
    Sin = unary::SIN,
    Erf = unary::ERF,
    Sigmoid = unary::SIGMOID,
    Tanh = unary::TANH,
    Cast = convert::CAST,
    Clamp = unary::CLAMP,
    Negate = unary::NEGATE,
    Table = unary::TABLE,
    Select = binary::SELECT,
    ArgMax = reduce::ARGMAX,
    ReduceAll = reduce::REDUCE_ALL,
    ReduceAny = reduce::REDUCE_ANY,
    ReduceMax = reduce::REDUCE_MAX,
    ReduceMin = reduce::REDUCE_MIN,
    ReduceProduct = reduce::REDUCE_PRODUCT,
    ReduceSum = reduce::REDUCE_SUM,
    AvgPool2d = pool::AVG_POOL2D,
    MaxPool2d = pool::MAX_POOL2D,
    Conv2d = conv::CONV2D,
    Conv3d = conv::CONV3D,
    DepthwiseConv2d = conv::DEPTHWISE_CONV2D,
    TransposeConv2d = conv::TRANSPOSE_CONV2D,
    Fft2d = fft::FFT2D,
    Rfft2d = fft::RFFT2D,
    MatMul = matmul::MATMUL,
    MatMulTBlockScaled = block_scaled_products::MATMUL_T_BLOCK_SCALED,
    CastFromBlockScaled = block_scaled::CAST_FROM_BLOCK_SCALED,
    CastToBlockScaled = block_scaled::CAST_TO_BLOCK_SCALED,
    Concat = extent::CONCAT,
    Pad = extent::PAD,
    Reshape = layout::RESHAPE,
    Reverse = layout::REVERSE,
    Slice = extent::SLICE,
    Tile = extent::TILE,
    Transpose = layout::TRANSPOSE,
    Gather = indexed::GATHER,
    Scatter = indexed::SCATTER,
    Resize = resize::RESIZE,
    Rescale = convert::RESCALE,
    ApplyScale = convert::APPLY_SCALE,
    Const = data::CONST,
    Identity = data::IDENTITY,
    Custom = data::CUSTOM,
    CondIf = control::COND_IF,
    WhileLoop = control::WHILE_LOOP,
    Yield = control::YIELD,
    Variable = data::VARIABLE,
    VariableWrite = data::VARIABLE_WRITE,
    VariableRead = data::VARIABLE_READ,
    AddShape = shape::ADD_SHAPE,
    SubShape = shape::SUB_SHAPE,
    MulShape = shape::MUL_SHAPE,
    DivCeilShape = shape::DIV_CEIL_SHAPE,
    DivFloorShape = shape::DIV_FLOOR_SHAPE,
    ModShape = shape::MOD_SHAPE,
    MaxShape = shape::MAX_SHAPE,
    MinShape = shape::MIN_SHAPE,
    Exp2Shape = shape::EXP2_SHAPE,
    Log2CeilShape = shape::LOG2_CEIL_SHAPE,
    Log2FloorShape = shape::LOG2_FLOOR_SHAPE,
    ConcatShape = shape::CONCAT_SHAPE,
    ConstShape = shape::CONST_SHAPE,
    Dim = shape::DIM,
    SliceShape = shape::SLICE_SHAPE,
    ArgMin = reduce::ARGMIN,
    AssertEqualShape = shape::ASSERT_EQUAL_SHAPE,
    AvgPool2dAdaptive = pool::AVG_POOL2D_ADAPTIVE,
    MaxPool2dAdaptive = pool::MAX_POOL2D_ADAPTIVE,
    MatMulT = matmul::MATMUL_T,
    RowGather = indexed::ROW_GATHER,
    Conv2dBlockScaled = block_scaled_products::CONV2D_BLOCK_SCALED,
    ReshapeBlockScaled = block_scaled::RESHAPE_BLOCK_SCALED,
    RowGatherBlockScaled = block_scaled::ROW_GATHER_BLOCK_SCALED,
    ComposeBlockScaled = block_scaled::COMPOSE_BLOCK_SCALED,
    DecomposeBlockScaled = block_scaled::DECOMPOSE_BLOCK_SCALED,
    Module = builtin::MODULE,
    Func = builtin::FUNC,
    Call = builtin::CALL,
    Return = builtin::RETURN,
    ArithConstant = builtin::ARITH_CONSTANT,
    TensorCast = builtin::TENSOR_CAST,
    Unregistered = builtin::UNREGISTERED,
    ArithAddF = arith::FLOAT_BINARY as "arith.addf",
    ArithSubF = arith::FLOAT_BINARY as "arith.subf",
    ArithMulF = arith::FLOAT_BINARY as "arith.mulf",
    ArithDivF = arith::FLOAT_BINARY as "arith.divf",
    ArithRemF = arith::FLOAT_BINARY as "arith.remf",
    ArithMaximumF = arith::FLOAT_BINARY as "arith.maximumf",
    ArithMinimumF = arith::FLOAT_BINARY as "arith.minimumf",
    ArithMaxNumF = arith::FLOAT_BINARY as "arith.maxnumf",
    ArithMinNumF = arith::FLOAT_BINARY as "arith.minnumf",
    ArithNegF = arith::FLOAT_UNARY as "arith.negf",
    ArithAddI = arith::WRAPPING_BINARY as "arith.addi",
    ArithSubI = arith::WRAPPING_BINARY as "arith.subi",
    ArithMulI = arith::WRAPPING_BINARY as "arith.muli",
    ArithShLI = arith::WRAPPING_BINARY as "arith.shli",
    ArithDivSI = arith::EXACT_BINARY as "arith.divsi",
    ArithDivUI = arith::EXACT_BINARY as "arith.divui",
    ArithShRSI = arith::EXACT_BINARY as "arith.shrsi",
    ArithShRUI = arith::EXACT_BINARY as "arith.shrui",
    ArithAndI = arith::INT_BINARY as "arith.andi",
    ArithOrI = arith::INT_BINARY as "arith.ori",
    ArithXOrI = arith::INT_BINARY as "arith.xori",
    ArithMaxSI = arith::INT_BINARY as "arith.maxsi",
    ArithMaxUI = arith::INT_BINARY as "arith.maxui",
    ArithMinSI = arith::INT_BINARY as "arith.minsi",
    ArithMinUI = arith::INT_BINARY as "arith.minui",
    ArithRemSI = arith::INT_BINARY as "arith.remsi",
    ArithRemUI = arith::INT_BINARY as "arith.remui",
    ArithCeilDivSI = arith::INT_BINARY as "arith.ceildivsi",
    ArithCeilDivUI = arith::INT_BINARY as "arith.ceildivui",
    ArithFloorDivSI = arith::INT_BINARY as "arith.floordivsi",
    ArithCmpF = arith::CMPF as "arith.cmpf",
    ArithCmpI = arith::CMPI as "arith.cmpi",
    ArithSelect = arith::SELECT as "arith.select",
    ArithExtSI = arith::INT_EXTENSION as "arith.extsi",
    ArithExtUI = arith::INT_EXTENSION as "arith.extui",
    ArithTruncI = arith::TRUNCI as "arith.trunci",
    ArithExtF = arith::EXTF as "arith.extf",
    ArithTruncF = arith::TRUNCF as "arith.truncf",
    ArithSIToFP = arith::INT_TO_FLOAT as "arith.sitofp",
    ArithUIToFP = arith::INT_TO_FLOAT as "arith.uitofp",
    ArithFPToSI = arith::FLOAT_TO_INT as "arith.fptosi",
    ArithFPToUI = arith::FLOAT_TO_INT as "arith.fptoui",
    ArithIndexCast = arith::INDEX_CAST as "arith.index_cast",
    ArithIndexCastUI = arith::INDEX_CAST as "arith.index_castui",
    ArithBitcast = arith::BITCAST as "arith.bitcast",
    TensorEmpty = neighbor::EMPTY as "tensor.empty",
    TensorDim = neighbor::DIM as "tensor.dim",
    TensorRank = neighbor::RANK as "tensor.rank",
    TensorExtract = neighbor::EXTRACT as "tensor.extract",
    TensorFromElements = neighbor::FROM_ELEMENTS as "tensor.from_elements",
    TensorReshape = neighbor::RESHAPE as "tensor.reshape",
    TensorCollapseShape = neighbor::COLLAPSE_SHAPE as "tensor.collapse_shape",
    TensorExpandShape = neighbor::EXPAND_SHAPE as "tensor.expand_shape",
    ShapeOf = neighbor::SHAPE_OF as "shape.shape_of",
    QuantQCast = neighbor::QCAST as "quant.qcast",
    QuantDCast = neighbor::DCAST as "quant.dcast",
    QuantSCast = neighbor::SCAST as "quant.scast",
    UnrealizedConversionCast = neighbor::CONVERSION_CAST as "builtin.unrealized_conversion_cast",
    Global = global::GLOBAL as "ml_program.global",
    GlobalLoad = global::LOAD as "ml_program.global_load",
    GlobalLoadConst = global::LOAD_CONST as "ml_program.global_load_const",
    GlobalStore = global::STORE as "ml_program.global_store",
}

impl OpKind {
    /// The definition of this kind.
    #[inline]
    pub fn def(self) -> &'static OpDef {
        DEFS[self as usize]
    }

    /// The name, with its dialect.
    pub fn name(self) -> &'static str {
        self.def().name
    }

    /// The kind called `name`, such as `tosa.add`.
    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, OpKind>> = LazyLock::new(|| {
            let known = OpKind::ALL.iter().filter(|&&kind| kind != OpKind::Unregistered);
            known.map(|&kind| (kind.name(), kind)).collect()
        });
        BY_NAME.get(name).copied()
    }

    /// Whether the op belongs to the TOSA dialect.
    #[inline]
    pub fn is_tosa(self) -> bool {
        self < Self::Module
    }

    /// Whether this is a TOSA op that LLVM 22 does not have.
    #[inline]
    pub fn is_after_llvm22(self) -> bool {
        self >= Self::ArgMin && self.is_tosa()
    }

    /// Whether this is an op that exporters leave next to TOSA ops, and that has an [`OpFormat`].
    #[inline]
    pub fn is_neighbor(self) -> bool {
        self > Self::Unregistered
    }
}
