//! Applies each operation to several independent vectors, which hides the latency of long
//! dependency chains.

use crate::simd::hints::unroll;
use crate::simd::vector::Vector;

#[derive(Clone, Copy)]
pub struct Bundle<V, const N: usize>(pub [V; N]);

#[inline(always)]
pub fn splat_i32<V: Vector, const N: usize>(value: i32) -> Bundle<V, N> {
    Bundle([V::splat_i32(value); N])
}

#[inline(always)]
pub fn splat_f32<V: Vector, const N: usize>(value: f32) -> Bundle<V, N> {
    Bundle([V::splat_f32(value); N])
}

/// Defines methods that apply those of [`Vector`] to each vector.
macro_rules! forward_methods {
    ($($name:ident($($operand:ident),*)),+) => {$(
        #[inline(always)]
        pub fn $name(mut self $(, $operand: Self)*) -> Self {
            unroll!(index < N, { self.0[index] = self.0[index].$name($($operand.0[index]),*) });
            self
        }
    )+};
}

impl<V: Vector, const N: usize> Bundle<V, N> {
    forward_methods!(
        add(b),
        sub(b),
        mul(b),
        div(b),
        mul_add(b, c),
        max(b),
        min(b),
        less_than(b),
        nan_mask()
    );
    forward_methods!(select(b, c), and(b), or(b), xor(b), add_i32(b), sub_i32(b), to_f32());
    forward_methods!(shift_left(bits), shift_right(bits), lookup_in_block(table), sqrt());

    /// Applies [`Vector::keep_order`], unless four live values for each vector would not fit in the registers.
    #[inline(always)]
    pub fn keep_order(mut self) -> Self {
        if const { 4 * N <= V::REGISTER_COUNT } {
            unroll!(index < N, { self.0[index] = self.0[index].keep_order() });
        }
        self
    }
}
