//! The memory, instruction set and threads that a step runs on.

use crate::simd::Level;
use crate::step::invariant::fail_invariant;
use crate::threads::{SingleThreaded, Workers};
use core::marker::PhantomData;
use core::ptr::null_mut;

/// The alignment in bytes of the arena, the scratch area and each constant.
pub const ALIGNMENT: usize = 64;

/// The bytes that must be readable after the arena, each constant and each worker's scratch: kernels
/// load whole vectors, and discard the lanes past a tensor's end.
pub const OVERREAD_BYTES: usize = 128;

/// The base address of a tensor, relative to a [`Context`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BufferRef {
    /// This byte offset in the arena.
    Arena(usize),
    /// The start of the constant with this index.
    Constant(usize),
    /// The intermediate image of a depth-first fusion, of which only some rows are resident at a time.
    LineBuffer,
}

impl_to_rust! { enum BufferRef { Arena(offset), Constant(index), LineBuffer } }

/// The memory, instruction set and threads of one inference.
pub struct Context<'a> {
    arena: *mut [u8],
    /// The scratch of worker 0, which is in the arena.
    main_scratch: *mut u8,
    /// The scratch of workers 1 and up, `worker_scratch_bytes` each.
    worker_scratch: *mut u8,
    worker_scratch_bytes: usize,
    /// The address that row 0 of [`BufferRef::LineBuffer`] would have if it were resident.
    line_buffer: *mut u8,
    constants: &'a [&'a [u8]],
    /// The instruction set that optimized kernels use.
    pub level: Level,
    /// The threads that parallel steps use.
    pub workers: &'a dyn Workers,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Context<'a> {
    /// Every buffer must be aligned to [`ALIGNMENT`]. `scratch` is divided equally among all workers but
    /// the first; each part must be a multiple of [`ALIGNMENT`], and hold any step's scratch.
    pub fn new(
        arena: &'a mut [u8],
        scratch: &'a mut [u8],
        constants: &'a [&'a [u8]],
        level: Level,
        workers: &'a dyn Workers,
    ) -> Self {
        Self {
            arena,
            main_scratch: null_mut(),
            worker_scratch_bytes: scratch.len().checked_div(workers.count() - 1).unwrap_or(0),
            worker_scratch: scratch.as_mut_ptr(),
            line_buffer: null_mut(),
            constants,
            level,
            workers,
            borrow: PhantomData,
        }
    }

    /// Returns the address of `count` elements at `buffer`. Constants must not be written through it.
    ///
    /// # Panics
    ///
    /// If the elements exceed the arena or the constant.
    #[inline]
    pub fn address<T>(&self, buffer: BufferRef, count: usize) -> *mut T {
        let (memory, offset) = match buffer {
            BufferRef::Arena(offset) => (self.arena, offset),
            BufferRef::Constant(index) => {
                let constant = self
                    .constants
                    .get(index)
                    .unwrap_or_else(|| fail_invariant("a step names a missing constant"));
                (core::ptr::from_ref(*constant).cast_mut(), 0)
            }
            BufferRef::LineBuffer => return self.line_buffer.cast(),
        };
        if offset > memory.len() || count > (memory.len() - offset) / size_of::<T>() {
            fail_invariant("a tensor exceeds its buffer");
        }
        memory.cast::<u8>().wrapping_add(offset).cast()
    }

    /// Sets the arena offset of worker 0's scratch for the next step.
    #[inline]
    pub fn set_scratch_offset(&mut self, offset: usize) {
        self.main_scratch = self.arena.cast::<u8>().wrapping_add(offset);
    }

    /// Returns the single-threaded context in which one worker runs the layers of a depth-first fusion.
    #[inline]
    pub(crate) fn with_line_buffer(&self, line_buffer: *mut u8, scratch: *mut u8) -> Self {
        Self { main_scratch: scratch, line_buffer, workers: &SingleThreaded, ..*self }
    }

    /// Returns the address of the scratch of `worker`.
    #[inline]
    pub fn scratch(&self, worker: usize) -> *mut u8 {
        match worker.checked_sub(1) {
            None => self.main_scratch,
            Some(index) => self.worker_scratch.wrapping_add(index * self.worker_scratch_bytes),
        }
    }
}
