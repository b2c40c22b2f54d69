//! Tensors that a kernel borrows.

use crate::types::element::ElementType;

/// The maximum rank of a tensor.
pub const MAX_RANK: usize = 32;

/// An operand: dense, in row-major order, with no alignment required.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The type of the elements.
    pub element: ElementType,
    /// The size of each dimension.
    pub shape: &'a [usize],
    /// Exactly the bytes of the elements.
    pub bytes: &'a [u8],
}

/// A result, with the layout of a [`View`]. Kernels ignore its previous contents.
#[derive(Debug)]
pub struct ViewMut<'a> {
    /// The type of the elements.
    pub element: ElementType,
    /// The size of each dimension.
    pub shape: &'a [usize],
    /// Exactly the bytes of the elements.
    pub bytes: &'a mut [u8],
}

impl View<'_> {
    /// The number of elements.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    /// The same bits, as unsigned integers if `unsigned` is set.
    pub fn unsigned_if(self, unsigned: bool) -> Self {
        if unsigned { Self { element: self.element.unsigned(), ..self } } else { self }
    }
}

impl ViewMut<'_> {
    /// Reborrows the tensor immutably.
    pub fn view(&self) -> View<'_> {
        View { element: self.element, shape: self.shape, bytes: self.bytes }
    }
}
