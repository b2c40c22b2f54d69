//! Radix-2 FFTs of the columns of a matrix, vectorized across 16 columns.

use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, store_up_to};
use crate::step::job::{Job, run_tasks};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// 16 complex numbers.
#[derive(Clone, Copy)]
struct ComplexVector<V> {
    real: V,
    imaginary: V,
}

/// Transforms each column of a complex `f32` matrix. Each tensor has the stride of a row.
///
/// # Over-read
///
/// `input_real` and `input_imaginary`: 60 bytes past each row. `twiddles`: none.
#[derive(Clone)]
pub struct FftColumns {
    /// The length of each transform: a power of two, and at least 2.
    pub row_count: usize,
    /// The number of transforms.
    pub column_count: usize,
    /// The real parts of the input.
    pub input_real: StridedRef<1>,
    /// The imaginary parts of the input, or `None` for zeros.
    pub input_imaginary: Option<StridedRef<1>>,
    /// The first `row_count / 2` roots of unity, each as its real and imaginary `f32`.
    pub twiddles: BufferRef,
    /// The leading rows of the transform that are stored.
    pub output_row_count: usize,
    /// The real parts of the output.
    pub output_real: StridedRef<1>,
    /// The imaginary parts of the output.
    pub output_imaginary: StridedRef<1>,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    FftColumns {
        row_count, column_count, input_real, input_imaginary, twiddles, output_row_count,
        output_real, output_imaginary, is_parallel,
    }
}

impl Kernel for FftColumns {
    fn scratch_bytes(&self) -> usize {
        self.row_count * 2 * VECTOR_BYTES
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let resolve = |tensor: StridedRef<1>| Matrix {
            address: tensor.resolve(context),
            row_stride: tensor.strides[0],
        };
        let job = FftJob {
            step: self,
            input_real: resolve(self.input_real),
            input_imaginary: self.input_imaginary.map(resolve),
            twiddles: context.address(self.twiddles, self.row_count / 2),
            output_real: resolve(self.output_real),
            output_imaginary: resolve(self.output_imaginary),
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, self.column_count.div_ceil(LANES), self.is_parallel) };
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Matrix {
    address: *mut u8,
    row_stride: usize,
}

impl Matrix {
    #[inline(always)]
    fn get_address(self, row: usize, column_offset: usize) -> *mut u8 {
        self.address.wrapping_add(row * self.row_stride + column_offset)
    }
}

struct FftJob<'a> {
    step: &'a FftColumns,
    input_real: Matrix,
    input_imaginary: Option<Matrix>,
    twiddles: *const [f32; 2],
    output_real: Matrix,
    output_imaginary: Matrix,
}

// SAFETY: each task writes its own columns of the outputs.
unsafe impl Job for FftJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let FftColumns { row_count, column_count, output_row_count, .. } = *self.step;
        let (values, offset) = (scratch.cast::<ComplexVector<V>>(), task * VECTOR_BYTES);
        // SAFETY: `offset` is within a row, so the loads stay within the over-read, and the stores end at
        // the row's end. The scratch has `row_count` values, and each merge ends at `end <= row_count`.
        unsafe {
            for row in 0..row_count {
                let real = V::load(self.input_real.get_address(row, offset));
                let imaginary = match self.input_imaginary {
                    Some(input) => V::load(input.get_address(row, offset)),
                    None => V::splat_i32(0),
                };
                // As in the reference kernels, an infinity makes both parts NaN.
                let zero_or_nan = real.sub(real).add(imaginary.sub(imaginary));
                let value = ComplexVector {
                    real: real.add(zero_or_nan),
                    imaginary: imaginary.add(zero_or_nan),
                };
                let bit_reversed_row = row.reverse_bits() >> (usize::BITS - row_count.ilog2());
                values.add(bit_reversed_row).write_unaligned(value);
            }
            // Depth-first order merges two halves while they are still in the cache.
            for end in (2..=row_count).step_by(2) {
                for stage in 0..end.trailing_zeros() {
                    self.merge_halves(
                        values.add(end - (2 << stage)),
                        1 << stage,
                        row_count >> (stage + 1),
                    );
                }
            }
            let remaining_bytes = 4 * column_count - offset;
            for row in 0..output_row_count {
                let ComplexVector { real, imaginary } = values.add(row).read_unaligned();
                store_up_to(real, self.output_real.get_address(row, offset), remaining_bytes);
                store_up_to(
                    imaginary,
                    self.output_imaginary.get_address(row, offset),
                    remaining_bytes,
                );
            }
        }
    }
}

impl FftJob<'_> {
    /// Runs the butterflies that merge two adjacent transforms of `half_length` values.
    ///
    /// # Safety
    ///
    /// `values` must be valid for reads and writes of `2 * half_length` values, and
    /// `half_length * twiddle_stride` must be at most `row_count / 2`.
    #[inline(always)]
    unsafe fn merge_halves<V: Vector>(
        &self,
        values: *mut ComplexVector<V>,
        half_length: usize,
        twiddle_stride: usize,
    ) {
        for index in 0..half_length {
            // SAFETY: `index < half_length` bounds both values and the twiddle.
            unsafe {
                let (low, high) = (values.add(index), values.add(half_length + index));
                let (a, mut b) = (low.read_unaligned(), high.read_unaligned());
                if index > 0 {
                    let [cosine, sine] = *self.twiddles.add(index * twiddle_stride);
                    b = ComplexVector {
                        real: b
                            .real
                            .mul_add(V::splat_f32(cosine), b.imaginary.mul(V::splat_f32(-sine))),
                        imaginary: b
                            .imaginary
                            .mul_add(V::splat_f32(cosine), b.real.mul(V::splat_f32(sine))),
                    };
                }
                low.write_unaligned(ComplexVector {
                    real: a.real.add(b.real),
                    imaginary: a.imaginary.add(b.imaginary),
                });
                high.write_unaligned(ComplexVector {
                    real: a.real.sub(b.real),
                    imaginary: a.imaginary.sub(b.imaginary),
                });
            }
        }
    }
}
