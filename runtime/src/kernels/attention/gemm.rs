//! Multiplies a matrix of scalars by columns of vectors, whose lanes are queries.

use crate::kernels::attention::blocks::Runs;
use crate::kernels::attention::head::Matrix;
use crate::simd::vector::Vector;
use crate::simd::{opaque, repeat_steps, unroll};

/// The row count of a product is a multiple of this, so that tiles of 6 and 4 rows cover it.
pub(super) const ROW_MULTIPLE: usize = 4;

/// Columns of consecutive vectors, which are `stride` vectors apart.
#[derive(Clone, Copy)]
pub(super) struct Columns<V> {
    pub address: *mut V,
    pub stride: usize,
}

impl<V: Vector> Columns<V> {
    #[inline(always)]
    pub fn get_address(self, row: usize, column: usize) -> *mut V {
        self.address.wrapping_add(row + column * self.stride)
    }

    /// Returns the columns from `row` on.
    #[inline(always)]
    pub fn skip_rows(self, row: usize) -> Self {
        Self { address: self.get_address(row, 0), stride: self.stride }
    }
}

/// How a product is written to its output.
#[derive(Clone, Copy)]
pub(super) enum Update<V> {
    /// `output = product * factor`.
    Scale(f32),
    /// `output = output * factor + product`, with the factor in the first row of each column.
    Accumulate(Columns<V>),
}

/// A product is *in bounds* if its operands are readable and its output writable, for these sizes.
pub(super) struct Gemm<V> {
    /// A positive multiple of [`ROW_MULTIPLE`].
    pub row_count: usize,
    /// The positive number of terms of each sum.
    pub depth: usize,
    pub column_count: usize,
    pub left: Matrix,
    pub right: Columns<V>,
    pub output: Columns<V>,
    pub update: Update<V>,
}

impl<V: Vector> Gemm<V> {
    /// Computes the product, and between its tiles prefetches some of the `upcoming` runs.
    ///
    /// # Safety
    ///
    /// The product must be in bounds.
    #[inline(always)]
    pub unsafe fn run(&self, upcoming: [&mut Runs; 2]) {
        V::with_target_features(
            #[inline(always)]
            // SAFETY: the tiles partition the rows.
            || unsafe {
                let mut row = 0;
                while row < self.row_count {
                    upcoming[0].prefetch_next(self.column_count);
                    upcoming[1].prefetch_next(self.column_count);
                    let remaining = self.row_count - row;
                    row += if const { V::REGISTER_COUNT < 8 } {
                        self.compute_rows::<2>(row)
                    } else if remaining == 4 || remaining == 8 {
                        self.compute_rows::<4>(row)
                    } else {
                        self.compute_rows::<6>(row)
                    };
                }
            },
        )
    }

    /// Computes `MR` rows from `row` on, and returns `MR`.
    ///
    /// # Safety
    ///
    /// The product must be in bounds, and have those rows.
    #[inline(always)]
    unsafe fn compute_rows<const MR: usize>(&self, row: usize) -> usize {
        let mut column = 0;
        // SAFETY: each tile ends within `column_count`.
        unsafe {
            if const { V::REGISTER_COUNT >= 32 } {
                while column + 4 <= self.column_count {
                    self.compute_tile::<MR, 4>(row, column);
                    column += 4;
                }
                if column + 2 <= self.column_count {
                    self.compute_tile::<MR, 2>(row, column);
                    column += 2;
                }
            }
            while column < self.column_count {
                self.compute_tile::<MR, 1>(row, column);
                column += 1;
            }
        }
        MR
    }

    /// # Safety
    ///
    /// The product must be in bounds, and have `MR` rows and `NR` columns from these on.
    #[inline(always)]
    unsafe fn compute_tile<const MR: usize, const NR: usize>(
        &self,
        first_row: usize,
        first_column: usize,
    ) {
        let zero = V::splat_i32(0);
        let mut sums = [[zero; NR]; MR];
        let (left, mut offset) = (self.left.slice_from(first_row, 0), 0);
        // SAFETY: all accesses are to elements of the tile's rows and columns, below `depth`.
        unsafe {
            let mut term = 0;
            repeat_steps::<V, 4>(
                self.depth,
                #[inline(always)]
                || {
                    let mut right = [zero; NR];
                    unroll!(column < NR, {
                        right[column] = self.right.get_address(term, first_column + column).read()
                    });
                    unroll!(row < MR, {
                        let scalar = V::load_splat(left.get_address(row, 0).add(offset));
                        unroll!(column < NR, {
                            sums[row][column] = scalar.mul_add(right[column], sums[row][column])
                        });
                    });
                    (term, offset) = (term + 1, opaque(offset + left.column_stride));
                },
            );
            unroll!(column < NR, {
                let output = self.output.get_address(first_row, first_column + column);
                match self.update {
                    Update::Scale(factor) => unroll!(row < MR, {
                        output.add(row).write(sums[row][column].mul(V::splat_f32(factor)))
                    }),
                    Update::Accumulate(factors) => {
                        let factor = factors.get_address(0, first_column + column).read();
                        unroll!(row < MR, {
                            let output = output.add(row);
                            output.write(output.read().mul_add(factor, sums[row][column]))
                        })
                    }
                }
            });
        }
    }
}
