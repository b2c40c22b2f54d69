//! Transposes, which permute the elements within vectors.

use crate::kernels::movement::copy::COPY_RANK;
use crate::simd::vector::{
    BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn, make_sign_mask, store_up_to,
};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The rows and columns of the block that one task transposes.
const BLOCK_SIZE: usize = 16 * LANES;

/// Copies matrices whose input is contiguous along the rows' dimension, the second to last, and whose
/// output is contiguous along the columns' dimension, the last.
///
/// # Over-read
///
/// `input`: `16 - element_bytes` past each column.
#[derive(Clone)]
pub struct CopyTransposed {
    /// The number of elements along each dimension.
    pub shape: [usize; COPY_RANK],
    /// 1, 2, 4 or 8.
    pub element_bytes: usize,
    /// The source elements.
    pub input: StridedRef<COPY_RANK>,
    /// The destination elements.
    pub output: StridedRef<COPY_RANK>,
    /// Whether bit 7 of each byte is inverted, which converts between `i8` and offset `u8`.
    pub flips_sign_bit: bool,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    CopyTransposed {
        shape, element_bytes, input, output, flips_sign_bit, is_parallel,
    }
}

impl Kernel for CopyTransposed {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let (input, output) = (self.input.resolve(context), self.output.resolve(context));
        let job = TransposeJob { step: self, input, output };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, self.task_grid().iter().product(), self.is_parallel) };
        Ok(())
    }
}

struct TransposeJob<'a> {
    step: &'a CopyTransposed,
    input: *const u8,
    output: *mut u8,
}

// SAFETY: each task writes its own block of the output.
unsafe impl Job for TransposeJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let step = self.step;
        let mut index = unravel_index(task, step.task_grid());
        let block_shape = [COPY_RANK - 2, COPY_RANK - 1].map(|axis| {
            index[axis] *= BLOCK_SIZE;
            BLOCK_SIZE.min(step.shape[axis] - index[axis])
        });
        let source = self.input.wrapping_add(step.input.offset_of(&index));
        let destination = self.output.wrapping_add(step.output.offset_of(&index));
        // SAFETY: the block starts at `index` and is clipped to `shape`, and `SIZE` is `element_bytes`.
        unsafe {
            match step.element_bytes {
                1 => step.transpose_block::<V, 1, 16>(source, destination, block_shape),
                2 => step.transpose_block::<V, 2, 8>(source, destination, block_shape),
                4 => step.transpose_block::<V, 4, 4>(source, destination, block_shape),
                _ => step.transpose_block::<V, 8, 2>(source, destination, block_shape),
            }
        }
    }
}

impl CopyTransposed {
    fn task_grid(&self) -> [usize; COPY_RANK] {
        array_from_fn(|axis| {
            self.shape[axis].div_ceil(if axis < COPY_RANK - 2 { 1 } else { BLOCK_SIZE })
        })
    }

    /// Transposes a block in tiles of `N` rows of one vector. Each 16 bytes of those vectors form a square
    /// matrix, so that no shuffle crosses them.
    ///
    /// # Safety
    ///
    /// The addresses must be those of a block within the tensors of a valid step, with `SIZE`-byte elements.
    #[inline(always)]
    unsafe fn transpose_block<V: Vector, const SIZE: usize, const N: usize>(
        &self,
        source: *const u8,
        destination: *mut u8,
        [row_count, column_count]: [usize; 2],
    ) {
        const { assert!(N * SIZE == BLOCK_BYTES) };
        let column_stride = self.input.strides[COPY_RANK - 1];
        let row_stride = self.output.strides[COPY_RANK - 2];
        let sign_mask = make_sign_mask::<V>(self.flips_sign_bit);
        let shape = [row_count, column_count];
        if is_interleaved(shape, SIZE, row_stride) {
            // SAFETY: this is the same block, which meets the further requirement.
            return unsafe {
                self.interleave_columns::<V, SIZE, N>(source, destination, shape, sign_mask)
            };
        }
        // The last tile overlaps the previous one. If there is none, excess columns repeat the last.
        let offsets: [[usize; 4]; N] = array_from_fn(|x| {
            array_from_fn(|block| (block * N + x).min(column_count - 1) * column_stride)
        });
        for column in (0..column_count).step_by(4 * N) {
            let column = column.min(column_count.saturating_sub(4 * N));
            let row_bytes = (column_count - column) * SIZE;
            for row in (0..row_count).step_by(N) {
                let start =
                    source.wrapping_add(column * column_stride + row * SIZE).map_addr(opaque);
                let mut vectors = [sign_mask; N];
                unroll!(x < N, {
                    let sources = array_from_fn(|block| start.wrapping_add(offsets[x][block]));
                    // SAFETY: each address is an element of the block, and the over-read covers the rest.
                    vectors[x] = unsafe { V::load_blocks(sources) }.xor(sign_mask);
                });
                let rows = transpose_squares::<V, SIZE, N>(vectors);
                let destination = destination.wrapping_add(row * row_stride + column * SIZE);
                // SAFETY: only rows below `row_count` are stored, each up to `column_count`, or on into
                // later rows of the block that no gap separates from it.
                unsafe {
                    let later_bytes = row_count.saturating_sub(row + N) * row_stride;
                    if row_bytes >= VECTOR_BYTES
                        || row_stride == row_bytes && later_bytes >= VECTOR_BYTES
                    {
                        unroll!(y < N, {
                            if row + y < row_count {
                                rows[y].store(destination.add(y * row_stride));
                            }
                        });
                    } else {
                        store_rows(rows, row_count - row, destination, row_stride, row_bytes);
                    }
                }
            }
        }
    }

