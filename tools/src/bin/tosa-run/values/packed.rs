//! Floats of 4 and 6 bits in `.npy` files. Arm's tools store them as `u1`, packed along the last axis.

use tosa_dialect::{BLOCK_SIZE, pack_bits, unpack_bits};
use tosa_exec::{Tensor, TensorSpec};
use tosa_runtime::types::{ElementType, View};

use crate::error::ValueError;

/// Returns the type of the elements of `element` that the `u1` array `stored` holds, if that type is packed.
pub fn find_unpacked_spec(stored: &TensorSpec, element: ElementType) -> Option<TensorSpec> {
    let mut shape = stored.shape.clone();
    let (size, bits) = (shape.last_mut()?, element.bits() as usize);
    let bit_count = size.checked_mul(8).filter(|count| count.is_multiple_of(bits))?;
    *size = bit_count / bits;
    (stored.element == ElementType::U8 && is_packed(element))
        .then_some(TensorSpec { element, shape })
}

/// Unpacks `stored`, for which [`find_unpacked_spec`] gave `spec`.
pub fn unpack_tensor(stored: &Tensor, spec: TensorSpec) -> Result<Tensor, ValueError> {
    let mut tensor = Tensor::zeroed(spec)?;
    unpack_bits(stored.bytes(), tensor.element().bits(), tensor.bytes_mut());
    Ok(tensor)
}

/// Returns the shape and the bytes of `tensor` as packed `u1`, if its rows are whole blocks of a packed type.
pub fn pack_tensor(tensor: View<'_>) -> Option<(Vec<usize>, Vec<u8>)> {
    let (mut shape, bits) = (tensor.shape.to_vec(), tensor.element.bits());
    let size = shape.last_mut().filter(|size| size.is_multiple_of(BLOCK_SIZE as usize))?;
    *size = *size / 8 * bits as usize;
    is_packed(tensor.element).then(|| (shape, pack_bits(tensor.bytes, bits)))
}

fn is_packed(element: ElementType) -> bool {
    element.is_float() && element.bits() < 8
}
