//! Type constraints on operands and results.

use std::fmt;

use crate::{BlockValue, Signedness, Type};

/// The types that the verifier allows in a [`OperandDef`](super::OperandDef).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Every type.
    Any,
    /// A tensor with no dimension of size 0.
    Tensor(RankConstraint, ElementConstraint),
    /// Such a tensor, or a scalar of its element type.
    TensorOrElement(ElementConstraint),
    /// A `!tosa.shape`, optionally of a given length.
    Shape(Option<u32>),
}

/// The shapes that a tensor may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankConstraint {
    /// Any rank, known or not.
    Any,
    /// This rank, or an unknown one.
    Exactly(usize),
    /// Rank 1 or more, or an unknown one.
    Positive,
    /// Exactly rank 1; an unranked tensor is not allowed.
    Vector,
    /// The shape `[1]`, or an unknown rank.
    Single,
}

/// The elements that a tensor may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementConstraint {
    /// Integers, floats and quantized integers.
    Number,
    /// Integers and floats.
    Unquantized,
    /// Signless and unsigned integers.
    Int,
    /// Signless integers of these widths.
    Widths(&'static [u32]),
    /// Floats.
    Float,
    /// The data of a block-scaled tensor.
    BlockData,
    /// The scales of a block-scaled tensor.
    BlockScale,
    /// Block-scaled elements, which include their scales.
    BlockScaled,
}

impl Constraint {
    pub(super) const TENSOR: Self = Self::Tensor(RankConstraint::Any, ElementConstraint::Number);
    pub(super) const NON_SCALAR: Self =
        Self::Tensor(RankConstraint::Positive, ElementConstraint::Number);
    pub(super) const BOOLS: Self =
        Self::Tensor(RankConstraint::Any, ElementConstraint::Widths(&[1]));
    pub(super) const ZERO_POINT: Self =
        Self::Tensor(RankConstraint::Single, ElementConstraint::Unquantized);
    pub(super) const SHAPE: Self = Self::Shape(None);

    pub(super) const fn rank(rank: usize) -> Self {
        Self::Tensor(RankConstraint::Exactly(rank), ElementConstraint::Number)
    }
}

impl Constraint {
    /// Returns true if `ty` satisfies the constraint.
    #[inline]
    pub fn allows(self, ty: Type) -> bool {
        match (self, ty) {
            (Self::Any, _) => true,
            (Self::Shape(expected), Type::Shape(length)) => expected.is_none_or(|n| n == length),
            (Self::Shape(_), _) => false,
            (Self::Tensor(ranks, elements), Type::Tensor(tensor)) => {
                ranks.allows(tensor.shape.as_deref()) && elements.allows(tensor.element)
            }
            (Self::Tensor(..), _) => false,
            (Self::TensorOrElement(elements), Type::Tensor(_)) => {
                Self::Tensor(RankConstraint::Any, elements).allows(ty)
            }
            (Self::TensorOrElement(_), Type::Opaque(text)) => text.starts_with("vector<"),
            (Self::TensorOrElement(elements), _) => elements.allows(ty),
        }
    }
}

impl RankConstraint {
    #[inline]
    fn allows(self, shape: Option<&[i64]>) -> bool {
        let Some(shape) = shape else { return self != Self::Vector };
        match self {
            Self::Vector => shape.len() == 1,
            _ if shape.contains(&0) => false,
            Self::Any => true,
            Self::Exactly(rank) => shape.len() == rank,
            Self::Positive => !shape.is_empty(),
            Self::Single => shape == [1],
        }
    }
}

impl ElementConstraint {
    fn allows(self, element: Type) -> bool {
        match (self, element) {
            (Self::Number | Self::Unquantized | Self::Int, Type::Int(int)) => {
                int.signedness != Signedness::Signed
            }
            (Self::Widths(widths), _) => widths.iter().any(|&width| element == Type::int(width)),
            (Self::Number | Self::Unquantized | Self::Float, Type::Float(_)) => true,
            (Self::Number | Self::Unquantized | Self::Float, Type::Opaque(text))
                if ["f80", "f128"].contains(&text.as_str()) =>
            {
                true
            }
            (Self::Number, Type::Opaque(text)) => text.starts_with("!quant."),
            (Self::Number, Type::Quant(quant)) => matches!(quant.storage.width, 4 | 8 | 16 | 32),
            (Self::Number, Type::MxInt8) | (Self::BlockScale, Type::F8E8M0) => true,
            (Self::Number | Self::BlockScaled, Type::BlockScaled(..)) => true,
            (Self::BlockData, _) => BlockValue::from_type(element).is_some(),
            _ => false,
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(f, "any value"),
            Self::Tensor(RankConstraint::Any, elements) => write!(f, "a tensor of {elements}"),
            Self::Tensor(RankConstraint::Exactly(rank), elements) => {
                write!(f, "a rank-{rank} tensor of {elements}")
            }
            Self::Tensor(RankConstraint::Vector, elements) => {
                write!(f, "a rank-1 tensor of {elements}")
            }
            Self::Tensor(RankConstraint::Positive, elements) => {
                write!(f, "a tensor of {elements} with at least one axis")
            }
            Self::Tensor(RankConstraint::Single, elements) => {
                write!(f, "a tensor of {elements} with the shape [1]")
            }
            Self::TensorOrElement(elements) => write!(f, "a scalar or a tensor of {elements}"),
            Self::Shape(None) => write!(f, "a !tosa.shape"),
            Self::Shape(Some(length)) => write!(f, "a !tosa.shape<{length}>"),
        }
    }
}

impl fmt::Display for ElementConstraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "numbers",
            Self::Unquantized => "integers or floats",
            Self::Int => "integers",
            Self::Float => "floats",
            Self::BlockData => "block-scaled data",
            Self::BlockScale => "f8E8M0FNU",
            Self::BlockScaled => "!tosa.block_scaled",
            Self::Widths(widths) => {
                let names: Vec<_> = widths.iter().map(|width| format!("i{width}")).collect();
                return f.write_str(&names.join(" or "));
            }
        })
    }
}