    /// Transposes a few columns, such as the color planes of an image, in tiles of `4 * N` rows
    /// and `N` columns.
    ///
    /// # Safety
    ///
    /// As for [`Self::transpose_block`], and the block must satisfy [`is_interleaved`].
    #[inline(always)]
    unsafe fn interleave_columns<V: Vector, const SIZE: usize, const N: usize>(
        &self,
        source: *const u8,
        destination: *mut u8,
        [row_count, column_count]: [usize; 2],
        sign_mask: V,
    ) {
        let column_stride = self.input.strides[COPY_RANK - 1];
        let row_stride = self.output.strides[COPY_RANK - 2];
        // The last rows are left for the excess of the others. The last tile overlaps the previous one.
        let end = row_count + 1 - N.div_ceil(column_count);
        let offsets: [usize; N] = array_from_fn(|x| x.min(column_count - 1) * column_stride);
        let (mut row, mut column) = (0, 0);
        while row < end {
            let first_row = row.min(end - 4 * N);
            let first_column = column.min(column_count.saturating_sub(N));
            // SAFETY: the loads are within the columns. Each store covers columns of its row, or else that row
            // and later ones of the block, which are written later.
            unsafe {
                let start =
                    source.add(first_column * column_stride + first_row * SIZE).map_addr(opaque);
                let mut columns = [sign_mask; N];
                unroll!(x < N, { columns[x] = V::load(start.add(offsets[x])).xor(sign_mask) });
                let rows = transpose_squares::<V, SIZE, N>(columns);
                let mut next = destination.add(first_row * row_stride + first_column * SIZE);
                unroll!(block < 4, {
                    unroll!(y < N, {
                        rows[y].store_partial::<BLOCK_BYTES>(
                            next,
                            block * BLOCK_BYTES,
                            BLOCK_BYTES,
                        );
                        next = next.wrapping_add(row_stride).map_addr(opaque);
                    });
                });
            }
            column += N;
            if column >= column_count {
                (row, column) = (row + 4 * N, 0);
            }
        }
        let (mut row, mut column) = (end, 0);
        while opaque(row) < row_count {
            // SAFETY: both addresses are those of an element of the block.
            unsafe {
                let element =
                    source.add(column * column_stride + row * SIZE).cast::<[u8; SIZE]>().read();
                let mask = sign_mask.to_lanes::<u8, VECTOR_BYTES>()[0];
                destination
                    .add(row * row_stride + column * SIZE)
                    .cast::<[u8; SIZE]>()
                    .write(array_from_fn(|byte| element[byte] ^ mask));
            }
            (row, column) =
                if column + 1 < column_count { (row, column + 1) } else { (row + 1, 0) };
        }
    }
}

/// Returns true if an output matrix is so narrow that the tiles run along its rows. Its rows are then stored as
/// whole blocks, so shorter ones must have no gaps between them.
#[inline(always)]
pub fn is_interleaved(
    [row_count, column_count]: [usize; 2],
    element_bytes: usize,
    row_stride: usize,
) -> bool {
    let length = BLOCK_BYTES / element_bytes;
    element_bytes < 8
        && row_count >= 5 * length
        && (2..3 * length).contains(&column_count)
        && (column_count >= length || row_stride == column_count * element_bytes)
}

/// Transposes the `N` by `N` matrix in each 16 bytes of `vectors`, by log2(`N`) perfect shuffles.
#[inline(always)]
pub(super) fn transpose_squares<V: Vector, const SIZE: usize, const N: usize>(
    mut vectors: [V; N],
) -> [V; N] {
    unroll!(_round < N.ilog2() as usize, { vectors = zip_halves::<V, SIZE, N>(vectors) });
    vectors
}

/// The perfect shuffle of the `SIZE`-byte elements in the same block of all `vectors`.
#[inline(always)]
pub(super) fn zip_halves<V: Vector, const SIZE: usize, const N: usize>(vectors: [V; N]) -> [V; N] {
    let mut zipped = vectors;
    unroll!(index < N / 2, {
        [zipped[2 * index], zipped[2 * index + 1]] =
            vectors[index].zip_blocks::<SIZE>(vectors[index + N / 2]);
    });
    zipped
}

/// Stores up to `row_count` of `rows`, each up to `row_bytes`. They are passed by value, so that only this
/// path keeps them in memory.
///
/// # Safety
///
/// `row_bytes` must be nonzero, and those rows must be writable at `destination`, `row_stride` bytes apart.
#[inline(always)]
unsafe fn store_rows<V: Vector, const N: usize>(
    rows: [V; N],
    row_count: usize,
    destination: *mut u8,
    row_stride: usize,
    row_bytes: usize,
) {
    let mut y = 0;
    while opaque(y) < row_count.min(N) {
        // SAFETY: `y` is below `row_count`.
        unsafe { store_up_to(rows[y % N], destination.add(y * row_stride), row_bytes) };
        y += 1;
    }
}
