//! Tensor element types.

/// The type of a tensor's elements. All are stored little-endian.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// One byte. Results are 0 or 1, and any nonzero byte of an input is true.
    Bool,
    /// A 4-bit integer, sign-extended to a byte.
    I4,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 48-bit integer, sign-extended to eight bytes.
    I48,
    /// A 64-bit integer.
    I64,
    /// An unsigned 4-bit integer, in a byte.
    U4,
    /// An unsigned 8-bit integer.
    U8,
    /// An unsigned 16-bit integer.
    U16,
    /// An unsigned 32-bit integer.
    U32,
    /// An unsigned 64-bit integer.
    U64,
    /// An 8-bit float with 4 exponent bits and no infinity (`f8E4M3FN`).
    F8E4M3,
    /// An 8-bit float with 5 exponent bits.
    F8E5M2,
    /// IEEE 754 half precision.
    F16,
    /// The upper half of an `F32`.
    Bf16,
    /// IEEE 754 single precision.
    F32,
    /// IEEE 754 double precision.
    F64,
    /// A 4-bit float with 2 exponent bits and only finite values, in the low bits of a byte.
    F4E2M1,
    /// A 6-bit float with 2 exponent bits and only finite values, in the low bits of a byte.
    F6E2M3,
    /// A 6-bit float with 3 exponent bits and only finite values, in the low bits of a byte.
    F6E3M2,
    /// A power of two from 2^-127 to 2^127, or NaN: the scale of a block.
    F8E8M0,
    /// An 8-bit integer times 1/64. It counts as a float.
    MxInt8,
}

impl_to_rust! {
    @keep_debug enum ElementType {
        Bool, I4, I8, I16, I32, I48, I64, U4, U8, U16, U32, U64, F8E4M3, F8E5M2, F16, Bf16, F32,
        F64, F4E2M1, F6E2M3, F6E3M2, F8E8M0, MxInt8,
    }
}

impl ElementType {
    /// The bit width.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I4 | Self::U4 | Self::F4E2M1 => 4,
            Self::F6E2M3 | Self::F6E3M2 => 6,
            Self::I8 | Self::U8 | Self::F8E4M3 | Self::F8E5M2 | Self::F8E8M0 | Self::MxInt8 => 8,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I48 => 48,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// The storage size in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        self.bits().div_ceil(8).next_power_of_two() as usize
    }

    /// Whether this is a floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        // The floats are declared last.
        self as u8 >= Self::F8E4M3 as u8
    }

    /// Whether this is an integer type with no negative values, as `Bool` is.
    #[inline]
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U4 | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Truncates `value` to this integer type, and sign- or zero-extends it to 64 bits.
    #[inline]
    pub const fn wrap(self, value: i64) -> i64 {
        self.width().wrap(value)
    }

    #[inline]
    pub(crate) const fn width(self) -> IntegerWidth {
        let is_zero_extended = self.is_unsigned() || (self.is_float() && self.bits() < 8);
        let sign_bit = if is_zero_extended { 0 } else { 1 << (self.bits() - 1) };
        IntegerWidth { mask: (u64::MAX >> (64 - self.bits())) as i64, sign_bit }
    }

    /// The minimum and the maximum of an integer type.
    #[inline]
    pub const fn range(self) -> (i128, i128) {
        let count = 1 << self.bits();
        if self.is_unsigned() { (0, count - 1) } else { (-count / 2, count / 2 - 1) }
    }

    /// Returns the numeric value of `value`. Only `U64`, whose bits are held in an `i64`, differs.
    #[inline]
    pub const fn widen(self, value: i64) -> i128 {
        if matches!(self, Self::U64) { value as u64 as i128 } else { value as i128 }
    }

    /// Clamps `value` to the range of this integer type.
    #[inline]
    pub fn saturate(self, value: i128) -> i64 {
        let (min, max) = self.range();
        value.max(min).min(max) as i64
    }

    /// The unsigned counterpart of a signed integer type; any other type stays as it is.
    pub const fn unsigned(self) -> Self {
        match self {
            Self::I4 => Self::U4,
            Self::I8 => Self::U8,
            Self::I16 => Self::U16,
            Self::I32 => Self::U32,
            Self::I64 => Self::U64,
            other => other,
        }
    }
}

/// The masks of an integer type, which let a loop wrap values without branching on the type.
#[derive(Clone, Copy)]
pub(crate) struct IntegerWidth {
    mask: i64,
    /// Zero if the type is unsigned, or a float of fewer than 8 bits.
    sign_bit: i64,
}

impl IntegerWidth {
    #[inline]
    pub const fn wrap(self, value: i64) -> i64 {
        (value & self.mask ^ self.sign_bit).wrapping_sub(self.sign_bit)
    }
}
