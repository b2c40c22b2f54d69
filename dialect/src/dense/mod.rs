//! The elements of constant tensors.
//!
//! Elements are read in the runtime's layout: little-endian, in row-major order, each in
//! [`Type::element_size`] bytes. `i1` is 0 or 1, and `i4` and `i48` are sign-extended.

mod buffer;
mod compare;
mod element;
mod error;
mod packed;
mod payload;
mod resource;
mod sub_byte;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use buffer::Buffer;
use element::{bits_to_int, checked_byte_size, load_bits, normalize_bits};
pub use error::DataError;
pub use payload::{HexSpan, Payload, RawSpan, SourceText};
pub use resource::{Blob, Resource};
pub use sub_byte::{pack_bits, unpack_bits};

use crate::{Dims, Type};

/// The elements of a constant tensor. Clones share the data, and a splat stores one element.
#[derive(Clone, Debug)]
pub struct DenseElements {
    ty: Type,
    data: Data,
}

/// Identifies the stored data of constants, for as long as one of them exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StorageId {
    address: usize,
    offset: usize,
}

#[derive(Clone, Debug)]
enum Data {
    /// The bit pattern of the repeated element.
    Splat(u64),
    /// In the runtime's layout, and not all equal.
    Elements(Payload),
    /// In MLIR's layout, with a byte for each `i1`.
    Resource(Arc<Resource>),
}

impl DenseElements {
    /// Creates a splat of the static type `ty` from the low bits of `bits`.
    pub fn splat(ty: Type, bits: u64) -> Self {
        Self { ty, data: Data::Splat(normalize_bits(ty, bits)) }
    }

    /// Creates a tensor from `buffer`, which is in the runtime layout.
    pub fn from_buffer(ty: Type, buffer: impl Into<Arc<Buffer>>) -> Result<Self, DataError> {
        Self::from_payload(ty, Payload::Bytes(buffer.into()))
    }

    /// Creates a tensor from the low bits of each of `elements`.
    pub fn from_bits(
        ty: Type,
        elements: impl ExactSizeIterator<Item = u64>,
    ) -> Result<Self, DataError> {
        let element_size = ty.element_size().ok_or(DataError::UnsupportedType(ty))?;
        let mut buffer = Buffer::zeroed(elements.len() * element_size);
        let has_padding_bits = ty.bit_width() != Some(8 * element_size as u32);
        for (element_bytes, bits) in buffer.chunks_exact_mut(element_size).zip(elements) {
            let bits = if has_padding_bits { normalize_bits(ty, bits) } else { bits };
            element_bytes.copy_from_slice(&bits.to_le_bytes()[..element_size]);
        }
        Self::from_buffer(ty, buffer)
    }

    /// A `tensor<Nx...>` of integers or indices.
    ///
    /// # Panics
    /// If `element` is not a number type of up to 64 bits.
    pub fn vector(values: &[i64], element: Type) -> Self {
        let ty = Type::tensor(&[values.len() as i64], element);
        Self::from_bits(ty, values.iter().map(|&value| value as u64))
            .expect("`element` is a number type")
    }

    /// Creates the tensor `dense_resource<...> : ty`.
    pub fn from_resource(ty: Type, resource: Arc<Resource>) -> Self {
        Self { ty, data: Data::Resource(resource) }
    }

    fn from_payload(ty: Type, payload: Payload) -> Result<Self, DataError> {
        let (expected, actual) = (checked_byte_size(ty)?, payload.size());
        if expected != actual {
            return Err(DataError::WrongSize { expected, actual });
        }
        let data = match compare::find_splat(&payload, ty.element_size().unwrap_or(1))? {
            Some(bits) => Data::Splat(bits),
            None => Data::Elements(payload),
        };
        Ok(Self { ty, data })
    }

    /// Reinterprets the elements as `ty`, which must have the same element count and size.
    #[must_use]
    pub fn with_type(&self, ty: Type) -> Self {
        debug_assert!(self.splat_bits().is_some() || ty.byte_size() == self.ty.byte_size());
        Self { ty, data: self.data.clone() }
    }

    /// The tensor type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The number of elements.
    pub fn element_count(&self) -> usize {
        self.ty.element_count().unwrap_or(usize::MAX)
    }

    /// The bit pattern of a splat's element. A resource is never a splat.
    pub fn splat_bits(&self) -> Option<u64> {
        if let Data::Splat(bits) = self.data { Some(bits) } else { None }
    }

    /// The value of an integer splat.
    pub fn splat_int(&self) -> Option<i64> {
        bits_to_int(self.ty, self.uniform_bits()?)
    }

    /// The value of a float splat.
    pub fn splat_float(&self) -> Option<f64> {
        let Type::Float(float) = self.ty.element() else { return None };
        Some(float.to_f64(self.uniform_bits()?))
    }

    /// As [`DenseElements::splat_bits`], but a resource of one element counts too.
    pub fn uniform_bits(&self) -> Option<u64> {
        match &self.data {
            Data::Splat(bits) => Some(*bits),
            Data::Resource(_) if self.element_count() == 1 => Some(load_bits(&self.load().ok()?)),
            _ => None,
        }
    }

