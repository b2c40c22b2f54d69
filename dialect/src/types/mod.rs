//! Types. They are `Copy`, belong to no module, and compare in constant time.

mod block_scaled;
mod dims;
mod float;
mod shape;

pub use block_scaled::{BLOCK_SIZE, BlockValue, compute_scale_shape};
pub use dims::{DYNAMIC, Dims};
pub(crate) use dims::{shapes_are_compatible, sizes_are_compatible};
pub use float::FloatType;

use crate::Attr;
use crate::interned::Interned;

/// The type of a value, or of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `i8`, `si8`, `ui8` and the like.
    Int(IntType),
    /// `f32`, `bf16` and the like.
    Float(FloatType),
    /// `index`.
    Index,
    /// `!tosa.mxint8`.
    MxInt8,
    /// `!tosa.block_scaled<...>`. The type of a constant's attribute also has the bits of its scales.
    BlockScaled(BlockValue, Option<Interned<Vec<u8>>>),
    /// `!tosa.shape<N>`: a list of N sizes.
    Shape(u32),
    /// `tensor<2x?xf32>` or `tensor<*xf32>`.
    Tensor(Interned<TensorType>),
    /// `!quant.uniform<...>`.
    Quant(Interned<QuantType>),
    /// `(inputs) -> results`.
    Function(Interned<FunctionType>),
    /// Any other type, stored as its source text.
    Opaque(Interned<String>),
}

/// The signedness of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i8`: signed, unless an op says otherwise.
    Signless,
    /// `si8`.
    Signed,
    /// `ui8`.
    Unsigned,
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    /// The number of bits.
    pub width: u32,
    /// The signedness.
    pub signedness: Signedness,
}

impl IntType {
    /// Whether the type is `uiN`.
    pub fn is_unsigned(self) -> bool {
        self.signedness == Signedness::Unsigned
    }

    /// Returns true if values are sign-extended: for all but unsigned types and `i1`.
    fn has_sign(self) -> bool {
        !self.is_unsigned() && Type::Int(self) != Type::I1
    }

    /// Sign- or zero-extends the low `width` bits of `bits`. `i1` gives 0 or 1.
    pub fn wrap(self, bits: u64) -> i64 {
        let unused_bits = 64 - self.width.clamp(1, 64);
        if self.has_sign() {
            ((bits << unused_bits) as i64) >> unused_bits
        } else {
            ((bits << unused_bits) >> unused_bits) as i64
        }
    }
}

/// A tensor type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    /// The sizes, each of which may be [`DYNAMIC`]; `None` if the rank is unknown.
    pub shape: Option<Dims>,
    /// The type of the elements.
    pub element: Type,
    /// The attribute that follows the element type.
    pub encoding: Option<Attr>,
}

/// A uniformly quantized element type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct QuantType {
    /// The storage type: signless for `i8`, unsigned for `u8`.
    pub storage: IntType,
    /// The minimum and maximum stored value, if narrower than the storage type's range.
    pub range: Option<(i64, i64)>,
    /// The type of the real values.
    pub expressed: FloatType,
    /// The quantized axis of a per-channel type.
    pub axis: Option<u32>,
    /// The bits of each `f64` scale.
    pub scale_bits: Vec<u64>,
    /// One zero point for each scale.
    pub zero_points: Vec<i64>,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// The types of the arguments.
    pub inputs: Vec<Type>,
    /// The types of the results.
    pub results: Vec<Type>,
}

macro_rules! named_types {
    ($($name:ident $text:literal = $value:expr;)*) => {
        impl Type {$(
            #[doc = concat!("`", $text, "`.")]
            pub const $name: Self = $value;
        )*}
    };
}
named_types! {
    I1 "i1" = Self::int(1);
    I4 "i4" = Self::int(4);
    I8 "i8" = Self::int(8);
    I16 "i16" = Self::int(16);
    I32 "i32" = Self::int(32);
    I48 "i48" = Self::int(48);
    I64 "i64" = Self::int(64);
    U8 "ui8" = Self::unsigned(8);
    U16 "ui16" = Self::unsigned(16);
    F8E4M3 "f8E4M3FN" = Self::Float(FloatType::F8E4M3FN);
    F8E5M2 "f8E5M2" = Self::Float(FloatType::F8E5M2);
    F8E8M0 "f8E8M0FNU" = Self::Float(FloatType::F8E8M0FNU);
    F16 "f16" = Self::Float(FloatType::F16);
    BF16 "bf16" = Self::Float(FloatType::BF16);
    F32 "f32" = Self::Float(FloatType::F32);
    F64 "f64" = Self::Float(FloatType::F64);
}

impl Type {
    /// `iN`.
    pub const fn int(width: u32) -> Self {
        Self::Int(IntType { width, signedness: Signedness::Signless })
    }

    /// `uiN`.
    pub const fn unsigned(width: u32) -> Self {
        Self::Int(IntType { width, signedness: Signedness::Unsigned })
    }

