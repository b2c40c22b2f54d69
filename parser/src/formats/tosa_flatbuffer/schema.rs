//! The `.tosa` schema: the field indices of each table, and the values of each enumeration.

use tosa_dialect::ops::AttrDef;
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{FloatType, Name, NanMode, OpKind, ResizeMode, RoundingMode, Type};
use tosa_flatbuffer::{Field, tables};

/// The name of the entry region and of its block.
pub(super) const MAIN: &str = "main";

/// The feature bits that this reader accepts: block-scaled types, and casts from unsigned integers.
pub(super) const KNOWN_FEATURES: u64 = 0b110;
pub(super) const BLOCK_SCALED_FEATURE: u64 = 0b10;

tables! {
    graph { VERSION = 0, REGIONS = 1, SOFTWARE_VERSION = 2, COMPATIBILITY = 3 }
    compatibility { FEATURES = 1 }
    version { MAJOR = 0, MINOR = 1, PATCH = 2, DRAFT = 3 }
    region { NAME = 0, BLOCKS = 1 }
    block { NAME = 0, OPERATORS = 1, TENSORS = 2, INPUTS = 3, OUTPUTS = 4, SHAPES = 5 }
    operator { OP = 0, ATTRIBUTE_TAG = 1, ATTRIBUTE = 2, INPUTS = 3, OUTPUTS = 4 }
    shape { NAME = 0, RANK = 1, DATA = 2 }
    tensor {
        NAME = 0, SHAPE = 1, TYPE = 2, DATA = 3, VARIABLE = 4, IS_UNRANKED = 5, VARIABLE_NAME = 6,
        OFFSET = 7, SIZE = 8, SCALE_TYPE = 9, SCALE_DATA = 10, BLOCK_SHAPE = 11, SCALE_OFFSET = 12,
        SCALE_SIZE = 13
    }
}

/// A schema enumeration, whose cases are numbered from 1. The value 0 means unset.
pub(super) struct Enumeration<T: 'static>(&'static [T]);

impl<T: Copy + PartialEq> Enumeration<T> {
    pub fn get(&self, number: u32) -> Option<T> {
        self.0.get(number.checked_sub(1)? as usize).copied()
    }

    pub fn find_number(&self, case: T) -> Option<u32> {
        self.0.iter().position(|&other| other == case).map(|index| index as u32 + 1)
    }
}

pub(super) const NAN_MODES: Enumeration<NanMode> =
    Enumeration(&[NanMode::Propagate, NanMode::Ignore]);
pub(super) const RESIZE_MODES: Enumeration<ResizeMode> =
    Enumeration(&[ResizeMode::NearestNeighbor, ResizeMode::Bilinear]);
pub(super) const ROUNDING_MODES: Enumeration<RoundingMode> =
    Enumeration(&[RoundingMode::Single, RoundingMode::Inexact, RoundingMode::Double]);
/// The value of `BLOCK_SIZE_32`, and of `BLOCK_SHAPE_32`.
pub(super) const BLOCK_SIZE_32: u32 = 32;

/// The element types. `index` represents the elements of a shape.
#[rustfmt::skip]
pub(super) const ELEMENTS: Enumeration<Type> = Enumeration(&[
    Type::I1, Type::I4, Type::I8, Type::I16, Type::I32, Type::I48, Type::F32, Type::F16, Type::BF16,
    Type::Index, Type::F8E4M3, Type::F8E5M2,
    Type::Float(FloatType::F6E2M3FN), Type::Float(FloatType::F6E3M2FN),
    Type::Float(FloatType::F4E2M1FN), Type::F8E8M0, Type::I64, Type::MxInt8,
]);
/// Higher numbers were added by the 1.1 draft.
pub(super) const LAST_ELEMENT_OF_1_0: u32 = 12;

/// The element types of serialization_lib v1.0.0-rc0, which include two unsigned types.
#[rustfmt::skip]
pub(super) const PRERELEASE_ELEMENTS: Enumeration<Type> = Enumeration(&[
    Type::I1, Type::U8, Type::I4, Type::I8, Type::I16, Type::I32, Type::I48, Type::F32, Type::U16,
    Type::F16, Type::BF16, Type::Index, Type::F8E4M3, Type::F8E5M2,
]);

/// The operators. An operator's number is also the union tag of its attribute table.
#[rustfmt::skip]
pub(super) const OPERATORS: Enumeration<OpKind> = {
    use OpKind::*;
    Enumeration(&[
        ArgMax, AvgPool2d, Conv2d, Conv3d, DepthwiseConv2d, Fft2d, MatMul, MaxPool2d, Rfft2d,
        TransposeConv2d, Clamp, Erf, Sigmoid, Tanh, Add, ArithmeticRightShift, BitwiseAnd,
        BitwiseOr, BitwiseXor, IntDiv, LogicalAnd, LogicalLeftShift, LogicalRightShift, LogicalOr,
        LogicalXor, Maximum, Minimum, Mul, Pow, Sub, Table, Abs, BitwiseNot, Ceil, Clz, Cos, Exp,
        Floor, Log, LogicalNot, Negate, Reciprocal, Rsqrt, Sin, Select, Equal, Greater,
        GreaterEqual, ReduceAll, ReduceAny, ReduceMax, ReduceMin, ReduceProduct, ReduceSum, Concat,
        Pad, Reshape, Reverse, Slice, Tile, Transpose, Gather, Scatter, Resize, Cast, Rescale,
        Const, Identity, Custom, CondIf, WhileLoop, Variable, VariableWrite, VariableRead,
        ConstShape,
        MatMulTBlockScaled, CastFromBlockScaled, CastToBlockScaled, Dim, ConcatShape, AddShape,
        SubShape, MulShape, SliceShape, Exp2Shape, Log2CeilShape, Log2FloorShape, MaxShape,
        MinShape, ModShape, DivCeilShape, DivFloorShape, AssertEqualShape, Conv2dBlockScaled,
        MaxPool2dAdaptive, AvgPool2dAdaptive, ReshapeBlockScaled, RowGatherBlockScaled, RowGather,
        MatMulT, ArgMin,
    ])
};
/// Higher numbers were added by the 1.1 draft.
pub(super) const LAST_OPERATOR_OF_1_0: u32 = 75;

/// Returns the fields of an operator's attribute table: the attributes of its `OpDef`, but with
/// `local_bound` before `acc_type`. The table of an op with regions holds the region names instead.
pub(super) fn list_attribute_fields(kind: OpKind) -> impl Iterator<Item = (Field, AttrDef)> {
    let mut attrs = kind.def().attrs.to_vec();
    attrs.retain(|attr| !matches!(attr.name, Name::Values | Name::Name));
    sort_by_key(&mut attrs, |attr| attr.name == Name::AccType);
    (0..).zip(attrs)
}
