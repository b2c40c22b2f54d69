//! Expands a sparse constant.
//!
//! The stored elements are the leaves of a tree with one level for each axis, and then one for each
//! axis of a block. A level is either dense, or lists the indices that are present (CSR).

use tosa_dialect::{Buffer, Type};
use tosa_flatbuffer::{Field, Result, Table};

use super::schema::{dimension, sparsity, tensor};
use super::tensor::Tensor;

/// Returns the dense data of `tensor`, which has the type `ty` and the elements `stored`.
pub(super) fn densify(tensor: &Tensor<'_>, ty: Type, stored: &[u8]) -> Result<Buffer> {
    let (table, file) = (tensor.table.read_table(tensor::SPARSITY)?, tensor.table.file);
    let create_error = || {
        let name = tensor.name;
        file.malformed_file_error(format_args!("the sparsity of '{name}' contradicts its shape"))
    };
    let (order, levels) =
        (table.read_ints(sparsity::TRAVERSAL_ORDER)?, table.read_tables(sparsity::DIMENSIONS)?);
    let byte_count = ty.byte_size().ok_or_else(create_error)?;
    file.charge(byte_count)?;

    // The size and the stride of each axis, and then of each block axis.
    let (mut axes, mut stride) = (Vec::new(), 1);
    for &size in tensor.shape.iter().rev() {
        axes.insert(0, (size as usize, stride));
        stride *= size as usize;
    }
    for axis in table.read_ints(sparsity::BLOCK_MAP)? {
        file.charge(order.len())?;
        let level = order.iter().position(|&other| other == axes.len() as i64);
        let level = level.and_then(|index| levels.get(index)).ok_or_else(create_error)?;
        let block_size = level.read_u32(dimension::DENSE_SIZE)? as usize;
        let outer = axes.get_mut(axis as usize).filter(|outer| (1..=outer.0).contains(&block_size));
        let outer = outer.ok_or_else(create_error)?;
        let inner = (block_size, outer.1);
        *outer = (outer.0 / block_size, outer.1 * block_size);
        axes.push(inner);
    }

    // The dense offset of each node of the current level.
    let mut offsets = vec![0];
    for (&axis, &level) in order.iter().zip(&levels) {
        let &(size, stride) = axes.get(axis as usize).ok_or_else(create_error)?;
        let is_sparse = level.read_bool(dimension::IS_SPARSE)?;
        let segments = read_index_vector(level, dimension::SEGMENTS_TAG)?;
        let indices = read_index_vector(level, dimension::INDICES_TAG)?;
        for (node, offset) in std::mem::take(&mut offsets).into_iter().enumerate() {
            if is_sparse {
                let bounds = segments.get(node..node + 2).ok_or_else(create_error)?;
                let present = indices.get(bounds[0]..bounds[1]).ok_or_else(create_error)?;
                file.charge(8 * present.len())?;
                offsets.extend(present.iter().map(|index| offset + (*index).min(size) * stride));
            } else {
                file.charge(8 * size)?;
                offsets.extend((0..size).map(|index| offset + index * stride));
            }
        }
    }

    let (mut dense, size) = (Buffer::zeroed(byte_count), ty.element_size().unwrap_or(1));
    let stored = stored.get(..offsets.len() * size).ok_or_else(create_error)?;
    for (offset, element) in offsets.into_iter().zip(stored.chunks_exact(size)) {
        let target = dense.get_mut(offset * size..(offset + 1) * size);
        target.ok_or_else(create_error)?.copy_from_slice(element);
    }
    Ok(dense)
}

/// Reads the union of a vector of `i32`, `u16` or `u8` whose tag is the field `tag`.
fn read_index_vector(level: Table<'_>, tag: Field) -> Result<Vec<usize>> {
    let size = match level.read_u8(tag)? {
        1 => 4,
        2 => 2,
        _ => 1,
    };
    let bytes = level.file.read_bytes(level.read_table(tag + 1)?.find_vector(0, size)?)?;
    let decode = |item: &[u8]| item.iter().rev().fold(0, |high, &low| high << 8 | usize::from(low));
    Ok(bytes.chunks_exact(size).map(decode).collect())
}
