//! `argmax`.

use crate::simd::horizontal::reduce_lanes;
use crate::simd::vector::{
    LANE_INDICES, LANES, VECTOR_BYTES, Vector, make_sign_mask, mask_nonzero_bytes, pad_to_vector,
    store_up_to,
};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The approximate number of elements that one task reads.
const TASK_ELEMENTS: usize = 1 << 14;

/// How elements are ordered, after they are shifted to the top bits of a lane.
#[derive(Clone, Copy)]
pub enum KeyOrder {
    /// As signed integers.
    Integers {
        /// The bits to invert first: the sign bit for unsigned elements, and otherwise 0.
        sign_mask: i32,
    },
    /// As sign-magnitude floats.
    Floats {
        /// The bits of infinity. A greater magnitude is NaN.
        infinity: i32,
        /// The key of NaN: `i32::MAX` to propagate it, or `i32::MIN` to ignore it.
        nan_key: i32,
    },
}

impl_to_rust! { enum KeyOrder { Integers { sign_mask }, Floats { infinity, nan_key } } }

/// For each column of each matrix, the first row that has its maximum. The input is over-read by
/// less than one vector.
#[derive(Clone)]
pub struct ArgMax {
    /// The number of matrices, rows and columns.
    pub shape: [usize; 3],
    /// The element size: 1, 2 or 4.
    pub element_bytes: usize,
    /// The order of the elements.
    pub key_order: KeyOrder,
    /// The contiguous matrices.
    pub input: StridedRef<0>,
    /// The contiguous `i32` results.
    pub output: StridedRef<0>,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! { ArgMax { shape, element_bytes, key_order, input, output, is_parallel } }

impl Kernel for ArgMax {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let [matrix_count, row_count, column_count] = self.shape;
        let lane_count = if self.has_byte_columns() { VECTOR_BYTES } else { LANES };
        let job = ArgMaxJob {
            step: self,
            input: self.input.resolve(context),
            output: self.output.resolve(context),
            vectors_per_matrix: column_count.div_ceil(lane_count),
            vectors_per_task: TASK_ELEMENTS.div_ceil(row_count * column_count.min(lane_count)),
        };
        let task_count = (matrix_count * job.vectors_per_matrix).div_ceil(job.vectors_per_task);
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

impl ArgMax {
    /// Loads 16 elements of `SIZE` bytes, as `i32` sort keys.
    ///
    /// # Safety
    ///
    /// `input` must be valid for reads of one vector.
    #[inline(always)]
    unsafe fn load_keys<V: Vector, const SIZE: usize>(&self, input: *const u8) -> V {
        // SAFETY: this is the one vector of the contract.
        let elements = unsafe { V::load(input) };
        let bits = elements.widen::<SIZE>().shift_left(V::splat_i32(32 - 8 * SIZE as i32));
        match self.key_order {
            KeyOrder::Integers { sign_mask } => bits.xor(V::splat_i32(sign_mask)),
            KeyOrder::Floats { infinity, nan_key } => {
                let magnitude = bits.and(V::splat_i32(i32::MAX));
                let sign = bits.shift_right(V::splat_i32(31));
                V::splat_i32(infinity)
                    .less_than_i32(magnitude)
                    .select(V::splat_i32(nan_key), magnitude.xor(sign).sub_i32(sign))
            }
        }
    }

    /// Returns the results of 16 adjacent columns.
    ///
    /// # Safety
    ///
    /// `input` must point into the first row of an input matrix.
    #[inline(always)]
    unsafe fn scan_columns<V: Vector, const SIZE: usize>(&self, input: *const u8) -> V {
        let [_, row_count, column_count] = self.shape;
        let (mut maxima, mut rows) = (V::splat_i32(i32::MIN), V::splat_i32(0));
        for row in 0..row_count {
            // SAFETY: the address is an element of the matrix, and the over-read covers its vector.
            let keys = unsafe { self.load_keys::<V, SIZE>(input.add(row * column_count * SIZE)) };
            rows = maxima.less_than_i32(keys).select(V::splat_i32(row as i32), rows);
            maxima = maxima.max_i32(keys);
        }
        rows
    }

