//! Subvectors: the leading lanes of a vector, as many as let 16 values stay in registers.
//!
//! A lanewise kernel with many live values runs once for each subvector of a vector. It still computes on
//! whole vectors, but loads zeros into the other lanes and never stores them, so the optimizer removes
//! their instructions.

use crate::simd::hints::{opaque, unroll};
use crate::simd::vector::{VECTOR_BYTES, Vector};
use core::mem::MaybeUninit;

/// The size of a subvector: 64 bytes with AVX-512, 32 with AVX2 and NEON, and otherwise 16.
pub(crate) const fn subvector_bytes<V: Vector>() -> usize {
    if V::REGISTER_COUNT >= 16 { VECTOR_BYTES } else { VECTOR_BYTES * V::REGISTER_COUNT / 16 }
}

/// Calls `body` with the byte offset of each subvector of a vector.
#[inline(always)]
pub(crate) fn for_each_subvector<V: Vector>(mut body: impl FnMut(usize)) {
    let size = const { subvector_bytes::<V>() };
    unroll!(index < VECTOR_BYTES / subvector_bytes::<V>(), { body(index * size) });
}

/// # Safety
///
/// `source` must be valid for reads of a subvector.
#[inline(always)]
pub(crate) unsafe fn load_subvector<V: Vector>(source: *const u8) -> V {
    let mut vector = V::splat_i32(0);
    // SAFETY: a subvector fits in `vector`, which has no invalid bit pattern.
    unsafe {
        source.copy_to_nonoverlapping((&raw mut vector).cast(), const { subvector_bytes::<V>() })
    };
    vector
}

/// # Safety
///
/// `destination` must be valid for writes of a subvector.
#[inline(always)]
pub(crate) unsafe fn store_subvector<V: Vector>(vector: V, destination: *mut u8) {
    // SAFETY: a subvector is a prefix of `vector`.
    unsafe {
        destination
            .copy_from_nonoverlapping((&raw const vector).cast(), const { subvector_bytes::<V>() })
    }
}

/// Stores up to `byte_count` bytes of each of the first `count` subvectors, `stride` bytes apart.
///
/// # Safety
///
/// `byte_count` must be nonzero, and those bytes of a subvector must be writable at each address.
#[inline(always)]
pub(crate) unsafe fn store_subvectors<V: Vector, const N: usize>(
    vectors: [V; N],
    count: usize,
    destination: *mut u8,
    stride: usize,
    byte_count: usize,
) {
    // SAFETY: each store writes the bytes that the contract names, and each load from `buffer` reads the
    // subvector that was stored there.
    unsafe {
        if byte_count >= const { subvector_bytes::<V>() } {
            return unroll!(index < N, {
                if index < count {
                    store_subvector(vectors[index], destination.add(index * stride))
                }
            });
        }
        let mut buffer = MaybeUninit::<[V; N]>::uninit();
        let buffer = buffer.as_mut_ptr().cast::<V>();
        unroll!(index < N, { store_subvector(vectors[index], buffer.add(index).cast()) });
        // The barriers keep this rare path's address arithmetic out of the caller's loops.
        let (destination, mut index) = (destination.map_addr(opaque), 0);
        while opaque(index) < count.min(N) {
            let vector = load_subvector::<V>(buffer.add(index).cast());
            vector.store_partial::<VECTOR_BYTES>(
                destination.add(index * stride),
                0,
                opaque(byte_count),
            );
            index += 1;
        }
    }
}
