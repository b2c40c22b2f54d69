//! Transposes of matrices that are too narrow for a row of vectors. Each block of a vector belongs to another tile.

use crate::kernels::movement::copy::COPY_RANK;
use crate::kernels::movement::permute::{CopyTransposed, transpose_squares, zip_halves};
use crate::simd::subvector::subvector_bytes;
use crate::simd::vector::{BLOCK_BYTES, VECTOR_BYTES, Vector, array_from_fn, make_sign_mask};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{Context, Kernel};
use crate::types::KernelFault;

/// The axis of the matrices, which those of the rows and the columns follow.
const MATRIX_AXIS: usize = COPY_RANK - 3;

/// The most tiles that are transposed at once.
pub const ZIPPED_TILES: usize = VECTOR_BYTES / BLOCK_BYTES;

/// The approximate bytes that one task copies.
const TASK_BYTES: usize = 1 << 15;

/// Returns the rows and the columns of a tile, if its input and its output are both whole blocks. `strides` are those of
/// the input's columns and of the output's rows.
#[inline]
pub fn select_zipped_tile(
    shape: [usize; 2],
    element_bytes: usize,
    strides: [usize; 2],
) -> Option<[usize; 2]> {
    let length = BLOCK_BYTES / element_bytes;
    let fills_blocks = |axis: usize| {
        let size = shape[axis];
        size >= length
            || size > 1
                && size.is_power_of_two()
                && strides[axis] == size * element_bytes
                && shape[1 - axis] >= length
    };
    (fills_blocks(0) && fills_blocks(1)).then(|| shape.map(|size| size.min(length)))
}

/// A transpose for which [`select_zipped_tile`] returns a tile. It has no over-read.
#[derive(Clone)]
pub struct CopyZipped(pub CopyTransposed);

impl_to_rust!(CopyZipped(kernel));

impl Kernel for CopyZipped {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let step = &self.0;
        let [.., row_count, column_count] = step.shape;
        let length = BLOCK_BYTES / step.element_bytes;
        let tile_shape = [1, row_count.min(length), column_count.min(length)];
        let (mut task_shape, mut task_bytes) = ([1; COPY_RANK], step.element_bytes);
        for (index, tile_size) in tile_shape.iter().enumerate().rev() {
            let axis = MATRIX_AXIS + index;
            task_shape[axis] =
                (TASK_BYTES / task_bytes).max(ZIPPED_TILES * tile_size).min(step.shape[axis]);
            task_bytes *= task_shape[axis];
        }
        let job = ZipJob {
            step,
            input: step.input.resolve(context),
            output: step.output.resolve(context),
            tile_shape,
            task_shape,
            task_grid: array_from_fn(|axis| step.shape[axis] / task_shape[axis]),
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, job.task_grid.iter().product(), step.is_parallel) };
        Ok(())
    }
}

struct ZipJob<'a> {
    step: &'a CopyTransposed,
    input: *const u8,
    output: *mut u8,
    tile_shape: [usize; 3],
    /// The last task along each axis also takes the remainder, so none is smaller than a tile.
    task_shape: [usize; COPY_RANK],
    task_grid: [usize; COPY_RANK],
}

// SAFETY: each task writes its own part of the output.
unsafe impl Job for ZipJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let Self { step, tile_shape, task_shape, task_grid, .. } = *self;
        let index = unravel_index(task, task_grid);
        let start: [_; COPY_RANK] = array_from_fn(|axis| index[axis] * task_shape[axis]);
        let shape = array_from_fn(|inner| match MATRIX_AXIS + inner {
            axis if index[axis] + 1 == task_grid[axis] => step.shape[axis] - start[axis],
            axis => task_shape[axis],
        });
        let part = Part {
            step,
            source: self.input.wrapping_add(step.input.offset_of(&start)),
            destination: self.output.wrapping_add(step.output.offset_of(&start)),
            shape,
            tile_shape,
        };
        // SAFETY: the part is within the step, and each arm passes its element size and its tile's shorter side.
        unsafe {
            match (step.element_bytes, tile_shape[1].min(tile_shape[2])) {
                (1, 2) => part.transpose::<V, 1, 2>(),
                (1, 4) => part.transpose::<V, 1, 4>(),
                (1, 8) => part.transpose::<V, 1, 8>(),
                (1, _) => part.transpose::<V, 1, 16>(),
                (2, 2) => part.transpose::<V, 2, 2>(),
                (2, 4) => part.transpose::<V, 2, 4>(),
                (2, _) => part.transpose::<V, 2, 8>(),
                (4, 2) => part.transpose::<V, 4, 2>(),
                (4, _) => part.transpose::<V, 4, 4>(),
                _ => part.transpose::<V, 8, 2>(),
            }
        }
    }
}

/// The matrices, rows and columns of one task.
#[derive(Clone, Copy)]
struct Part<'a> {
    step: &'a CopyTransposed,
    source: *const u8,
    destination: *mut u8,
    shape: [usize; 3],
    tile_shape: [usize; 3],
}

