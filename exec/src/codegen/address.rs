//! Converts views to the addresses that kernels hold.

use crate::lir::view::{BufferId, View};
use std::array::from_fn;
use tosa_runtime::step::{BufferRef, StridedRef};

/// Resolves the buffers of views.
#[derive(Clone, Copy)]
pub(super) struct AddressResolver<'a>(pub &'a dyn Fn(BufferId) -> BufferRef);

impl AddressResolver<'_> {
    /// The start of `view`, which is the start of its buffer.
    pub fn resolve_buffer(self, view: &View) -> BufferRef {
        assert_eq!(view.layout.offset, 0, "the kernel takes no offset for this operand");
        self.0(view.buffer)
    }

    /// The start of `view`, with the strides of its first `N` axes.
    pub fn resolve_view<const N: usize>(self, view: &View) -> StridedRef<N> {
        self.resolve_at(view, 0, from_fn(|axis| view.layout.strides[axis]))
    }

    /// The byte `offset` of `view`, with these `strides`.
    pub fn resolve_at<const N: usize>(
        self,
        view: &View,
        offset: usize,
        strides: [usize; N],
    ) -> StridedRef<N> {
        StridedRef { buffer: self.0(view.buffer), offset: view.layout.offset + offset, strides }
    }
}
