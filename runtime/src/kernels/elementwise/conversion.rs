//! The parameters of an instruction that converts its operands and its result.

/// The memory format of an operand or a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneFormat {
    /// `f32` or `i32`, which need no conversion.
    Word,
    /// `i8`.
    I8,
    /// `u8` or `bool`.
    U8,
    /// An `i8` plus 128.
    OffsetU8,
    /// `i16`.
    I16,
    /// `f16`.
    F16,
    /// `bf16`.
    Bf16,
    /// `bf16`, for results that need no rounding.
    ExactBf16,
}

impl_to_rust! { enum LaneFormat { Word, I8, U8, OffsetU8, I16, F16, Bf16, ExactBf16 } }

/// A function of the 32-bit lanes `x` and `y`. Most equal the operation of the same name.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the operations document them")]
pub enum Operator {
    /// `x`
    Move,
    I32ToF32,
    I32ToOddF32,
    /// The `f32` `x`, rounded and saturated to `i8`. NaN gives zero.
    F32ToI8,
    /// The same for `i16`.
    F32ToI16,
    /// `x != 0.0`
    NonzeroF32,
    /// `x != 0`
    NonzeroI32,
    FloorF32,
    AbsI32,
    AddF32,
    SubF32,
    MulF32,
    MaxF32,
    MinF32,
    GreaterF32,
    AddI32,
    SubI32,
    MulI32,
    MaxI32,
    MinI32,
    AndI32,
    XorI32,
    GreaterI32,
}

impl_to_rust! {
    enum Operator {
        Move, I32ToF32, I32ToOddF32, F32ToI8, F32ToI16, NonzeroF32, NonzeroI32, FloorF32, AbsI32,
        AddF32, SubF32, MulF32, MaxF32, MinF32, GreaterF32, AddI32, SubI32, MulI32, MaxI32, MinI32, AndI32,
        XorI32, GreaterI32,
    }
}

/// The parameters of a `ConvertingMap` or a `ConvertingReduction`.
#[derive(Clone, Copy)]
pub struct Conversion {
    /// The formats of `x` and `y`. The second is ignored if there is one operand.
    pub operand_formats: [LaneFormat; 2],
    /// The function of the widened operands.
    pub operator: Operator,
    /// The format to which the result is wrapped or rounded.
    pub result_format: LaneFormat,
}

impl_to_rust! { Conversion { operand_formats, operator, result_format } }