    /// A ranked tensor.
    pub fn tensor(shape: &[i64], element: Type) -> Self {
        TensorType { shape: Some(Dims::from_slice(shape)), element, encoding: None }.into()
    }

    /// A tensor of unknown rank.
    pub fn unranked(element: Type) -> Self {
        TensorType { shape: None, element, encoding: None }.into()
    }

    /// `!quant.uniform<storage:f32, scale:zero_point>`.
    ///
    /// # Panics
    /// If `storage` is not an integer type.
    pub fn quantized(storage: Type, scale: f64, zero_point: i64) -> Self {
        let Self::Int(storage) = storage else { panic!("{storage} is not an integer type") };
        let (scale_bits, zero_points) = (vec![scale.to_bits()], vec![zero_point]);
        let expressed = FloatType::F32;
        QuantType { storage, range: None, expressed, axis: None, scale_bits, zero_points }.into()
    }

    /// A function type.
    pub fn function(inputs: Vec<Type>, results: Vec<Type>) -> Self {
        FunctionType { inputs, results }.into()
    }

    /// Creates an opaque type from its source text.
    pub fn opaque(text: &str) -> Self {
        Self::Opaque(Interned::new(text))
    }

    /// The parts of a tensor type.
    #[inline]
    pub fn as_tensor(self) -> Option<&'static TensorType> {
        if let Self::Tensor(tensor) = self { Some(tensor.get()) } else { None }
    }

    /// The parts of a quantized type.
    pub fn as_quant(self) -> Option<&'static QuantType> {
        if let Self::Quant(quant) = self { Some(quant.get()) } else { None }
    }

    /// The parts of a function type.
    pub fn as_function(self) -> Option<&'static FunctionType> {
        if let Self::Function(function) = self { Some(function.get()) } else { None }
    }

    /// Whether this is a tensor, ranked or not.
    #[inline]
    pub fn is_tensor(self) -> bool {
        matches!(self, Self::Tensor(_))
    }

    /// Whether this is a float type itself; see [`Type::element`] for tensors.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// Whether this is an integer type itself; see [`Type::storage`] for tensors.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    /// A tensor's element type; any other type is its own.
    #[inline]
    pub fn element(self) -> Type {
        self.as_tensor().map_or(self, |tensor| tensor.element)
    }

    /// The element type, or the storage type if the elements are quantized.
    #[inline]
    pub fn storage(self) -> Type {
        match self.element() {
            Self::Quant(quant) => Self::Int(quant.storage),
            element @ Self::Opaque(text) => parse_quant_storage(&text).unwrap_or(element),
            element => element,
        }
    }

    /// Whether the elements are quantized, uniformly or not.
    pub fn is_quantized(self) -> bool {
        self.element() != self.storage()
    }

    /// The bit width of one element.
    pub fn bit_width(self) -> Option<u32> {
        match self.storage() {
            Self::Int(int) => Some(int.width),
            Self::Float(float) => Some(float.width()),
            Self::Index => Some(64),
            Self::MxInt8 => Some(8),
            Self::BlockScaled(value, _) => value.to_type().bit_width(),
            _ => None,
        }
    }

    /// The minimum and maximum element, for integer storage types of up to 64 bits.
    pub fn int_range(self) -> Option<(i128, i128)> {
        let Self::Int(int @ IntType { width: 1..=64, .. }) = self.storage() else { return None };
        let count = 1i128 << int.width;
        Some(if int.has_sign() { (-count / 2, count / 2 - 1) } else { (0, count - 1) })
    }

    /// The size in bytes of one element in memory: 1, 2, 4 or 8.
    #[inline]
    pub fn element_size(self) -> Option<usize> {
        let width = self.bit_width().filter(|&width| width <= 64)?;
        Some(width.div_ceil(8).next_power_of_two() as usize)
    }

    /// Returns the type with the same shape and encoding, and the element type `element`.
    pub fn with_element(self, element: Type) -> Self {
        match self.as_tensor() {
            Some(tensor) => TensorType { element, ..tensor.clone() }.into(),
            None => element,
        }
    }

    /// The type of the [`DenseElements`](crate::DenseElements) that holds a value of this type.
    pub fn constant_type(self) -> Self {
        match self {
            Self::Shape(length) => Self::tensor(&[length.into()], Self::Index),
            Self::Tensor(_) if self.element() == self.storage() => self,
            Self::Tensor(_) => self.with_element(self.storage()),
            scalar => Self::tensor(&[], scalar),
        }
    }
}

/// Returns the storage type of an opaque quantized type, such as `i8` for `!quant.any<i8<-8:7>>`.
#[cold]
fn parse_quant_storage(text: &str) -> Option<Type> {
    let body = text.strip_prefix("!quant.any<").or_else(|| text.strip_prefix("!quant.uniform<"))?;
    let name = body.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let width = name.trim_start_matches(['s', 'u', 'i']).parse().ok()?;
    let ty = if name.starts_with('u') { Type::unsigned(width) } else { Type::int(width) };
    (1..=32).contains(&width).then_some(ty)
}
