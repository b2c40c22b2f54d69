//! The block-scaled element types of TOSA 1.1.

use tosa_runtime::reference::block_scaled::SCALE_BLOCK_SIZE;

use super::{DYNAMIC, Dims, FloatType, Type};

/// The number of consecutive elements of the last axis that share a scale.
pub const BLOCK_SIZE: i64 = SCALE_BLOCK_SIZE as i64;

/// The type of the values that a block's scale multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockValue {
    /// `f4E2M1FN`.
    F4E2M1,
    /// `f6E2M3FN`.
    F6E2M3,
    /// `f6E3M2FN`.
    F6E3M2,
    /// `f8E4M3FN`.
    F8E4M3,
    /// `f8E5M2`.
    F8E5M2,
    /// `!tosa.mxint8`.
    MxInt8,
}

impl BlockValue {
    /// Returns the case whose [`BlockValue::to_type`] is `ty`.
    pub fn from_type(ty: Type) -> Option<Self> {
        [Self::F4E2M1, Self::F6E2M3, Self::F6E3M2, Self::F8E4M3, Self::F8E5M2, Self::MxInt8]
            .into_iter()
            .find(|value| value.to_type() == ty)
    }

    /// The element type of the values without their scales.
    pub const fn to_type(self) -> Type {
        match self {
            Self::F4E2M1 => Type::Float(FloatType::F4E2M1FN),
            Self::F6E2M3 => Type::Float(FloatType::F6E2M3FN),
            Self::F6E3M2 => Type::Float(FloatType::F6E3M2FN),
            Self::F8E4M3 => Type::F8E4M3,
            Self::F8E5M2 => Type::F8E5M2,
            Self::MxInt8 => Type::MxInt8,
        }
    }
}

impl Type {
    /// Whether the elements are block-scaled.
    #[inline]
    pub fn is_block_scaled(self) -> bool {
        matches!(self.element(), Self::BlockScaled(..))
    }

    /// Returns the types of the values and of the scales of a block-scaled tensor.
    pub fn split_block_scaled(self) -> Option<[Self; 2]> {
        let Self::BlockScaled(value, _) = self.element() else { return None };
        let scales = self.shape().map_or(Self::unranked(Self::F8E8M0), |shape| {
            Self::tensor(&compute_scale_shape(shape), Self::F8E8M0)
        });
        Some([self.with_element(value.to_type()), scales])
    }

    /// The element type, without the scales if it is block-scaled.
    pub fn get_block_value_type(self) -> Self {
        match self.element() {
            Self::BlockScaled(value, _) => value.to_type(),
            element => element,
        }
    }

    /// The bits of each scale in the type of a block-scaled constant.
    pub fn get_block_scales(self) -> Option<&'static [u8]> {
        let Self::BlockScaled(_, scales) = self.element() else { return None };
        Some(scales?.get())
    }
}

/// Returns the shape of the scales for values of the shape `values`.
pub fn compute_scale_shape(values: &[i64]) -> Dims {
    let mut shape = Dims::from_slice(values);
    if let Some(last) = shape.last_mut().filter(|last| **last != DYNAMIC) {
        *last /= BLOCK_SIZE;
    }
    shape
}
