//! Permutations as in `tosa.transpose`: axis `i` of the result is axis `perms[i]` of the input.

use tosa_dialect::{DYNAMIC, Dims, Type};

pub(crate) fn is_identity(perms: &[i64]) -> bool {
    perms.iter().copied().eq(0..perms.len() as i64)
}

/// Reorders `items` by `perms`. If `items` is a permutation, the result is their composition.
pub(crate) fn permute(items: &[i64], perms: &[i64]) -> Dims {
    perms.iter().map(|&axis| items[axis as usize]).collect()
}

pub(crate) fn permute_type(ty: Type, perms: &[i64]) -> Type {
    ty.with_shape(&perms.iter().map(|&axis| ty.dim(axis as usize)).collect::<Dims>())
}

pub(crate) fn inverse(perms: &[i64]) -> Dims {
    let mut inverse = Dims::from_slice(perms);
    for (position, &axis) in perms.iter().enumerate() {
        inverse[axis as usize] = position as i64;
    }
    inverse
}

pub(crate) fn count_dynamic_dims(shape: &[i64]) -> usize {
    shape.iter().filter(|&&size| size == DYNAMIC).count()
}

/// Returns true if only axes of size 1 move, so that the memory order of the elements is unchanged.
pub(crate) fn keeps_order(shape: &[i64], perms: &[i64]) -> bool {
    perms.iter().filter(|&&axis| shape[axis as usize] != 1).is_sorted()
}

/// Returns true if the transpose is equivalent to a reshape with a constant shape.
pub(crate) fn is_reshape(shape: &[i64], perms: &[i64]) -> bool {
    count_dynamic_dims(shape) < 2 && keeps_order(shape, perms)
}
