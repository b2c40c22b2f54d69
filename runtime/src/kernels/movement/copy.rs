//! Steps that copy contiguous chunks of bytes.

use crate::simd::opaque;
use crate::simd::vector::{VECTOR_BYTES, Vector, make_sign_mask};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{increment_index, unravel_index};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::to_rust::ToRust;
use crate::types::KernelFault;

/// The rank of a copy.
pub const COPY_RANK: usize = 6;

/// The approximate bytes that one task copies.
const TASK_BYTES: usize = 1 << 16;

/// Copies contiguous chunks from one strided tensor to another. It has no over-read.
#[derive(Clone)]
pub struct StridedCopy {
    /// The number of chunks along each dimension.
    pub shape: [usize; COPY_RANK],
    /// The size of a chunk.
    pub chunk_bytes: usize,
    /// The source chunks.
    pub input: StridedRef<COPY_RANK>,
    /// The destination chunks.
    pub output: StridedRef<COPY_RANK>,
    /// Whether bit 7 of each byte is inverted, which converts between `i8` and offset `u8`.
    pub flips_sign_bit: bool,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! { StridedCopy { shape, chunk_bytes, input, output, flips_sign_bit, is_parallel } }

impl Kernel for StridedCopy {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let chunk_count: usize = self.shape.iter().product();
        let chunks_per_task =
            if self.is_parallel { TASK_BYTES.div_ceil(self.chunk_bytes) } else { chunk_count };
        let (input, output) = (self.input.resolve(context), self.output.resolve(context));
        let job = StridedCopyJob { step: self, input, output, chunks_per_task };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe {
            run_tasks(context, &job, chunk_count.div_ceil(chunks_per_task), self.is_parallel)
        };
        Ok(())
    }
}

struct StridedCopyJob<'a> {
    step: &'a StridedCopy,
    input: *const u8,
    output: *mut u8,
    chunks_per_task: usize,
}

// SAFETY: each task writes its own chunks.
unsafe impl Job for StridedCopyJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let shape = self.step.shape;
        let first_chunk = task * self.chunks_per_task;
        let mut remaining = self.chunks_per_task.min(shape.iter().product::<usize>() - first_chunk);
        let (mut index, inner) = (unravel_index(first_chunk, shape), COPY_RANK - 1);
        while remaining > 0 {
            let chunk_count = remaining.min(shape[inner] - index[inner]);
            let line_count = match chunk_count == shape[inner] {
                true => (remaining / chunk_count).min(shape[inner - 1] - index[inner - 1]),
                false => 1,
            };
            // In a function of its own, each loop has all its strides in registers.
            V::with_target_features(
                #[inline(always)]
                // SAFETY: both counts are clipped to `shape`.
                || unsafe { self.copy_lines::<V>(&index, [line_count, chunk_count]) },
            );
            remaining -= line_count * chunk_count;
            (index[inner - 1], index[inner]) =
                (index[inner - 1] + line_count - 1, shape[inner] - 1);
            increment_index(&mut index, shape);
        }
    }
}

impl StridedCopyJob<'_> {
    /// Copies `counts` chunks along the last two dimensions, from `index` on.
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step, and the chunks must be within its `shape`.
    #[inline(always)]
    unsafe fn copy_lines<V: Vector>(&self, index: &[usize; COPY_RANK], counts: [usize; 2]) {
        let StridedCopy { chunk_bytes, input, output, flips_sign_bit, .. } = *self.step;
        let source = self.input.wrapping_add(input.offset_of(index));
        let destination = self.output.wrapping_add(output.offset_of(index));
        let locate = |line: usize, chunk: usize| {
            let compute_offset = |[.., line_stride, chunk_stride]: [usize; COPY_RANK]| {
                opaque(line * line_stride) + chunk * chunk_stride
            };
            (
                source.wrapping_add(compute_offset(input.strides)),
                destination.wrapping_add(compute_offset(output.strides)),
            )
        };
        let mask = make_sign_mask::<V>(flips_sign_bit);
        // SAFETY: `locate` returns the chunks of the contract.
        unsafe { copy_chunks(counts, chunk_bytes, mask, locate) }
    }
}

/// Copies contiguous chunks whose source offset is a sum of one table entry for each dimension. It has
/// no over-read.
#[derive(Clone)]
pub struct IndexedCopy {
    /// The number of chunks along each dimension.
    pub shape: [usize; COPY_RANK],
    /// The size of a chunk.
    pub chunk_bytes: usize,
    /// The base address of the offsets.
    pub input: StridedRef<0>,
    /// For each dimension in order, the `u32` byte offset of each of its indices.
    pub offsets: BufferRef,
    /// The destination chunks.
    pub output: StridedRef<COPY_RANK>,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! { IndexedCopy { shape, chunk_bytes, input, offsets, output, is_parallel } }

impl Kernel for IndexedCopy {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let offsets = context.address::<u32>(self.offsets, self.shape.iter().sum());
        let (input, output) = (self.input.resolve(context), self.output.resolve(context));
        let job = IndexedCopyJob { step: self, input, offsets, output };
        let task_count = self.shape[..COPY_RANK - 1].iter().product();
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

struct IndexedCopyJob<'a> {
    step: &'a IndexedCopy,
    input: *const u8,
    offsets: *const u32,
    output: *mut u8,
}

// SAFETY: each task writes its own row of chunks.
unsafe impl Job for IndexedCopyJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let IndexedCopy { shape: [outer_shape @ .., chunk_count], chunk_bytes, output, .. } =
            *self.step;
        let (mut source, mut offsets) = (self.input, self.offsets);
        let index = unravel_index(task, outer_shape);
        // SAFETY: each coordinate is below the length of its dimension's table, and in a valid step every
        // sum of offsets addresses a chunk of the input.
        unsafe {
            for (&coordinate, size) in index.iter().zip(outer_shape) {
                (source, offsets) =
                    (source.add(*offsets.add(coordinate) as usize), offsets.add(size));
            }
            let row = self.output.add(output.offset_of(&index));
            copy_chunks(
                [1, chunk_count],
                chunk_bytes,
                V::splat_i32(0),
                #[inline(always)]
                |_, chunk| {
                    let offset = *offsets.add(chunk) as usize;
                    (source.add(offset), row.add(chunk * output.strides[COPY_RANK - 1]))
                },
            );
        }
    }
}