    /// Returns the result of a matrix with one column, from a scan of every 16th row in each lane.
    ///
    /// # Safety
    ///
    /// `input` must point to an input matrix with one column and at least 16 rows.
    #[inline(always)]
    unsafe fn scan_column<V: Vector, const SIZE: usize>(&self, input: *const u8) -> i32 {
        let row_count = self.shape[1];
        let (mut maxima, mut rows) = (V::splat_i32(i32::MIN), V::splat_i32(0));
        for row in (0..row_count).step_by(LANES) {
            // The last vector overlaps the previous one.
            let row = row.min(row_count - LANES);
            // SAFETY: the address is an element of the matrix, and the over-read covers its vector.
            let keys = unsafe { self.load_keys::<V, SIZE>(input.add(row * SIZE)) };
            rows = maxima.less_than_i32(keys).select(V::splat_i32(row as i32), rows);
            maxima = maxima.max_i32(keys);
        }
        let maximum = reduce_lanes(
            maxima,
            #[inline(always)]
            |a, b| a.max_i32(b),
        );
        let candidates = maxima
            .less_than_i32(maximum)
            .select(V::splat_i32(i32::MAX), rows.add_i32(V::from_lanes(LANE_INDICES)));
        reduce_lanes(
            candidates,
            #[inline(always)]
            |a, b| a.min_i32(b),
        )
        .to_lanes::<i32, LANES>()[0]
    }

    /// Returns true if [`Self::scan_byte_columns`] applies.
    fn has_byte_columns(&self) -> bool {
        let [_, row_count, column_count] = self.shape;
        self.element_bytes == 1 && row_count <= 256 && column_count > LANES
    }

    /// Loads a vector of elements, in which bytes become `u8`.
    ///
    /// # Safety
    ///
    /// As for [`Self::load_keys`].
    #[inline(always)]
    unsafe fn load_elements<V: Vector, const SIZE: usize>(&self, input: *const u8) -> V {
        let is_signed = matches!(self.key_order, KeyOrder::Integers { sign_mask: 0 });
        // SAFETY: this is the one vector of the contract.
        unsafe { V::load(input) }.xor(make_sign_mask(SIZE == 1 && is_signed))
    }

    /// As [`Self::scan_columns`] for 64 columns of bytes, whose results are bytes too.
    ///
    /// # Safety
    ///
    /// As for [`Self::scan_columns`].
    #[inline(always)]
    unsafe fn scan_byte_columns<V: Vector>(&self, input: *const u8) -> V {
        let ([_, row_count, column_count], zero) = (self.shape, V::splat_i32(0));
        let (mut maxima, mut rows, mut row_bytes) = (zero, zero, zero);
        for row in 0..row_count {
            // SAFETY: the address is an element of the matrix, and the over-read covers its vector.
            let larger = maxima.max_u8(unsafe {
                self.load_elements::<V, 1>(input.add(opaque(row) * column_count))
            });
            rows = rows.max_u8(mask_nonzero_bytes(larger.xor(maxima)).and(row_bytes));
            (maxima, row_bytes) = (larger, row_bytes.add_i32(V::splat_i32(0x0101_0101)));
        }
        rows
    }

