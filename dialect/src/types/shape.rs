//! Queries, compares and combines the shapes of tensor types.

use super::dims::{DYNAMIC, Dims, shapes_are_compatible};
use super::{TensorType, Type};

impl Type {
    /// The sizes of a ranked tensor.
    #[inline]
    pub fn shape(self) -> Option<&'static [i64]> {
        self.as_tensor()?.shape.as_deref()
    }

    /// The rank of a ranked tensor.
    #[inline]
    pub fn rank(self) -> Option<usize> {
        self.shape().map(<[i64]>::len)
    }

    /// The size along `axis`; [`DYNAMIC`] if that is unknown, or there is no such axis.
    #[inline]
    pub fn dim(self, axis: usize) -> i64 {
        self.shape().and_then(|shape| shape.get(axis).copied()).unwrap_or(DYNAMIC)
    }

    /// The sizes of a tensor that has no `?`.
    #[inline]
    pub fn static_shape(self) -> Option<&'static [i64]> {
        self.shape().filter(|shape| !shape.contains(&DYNAMIC))
    }

    /// Whether this is a ranked tensor with no `?`.
    pub fn is_static(self) -> bool {
        self.static_shape().is_some()
    }

    /// The number of elements of a static tensor, unless it overflows.
    pub fn element_count(self) -> Option<usize> {
        self.shape()?
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(usize::try_from(size).ok()?))
    }

    /// The byte size of a static tensor, unless it overflows.
    pub fn byte_size(self) -> Option<usize> {
        self.element_count()?.checked_mul(self.element_size()?)
    }

    /// Returns the tensor type with the same element type and encoding, and the shape `shape`.
    pub fn with_shape(self, shape: &[i64]) -> Self {
        if self.shape() == Some(shape) {
            return self;
        }
        let encoding = self.as_tensor().and_then(|tensor| tensor.encoding.clone());
        TensorType { shape: Some(Dims::from_slice(shape)), element: self.element(), encoding }
            .into()
    }

    /// Returns this type with its dynamic sizes filled in from `shape`, or `None` if they conflict.
    pub fn refine_shape(self, shape: &[i64]) -> Option<Self> {
        let Some(known) = self.shape() else { return Some(self.with_shape(shape)) };
        if known == shape {
            return Some(self);
        }
        let sizes = known.iter().zip(shape).map(|(&a, &b)| if a == DYNAMIC { b } else { a });
        shapes_are_compatible(known, shape).then(|| self.with_shape(&sizes.collect::<Dims>()))
    }

    /// Returns the most precise type that covers both this shape and that of `other`.
    pub fn join_shape(self, other: Type) -> Self {
        match self.shape().zip(other.shape()) {
            Some((left, right)) if left.len() == right.len() => {
                let sizes = left.iter().zip(right).map(|(&a, &b)| if a == b { a } else { DYNAMIC });
                self.with_shape(&sizes.collect::<Dims>())
            }
            _ => Self::unranked(self.element()),
        }
    }

    /// Returns true if the element types are equal and the shapes are compatible.
    pub fn is_compatible(self, other: Type) -> bool {
        self.element() == other.element() && self.shape_is_compatible(other)
    }

    /// Returns true if the shapes are equal wherever both are static, or if neither type is a
    /// tensor.
    pub fn shape_is_compatible(self, other: Type) -> bool {
        match (self.shape(), other.shape()) {
            (Some(left), Some(right)) => shapes_are_compatible(left, right),
            _ => self.is_tensor() == other.is_tensor(),
        }
    }
}