    /// The resource that holds the elements.
    pub fn resource(&self) -> Option<&Arc<Resource>> {
        if let Data::Resource(resource) = &self.data { Some(resource) } else { None }
    }

    /// The data in the runtime layout, unless this is a splat or a resource. [`Payload::Hex`]
    /// occurs only if MLIR's packed layout is the same.
    pub fn payload(&self) -> Option<&Payload> {
        if let Data::Elements(payload) = &self.data { Some(payload) } else { None }
    }

    /// Returns the id of the data, which clones and reshaped forms share. A splat has none.
    pub fn get_storage_id(&self) -> Option<StorageId> {
        let (address, offset) = match &self.data {
            Data::Splat(_) => return None,
            Data::Resource(resource) => (Arc::as_ptr(resource).addr(), 0),
            Data::Elements(Payload::Bytes(buffer)) => (Arc::as_ptr(buffer).addr(), 0),
            Data::Elements(
                Payload::Hex(HexSpan { source, range }) | Payload::Raw(RawSpan { source, range }),
            ) => (Arc::as_ptr(source).addr(), range.start),
        };
        Some(StorageId { address, offset })
    }

    /// Returns false for a resource whose data is elided.
    pub fn is_available(&self) -> bool {
        self.resource().is_none_or(|resource| resource.blob.get().is_some())
    }

    /// Fills `out` with whole elements, starting at the element index `first`. Nothing is cached.
    pub fn read(&self, first: usize, out: &mut [u8]) -> Result<(), DataError> {
        let element_size = self.ty.element_size().ok_or(DataError::UnsupportedType(self.ty))?;
        match &self.data {
            Data::Splat(bits) => {
                let pattern: [u8; 8] =
                    std::array::from_fn(|i| bits.to_le_bytes()[i % element_size]);
                let (words, rest) = out.as_chunks_mut();
                words.fill(pattern);
                rest.copy_from_slice(&pattern[..rest.len()]);
                Ok(())
            }
            Data::Elements(payload) => payload.read(first * element_size, out),
            Data::Resource(resource) => resource::read_resource(self.ty, resource, first, out),
        }
    }

    /// Loads all elements into memory. A splat is expanded, and hex digits are decoded on each
    /// call.
    pub fn load(&self) -> Result<Arc<Buffer>, DataError> {
        match &self.data {
            Data::Elements(payload) => return payload.load(),
            Data::Resource(resource) => _ = resource::get_checked_payload(self.ty, resource)?,
            Data::Splat(_) => {}
        }
        let mut buffer = Buffer::zeroed(checked_byte_size(self.ty)?);
        self.read(0, &mut buffer)?;
        Ok(Arc::new(buffer))
    }

    /// Iterates over the bit pattern of each element.
    pub fn bits(&self) -> Result<impl ExactSizeIterator<Item = u64> + use<>, DataError> {
        let element_size = self.ty.element_size().ok_or(DataError::UnsupportedType(self.ty))?;
        checked_byte_size(self.ty)?;
        let splat = self.splat_bits();
        let buffer = if splat.is_some() { None } else { Some(self.load()?) };
        Ok((0..self.element_count()).map(move |i| match &buffer {
            Some(buffer) => load_bits(&buffer[i * element_size..][..element_size]),
            None => splat.unwrap_or_default(),
        }))
    }

    /// The elements of an integer or index tensor.
    pub fn to_ints(&self) -> Option<Dims> {
        // Fast path: shapes are read often, and are already stored as `i64`.
        if let (Some(Payload::Bytes(bytes)), Type::Index) = (self.payload(), self.ty.element()) {
            return Some(Dims::from_slice(bytes.items()));
        }
        self.bits().ok()?.map(|bits| bits_to_int(self.ty, bits)).collect()
    }

    /// The exact elements of a float tensor.
    pub fn to_floats(&self) -> Option<Vec<f64>> {
        let Type::Float(float) = self.ty.element() else { return None };
        Some(self.bits().ok()?.map(|bits| float.to_f64(bits)).collect())
    }
}

/// As in MLIR, a resource equals only itself.
impl PartialEq for DenseElements {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty
            && match (&self.data, &other.data) {
                (Data::Splat(a), Data::Splat(b)) => a == b,
                (Data::Elements(a), Data::Elements(b)) => compare::payloads_are_equal(a, b),
                (Data::Resource(a), Data::Resource(b)) => Arc::ptr_eq(a, b),
                _ => false,
            }
    }
}

impl Eq for DenseElements {}

impl Hash for DenseElements {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ty.hash(state);
        match &self.data {
            Data::Splat(bits) => bits.hash(state),
            Data::Resource(resource) => resource.name.hash(state),
            // The first chunk is enough to distinguish weights.
            Data::Elements(payload) => {
                _ = compare::all_chunks(payload, |_, chunk| {
                    state.write(chunk);
                    false
                });
            }
        }
    }
}
