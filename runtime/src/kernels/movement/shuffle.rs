//! Copies of runs that are much shorter than a vector, by byte shuffles that the planner lists.

use crate::simd::vector::{BLOCK_BYTES, Vector, array_from_fn, make_sign_mask};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The number of tiles that are copied at once, one in each block of a vector.
pub const TILES_PER_VECTOR: usize = 4;

/// The most tensors that one step interleaves.
pub const MAX_SHUFFLED_INPUTS: usize = 4;

/// The entry of [`Shuffle::indices`] that selects no byte.
pub const NO_BYTE: u8 = 128;

/// 16 bytes of a tile, and their contribution to a block of the output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shuffle {
    /// The byte offset in the tile.
    pub offset: u32,
    /// For each byte of the output's block, the index of its source, or [`NO_BYTE`].
    pub indices: [u8; BLOCK_BYTES],
}

/// Copies tiles that all rearrange their bytes in the same way.
///
/// # Over-read
///
/// `inputs`: 15 bytes past each element. `tiles` and `shuffles`: none.
#[derive(Clone)]
pub struct ShuffledCopy {
    /// The number of tiles.
    pub tile_count: usize,
    /// The tiles of different tasks must not overlap in the output.
    pub tiles_per_task: usize,
    /// The `u32` byte offsets of each tile in the input and in the output.
    pub tiles: BufferRef,
    /// The number of 16-byte blocks that each tile stores.
    pub block_count: usize,
    /// The number of input shuffles that are combined into each block.
    pub shuffles_per_block: usize,
    /// For each block, a [`Shuffle`] of the output and then those of the input. The first has the
    /// block's offset, and selects the bytes that keep their values.
    pub shuffles: BufferRef,
    /// Whether any bytes keep their values. Only then is the output read.
    pub has_gaps: bool,
    /// Whether each input shuffle of a block reads its own entry of `inputs`. Otherwise all read the first.
    pub has_many_inputs: bool,
    /// The base addresses of the input offsets.
    pub inputs: [StridedRef<0>; MAX_SHUFFLED_INPUTS],
    /// The base address of the output offsets.
    pub output: StridedRef<0>,
    /// Whether bit 7 of each byte is inverted, which converts between `i8` and offset `u8`.
    pub flips_sign_bit: bool,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    ShuffledCopy {
        tile_count, tiles_per_task, tiles, block_count, shuffles_per_block, shuffles, has_gaps,
        has_many_inputs, inputs, output, flips_sign_bit, is_parallel,
    }
}

impl Kernel for ShuffledCopy {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let shuffle_count = self.block_count * (1 + self.shuffles_per_block);
        let job = ShuffledCopyJob {
            step: self,
            tiles: context.address(self.tiles, self.tile_count),
            shuffles: context.address(self.shuffles, shuffle_count),
            inputs: array_from_fn(|index| self.inputs[index].resolve(context).cast_const()),
            output: self.output.resolve(context),
        };
        let task_count = self.tile_count.div_ceil(self.tiles_per_task);
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

struct ShuffledCopyJob<'a> {
    step: &'a ShuffledCopy,
    tiles: *const [u32; 2],
    shuffles: *const Shuffle,
    inputs: [*const u8; MAX_SHUFFLED_INPUTS],
    output: *mut u8,
}

// SAFETY: each task accesses only its own tiles of the output.
unsafe impl Job for ShuffledCopyJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        // SAFETY: each arm passes the step's parameters. Constant ones leave no branch in a block.
        unsafe {
            match (self.step.has_many_inputs, self.step.shuffles_per_block, self.step.has_gaps) {
                (false, 1, false) => self.copy_tiles::<V, false>(task, 1, false),
                (false, 2, false) => self.copy_tiles::<V, false>(task, 2, false),
                (false, 3, false) => self.copy_tiles::<V, false>(task, 3, false),
                (false, count, has_gaps) => self.copy_tiles::<V, false>(task, count, has_gaps),
                (true, 3, false) => self.copy_tiles::<V, true>(task, 3, false),
                (true, count, has_gaps) => self.copy_tiles::<V, true>(task, count, has_gaps),
            }
        }
    }
}

impl ShuffledCopyJob<'_> {
    /// # Safety
    ///
    /// As for [`Job::run`], and the other parameters must be the step's.
    #[inline(always)]
    unsafe fn copy_tiles<V: Vector, const HAS_MANY_INPUTS: bool>(
        &self,
        task: usize,
        shuffles_per_block: usize,
        has_gaps: bool,
    ) {
        let Self { step, tiles, shuffles, inputs, output } = *self;
        let ShuffledCopy { tiles_per_task, block_count, .. } = *step;
        let sign_mask = make_sign_mask::<V>(step.flips_sign_bit);
        let end = step.tile_count.min((task + 1) * tiles_per_task);
        for first in (task * tiles_per_task..end).step_by(TILES_PER_VECTOR) {
            // SAFETY: the tile indices are below `tile_count`, and the loops read exactly the step's
            // shuffles. In a valid step, a tile's offset plus a shuffle's addresses a block of its tensor.
            unsafe {
                // Excess blocks of the vector repeat the last tile.
                let offsets: [_; TILES_PER_VECTOR] =
                    array_from_fn(|index| *tiles.add((first + index).min(end - 1)));
                let destinations =
                    array_from_fn(|index| output.add(offsets[index][1] as usize).cast_const());
                let mut shuffle = shuffles;
                for _ in 0..block_count {
                    let offset = (*shuffle).offset as usize;
                    // The final XOR restores the gaps.
                    let mut blocks = match has_gaps {
                        true => {
                            (*shuffle).apply(destinations.map(|tile| tile.add(offset)), sign_mask)
                        }
                        false => V::splat_i32(0),
                    };
                    for index in 0..shuffles_per_block {
                        shuffle = shuffle.add(1);
                        let offset = (*shuffle).offset as usize;
                        let sources = if HAS_MANY_INPUTS {
                            // The registers can hold the address of each tile in only one input.
                            let start =
                                inputs[index % MAX_SHUFFLED_INPUTS].add(offset).map_addr(opaque);
                            array_from_fn(|tile| start.add(offsets[tile][0] as usize))
                        } else {
                            array_from_fn(|tile| {
                                inputs[0].add(offsets[tile][0] as usize).add(offset)
                            })
                        };
                        blocks = blocks.or((*shuffle).apply(sources, V::splat_i32(0)));
                    }
                    shuffle = shuffle.add(1);
                    let blocks = blocks.xor(sign_mask);
                    unroll!(index < TILES_PER_VECTOR, {
                        let destination = destinations[index].add(offset).cast_mut();
                        blocks.store_partial::<BLOCK_BYTES>(
                            destination,
                            index * BLOCK_BYTES,
                            BLOCK_BYTES,
                        );
                    });
                }
            }
        }
    }
}

impl Shuffle {
    /// Loads each of `blocks`, XORs it with `mask`, and shuffles it.
    ///
    /// # Safety
    ///
    /// 16 bytes must be readable at each address.
    #[inline(always)]
    unsafe fn apply<V: Vector>(&self, blocks: [*const u8; TILES_PER_VECTOR], mask: V) -> V {
        // SAFETY: these are the blocks of the contract, and `indices` is a block too.
        unsafe {
            let indices = V::load_blocks([self.indices.as_ptr(); TILES_PER_VECTOR]);
            V::load_blocks(blocks).xor(mask).shuffle_bytes(indices)
        }
    }
}
