//! The data that `dense_resource<name>` refers to.

use std::sync::{Arc, OnceLock};

use super::element::{checked_byte_size, get_packed_layout, load_bits, normalize_bits};
use super::{DataError, Payload};
use crate::Type;

/// The data of a resource.
#[derive(Clone, Debug)]
pub struct Blob {
    /// The declared alignment, from the first four bytes of the hex string.
    pub alignment: u32,
    /// The bytes after those four.
    pub payload: Payload,
}

/// What `dense_resource<name>` refers to.
#[derive(Debug)]
pub struct Resource {
    /// The key under `dialect_resources`.
    pub name: String,
    /// The data. It is set after the ops that refer to it are parsed, and never if it is elided.
    pub blob: OnceLock<Blob>,
}

impl Resource {
    /// A resource whose data has not been read yet.
    pub fn new(name: &str) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), blob: OnceLock::new() })
    }
}

/// Returns the data of `resource`, if it is present and has the size of `ty`.
pub(super) fn get_checked_payload(ty: Type, resource: &Resource) -> Result<&Payload, DataError> {
    let blob = resource.blob.get().ok_or_else(|| DataError::Elided(resource.name.clone()))?;
    checked_byte_size(ty)?;
    let expected = ty.element_count().unwrap_or_default() * get_packed_layout(ty)?.0;
    match blob.payload.size() {
        actual if actual == expected => Ok(&blob.payload),
        actual => Err(DataError::WrongSize { expected, actual }),
    }
}

/// Fills `out` with the elements of `resource` from index `first` on, in the runtime layout.
pub(super) fn read_resource(
    ty: Type,
    resource: &Resource,
    first: usize,
    out: &mut [u8],
) -> Result<(), DataError> {
    let payload = get_checked_payload(ty, resource)?;
    let (packed_size, same_layout) = get_packed_layout(ty)?;
    if same_layout {
        return payload.read(first * packed_size, out);
    }
    let element_size = packed_size.next_power_of_two();
    let mut packed = vec![0; out.len() / element_size * packed_size];
    payload.read(first * packed_size, &mut packed)?;
    for (element_bytes, packed) in
        out.chunks_exact_mut(element_size).zip(packed.chunks_exact(packed_size))
    {
        element_bytes
            .copy_from_slice(&normalize_bits(ty, load_bits(packed)).to_le_bytes()[..element_size]);
    }
    Ok(())
}
