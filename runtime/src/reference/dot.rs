//! The operand types of dot products.

use crate::types::number::BLOCK_LENGTH;
use crate::types::{ElementType, Number, View};

/// A [`Number`], or `i16`, whose products vectorize on every CPU.
pub(crate) trait DotOperand: Copy + Default {
    type Sum: Number;

    /// Converts at most a [`BLOCK_LENGTH`] of elements from `start` on, and subtracts `zero_point`.
    fn load(view: &View, start: usize, zero_point: Self::Sum, values: &mut [Self]);

    /// The sum of at most a [`BLOCK_LENGTH`] of products.
    fn dot(left: &[Self], right: &[Self]) -> Self::Sum;
}

impl<N: Number> DotOperand for N {
    type Sum = N;

    fn load(view: &View, start: usize, zero_point: N, values: &mut [N]) {
        view.load_centered(start, zero_point, values);
    }

    /// Uses eight accumulators, to hide the latency of the additions.
    #[inline]
    fn dot(left: &[N], right: &[N]) -> N {
        let ((left, left_tail), (right, right_tail)) =
            (left.as_chunks::<8>(), right.as_chunks::<8>());
        let mut sums = [N::default(); 8];
        for (left, right) in left.iter().zip(right) {
            sums = core::array::from_fn(|lane| sums[lane].add(left[lane].mul(right[lane])));
        }
        let halves: [N; 4] = core::array::from_fn(|lane| sums[lane].add(sums[lane + 4]));
        let tail = left_tail.iter().zip(right_tail).map(|(left, right)| left.mul(*right));
        tail.fold(halves[0].add(halves[2]).add(halves[1].add(halves[3])), N::add)
    }
}

/// Whether both operands fit in `i16` after subtracting their zero points, and the dot product of
/// one block fits in `i32`.
pub(crate) fn fits_i16(elements: [ElementType; 2], zero_points: [i64; 2]) -> bool {
    let is_within = |operand: usize, limit: i128| {
        let ((min, max), zero_point) =
            (elements[operand].range(), i128::from(zero_points[operand]));
        !elements[operand].is_float() && min - zero_point >= -limit && max - zero_point < limit
    };
    const { assert!(BLOCK_LENGTH << (15 + 8) <= i32::MAX as usize) };
    is_within(0, 1 << 15) && is_within(1, 1 << 8)
}

impl DotOperand for i16 {
    type Sum = i64;

    fn load(view: &View, start: usize, zero_point: i64, values: &mut [Self]) {
        let (bytes, zero_point) = (&view.bytes[start * view.element.size()..], zero_point as Self);
        let element = view.element;
        if element.size() == 2 {
            for (value, element_bytes) in values.iter_mut().zip(bytes.as_chunks().0) {
                *value = Self::from_le_bytes(*element_bytes).wrapping_sub(zero_point);
            }
        } else {
            let (unused_bits, mask) = (16 - element.bits(), element.wrap(-1) as Self);
            for (value, &byte) in values.iter_mut().zip(bytes) {
                *value = (Self::from(byte) << unused_bits >> unused_bits & mask)
                    .wrapping_sub(zero_point);
            }
        }
    }

    #[inline]
    fn dot(left: &[Self], right: &[Self]) -> i64 {
        let products =
            left.iter().zip(right).map(|(&left, &right)| i32::from(left) * i32::from(right));
        products.sum::<i32>().into()
    }
}
