//! The operands of one head, and the arithmetic that both algorithms share.

use crate::kernels::attention::params::{Attention, MAX_SCORE_OPS, ScoreOp};
use crate::simd::bundle::Bundle;
use crate::simd::horizontal::reduce_lanes;
use crate::simd::math;
use crate::simd::vector::{LANES, Vector, mask_first_lanes};

/// The initial maximum of a query's scores. It is finite, so that a score of -∞ minus it is not NaN.
pub(super) const INITIAL_MAX: f32 = f32::MIN;

#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub address: *mut u8,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl Matrix {
    #[inline(always)]
    pub fn get_address(self, row: usize, column: usize) -> *mut u8 {
        self.address.wrapping_add(row * self.row_stride + column * self.column_stride)
    }

    /// Returns the submatrix whose first element is at `row` and `column`.
    #[inline(always)]
    pub fn slice_from(self, row: usize, column: usize) -> Self {
        Self { address: self.get_address(row, column), ..self }
    }

    #[inline(always)]
    pub fn transpose(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }

    /// Returns true if each row of `f32` elements is contiguous.
    #[inline(always)]
    pub fn is_row_major(self) -> bool {
        self.column_stride == 4
    }
}

/// One head of a step. It is *valid* if it was resolved in a context that the step is valid for.
pub(super) struct Head<'a> {
    pub step: &'a Attention,
    pub queries: Matrix,
    pub keys: Matrix,
    pub values: Matrix,
    /// The factor of the dot products, which is the step's first op if that is a scale.
    pub score_scale: f32,
    /// The step's other ops.
    pub score_ops: [Option<BoundScoreOp>; MAX_SCORE_OPS],
    pub output: Matrix,
}

impl Head<'_> {
    /// Loads 16 elements of a query from `column` on, with their scale, and zeros past the last.
    ///
    /// # Safety
    ///
    /// The head must be valid, and `column` a multiple of 16 within the row `query`.
    #[inline(always)]
    pub unsafe fn load_query<V: Vector>(&self, query: usize, column: usize) -> V {
        // SAFETY: the address is an element, and the over-read covers its vector.
        let elements = unsafe { V::load(self.queries.get_address(query, column)) };
        elements
            .and(mask_first_lanes(self.step.key_depth - column))
            .mul(V::splat_i32(self.step.query_scale_bits as i32))
    }

    /// Returns the factor that turns weights with this `sum` into probabilities.
    #[inline(always)]
    pub fn invert_sum<V: Vector>(&self, sum: V) -> V {
        let reciprocal = V::splat_f32(1.0).div(sum);
        // A score other than -∞ makes the sum NaN, or at least the weight of the maximum.
        let min_sum = V::splat_f32(if self.step.is_safe_softmax { 1.0 } else { 0.0 });
        sum.less_than(min_sum).select(V::splat_i32(0), reciprocal)
    }
}

/// An op on the scores, with its mask if it takes one.
#[derive(Clone, Copy)]
pub(super) struct BoundScoreOp {
    pub op: ScoreOp,
    pub mask: Option<Matrix>,
}

impl BoundScoreOp {
    /// Returns the second operand of [`BoundScoreOp::apply`] for one query, and 16 keys from `key` on.
    ///
    /// # Safety
    ///
    /// `query` and `key` must be within a valid head, and `key` a multiple of 16.
    #[inline(always)]
    pub unsafe fn load_mask<V: Vector>(self, query: usize, key: usize) -> V {
        match self.mask {
            // SAFETY: the contract is the same.
            Some(mask) => unsafe { load_mask(self.op, mask.slice_from(query, key)) },
            None => V::splat_i32(0),
        }
    }

    #[inline(always)]
    pub fn apply<V: Vector>(self, scores: V, mask: V) -> V {
        match self.op {
            ScoreOp::Scale { factor_bits } => scores.mul(V::splat_i32(factor_bits as i32)),
            ScoreOp::Tanh => math::tanh(Bundle([scores])).0[0],
            ScoreOp::Add => scores.add(mask),
            ScoreOp::Fill { value_bits, .. } => {
                mask.select(V::splat_i32(value_bits as i32), scores)
            }
        }
    }
}

/// Loads the first 16 columns of the first row of `mask`: the addends of an `Add`, or the lanes that a
/// `Fill` replaces.
///
/// # Safety
///
/// `mask` must start at an element of the mask of `op`, whose over-read covers the vector there.
#[inline(always)]
pub(super) unsafe fn load_mask<V: Vector>(op: ScoreOp, mask: Matrix) -> V {
    let (address, is_broadcast) = (mask.address, mask.column_stride == 0);
    // SAFETY: a broadcast reads one element of the op's type, and other loads are within the over-read.
    unsafe {
        match op {
            ScoreOp::Fill { condition, .. } => {
                let elements = match is_broadcast {
                    true => V::splat_i32(address.read().into()),
                    false => V::load(address).widen::<1>(),
                };
                V::splat_i32(0).less_than_i32(elements).xor(V::splat_i32(-i32::from(!condition)))
            }
            _ if is_broadcast => V::load_splat(address),
            _ => V::load(address),
        }
    }
}

/// Returns the magnitudes of floats, whose order as integers puts NaN above infinity.
#[inline(always)]
pub(super) fn get_magnitudes<V: Vector>(floats: V) -> V {
    floats.and(V::splat_i32(i32::MAX))
}

#[inline(always)]
pub(super) fn find_max_magnitude<V: Vector>(magnitudes: V) -> f32 {
    reduce_lanes(magnitudes, V::max_i32).to_lanes::<f32, LANES>()[0]
}