    /// Returns the bits of the largest of the `byte_count` bytes of elements at `input`, or `None` if one is NaN.
    ///
    /// # Safety
    ///
    /// Those bytes must be readable, and fill at least one vector.
    #[inline(always)]
    unsafe fn find_maximum<V: Vector, const SIZE: usize>(
        &self,
        input: *const u8,
        byte_count: usize,
    ) -> Option<i32> {
        // The last vector overlaps the previous one.
        let (last, mut start) = (byte_count - VECTOR_BYTES, 0);
        let (ones, magnitude_mask) =
            (V::splat_i32(-1), V::splat_i32(make_magnitude_mask::<SIZE>()));
        // SAFETY: the vector ends at `byte_count`.
        let mut maxima = unsafe { self.load_elements::<V, SIZE>(input.add(last)) };
        let KeyOrder::Floats { infinity, .. } = self.key_order else {
            while opaque(start) < last {
                // SAFETY: the vector starts before `last`.
                let elements = unsafe { self.load_elements::<V, SIZE>(input.add(start)) };
                (maxima, start) = (max_elements::<V, SIZE>(maxima, elements), start + VECTOR_BYTES);
            }
            return Some(reduce_elements::<V, SIZE>(maxima));
        };
        // As integers, floats are in their order unless all are negative. Then their complements are.
        let (mut complements, mut magnitudes) = (maxima.xor(ones), maxima.and(magnitude_mask));
        while opaque(start) < last {
            // SAFETY: the vector starts before `last`.
            let elements = unsafe { self.load_elements::<V, SIZE>(input.add(start)) };
            maxima = max_elements::<V, SIZE>(maxima, elements);
            complements = max_elements::<V, SIZE>(complements, elements.xor(ones));
            magnitudes = max_elements::<V, SIZE>(magnitudes, elements.and(magnitude_mask));
            start += VECTOR_BYTES;
        }
        let infinities = V::splat_i32(repeat_element::<SIZE>(infinity >> (32 - 8 * SIZE)));
        if max_elements::<V, SIZE>(magnitudes, infinities).xor(infinities).nonzero_mask() != 0 {
            return None;
        }
        Some(match reduce_elements::<V, SIZE>(maxima) {
            maximum @ 0.. => maximum,
            _ => !reduce_elements::<V, SIZE>(complements),
        })
    }