/// The loop along one axis of a [`Part`], whose last iteration overlaps the previous one.
#[derive(Clone, Copy)]
struct AxisLoop {
    increment: usize,
    last_index: usize,
    /// Those of the input and of the output.
    strides: [usize; 2],
}

impl AxisLoop {
    /// Calls `body` with the byte offsets of each iteration, added to `offsets`.
    #[inline(always)]
    fn for_each(self, offsets: [usize; 2], mut body: impl FnMut([usize; 2])) {
        let mut index = 0;
        loop {
            body([offsets[0] + index * self.strides[0], offsets[1] + index * self.strides[1]]);
            if index == self.last_index {
                break;
            }
            index = self.last_index.min(index + self.increment);
        }
    }
}

/// Calls `body` with the byte offsets of each iteration of the nested `loops`.
#[inline(always)]
fn for_each_group([outer, middle, inner]: [AxisLoop; 3], body: impl Fn([usize; 2]) + Copy) {
    outer.for_each(
        [0; 2],
        #[inline(always)]
        |offsets| {
            middle.for_each(
                offsets,
                #[inline(always)]
                |offsets| inner.for_each(offsets, body),
            )
        },
    )
}

impl Part<'_> {
    /// Returns the loops over groups of `tile_count` tiles, and the offsets of each tile in a group. The groups extend
    /// along the axis with the most tiles. If it has too few, the excess ones repeat the last.
    #[inline(always)]
    fn plan_loops(self, tile_count: usize) -> ([AxisLoop; 3], [[usize; 2]; ZIPPED_TILES]) {
        let Self { step, shape, tile_shape, .. } = self;
        let mut loops: [_; 3] = array_from_fn(|axis| AxisLoop {
            increment: tile_shape[axis],
            last_index: shape[axis] - tile_shape[axis],
            strides: [step.input, step.output].map(|tensor| tensor.strides[MATRIX_AXIS + axis]),
        });
        let count_tiles = |&axis: &usize| shape[axis] >> tile_shape[axis].ilog2();
        let group = &mut loops[(0..3).max_by_key(count_tiles).unwrap_or(0)];
        let span = group.last_index.min((tile_count - 1) * group.increment);
        let offsets = array_from_fn(|tile| {
            group.strides.map(|stride| span.min(tile * group.increment) * stride)
        });
        (group.increment, group.last_index) = (group.increment + span, group.last_index - span);
        (loops, offsets)
    }

    /// Each zip rotates the bits of an element's index in the tile, until those of its column are the lowest.
    ///
    /// # Safety
    ///
    /// The part must be within a valid step with `SIZE`-byte elements, whose tiles have `BLOCKS` blocks.
    #[inline(always)]
    unsafe fn transpose<V: Vector, const SIZE: usize, const BLOCKS: usize>(self) {
        let Self { step, source, destination, tile_shape: [_, tile_rows, tile_columns], .. } = self;
        let tile_count = const {
            if BLOCKS < V::REGISTER_COUNT {
                ZIPPED_TILES
            } else {
                subvector_bytes::<V>() / BLOCK_BYTES
            }
        };
        let ([matrices, rows, columns], tiles) = self.plan_loops(tile_count);
        let input_stride =
            if tile_rows * SIZE < BLOCK_BYTES { BLOCK_BYTES } else { columns.strides[0] };
        let output_stride =
            if tile_columns * SIZE < BLOCK_BYTES { BLOCK_BYTES } else { rows.strides[1] };
        let sign_mask = make_sign_mask::<V>(step.flips_sign_bit);
        for_each_group(
            [matrices, rows, columns],
            #[inline(always)]
            |[input_offset, output_offset]: [usize; 2]| {
                let mut vectors = [sign_mask; BLOCKS];
                unroll!(block < BLOCKS, {
                    let start = source.wrapping_add(opaque(input_offset + block * input_stride));
                    let sources = array_from_fn(|tile| start.wrapping_add(tiles[tile][0]));
                    // SAFETY: each block is a part of a tile's input.
                    vectors[block] = unsafe { V::load_blocks(sources) }.xor(sign_mask);
                });
                vectors = transpose_squares::<V, SIZE, BLOCKS>(vectors);
                if tile_columns > BLOCKS {
                    unroll!(_round < (BLOCK_BYTES / SIZE / BLOCKS).ilog2() as usize, {
                        vectors = zip_halves::<V, SIZE, BLOCKS>(vectors)
                    });
                }
                unroll!(block < BLOCKS, {
                    let start =
                        destination.wrapping_add(opaque(output_offset + block * output_stride));
                    unroll!(tile < ZIPPED_TILES, {
                        if tile < tile_count {
                            // SAFETY: each block is a part of a tile's output.
                            unsafe {
                                let destination = start.add(tiles[tile][1]);
                                vectors[block].store_partial::<BLOCK_BYTES>(
                                    destination,
                                    tile * BLOCK_BYTES,
                                    BLOCK_BYTES,
                                )
                            }
                        }
                    });
                });
            },
        );
    }
}
