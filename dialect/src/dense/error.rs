//! Errors in creating or reading a constant.

use std::fmt;

use crate::Type;
use crate::limits::MAX_CONSTANT_BYTES;

/// An error in the data of a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataError {
    /// The type is not a static tensor of numbers of up to 64 bits.
    UnsupportedType(Type),
    /// The elements would take more than [`MAX_CONSTANT_BYTES`].
    TooLarge(Type),
    /// The data does not have the size that the type needs.
    WrongSize {
        /// The byte count that the type requires.
        expected: usize,
        /// The byte count of the data.
        actual: usize,
    },
    /// A hex string is not a sequence of pairs of hex digits.
    NotHex,
    /// The file has no data for the resource of this name.
    Elided(String),
    /// Reading the data from the source file failed, for this reason.
    Unreadable(String),
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsupportedType(ty) => {
                write!(f, "a constant needs a static shape and numbers of up to 64 bits, not {ty}")
            }
            Self::TooLarge(ty) => {
                write!(f, "a constant {ty} is over the limit of {MAX_CONSTANT_BYTES} bytes")
            }
            Self::WrongSize { expected, actual } => {
                write!(f, "the constant has {actual} bytes of data, but its type needs {expected}")
            }
            Self::Unreadable(reason) => {
                write!(f, "cannot read a constant from the model file: {reason}")
            }
            Self::NotHex => f.write_str("the constant's data is not pairs of hex digits"),
            Self::Elided(name) => write!(f, "the file has no data for the resource '{name}'"),
        }
    }
}

impl std::error::Error for DataError {}
