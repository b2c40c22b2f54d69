//! Products of int8 matrices that are not packed. The bytes are widened to `i16` in registers, which costs less
//! than a pass over a matrix that only a few rows or columns use.

use crate::kernels::elementwise::block::locate_byte_mask;
use crate::kernels::movement::shuffle::NO_BYTE;
use crate::microkernel::epilogue::OutputTile;
use crate::microkernel::narrow_gemm::{NarrowProduct, NarrowRows};
use crate::simd::horizontal::reduce_four_vectors;
use crate::simd::vector::{
    BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn, deinterleave_lanes, store_up_to,
};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{count_chunks, unravel_index};
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The rows of a tile.
pub const BYTE_GEMM_ROWS: usize = 4;

/// The axis along which the lanes of a vector run. The rows of the left matrices are always contiguous.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteGemmLanes {
    /// The rows of the right matrices and of the output are contiguous.
    Columns,
    /// As for `Columns`, with at most four columns, which fill one block for each row.
    Rows,
    /// As for `Rows`, with a depth of at most four. The rows of both operands are at most four bytes apart, and those
    /// of the output are adjacent. The lanes are consecutive outputs.
    Outputs,
    /// The columns of the right matrices are contiguous, and the output has any strides.
    Depth,
}

impl_to_rust! { enum ByteGemmLanes { Columns, Rows, Outputs, Depth } }

/// The `i32` products of a batch of `i8` matrices, each minus its zero point.
///
/// # Over-read
///
/// `operands`: 63 bytes past each contiguous row or column. `zero_points`: none.
#[derive(Clone)]
pub struct ByteGemm {
    /// The loop order.
    pub lanes: ByteGemmLanes,
    /// The matrices, rows and columns.
    pub output_shape: [usize; 3],
    /// The part of `output_shape` that one task computes.
    pub task_shape: [usize; 3],
    /// The number of products in each sum; at least 1.
    pub depth: usize,
    /// The left and the right matrices.
    pub operands: [StridedRef<3>; 2],
    /// For each operand, the mask whose XOR converts a byte to the `u8` value `x + 128`.
    pub sign_masks: [u8; 2],
    /// An `i8` for each operand.
    pub zero_points: [StridedRef<0>; 2],
    /// The output matrices.
    pub output: StridedRef<3>,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    ByteGemm {
        lanes, output_shape, task_shape, depth, operands, sign_masks, zero_points, output,
        is_parallel,
    }
}

impl ByteGemm {
    /// The size of a left row as `i16`, in whole vectors.
    fn count_wide_row_bytes(&self) -> usize {
        (2 * self.depth).next_multiple_of(VECTOR_BYTES)
    }
}

impl Kernel for ByteGemm {
    /// The left rows of a tile as `i16`, or as many right columns.
    fn scratch_bytes(&self) -> usize {
        match self.lanes {
            ByteGemmLanes::Outputs | ByteGemmLanes::Depth => 0,
            _ => BYTE_GEMM_ROWS * self.count_wide_row_bytes(),
        }
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = ByteGemmJob {
            step: self,
            operands: array_from_fn(|index| self.operands[index].resolve(context).cast_const()),
            // SAFETY: in a valid step, each zero point is a readable byte.
            zero_points: array_from_fn(|index| unsafe {
                self.zero_points[index].resolve(context).cast::<i8>().read()
            }),
            output: self.output.resolve(context),
            task_grid: array_from_fn(|axis| {
                count_chunks(self.output_shape[axis], self.task_shape[axis])
            }),
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, job.task_grid.iter().product(), self.is_parallel) };
        Ok(())
    }
}

struct ByteGemmJob<'a> {
    step: &'a ByteGemm,
    operands: [*const u8; 2],
    zero_points: [i8; 2],
    output: *mut u8,
    task_grid: [usize; 3],
}

