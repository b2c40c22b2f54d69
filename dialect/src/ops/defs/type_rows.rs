//! Short names for the element types, requirements and rows that type tables share.

use crate::ops::{Requirements, TypeRow, TypeSets};
use crate::{BlockValue, Extension as Ext, FloatType, Profile, SpecVersion, Type};

pub const BOOL: Type = Type::I1;
pub const I4: Type = Type::I4;
pub const I8: Type = Type::I8;
pub const I16: Type = Type::I16;
pub const I32: Type = Type::I32;
pub const I48: Type = Type::I48;
pub const I64: Type = Type::I64;
pub const E4M3: Type = Type::F8E4M3;
pub const E5M2: Type = Type::F8E5M2;
pub const F16: Type = Type::F16;
pub const BF16: Type = Type::BF16;
pub const F32: Type = Type::F32;
pub const E2M1: Type = Type::Float(FloatType::F4E2M1FN);
pub const E2M3: Type = Type::Float(FloatType::F6E2M3FN);
pub const E3M2: Type = Type::Float(FloatType::F6E3M2FN);
pub const E8M0: Type = Type::F8E8M0;
pub const MXINT8: Type = Type::MxInt8;

pub const PRO_INT: Requirements = profiles(&[Profile::Int]);
pub const PRO_FP: Requirements = profiles(&[Profile::Fp]);
pub const PRO_ANY: Requirements = profiles(&[Profile::Int, Profile::Fp]);
pub const EXT_INT4: Requirements = extensions(&[Ext::Int4]);
pub const EXT_INT16: Requirements = extensions(&[Ext::Int16]);
pub const EXT_BF16: Requirements = extensions(&[Ext::Bf16]);
pub const EXT_E4M3: Requirements = extensions(&[Ext::Fp8E4M3]);
pub const EXT_E5M2: Requirements = extensions(&[Ext::Fp8E5M2]);
pub const EXT_INT64: Requirements = draft(&[Ext::Int64]);
pub const EXT_MXFP: Requirements = draft(&[Ext::Mxfp]);

pub const BOOLS: &[TypeRow] = &[row(&[BOOL], PRO_ANY)];
pub const INTS: &[TypeRow] =
    &[row(&[I8], PRO_INT), row(&[I16], PRO_INT), row(&[I32], PRO_INT), row(&[I64], EXT_INT64)];
pub const WIDE_INTS: &[TypeRow] = &[row(&[I32], PRO_INT), row(&[I64], EXT_INT64)];
pub const FLOATS: &[TypeRow] = &[row(&[F16], PRO_FP), row(&[F32], PRO_FP), row(&[BF16], EXT_BF16)];
pub const FP8: &[TypeRow] = &[row(&[E4M3], EXT_E4M3), row(&[E5M2], EXT_E5M2)];
/// The element types of data movement ops.
pub const MOVABLE: &[&[TypeRow]] = &[BOOLS, INTS, FLOATS, FP8];

/// Expands to the block-scaled types, and `others`.
macro_rules! block_scaled_and {
    ($($other:expr),*) => {
        &[
            $($other,)*
            BLOCK_SCALED[0], BLOCK_SCALED[1], BLOCK_SCALED[2], BLOCK_SCALED[3], BLOCK_SCALED[4],
            BLOCK_SCALED[5],
        ]
    };
}

pub const BLOCK_SCALED: &[Type] = &[
    Type::BlockScaled(BlockValue::F4E2M1, None),
    Type::BlockScaled(BlockValue::F6E2M3, None),
    Type::BlockScaled(BlockValue::F6E3M2, None),
    Type::BlockScaled(BlockValue::F8E4M3, None),
    Type::BlockScaled(BlockValue::F8E5M2, None),
    Type::BlockScaled(BlockValue::MxInt8, None),
];
pub const ALL_FLOATS: &[Type] = &[E4M3, E5M2, F16, BF16, F32];
/// The operand types of the products of TOSA 1.1 that have a result of `f16`, `bf16` and `f32`.
pub const F16_FACTORS: &[Type] = block_scaled_and![E4M3, E5M2, F16];
pub const BF16_FACTORS: &[Type] = block_scaled_and![E4M3, E5M2, BF16];
pub const F32_FACTORS: &[Type] = block_scaled_and![E4M3, E5M2, F16, BF16, F32];
pub const BLOCK_SCALED_SETS: TypeSets = float_sets(&[BLOCK_SCALED]);
/// TOSA 1.1 moves integers in the floating-point profile too.
pub const MOVABLE_INTS: TypeSets = float_sets(&[&[I8, I16, I32]]);

/// Sets in the floating-point profile.
pub const fn float_sets(types: &'static [&'static [Type]]) -> TypeSets {
    TypeSets { types, requirements: in_draft(PRO_FP) }
}

/// `requirements`, in TOSA 1.1.
pub const fn in_draft(requirements: Requirements) -> Requirements {
    Requirements { version: SpecVersion::V1_1Draft, ..requirements }
}

pub const fn row(types: &'static [Type], requirements: Requirements) -> TypeRow {
    TypeRow { types, requirements }
}

const fn profiles(profiles: &'static [Profile]) -> Requirements {
    Requirements { version: SpecVersion::V1_0, profiles, extensions: &[] }
}

pub const fn extensions(extensions: &'static [Ext]) -> Requirements {
    Requirements { version: SpecVersion::V1_0, profiles: &[], extensions }
}

pub const fn draft(extensions: &'static [Ext]) -> Requirements {
    Requirements { version: SpecVersion::V1_1Draft, profiles: &[], extensions }
}
