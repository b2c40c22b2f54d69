//! Bytes that are aligned for every element type.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use smallvec::SmallVec;

/// An 8-byte-aligned byte buffer, which kernels can read as any element type.
#[derive(Clone, Default)]
pub struct Buffer {
    words: SmallVec<[u64; 2]>,
    len: usize,
}

impl Buffer {
    /// `len` zero bytes.
    pub fn zeroed(len: usize) -> Self {
        Self { words: SmallVec::from_elem(0, len.div_ceil(8)), len }
    }

    /// A copy of the bytes of `items`.
    pub fn from_slice<T: Pod>(items: &[T]) -> Self {
        let mut buffer = Self::zeroed(size_of_val(items));
        buffer.copy_from_slice(bytemuck::cast_slice(items));
        buffer
    }

    /// The bytes as a slice of `T`, which has at most 8 bytes. A trailing partial `T` is omitted.
    pub fn items<T: Pod>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.words)[..self.len / size_of::<T>()]
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.items()
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes)", self.len)
    }
}
