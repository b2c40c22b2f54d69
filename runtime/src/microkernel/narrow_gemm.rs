//! Products with at most four columns. Each output row takes one block, so that four rows fill a vector.

use crate::simd::vector::{BLOCK_BYTES, LANES, Vector, array_from_fn};
use crate::simd::{opaque, unroll};

/// The most columns of a narrow product.
pub const MAX_NARROW_COLUMNS: usize = BLOCK_BYTES / size_of::<i32>();

/// The rows that one vector holds, and the words of each that one block holds.
const QUAD: usize = 4;

/// The arithmetic of a narrow product. A *word* is the four bytes of each operand that one step multiplies.
pub(crate) trait NarrowProduct<V: Vector> {
    /// The bits of an empty sum.
    const INITIAL_BITS: i32;
    /// The bytes of an input row from which one word is made.
    const INPUT_WORD_BYTES: usize;

    /// Returns the address of the first word of each column of `matrix`, and the stride to the next words.
    ///
    /// # Safety
    ///
    /// `matrix` must be below [`NarrowRows::matrix_count`].
    unsafe fn prepare_weights(&self, matrix: usize) -> (*const u8, usize);

    /// Converts the start of each block, as it is in an input row, to four words.
    #[inline(always)]
    fn convert_inputs(&self, blocks: V) -> V {
        blocks
    }

    fn accumulate(acc: V, inputs: V, weights: V) -> V;

    /// Converts sums to outputs.
    #[inline(always)]
    fn apply_epilogue<const VECTORS: usize>(&self, _acc: &mut [V; VECTORS]) {}
}

/// The same rows of consecutive matrices. Each pair of strides is for the matrices and for the rows.
#[derive(Clone, Copy)]
pub(crate) struct NarrowRows {
    pub matrix_count: usize,
    pub row_count: usize,
    pub word_count: usize,
    pub input: *const u8,
    pub input_strides: [usize; 2],
    pub output: *mut u8,
    pub output_strides: [usize; 2],
    /// The size of an output row, at most [`BLOCK_BYTES`].
    pub row_bytes: usize,
}

impl NarrowRows {
    /// Computes the rows. Each sum adds its words in order.
    ///
    /// # Safety
    ///
    /// A block must be readable at each word of the input rows and of the weights. The output rows must be
    /// writable, and overlap neither. `row_count` must be nonzero.
    #[inline(always)]
    pub unsafe fn multiply<V: Vector, P: NarrowProduct<V>>(self, product: &P) {
        // SAFETY: the callee has this method's contract, and gets enough rows for its tiles.
        unsafe {
            // Three vectors hide the latency of the sums, and fit 16 registers with their inputs.
            match self.row_count >= 3 * QUAD {
                true => self.multiply_tiles::<V, P, 3>(product),
                false => self.multiply_tiles::<V, P, 1>(product),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::multiply`]. If `VECTORS` is above 1, there must be four rows for each.
    #[inline(always)]
    unsafe fn multiply_tiles<V: Vector, P: NarrowProduct<V>, const VECTORS: usize>(
        self,
        product: &P,
    ) {
        let Self { row_count, word_count, row_bytes, mut input, mut output, .. } = self;
        let [input_stride, output_stride] = [self.input_strides[1], self.output_strides[1]];
        // The last tile overlaps the previous one. If there is none, excess rows repeat the last.
        let last_start = row_count.saturating_sub(QUAD * VECTORS);
        let row_indices: [usize; QUAD] =
            array_from_fn(|row| if VECTORS > 1 { row } else { row.min(row_count - 1) });
        let input_offsets: [usize; QUAD] = array_from_fn(|row| row_indices[row] * input_stride);
        let output_offsets: [usize; QUAD] = array_from_fn(|row| row_indices[row] * output_stride);
        // Where later rows overwrite its excess, a row is stored as a whole block.
        let whole_block_end = match output_stride == row_bytes {
            _ if row_bytes == BLOCK_BYTES => row_count,
            true => last_start.saturating_sub(QUAD),
            false => 0,
        };
        for matrix in 0..self.matrix_count {
            // SAFETY: all rows are below `row_count`, and all words below `word_count`. A whole block ends
            // within the three rows after its own, which are stored later.
            unsafe {
                let ((weights, weight_stride), mut first) = (product.prepare_weights(matrix), 0);
                loop {
                    let mut acc = [V::splat_i32(P::INITIAL_BITS); VECTORS];
                    let (mut inputs, mut weights) = (input.add(first * input_stride), weights);
                    let mut remaining = word_count;
                    while remaining > 0 {
                        let mut words = acc;
                        unroll!(vector < VECTORS, {
                            let start = inputs.add(vector * QUAD * input_stride).map_addr(opaque);
                            let rows = array_from_fn(|row| start.add(input_offsets[row]));
                            words[vector] = product.convert_inputs(V::load_blocks(rows));
                        });
                        unroll!(index < QUAD, {
                            if index < remaining {
                                let factors = V::load_blocks([weights; QUAD]);
                                unroll!(vector < VECTORS, {
                                    let inputs = broadcast_in_blocks(words[vector], index);
                                    acc[vector] = P::accumulate(acc[vector], inputs, factors);
                                });
                                weights = weights.wrapping_add(weight_stride);
                            }
                        });
                        if remaining <= QUAD {
                            break;
                        }
                        (inputs, remaining) =
                            (inputs.add(QUAD * P::INPUT_WORD_BYTES), remaining - QUAD);
                    }
                    product.apply_epilogue(&mut acc);
                    let start = output.add(first * output_stride);
                    // Only a constant size keeps the results in registers.
                    match if first < whole_block_end { BLOCK_BYTES } else { row_bytes } {
                        BLOCK_BYTES => {
                            store_blocks(acc, start, output_stride, output_offsets, BLOCK_BYTES)
                        }
                        12 => store_blocks(acc, start, output_stride, output_offsets, 12),
                        8 => store_blocks(acc, start, output_stride, output_offsets, 8),
                        _ => store_blocks(acc, start, output_stride, output_offsets, 4),
                    }
                    if first == last_start {
                        break;
                    }
                    first = last_start.min(first + QUAD * VECTORS);
                }
            }
            input = input.wrapping_add(self.input_strides[0]);
            output = output.wrapping_add(self.output_strides[0]);
        }
    }
}

/// Fills each block with its lane `index`.
#[inline(always)]
fn broadcast_in_blocks<V: Vector>(words: V, index: usize) -> V {
    let lanes = words.to_lanes::<i32, LANES>();
    V::from_lanes::<i32, LANES>(array_from_fn(|lane| lanes[lane / QUAD * QUAD + index]))
}

/// Stores the first `byte_count` bytes of each block, in order. The vectors are four `row_stride` apart, and
/// `offsets` are those of the blocks of each.
///
/// # Safety
///
/// `byte_count` must be 4, 8, 12 or 16, and that many bytes must be writable at each of those addresses.
#[inline(always)]
unsafe fn store_blocks<V: Vector, const VECTORS: usize>(
    vectors: [V; VECTORS],
    start: *mut u8,
    row_stride: usize,
    offsets: [usize; QUAD],
    byte_count: usize,
) {
    unroll!(vector < VECTORS, {
        let start = start.wrapping_add(vector * QUAD * row_stride).map_addr(opaque);
        unroll!(row < QUAD, {
            // SAFETY: these are the bytes of the contract.
            unsafe {
                let destination = start.add(offsets[row]);
                vectors[vector].store_partial::<BLOCK_BYTES>(
                    destination,
                    row * BLOCK_BYTES,
                    byte_count,
                )
            }
        });
    });
}
