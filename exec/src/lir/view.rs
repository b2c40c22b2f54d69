//! Strided views of virtual buffers.

use crate::analysis::layout::Layout;

/// The index of a buffer in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BufferId(pub usize);

/// How `i8` elements are stored. Views of other types are always `Signed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Int8Encoding {
    /// Two's complement.
    Signed,
    /// The `u8` value `x + 128`, which the u8-by-s8 dot product takes.
    OffsetU8,
}

impl Int8Encoding {
    /// The mask whose XOR converts a byte between this encoding and `Signed`.
    pub fn sign_mask(self) -> u8 {
        match self {
            Self::Signed => 0,
            Self::OffsetU8 => 0x80,
        }
    }
}

/// A tensor in a buffer.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub buffer: BufferId,
    pub layout: Layout,
    pub encoding: Int8Encoding,
}

impl View {
    pub fn new(buffer: BufferId, layout: Layout) -> Self {
        Self { buffer, layout, encoding: Int8Encoding::Signed }
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { layout, ..*self }
    }

    pub fn transpose(&self, axes: &[usize]) -> Self {
        self.with_layout(self.layout.transpose(axes))
    }

    pub fn broadcast(&self, shape: &[usize]) -> Self {
        self.with_layout(self.layout.broadcast(shape))
    }

    /// Returns true if both views have each element at the same address, in the same encoding.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        (self.buffer, self.encoding) == (other.buffer, other.encoding)
            && self.layout.is_equivalent(&other.layout)
    }
}

/// Returns the stored form of the element with these `bits`, repeated to four bytes.
pub(crate) fn make_fill_pattern(bits: u64, element_size: usize, encoding: Int8Encoding) -> u32 {
    let bytes = (bits ^ u64::from(encoding.sign_mask())).to_le_bytes();
    u32::from_le_bytes(std::array::from_fn(|index| bytes[index % element_size]))
}

/// Returns true if `operands` and `output` have the shapes of a batch of matrix products.
pub(super) fn has_product_shapes([left, right]: &[View; 2], output: &View) -> bool {
    let [matrix_count, row_count, column_count] = output.layout.leading_shape();
    let depth = left.layout.row_length();
    left.layout.shape == [matrix_count, row_count, depth]
        && right.layout.shape == [matrix_count, depth, column_count]
}