    /// As [`Self::scan_column`], but faster: from one pass for the maximum and one for its row. Returns `None` if the
    /// column has a NaN.
    ///
    /// # Safety
    ///
    /// `input` must point to an input matrix with one column, which fills at least one vector.
    #[inline(always)]
    unsafe fn search_column<V: Vector, const SIZE: usize>(&self, input: *const u8) -> Option<i32> {
        let (byte_count, mut start) = (self.shape[1] * SIZE, 0);
        // SAFETY: these are the bytes of the column.
        let maximum =
            repeat_element::<SIZE>(unsafe { self.find_maximum::<V, SIZE>(input, byte_count) }?);
        // Both zeros are equal.
        let is_zero = matches!(self.key_order, KeyOrder::Floats { .. })
            && maximum & make_magnitude_mask::<SIZE>() == 0;
        let compared_bits = V::splat_i32(if is_zero { make_magnitude_mask::<SIZE>() } else { -1 });
        loop {
            // SAFETY: the vector ends within the column.
            let elements = unsafe { self.load_elements::<V, SIZE>(input.add(start)) };
            let differences = elements.xor(V::splat_i32(maximum)).and(compared_bits);
            if let Some(offset) = find_zero_element::<V, SIZE>(differences) {
                return Some(((start + offset) / SIZE) as i32);
            }
            start = (start + VECTOR_BYTES).min(byte_count - VECTOR_BYTES);
        }
    }
}

/// Returns the byte offset of the first element of `SIZE` bytes that is zero.
#[inline(always)]
fn find_zero_element<V: Vector, const SIZE: usize>(elements: V) -> Option<usize> {
    if SIZE == 4 {
        let lane = (!elements.nonzero_mask()).trailing_zeros() as usize;
        return (lane < LANES).then_some(4 * lane);
    }
    let (flags, low_bits) =
        (elements.min_u8(V::splat_i32(0x0101_0101)), V::splat_i32(repeat_element::<SIZE>(1)));
    let flags = if SIZE == 2 { flags.or(flags.shift_right(V::splat_i32(8))) } else { flags };
    let matches = flags.and(low_bits).xor(low_bits);
    let lane = matches.nonzero_mask().trailing_zeros() as usize;
    if lane >= LANES {
        return None;
    }
    Some(4 * lane + matches.to_lanes::<u32, LANES>()[lane].to_le().trailing_zeros() as usize / 8)
}

/// Fills a lane with the low `SIZE` bytes of `bits`.
#[inline(always)]
fn repeat_element<const SIZE: usize>(bits: i32) -> i32 {
    let mask = u32::MAX >> (32 - 8 * SIZE);
    ((bits as u32 & mask) * (u32::MAX / mask)) as i32
}

/// Returns a lane with all but the sign bits of its elements.
#[inline(always)]
fn make_magnitude_mask<const SIZE: usize>() -> i32 {
    repeat_element::<SIZE>(i32::MAX >> (32 - 8 * SIZE))
}

/// The maximum of elements that are `u8`, `i16` or `i32`.
#[inline(always)]
fn max_elements<V: Vector, const SIZE: usize>(a: V, b: V) -> V {
    match SIZE {
        1 => a.max_u8(b),
        2 => a.max_i16(b),
        _ => a.max_i32(b),
    }
}

/// Returns the largest of all elements, as in [`max_elements`].
#[inline(always)]
fn reduce_elements<V: Vector, const SIZE: usize>(elements: V) -> i32 {
    let lane = reduce_lanes(
        elements,
        #[inline(always)]
        |a, b| max_elements::<V, SIZE>(a, b),
    )
    .to_lanes::<i32, LANES>()[0];
    match SIZE {
        1 => IntoIterator::into_iter(lane.to_ne_bytes()).fold(0, u8::max).into(),
        2 => (lane >> 16).max((lane as i16).into()),
        _ => lane,
    }
}

/// A task computes `vectors_per_task` consecutive vectors of results.
struct ArgMaxJob<'a> {
    step: &'a ArgMax,
    input: *const u8,
    output: *mut u8,
    vectors_per_matrix: usize,
    vectors_per_task: usize,
}

impl ArgMaxJob<'_> {
    /// # Safety
    ///
    /// As for [`Job::run`], and `SIZE` must be the step's `element_bytes`.
    #[inline(always)]
    unsafe fn run_task<V: Vector, const SIZE: usize>(&self, task: usize) {
        let Self { step, input, output, vectors_per_matrix, vectors_per_task } = *self;
        let [matrix_count, row_count, column_count] = step.shape;
        let end = (matrix_count * vectors_per_matrix).min((task + 1) * vectors_per_task);
        for index in task * vectors_per_task..end {
            let [matrix, vector] = unravel_index(index, [matrix_count, vectors_per_matrix]);
            let has_byte_columns = SIZE == 1 && step.has_byte_columns();
            let column = vector * if has_byte_columns { VECTOR_BYTES } else { LANES };
            // SAFETY: `matrix` and `column` are within `shape`, and the store ends at `column_count`.
            unsafe {
                let input = input.add((matrix * row_count * column_count + column) * SIZE);
                let output = output.add(4 * (matrix * column_count + column));
                if has_byte_columns {
                    let bytes = step.scan_byte_columns::<V>(input).to_lanes::<u8, VECTOR_BYTES>();
                    unroll!(part < 4, {
                        if column + part * LANES < column_count {
                            store_up_to(
                                pad_to_vector::<V, u8>(bytes.as_chunks().0[part]).widen::<1>(),
                                output.add(part * VECTOR_BYTES),
                                4 * (column_count - column - part * LANES),
                            );
                        }
                    });
                    continue;
                }
                if column_count == 1 && row_count * SIZE >= VECTOR_BYTES {
                    let row = match step.search_column::<V, SIZE>(input) {
                        Some(row) => row,
                        None => step.scan_column::<V, SIZE>(input),
                    };
                    output.cast::<i32>().write_unaligned(row);
                    continue;
                }
                let rows = step.scan_columns::<V, SIZE>(input);
                store_up_to(rows, output, 4 * (column_count - column));
            }
        }
    }
}

// SAFETY: each task writes its own results.
unsafe impl Job for ArgMaxJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        // SAFETY: each arm passes `element_bytes`, which is 1, 2 or 4, as `SIZE`.
        unsafe {
            match self.step.element_bytes {
                1 => self.run_task::<V, 1>(task),
                2 => self.run_task::<V, 2>(task),
                _ => self.run_task::<V, 4>(task),
            }
        }
    }
}