// SAFETY: each task writes its own part of the output, and its worker's scratch.
unsafe impl Job for ByteGemmJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let ByteGemm { output_shape, task_shape, operands, sign_masks, output, .. } = *self.step;
        let index = unravel_index(task, self.task_grid);
        let start: [usize; 3] = array_from_fn(|axis| index[axis] * task_shape[axis]);
        let make_operand = |side: usize, start: [usize; 3]| ByteMatrices {
            start: self.operands[side].wrapping_add(operands[side].offset_of(&start)),
            strides: operands[side].strides,
            sign_masks: i32::from_ne_bytes([sign_masks[side]; 4]),
            offsets: (128 + i32::from(self.zero_points[side])) * 0x1_0001,
        };
        let part = Part {
            shape: array_from_fn(|axis| task_shape[axis].min(output_shape[axis] - start[axis])),
            depth: self.step.depth,
            left: make_operand(0, [start[0], start[1], 0]),
            right: make_operand(1, [start[0], 0, start[2]]),
            output: self.output.wrapping_add(output.offset_of(&start)),
            output_strides: output.strides,
            scratch,
            wide_row_bytes: self.step.count_wide_row_bytes(),
        };
        // SAFETY: `part` is clipped to the step's shape, and each arm is for the step's `lanes`.
        unsafe {
            match self.step.lanes {
                ByteGemmLanes::Columns
                    if part.shape[1] <= 2 && part.shape[2] > (part.shape[1] + 1) * LANES =>
                {
                    part.multiply_across_columns::<V, 1, 4>()
                }
                ByteGemmLanes::Columns => part.multiply_across_columns::<V, BYTE_GEMM_ROWS, 1>(),
                ByteGemmLanes::Rows => part.multiply_across_rows::<V>(),
                ByteGemmLanes::Outputs => part.multiply_across_outputs::<V>(),
                ByteGemmLanes::Depth => part.multiply_along_depth::<V>(),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct ByteMatrices {
    start: *const u8,
    strides: [usize; 3],
    /// Four copies of the operand's sign mask.
    sign_masks: i32,
    /// Two `i16` copies of the zero point plus 128.
    offsets: i32,
}

impl ByteMatrices {
    #[inline(always)]
    fn locate(self, [matrix, row, column]: [usize; 3]) -> *const u8 {
        let [matrix_stride, row_stride, column_stride] = self.strides;
        self.start.wrapping_add(matrix * matrix_stride + row * row_stride + column * column_stride)
    }

    #[inline(always)]
    fn to_unsigned<V: Vector>(self, bytes: V) -> V {
        bytes.xor(V::splat_i32(self.sign_masks))
    }

    /// Converts results of [`Self::to_unsigned`], as `i16`, to the elements minus the zero point.
    #[inline(always)]
    fn subtract_zero_point<V: Vector>(self, unsigned: V) -> V {
        unsigned.sub_i16(V::splat_i32(self.offsets))
    }

    /// Returns the pairs of two rows as `i16`, minus the zero point: those of the first 16 columns if `N` is 1,
    /// and those of all 64, in the order of [`Vector::interleave_bytes`], if it is 4.
    #[inline(always)]
    fn pair_rows<V: Vector, const N: usize>(self, even: V, odd: V) -> [V; N] {
        if const { N == 1 } {
            // After the zip, the XOR does not separate a broadcast from its load.
            let unsigned = even.zip_u8_to_i16(odd).xor(V::splat_i32(self.sign_masks & 0x00ff_00ff));
            return [self.subtract_zero_point(unsigned); N];
        }
        let [low, high] = even.zip_blocks::<1>(odd);
        let pairs = [self.widen_blocks(low), self.widen_blocks(high)];
        array_from_fn(|index| pairs[index / 2][index % 2])
    }

    /// Returns the low and the high eight bytes of each block as `i16`, minus the zero point.
    #[inline(always)]
    fn widen_blocks<V: Vector>(self, bytes: V) -> [V; 2] {
        let [low, high] = self.to_unsigned(bytes).zip_blocks::<1>(V::splat_i32(0));
        [self.subtract_zero_point(low), self.subtract_zero_point(high)]
    }
}

/// The operands of one task. All methods require that it is part of a valid step with their kind of lanes.
#[derive(Clone, Copy)]
struct Part {
    shape: [usize; 3],
    depth: usize,
    left: ByteMatrices,
    right: ByteMatrices,
    output: *mut u8,
    output_strides: [usize; 3],
    scratch: *mut u8,
    wide_row_bytes: usize,
}

impl Part {
    #[inline(always)]
    fn locate_output(self, [matrix, row, column]: [usize; 3]) -> *mut u8 {
        let [matrix_stride, row_stride, column_stride] = self.output_strides;
        self.output.wrapping_add(matrix * matrix_stride + row * row_stride + column * column_stride)
    }

    /// Computes tiles of `MR` rows and `NR_VECTORS` vectors, two elements along K at a time.
    ///
    /// # Safety
    ///
    /// The step must have [`ByteGemmLanes::Columns`], `MR` must be at most [`BYTE_GEMM_ROWS`], and
    /// `NR_VECTORS` 1 or 4.
    #[inline(always)]
    unsafe fn multiply_across_columns<V: Vector, const MR: usize, const NR_VECTORS: usize>(self) {
        let Self { shape: [matrix_count, row_count, column_count], depth, right, .. } = self;
        let (mut matrix, mut first_row) = (0, 0);
        while matrix < matrix_count {
            let tile_rows = MR.min(row_count - first_row);
            // Excess rows of a tile repeat the last one.
            let wide_rows: [*mut u8; MR] = array_from_fn(|row| {
                self.scratch.wrapping_add(row.min(tile_rows - 1) * self.wide_row_bytes)
            });
            // SAFETY: each load of the right matrix starts at one of its elements, and each store ends within
            // a row of the part. The scratch has `MR` wide rows.
            unsafe {
                let (mut row, mut column) = (0, 0);
                while opaque(row) < tile_rows {
                    let wide_row = self.scratch.add(row * self.wide_row_bytes);
                    self.widen_row::<V>(self.left.locate([matrix, first_row + row, 0]), wide_row);
                    row += 1;
                }
                while opaque(column) < column_count {
                    // The last tile overlaps the previous one, if there is one.
                    column = column.min(column_count.saturating_sub(NR_VECTORS * LANES));
                    let (mut acc, mut k) = ([[V::splat_i32(0); NR_VECTORS]; MR], 0);
                    let mut even_row = right.locate([matrix, 0, column]);
                    while opaque(k) < depth {
                        // The padding of the left rows cancels a repeated last row.
                        let odd_row =
                            even_row.add(if k + 1 < depth { right.strides[1] } else { 0 });
                        let pairs: [V; NR_VECTORS] =
                            right.pair_rows(V::load(even_row), V::load(odd_row));
                        unroll!(row < MR, {
                            let factors = V::load_splat(wide_rows[row].add(2 * k));
                            unroll!(vector < NR_VECTORS, {
                                acc[row][vector] = acc[row][vector].dot_i16(factors, pairs[vector]);
                            });
                        });
                        (k, even_row) = (k + 2, odd_row.wrapping_add(right.strides[1]));
                    }
                    if const { NR_VECTORS > 1 } {
                        unroll!(row < MR, { acc[row] = deinterleave_lanes(acc[row]) });
                    }
                    unroll!(vector < NR_VECTORS, {
                        let first_column = column + vector * LANES;
                        if vector == 0 || first_column < column_count {
                            let output = self.locate_output([matrix, first_row, first_column]);
                            OutputTile::<MR> {
                                rows: array_from_fn(|row| {
                                    output.add(row.min(tile_rows - 1) * self.output_strides[1])
                                }),
                                residual_rows: None,
                                row_bytes: 4 * (column_count - first_column),
                            }
                            .store(array_from_fn(|row| [acc[row][vector]]));
                        }
                    });
                    column += NR_VECTORS * LANES;
                }
            }
            first_row += tile_rows;
            if first_row == row_count {
                (matrix, first_row) = (matrix + 1, 0);
            }
        }
    }

    /// Stores a left row as `i16`, minus the zero point, and zeros to fill its last vector.
    ///
    /// # Safety
    ///
    /// `source` must be a left row, and `wide_row_bytes` must be writable at `destination`.
    #[inline(always)]
    unsafe fn widen_row<V: Vector>(self, source: *const u8, destination: *mut u8) {
        let mut k = 0;
        // SAFETY: each load starts within the row, and `wide_row_bytes` covers whole vectors.
        unsafe {
            while opaque(k) < self.depth {
                let unsigned = self.left.to_unsigned(V::load(source.add(k))).widen_u8_to_i16();
                let elements = self.left.subtract_zero_point(unsigned);
                let mask = V::load(locate_byte_mask(VECTOR_BYTES.min(2 * (self.depth - k))));
                elements.and(mask).store(destination.add(2 * k));
                k += VECTOR_BYTES / 2;
            }
        }
    }

    /// # Safety
    ///
    /// The step must have [`ByteGemmLanes::Rows`].
    #[inline(always)]
    unsafe fn multiply_across_rows<V: Vector>(self) {
        let rows = NarrowRows {
            matrix_count: self.shape[0],
            row_count: self.shape[1],
            word_count: self.depth.div_ceil(2),
            input: self.left.start,
            input_strides: [self.left.strides[0], self.left.strides[1]],
            output: self.output,
            output_strides: [self.output_strides[0], self.output_strides[1]],
            row_bytes: 4 * self.shape[2],
        };
        // SAFETY: the over-read covers a block at each left element, and the scratch has a block for each word.
        unsafe { rows.multiply::<V, Self>(&self) }
    }

    /// Computes as many rows at a time as fit one vector of outputs, and one block of left elements. Byte shuffles select
    /// the factors of each lane.
    ///
    /// # Safety
    ///
    /// The step must have [`ByteGemmLanes::Outputs`].
    #[inline(always)]
    unsafe fn multiply_across_outputs<V: Vector>(self) {
        let Self { shape: [matrix_count, row_count, column_count], depth, left, right, .. } = self;
        let tile_rows =
            (LANES / column_count).min((BLOCK_BYTES - depth) / left.strides[1].max(1) + 1);
        // For each operand, and each pair along K. Factors past `depth` are zero.
        let (mut indices, mut offsets) = ([[[NO_BYTE; VECTOR_BYTES]; 2]; 2], [0; 2]);
        let (mut lane, mut row, mut column) = (0, 0, 0);
        while opaque(row) < tile_rows {
            for k in 0..depth.min(4) {
                let byte = (4 * lane + k % 2 * 2) % VECTOR_BYTES;
                indices[0][k / 2][byte] = (row * left.strides[1] + k) as u8;
                indices[1][k / 2][byte] = (k * right.strides[1] + column) as u8;
                offsets[k / 2] |= right.offsets & 0xffff << (k % 2 * 16);
            }
            (row, column) =
                if column + 1 < column_count { (row, column + 1) } else { (row + 1, 0) };
            lane += 1;
        }
        let [matrix_bytes, tile_bytes] = [row_count, tile_rows].map(|rows| 4 * rows * column_count);
        let [left_indices, right_indices] = indices.map(|pairs| pairs.map(V::from_lanes));
        for matrix in 0..matrix_count {
            // SAFETY: each load starts at an element. Each store ends within the matrix's rows of this part, and later ones
            // overwrite its excess lanes.
            unsafe {
                let bytes = right.to_unsigned(V::load_blocks([right.locate([matrix, 0, 0]); 4]));
                let mut weights = [bytes; 2];
                unroll!(pair < 2, {
                    weights[pair] = bytes
                        .shuffle_bytes(right_indices[pair])
                        .sub_i16(V::splat_i32(offsets[pair]))
                });
                let (mut rows, mut output) =
                    (left.locate([matrix, 0, 0]), self.locate_output([matrix, 0, 0]));
                let mut remaining_bytes = matrix_bytes;
                loop {
                    let (bytes, mut sums) =
                        (left.to_unsigned(V::load_blocks([rows; 4])), V::splat_i32(0));
                    unroll!(pair < 2, {
                        let factors =
                            left.subtract_zero_point(bytes.shuffle_bytes(left_indices[pair]));
                        sums = sums.dot_i16(factors, weights[pair])
                    });
                    store_up_to(sums, output, remaining_bytes);
                    if remaining_bytes <= tile_bytes {
                        break;
                    }
                    (rows, output) =
                        (rows.add(tile_rows * left.strides[1]), output.add(tile_bytes));
                    remaining_bytes -= tile_bytes;
                }
            }
        }
    }

    /// Computes the dot products of four rows with one column at a time.
    ///
    /// # Safety
    ///
    /// The step must have [`ByteGemmLanes::Depth`].
    #[inline(always)]
    unsafe fn multiply_along_depth<V: Vector>(self) {
        const MR: usize = BYTE_GEMM_ROWS;
        let Self { shape: [matrix_count, row_count, column_count], depth, left, right, .. } = self;
        // The last tile overlaps the previous one. If there is none, excess rows repeat the last.
        let row_indices: [usize; MR] = array_from_fn(|row| row.min(row_count - 1));
        let zero = V::splat_i32(0);
        let (mut matrix, mut next_row, mut column) = (0, 0, 0);
        while matrix < matrix_count {
            let first_row = next_row.min(row_count.saturating_sub(MR));
            let (rows, factors) =
                (left.locate([matrix, first_row, 0]), right.locate([matrix, 0, column]));
            // The products with the left zero point are the same in all rows, and so are summed once.
            let (mut acc, mut excess, mut k) = ([zero; MR], zero, 0);
            // SAFETY: each load starts at an element, and each store is an output of the part.
            unsafe {
                while opaque(k) < depth {
                    let [mut low, mut high] = right.widen_blocks(V::load(factors.add(k)));
                    if depth - k < VECTOR_BYTES {
                        let mask = V::load(locate_byte_mask(depth - k));
                        let masks = mask.zip_blocks::<1>(mask);
                        (low, high) = (low.and(masks[0]), high.and(masks[1]));
                    }
                    excess = excess.dot_i16(low.add_i16(high), V::splat_i32(left.offsets));
                    unroll!(row < MR, {
                        let bytes = V::load(rows.add(row_indices[row] * left.strides[1] + k));
                        let halves = left.to_unsigned(bytes).zip_blocks::<1>(zero);
                        acc[row] = acc[row].dot_i16(halves[0], low).dot_i16(halves[1], high);
                    });
                    k += VECTOR_BYTES;
                }
                unroll!(row < MR, { acc[row] = acc[row].sub_i32(excess) });
                let sums = reduce_four_vectors(
                    acc,
                    #[inline(always)]
                    |a, b| a.add_i32(b),
                )
                .to_lanes::<i32, LANES>();
                let output = self.locate_output([matrix, first_row, column]);
                unroll!(row < MR, {
                    let destination = output.add(row_indices[row] * self.output_strides[1]);
                    destination.cast::<i32>().write_unaligned(sums[row]);
                });
            }
            column += 1;
            if column == column_count {
                (next_row, column) = (next_row + MR, 0);
                if next_row >= row_count {
                    (matrix, next_row) = (matrix + 1, 0);
                }
            }
        }
    }
}

impl<V: Vector> NarrowProduct<V> for Part {
    const INITIAL_BITS: i32 = 0;
    const INPUT_WORD_BYTES: usize = 2;

    /// Stores the pairs of rows of the right `matrix` in the scratch. An unpaired row is paired with zeros.
    #[inline(always)]
    unsafe fn prepare_weights(&self, matrix: usize) -> (*const u8, usize) {
        let (mut row, stride, mut k) =
            (self.right.locate([matrix, 0, 0]), self.right.strides[1], 0);
        while opaque(k) < self.depth {
            let (odd_offset, mask) = if k + 1 < self.depth { (stride, -1) } else { (0, 0xffff) };
            // SAFETY: both loads start at rows below `depth`, and the scratch has eight bytes for each.
            unsafe {
                let [pairs, _] = V::load(row).zip_blocks::<1>(V::load(row.add(odd_offset)));
                let words = self.right.widen_blocks(pairs)[0].and(V::splat_i32(mask));
                words.store_partial::<BLOCK_BYTES>(self.scratch.add(8 * k), 0, BLOCK_BYTES);
            }
            (k, row) = (k + 2, row.wrapping_add(2 * stride));
        }
        (self.scratch, BLOCK_BYTES)
    }

    #[inline(always)]
    fn convert_inputs(&self, blocks: V) -> V {
        self.left.widen_blocks(blocks)[0]
    }

    #[inline(always)]
    fn accumulate(acc: V, inputs: V, weights: V) -> V {
        acc.dot_i16(inputs, weights)
    }
}
