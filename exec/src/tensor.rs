//! Tensors that own their elements.

use crate::element::{TensorElement, is_accessible_as};
use crate::error::{Error, ErrorKind};
use crate::spec::TensorSpec;
use std::fmt;
use tosa_runtime::types::{ElementType, View, ViewMut};

/// A dense tensor in row-major order.
#[derive(Clone, PartialEq, Eq)]
pub struct Tensor {
    spec: TensorSpec,
    /// `u64` aligns the bytes for every element type.
    storage: Vec<u64>,
}

impl Tensor {
    /// Copies `values` into a new tensor. Fails unless their number is the product of `shape`.
    pub fn new<T: TensorElement>(shape: &[usize], values: &[T]) -> Result<Self, Error> {
        Self::from_view(View { element: T::ELEMENT, shape, bytes: T::to_bytes(values) })
    }

    /// Copies little-endian elements into a new tensor. Fails unless `bytes` has the size of `spec`.
    pub fn from_bytes(spec: TensorSpec, bytes: &[u8]) -> Result<Self, Error> {
        check_length(&spec, bytes)?;
        let mut tensor = Self::zeroed(spec)?;
        tensor.bytes_mut().copy_from_slice(bytes);
        Ok(tensor)
    }

    /// Copies `view` into a new tensor.
    pub fn from_view(view: View<'_>) -> Result<Self, Error> {
        Self::from_bytes(view.into(), view.bytes)
    }

    /// Creates a tensor of zeros. Fails if the allocation does.
    pub fn zeroed(spec: TensorSpec) -> Result<Self, Error> {
        let bytes = spec.bytes();
        let storage = bytemuck::try_zeroed_vec(bytes.div_ceil(size_of::<u64>()));
        Ok(Self { spec, storage: storage.map_err(|()| ErrorKind::OutOfMemory { bytes })? })
    }

    /// The element type and shape.
    pub fn spec(&self) -> &TensorSpec {
        &self.spec
    }

    /// The type of the elements.
    pub fn element(&self) -> ElementType {
        self.spec.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.spec.shape
    }

    /// The elements, or `None` if `T` is not their [type](TensorElement). For `bool`, also `None`
    /// if a byte other than 0 or 1 was stored.
    pub fn values<T: TensorElement>(&self) -> Option<&[T]> {
        T::cast_view(self.view())
    }

    /// The elements, or `None` if `T` is not their [type](TensorElement).
    pub fn values_mut<T: TensorElement>(&mut self) -> Option<&mut [T]> {
        is_accessible_as::<T>(self.element()).then(|| T::from_bytes_mut(self.bytes_mut()))?
    }

    /// The little-endian bytes of the elements.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.storage)[..self.spec.bytes()]
    }

    /// The little-endian bytes of the elements.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.view_mut().bytes
    }

    /// Borrows the tensor.
    pub fn view(&self) -> View<'_> {
        View { element: self.element(), shape: self.shape(), bytes: self.bytes() }
    }

    /// Borrows the tensor mutably.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let bytes = &mut bytemuck::cast_slice_mut(&mut self.storage)[..self.spec.bytes()];
        ViewMut { element: self.spec.element, shape: &self.spec.shape, bytes }
    }
}

/// Fails unless `bytes` has the size of `spec`.
pub(crate) fn check_length(spec: &TensorSpec, bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() == spec.bytes() {
        return Ok(());
    }
    let actual = bytes.len() / spec.element.size();
    Err(ErrorKind::TensorLength { spec: spec.clone(), actual }.into())
}

impl fmt::Debug for Tensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = &self.bytes()[..self.spec.bytes().min(64)];
        write!(formatter, "Tensor({}, starting with {prefix:02x?})", self.spec)
    }
}
