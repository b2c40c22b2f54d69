//! Lists of dimension sizes.

use smallvec::SmallVec;

/// The size of a dimension that is written `?`.
pub const DYNAMIC: i64 = -1;

/// A list of sizes, stored inline up to rank 6.
pub type Dims = SmallVec<[i64; 6]>;

/// Whether two sizes may be equal.
#[inline]
pub(crate) fn sizes_are_compatible(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// Whether two shapes may be equal.
pub(crate) fn shapes_are_compatible(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| sizes_are_compatible(a, b))
}