/// Copies lines of chunks of `byte_count` bytes, XORed with `mask`, whose bytes are equal. `locate` returns the
/// source and the destination of a chunk. Each range of sizes has its own loop, with no other branch.
///
/// # Safety
///
/// `byte_count` must be nonzero. That many bytes must be readable at each source, and writable at each destination.
#[inline(always)]
unsafe fn copy_chunks<V: Vector>(
    [line_count, chunk_count]: [usize; 2],
    byte_count: usize,
    mask: V,
    locate: impl Fn(usize, usize) -> (*const u8, *mut u8),
) {
    macro_rules! for_each_chunk {
        (|$source:ident, $destination:ident| $body:block) => {
            for line in 0..line_count {
                for chunk in 0..chunk_count {
                    let ($source, $destination) = locate(line, chunk);
                    $body
                }
            }
        };
    }
    /// Copies `$size` bytes at each `$offset` of each chunk.
    macro_rules! copy_parts {
        ($size:literal at $($offset:expr),+) => {
            for_each_chunk!(|source, destination| {
                $(copy_part::<V, $size>(source.add($offset), destination.add($offset), mask);)+
            })
        };
    }
    // SAFETY: every load and store lies within the first `byte_count` bytes of a chunk.
    unsafe {
        match byte_count {
            VECTOR_BYTES.. => for_each_chunk!(|source, destination| {
                let (mut offset, last) = (0, byte_count - VECTOR_BYTES);
                while opaque(offset) < last {
                    V::load(source.add(offset)).xor(mask).store(destination.add(offset));
                    offset += VECTOR_BYTES;
                }
                V::load(source.add(last)).xor(mask).store(destination.add(last));
            }),
            33.. => copy_parts!(32 at 0, byte_count - 32),
            32 => copy_parts!(32 at 0),
            17.. => copy_parts!(16 at 0, byte_count - 16),
            16 => copy_parts!(16 at 0),
            9.. => copy_parts!(8 at 0, byte_count - 8),
            8 => copy_parts!(8 at 0),
            5.. => copy_parts!(4 at 0, byte_count - 4),
            4 => copy_parts!(4 at 0),
            2.. => copy_parts!(2 at 0, byte_count - 2),
            _ => copy_parts!(1 at 0),
        }
    }
}

/// Copies `SIZE` bytes, XORed with the first bytes of `mask`.
///
/// # Safety
///
/// `SIZE` bytes must be readable at `source`, and writable at `destination`.
#[inline(always)]
unsafe fn copy_part<V: Vector, const SIZE: usize>(
    source: *const u8,
    destination: *mut u8,
    mask: V,
) {
    const { assert!(SIZE <= VECTOR_BYTES) };
    let (mut word, mut bytes) = (0_u64, V::splat_i32(0));
    // SAFETY: each copy has `SIZE` bytes, which fit its local variable.
    unsafe {
        if const { SIZE <= size_of::<u64>() } {
            source.copy_to_nonoverlapping((&raw mut word).cast(), SIZE);
            word ^= mask.to_lanes::<i64, 8>()[0] as u64;
            return destination.copy_from_nonoverlapping((&raw const word).cast(), SIZE);
        }
        source.copy_to_nonoverlapping((&raw mut bytes).cast(), SIZE);
        bytes = bytes.xor(mask);
        destination.copy_from_nonoverlapping((&raw const bytes).cast(), SIZE);
    }
}

/// Concatenates single elements. It has no over-read.
#[derive(Clone)]
pub struct ConcatScalars<L> {
    /// A [`StridedRef<0>`] for each element.
    pub inputs: L,
    /// The size of an element.
    pub element_bytes: usize,
    /// The output vector.
    pub output: StridedRef<1>,
}

impl_to_rust! { ConcatScalars<L> { inputs, element_bytes, output } }

impl<L: AsRef<[StridedRef<0>]> + ToRust> Kernel for ConcatScalars<L> {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let output = self.output.resolve(context);
        for (index, input) in self.inputs.as_ref().iter().enumerate() {
            let source = input.resolve(context);
            let destination = output.wrapping_add(self.output.offset_of(&[index]));
            // SAFETY: both addresses are elements of a valid step, whose output overlaps no input.
            unsafe {
                match self.element_bytes {
                    8 => source.copy_to_nonoverlapping(destination, 8),
                    4 => source.copy_to_nonoverlapping(destination, 4),
                    byte_count => source.copy_to_nonoverlapping(destination, byte_count),
                }
            }
        }
        Ok(())
    }
}
