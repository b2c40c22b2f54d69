//! The enumerations that ops take as attributes.

/// How a scaled integer is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RoundingMode {
    /// Round to nearest, with ties toward +∞.
    SingleRound,
    /// Any rounding within the specification's bound; here, the same as `SingleRound`.
    InexactRound,
    /// Once at bit 31, and once more at the shift.
    DoubleRound,
}

impl_to_rust! { @keep_debug enum RoundingMode { SingleRound, InexactRound, DoubleRound } }

/// How a minimum or maximum treats NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanMode {
    /// The result is NaN if any operand is.
    Propagate,
    /// The result is NaN only if all operands are.
    Ignore,
}

impl_to_rust! { @keep_debug enum NanMode { Propagate, Ignore } }

/// How `resize` samples its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResizeMode {
    /// The nearest pixel.
    NearestNeighbor,
    /// Linear interpolation of the four nearest pixels.
    Bilinear,
}

impl_to_rust! { @keep_debug enum ResizeMode { NearestNeighbor, Bilinear } }
