//! Strided addresses and multi-dimensional indices.

use crate::step::context::{BufferRef, Context};

/// The address of a tensor with `N` strided dimensions.
#[derive(Clone, Copy)]
pub struct StridedRef<const N: usize> {
    /// The buffer that holds the tensor.
    pub buffer: BufferRef,
    /// The byte offset of the first element in `buffer`.
    pub offset: usize,
    /// The byte stride of each dimension.
    pub strides: [usize; N],
}

impl_to_rust! { StridedRef<const N> { buffer, offset, strides } }

impl<const N: usize> StridedRef<N> {
    /// Returns the address of the first element.
    #[inline(always)]
    pub(crate) fn resolve(&self, context: &Context<'_>) -> *mut u8 {
        context.address::<u8>(self.buffer, self.offset).wrapping_add(self.offset)
    }

    /// Returns the subtensor whose first element is at `index`.
    #[inline(always)]
    pub(crate) fn slice_from(self, index: &[usize]) -> Self {
        Self { offset: self.offset + self.offset_of(index), ..self }
    }

    /// Returns the byte distance from the first element to `index`, whose omitted coordinates are 0.
    #[inline(always)]
    pub(crate) fn offset_of(&self, index: &[usize]) -> usize {
        index.iter().zip(&self.strides).map(|(index, stride)| index * stride).sum()
    }
}

/// Returns `length / chunk_length`, rounded up and at least 1. Small steps skip the division.
#[inline(always)]
pub(crate) fn count_chunks(length: usize, chunk_length: usize) -> usize {
    if length <= chunk_length { 1 } else { length.div_ceil(chunk_length) }
}

/// Converts a row-major `linear_index` to an index in `shape`.
#[inline(always)]
pub(crate) fn unravel_index<const N: usize>(
    mut linear_index: usize,
    shape: [usize; N],
) -> [usize; N] {
    let mut index = [0; N];
    for dimension in (0..N).rev() {
        // Small steps mostly exit here, without a division.
        if linear_index < shape[dimension] {
            index[dimension] = linear_index;
            break;
        }
        index[dimension] = linear_index % shape[dimension];
        linear_index /= shape[dimension];
    }
    index
}

/// Advances `index` to the next element of `shape` in row-major order.
#[inline(always)]
pub(crate) fn increment_index<const N: usize>(index: &mut [usize; N], shape: [usize; N]) {
    for dimension in (0..N).rev() {
        index[dimension] += 1;
        if index[dimension] < shape[dimension] {
            return;
        }
        index[dimension] = 0;
    }
}
