//! The one-dimensional transforms of Winograd's F(4, 3), at the points 0, ±1, ±2 and infinity.
//!
//! The weight transform has only small integer coefficients, which makes it cheap enough for an inner
//! loop. Its denominators are in [`SCALES`].

use crate::simd::vector::Vector;

/// The outputs along one side of a tile.
pub const TILE: usize = 4;

/// The inputs along one side of a tile, and the points of the transform.
pub const POINTS: usize = 6;

/// The largest sum of the magnitudes of an output channel's `f32` weights. A tile with a finite sum of squares
/// has inputs below 2^64, and the transforms amplify by less than 2^21, so none of its values overflows.
pub const MAX_WEIGHT_SUM: f32 = (1_u64 << 42) as f32;

/// The factor of each point that [`WEIGHT_FACTORS`] omits.
pub const SCALES: [f32; POINTS] = [0.25, -1.0 / 6.0, -1.0 / 6.0, 1.0 / 24.0, 1.0 / 24.0, 1.0];

/// The coefficients of the three weights at each point: the matrix G, without its denominators.
pub const WEIGHT_FACTORS: [[f32; 3]; POINTS] = [
    [1.0, 0.0, 0.0],
    [1.0, 1.0, 1.0],
    [1.0, -1.0, 1.0],
    [1.0, 2.0, 4.0],
    [1.0, -2.0, 4.0],
    [0.0, 0.0, 1.0],
];

/// Multiplies three weights by [`WEIGHT_FACTORS`]. The suffixes 1 and 2 denote the points ±1 and ±2.
#[inline(always)]
pub(crate) fn transform_weights<V: Vector>([a, b, c]: [V; 3]) -> [V; POINTS] {
    let (even_1, even_2, odd_2) = (a.add(c), c.mul_add(V::splat_f32(4.0), a), b.add(b));
    [a, even_1.add(b), even_1.sub(b), even_2.add(odd_2), even_2.sub(odd_2), c]
}

/// The arithmetic of one lane type.
pub(crate) trait Arithmetic {
    fn add<V: Vector>(a: V, b: V) -> V;
    fn sub<V: Vector>(a: V, b: V) -> V;
    /// Returns `a * factor + b`.
    fn scale_add<V: Vector>(a: V, factor: i16, b: V) -> V;
}

macro_rules! arithmetic {
    ($lane:ty: $add:ident, $sub:ident, |$a:ident, $factor:ident, $b:ident| $scale_add:expr) => {
        impl Arithmetic for $lane {
            #[inline(always)]
            fn add<V: Vector>(a: V, b: V) -> V {
                a.$add(b)
            }

            #[inline(always)]
            fn sub<V: Vector>(a: V, b: V) -> V {
                a.$sub(b)
            }

            #[inline(always)]
            fn scale_add<V: Vector>($a: V, $factor: i16, $b: V) -> V {
                $scale_add
            }
        }
    };
}

arithmetic!(f32: add, sub, |a, factor, b| a.mul_add(V::splat_f32(factor.into()), b));
arithmetic!(i32: add_i32, sub_i32, |a, factor, b| a.mul_i32(V::splat_i32(factor.into())).add_i32(b));
arithmetic!(i16: add_i16, sub_i16, |a, factor, b| a.mul_i16(V::from_lanes([factor; 32])).add_i16(b));

/// Multiplies six inputs by the matrix Bᵀ.
#[inline(always)]
pub(crate) fn transform_inputs<V: Vector, A: Arithmetic>(
    [a, b, c, d, e, f]: [V; POINTS],
) -> [V; POINTS] {
    let (even_1, odd_1) = (A::scale_add(c, -4, e), A::scale_add(b, -4, d));
    let (even_2, half_odd_2) = (A::sub(e, c), A::sub(d, b));
    let odd_2 = A::add(half_odd_2, half_odd_2);
    [
        A::scale_add(A::sub(c, a), -4, even_2),
        A::add(even_1, odd_1),
        A::sub(even_1, odd_1),
        A::add(even_2, odd_2),
        A::sub(even_2, odd_2),
        A::scale_add(half_odd_2, -4, A::sub(f, d)),
    ]
}

/// The factor of the weight at each point, for `transform_single_tap_inputs`.
pub const SINGLE_TAP_FACTORS: [f32; POINTS] = [1.0, 0.5, 0.5, 0.0, 0.0, 1.0];

/// Replaces [`transform_inputs`] for a filter of one tap, which then needs no product at the points ±2.
#[inline(always)]
pub(crate) fn transform_single_tap_inputs<V: Vector>([a, b, c, d, ..]: [V; POINTS]) -> [V; POINTS] {
    [a.sub(c), c.add(b), c.sub(b), V::splat_i32(0), V::splat_i32(0), d.sub(b)]
}

/// Multiplies the products at the six points by the matrix Aᵀ, which gives four outputs.
#[inline(always)]
pub(crate) fn transform_products<V: Vector, A: Arithmetic>(
    [a, b, c, d, e, f]: [V; POINTS],
) -> [V; TILE] {
    let (sum_1, difference_1) = (A::add(b, c), A::sub(b, c));
    let (sum_2, difference_2) = (A::add(d, e), A::sub(d, e));
    [
        A::add(A::add(a, sum_1), sum_2),
        A::scale_add(difference_2, 2, difference_1),
        A::scale_add(sum_2, 4, sum_1),
        A::scale_add(difference_2, 8, A::add(difference_1, f)),
    ]
}
