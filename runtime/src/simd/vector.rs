//! Sixteen 32-bit lanes, whatever the width of the hardware's registers.
//!
//! The default methods define each operation in portable Rust. An instruction set overrides those
//! that it has instructions for, with bit-identical results, except that the portable `mul_add`
//! rounds twice.

use crate::math;

/// The number of 32-bit lanes in a vector.
pub const LANES: usize = 16;

/// The size of a vector in bytes.
pub const VECTOR_BYTES: usize = 64;

/// The size of a block, the quarter of a vector within which byte shuffles work.
pub const BLOCK_BYTES: usize = 16;

/// The index of each lane.
pub(crate) const LANE_INDICES: [i32; LANES] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The product that an instruction set computes for an unsigned input `x` and a signed weight `w`. The
/// three differ by a constant, which the initial accumulator cancels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Int8Dot {
    /// `x * w`.
    Unsigned,
    /// `(x - 128) * w`.
    Signed,
    /// `(x - 128) * w`, or `(127 - x) * -w` for a negative `w`.
    Magnitude,
}

/// A lane type, in which every bit pattern is valid.
pub trait Lane: Copy + Default {}
impl Lane for u8 {}
impl Lane for i8 {}
impl Lane for i16 {}
impl Lane for u16 {}
impl Lane for i32 {}
impl Lane for u32 {}
impl Lane for i64 {}
impl Lane for f32 {}
impl Lane for f64 {}

/// `[lane(0), lane(1), ..]`, as a loop that is always inlined and so can be vectorized.
#[inline(always)]
pub fn array_from_fn<T: Copy, const N: usize>(mut lane: impl FnMut(usize) -> T) -> [T; N] {
    let mut lanes = [lane(0); N];
    // The optimizer would unroll a short loop too, but takes longer to do so.
    if const { N <= 4 } {
        macro_rules! assign {
            ($($index:literal)+) => {$(if const { $index < N } { lanes[$index % N] = lane($index) })+};
        }
        assign!(1 2 3);
        return lanes;
    }
    let mut index = 1;
    while index < N {
        lanes[index] = lane(index);
        index += 1;
    }
    lanes
}

/// Defines methods that apply an expression to each lane.
macro_rules! lanewise {
    ($(
        $(#[$doc:meta])* $name:ident<$lane:ty, $count:literal>($first:ident $(, $rest:ident)*) = $body:expr;
    )+) => {$(
        $(#[$doc])*
        #[inline]
        fn $name(self $(, $rest: Self)*) -> Self {
            let $first = self.to_lanes::<$lane, $count>();
            $(let $rest = $rest.to_lanes::<$lane, $count>();)*
            Self::from_lanes::<_, $count>(array_from_fn(|lane| {
                let $first = $first[lane];
                $(let $rest = $rest[lane];)*
                $body
            }))
        }
    )+};
}

/// An untyped vector, which each method interprets as floats, integers or bytes. A *block* is an
/// aligned group of 16 bytes, and a *mask* has all bits of each true lane set.
///
/// # Safety
///
/// The type must be 64 bytes with no invalid bit pattern, and be used only on CPUs that support its
/// instructions.
pub unsafe trait Vector: Copy {
    /// The number of vectors that fit in the register file.
    const REGISTER_COUNT: usize;
    /// Whether a multiply-add can load an operand, so that one row of a panel is not bound by its loads.
    const HAS_MEMORY_OPERANDS: bool = false;
    /// Whether [`Vector::mul_add`] rounds once.
    const HAS_FMA: bool = true;
    /// Whether [`Vector::scale_round_down`] is implemented.
    const HAS_ROUND_DOWN: bool = false;
    /// What [`Vector::dot_u8i8`] computes.
    const INT8_DOT: Int8Dot = Int8Dot::Unsigned;
    /// Whether [`Vector::dot_u8i8`] first rearranges its operands into 16-bit form, which takes registers.
    const WIDENS_INT8: bool = false;
    /// Whether [`Vector::mul_add_integral`] and [`Vector::mul_shift_high`] are implemented, and are faster
    /// than [`Vector::mul_shift`].
    const HAS_FAST_RESCALE: bool = Self::HAS_FMA;
    /// Whether the type is four of AArch64's 32 registers, for which some microkernels have their own loops.
    const IS_NEON: bool = false;
    /// Whether the type has Arm's `usmmla`.
    const HAS_MATRIX_PRODUCT: bool = false;

    /// Runs `code` in a separate function with this type's target features enabled. Intrinsics are
    /// inlined only into that function, so `code` and its callees must be `#[inline(always)]`.
    /// This method is itself never inlined, because Rust ignores that hint on a function with target features.
    fn with_target_features<R>(code: impl FnOnce() -> R) -> R;

    /// Returns `self` through a scheduling barrier: the compiler computes the operands of these calls in program
    /// order. With few registers it would otherwise finish one dependency chain before it starts the next, and
    /// the CPU cannot overlap long ones.
    #[inline(always)]
    fn keep_order(self) -> Self {
        self
    }

    /// Reinterprets the vector as an array.
    #[inline(always)]
    fn to_lanes<T: Lane, const N: usize>(self) -> [T; N] {
        const { assert!(size_of::<[T; N]>() == VECTOR_BYTES) };
        // SAFETY: the sizes are equal, and every bit pattern is a valid `Lane`.
        unsafe { core::mem::transmute_copy(&self) }
    }

    /// Reinterprets an array as a vector.
    #[inline(always)]
    fn from_lanes<T: Lane, const N: usize>(lanes: [T; N]) -> Self {
        const { assert!(size_of::<[T; N]>() == VECTOR_BYTES) };
        // SAFETY: the sizes are equal, and every bit pattern is a valid vector.
        unsafe { core::mem::transmute_copy(&lanes) }
    }

    /// Broadcasts `value` to every lane.
    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        Self::from_lanes([value; LANES])
    }

    /// Broadcasts `value` to every pair of lanes.
    #[inline(always)]
    fn splat_i64(value: i64) -> Self {
        Self::from_lanes([value; LANES / 2])
    }

    /// Broadcasts `value` to every lane.
    #[inline(always)]
    fn splat_f32(value: f32) -> Self {
        Self::splat_i32(value.to_bits() as i32)
    }

    /// # Safety
    ///
    /// `source` must be valid for reads of [`VECTOR_BYTES`] bytes.
    #[inline(always)]
    unsafe fn load(source: *const u8) -> Self {
        // SAFETY: `Self` is the `VECTOR_BYTES` readable bytes, and has no invalid bit pattern.
        unsafe { source.cast::<Self>().read_unaligned() }
    }

    /// Loads four bytes, and broadcasts them to every lane.
    ///
    /// # Safety
    ///
    /// `source` must be valid for reads of 4 bytes.
    #[inline(always)]
    unsafe fn load_splat(source: *const u8) -> Self {
        // SAFETY: the unaligned read covers exactly the 4 readable bytes.
        Self::splat_i32(unsafe { source.cast::<i32>().read_unaligned() })
    }

    /// Loads eight bytes, and broadcasts them to every pair of lanes.
    ///
    /// # Safety
    ///
    /// `source` must be valid for reads of 8 bytes.
    #[inline(always)]
    unsafe fn load_splat_pair(source: *const u8) -> Self {
        // SAFETY: the unaligned read covers exactly the 8 readable bytes.
        Self::splat_i64(unsafe { source.cast::<i64>().read_unaligned() })
    }

    /// Loads 16 bytes, each zero-extended to a lane.
    ///
    /// # Safety
    ///
    /// `source` must be valid for reads of [`VECTOR_BYTES`] bytes.
    #[inline(always)]
    unsafe fn load_widened_bytes(source: *const u8) -> Self {
        // SAFETY: the callee has this method's contract.
        unsafe { Self::load(source) }.widen::<1>()
    }

    /// # Safety
    ///
    /// `destination` must be valid for writes of [`VECTOR_BYTES`] bytes.
    #[inline(always)]
    unsafe fn store(self, destination: *mut u8) {
        // SAFETY: the unaligned write covers exactly the `VECTOR_BYTES` writable bytes.
        unsafe { destination.cast::<Self>().write_unaligned(self) }
    }

    /// Stores the first `count` of the `WIDTH` bytes at the byte offset `start`, a multiple of 16.
    ///
    /// # Safety
    ///
    /// `count` must be in `1..=WIDTH`, and `destination` valid for writes of `count` bytes.
    #[inline(always)]
    unsafe fn store_partial<const WIDTH: usize>(
        self,
        destination: *mut u8,
        start: usize,
        count: usize,
    ) {
        let bytes = self.to_lanes::<u8, VECTOR_BYTES>();
        let source = bytes[start..][..WIDTH].as_ptr();
        // SAFETY: the local `source` has `WIDTH >= count` bytes, and the parts add up to `count`.
        unsafe {
            if count == WIDTH {
                return source.copy_to_nonoverlapping(destination, WIDTH);
            }
            // A call to `memcpy` would spill every vector register.
            macro_rules! copy_parts {
                ($($size:literal)+) => {$(if const { $size < WIDTH } && count & $size != 0 {
                    let offset = count & !(2 * $size - 1);
                    source.add(offset).copy_to_nonoverlapping(destination.add(offset), $size);
                })+};
            }
            copy_parts!(32 16 8 4 2 1);
        }
    }

    /// Loads each block from its own address.
    ///
    /// # Safety
    ///
    /// Each of `sources` must be valid for reads of [`BLOCK_BYTES`] bytes.
    #[inline(always)]
    unsafe fn load_blocks(sources: [*const u8; 4]) -> Self {
        // SAFETY: each unaligned read covers one block, and four blocks are a vector.
        unsafe {
            let blocks: [[u32; 4]; 4] =
                array_from_fn(|block| sources[block].cast::<[u32; 4]>().read_unaligned());
            core::mem::transmute_copy(&blocks)
        }
    }

    lanewise! {
        /// The sum of floats.
        add<f32, 16>(a, b) = a + b;
        /// The difference of floats.
        sub<f32, 16>(a, b) = a - b;
        /// The product of floats.
        mul<f32, 16>(a, b) = a * b;
        /// The quotient of floats.
        div<f32, 16>(a, b) = a / b;
        /// `self * b + c` in floats.
        mul_add<f32, 16>(a, b, c) = a * b + c;
        /// The square root of floats.
        sqrt<f32, 16>(a) = math::sqrt(a.into()) as f32;
        /// The float maximum, or `b` if either is NaN.
        max<f32, 16>(a, b) = if a > b { a } else { b };
        /// The float minimum, or `b` if either is NaN.
        min<f32, 16>(a, b) = if a < b { a } else { b };
        /// The mask of `self < b` in floats.
        less_than<f32, 16>(a, b) = -i32::from(a < b);
        /// The mask of the NaN lanes.
        nan_mask<f32, 16>(a) = -i32::from(a.is_nan());
        /// Converts `i32` to `f32`, rounding to nearest even.
        to_f32<i32, 16>(a) = a as f32;
        /// Converts `f32` with a magnitude below 2^31 to `i32`, rounding to nearest even.
        to_i32<f32, 16>(a) = math::round_even(a.into()) as i32;
        /// The sum of eight `f64`.
        add_f64<f64, 8>(a, b) = a + b;
        /// The product of eight `f64`.
        mul_f64<f64, 8>(a, b) = a * b;
        /// The square root of eight `f64`.
        sqrt_f64<f64, 8>(a) = math::sqrt(a);
        /// The mask of `self < b` in signed integers.
        less_than_i32<i32, 16>(a, b) = -i32::from(a < b);
        /// The signed maximum.
        max_i32<i32, 16>(a, b) = a.max(b);
        /// The signed minimum.
        min_i32<i32, 16>(a, b) = a.min(b);
        /// `b` where the mask `self` is true, and otherwise `c`.
        select<i32, 16>(a, b, c) = a & b | !a & c;
        /// Bitwise and.
        and<i32, 16>(a, b) = a & b;
        /// Bitwise or.
        or<i32, 16>(a, b) = a | b;
        /// Bitwise exclusive or.
        xor<i32, 16>(a, b) = a ^ b;
        /// The wrapping sum of integers.
        add_i32<i32, 16>(a, b) = a.wrapping_add(b);
        /// The wrapping difference of integers.
        sub_i32<i32, 16>(a, b) = a.wrapping_sub(b);
        /// The wrapping product of integers.
        mul_i32<i32, 16>(a, b) = a.wrapping_mul(b);
        /// Shifts left by 0 to 31 bits. The result of any other amount is unspecified.
        shift_left<i32, 16>(a, bits) = a.wrapping_shl(bits as u32);
        /// Shifts right arithmetically by 0 to 31 bits. The result of any other amount is
        /// unspecified.
        shift_right<i32, 16>(a, bits) = a.wrapping_shr(bits as u32);
        /// The low 32 bits of `(self * b + addend) / 2^shift`, rounded half up, for `shift <= 62`.
        mul_shift<i32, 16>(a, b, addend, shift) = {
            let half = (1_u64.wrapping_shl(shift as u32) >> 1) as i64;
            let sum = (i64::from(a) * i64::from(b) + i64::from(addend)).wrapping_add(half);
            sum.wrapping_shr(shift as u32) as i32
        };
        /// The high 32 bits of the signed product.
        mul_high<i32, 16>(a, b) = ((i64::from(a) * i64::from(b)) >> 32) as i32;
        /// `self` times the sign of `b`, which is -1, 0 or 1.
        mul_signum<i32, 16>(a, b) = a.wrapping_mul(b.signum());
        /// The wrapping sum of 16-bit integers.
        add_i16<i16, 32>(a, b) = a.wrapping_add(b);
        /// The wrapping difference of 16-bit integers.
        sub_i16<i16, 32>(a, b) = a.wrapping_sub(b);
        /// The wrapping product of 16-bit integers.
        mul_i16<i16, 32>(a, b) = a.wrapping_mul(b);
        /// The saturating sum of 16-bit integers.
        saturating_add_i16<i16, 32>(a, b) = a.saturating_add(b);
        /// Shifts 16-bit integers right by one bit.
        halve_i16<i16, 32>(a) = a >> 1;
        /// The maximum of signed 16-bit integers.
        max_i16<i16, 32>(a, b) = a.max(b);
        /// The maximum of unsigned bytes.
        max_u8<u8, 64>(a, b) = a.max(b);
        /// The minimum of unsigned bytes.
        min_u8<u8, 64>(a, b) = a.min(b);
    }

    /// Returns a bitmask of the nonzero lanes.
    #[inline]
    fn nonzero_mask(self) -> u16 {
        let lanes = self.to_lanes::<u32, LANES>();
        (0..LANES).fold(0, |bits, lane| bits | u16::from(lanes[lane] != 0) << lane)
    }

    /// `x * high + (x * low + offset)` for each integer `x`. Both multiply-adds and the conversion
    /// to an integer round toward -∞.
    fn scale_round_down(self, _high: Self, _low: Self, _offset: Self) -> Self {
        unreachable!("this instruction set has no rounding modes")
    }

    /// `self * b + c` with one rounding, for `self > 0`, `b` in `0..0.5` and an integer `c` in `0..2^24`.
    /// If `self` is above 2^30, or the result outside `2^23..2^24`, the bits are only monotone in `self`.
    #[inline(always)]
    fn mul_add_integral(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }

    /// `(floor(self * b / 2^30) ± offset) / 2^shift`, rounded half up, with the sign of `self` for `offset`.
    /// It needs `|self| < 2^29`, `b >= 0` and `shift` in `1..=31`, and `offset` is 0, or 1 if `shift > 1`. A
    /// result beyond `i16` may be replaced by another that saturates to the same bound.
    #[inline(always)]
    fn mul_shift_high(self, b: Self, offset: Self, shift: Self) -> Self {
        let one = Self::splat_i32(1);
        let rounding = offset.mul_signum(self).add_i32(one.shift_left(shift.sub_i32(one)));
        self.shift_left(Self::splat_i32(2)).mul_high(b).add_i32(rounding).shift_right(shift)
    }

    /// Adds to each integer the four [products](Int8Dot) of that lane's unsigned and signed bytes.
    #[inline(always)]
    fn dot_u8i8(self, unsigned: Self, signed: Self) -> Self {
        self.dot_u8i8_small(unsigned, signed)
    }

    /// As [`Vector::dot_u8i8`] with [`Int8Dot::Unsigned`], if the sum of each pair of products fits `i16`.
    /// The default method has no such condition.
    #[inline]
    fn dot_u8i8_small(self, unsigned: Self, signed: Self) -> Self {
        let (unsigned, signed) =
            (unsigned.to_lanes::<i32, LANES>(), signed.to_lanes::<i32, LANES>());
        self.add_i32(Self::from_lanes::<i32, LANES>(array_from_fn(|lane| {
            let (a, b) = (unsigned[lane], signed[lane]);
            let product = |shift: i32| (a >> shift & 255) * (b << (24 - shift) >> 24);
            product(0) + product(8) + product(16) + product(24)
        })))
    }

    /// Adds to each integer four products of signed bytes: `a * b`, or `-a * !b` for a negative `a`, which is
    /// `a * b + a`. It needs [`Int8Dot::Magnitude`].
    fn dot_magnitudes(self, _a: Self, _b: Self) -> Self {
        unreachable!("this instruction set multiplies signed bytes directly")
    }

    /// Adds to each integer the two products of that lane's 16-bit integers in `a` and `b`.
    #[inline]
    fn dot_i16(self, a: Self, b: Self) -> Self {
        let (a, b) = (a.to_lanes::<i32, LANES>(), b.to_lanes::<i32, LANES>());
        self.add_i32(Self::from_lanes::<i32, LANES>(array_from_fn(|lane| {
            let product = |shift: i32| (a[lane] << shift >> 16) * (b[lane] << shift >> 16);
            product(0).wrapping_add(product(16))
        })))
    }

    /// In each block, the four integers of `self` and then of `b`, saturated to 16 bits.
    #[inline]
    fn pack_i16(self, b: Self) -> Self {
        let sources = [self.to_lanes::<i32, 16>(), b.to_lanes()];
        Self::from_lanes::<i16, 32>(array_from_fn(|index| {
            sources[index / 4 % 2][index / 8 * 4 + index % 4].clamp(-0x8000, 0x7fff) as i16
        }))
    }

    /// In each block, the eight 16-bit integers of `self` and then of `b`, as saturated `u8`.
    #[inline]
    fn pack_u8(self, b: Self) -> Self {
        let sources = [self.to_lanes::<i16, 32>(), b.to_lanes()];
        Self::from_lanes::<u8, 64>(array_from_fn(|index| {
            sources[index / 8 % 2][index / 16 * 8 + index % 8].clamp(0, 255) as u8
        }))
    }

    /// Interleaves four vectors: lane `4 * block + i` of result `j` has byte `4 * j + i` of that
    /// block of each source. Packing the results restores the byte order.
    #[inline]
    fn interleave_bytes(sources: [Self; 4]) -> [Self; 4] {
        let bytes: [[u8; 64]; 4] = array_from_fn(|source| sources[source].to_lanes());
        array_from_fn(|j| {
            Self::from_lanes::<u8, 64>(array_from_fn(|index| {
                bytes[index % 4][index / 16 * 16 + 4 * j + index / 4 % 4]
            }))
        })
    }

    /// Transposes the lanes as a 4 by 4 matrix. After packing, that gives each vector one block.
    #[inline]
    fn transpose_lanes(self) -> Self {
        let lanes = self.to_lanes::<i32, LANES>();
        Self::from_lanes::<i32, LANES>(array_from_fn(|index| lanes[index % 4 * 4 + index / 4]))
    }

    /// Transposes each block's bytes as a 4 by 4 matrix.
    #[inline]
    fn transpose_bytes(self) -> Self {
        let bytes = self.to_lanes::<u8, 64>();
        Self::from_lanes::<u8, 64>(array_from_fn(|index| {
            bytes[index / 16 * 16 + index % 4 * 4 + index / 4 % 4]
        }))
    }

    /// Indexes each block's bytes with that block of `indices`. An index is below 16, or else 128,
    /// which gives 0.
    #[inline]
    fn shuffle_bytes(self, indices: Self) -> Self {
        let (bytes, indices) = (self.to_lanes::<u8, 64>(), indices.to_lanes::<u8, 64>());
        Self::from_lanes::<u8, 64>(array_from_fn(|byte| match usize::from(indices[byte]) {
            index @ ..BLOCK_BYTES => bytes[byte / BLOCK_BYTES * BLOCK_BYTES + index],
            _ => 0,
        }))
    }

    /// In each block, interleaves the `SIZE`-byte elements of `self` and `b`: first those of the low
    /// halves, and then those of the high halves. `SIZE` is 1, 2, 4 or 8.
    #[inline]
    fn zip_blocks<const SIZE: usize>(self, b: Self) -> [Self; 2] {
        let sources = [self.to_lanes::<u8, 64>(), b.to_lanes()];
        array_from_fn(|half| {
            Self::from_lanes::<u8, 64>(array_from_fn(|byte| {
                let (block, element) = (byte / BLOCK_BYTES, byte % BLOCK_BYTES / SIZE);
                let start = block * BLOCK_BYTES + 8 * half + element / 2 * SIZE;
                sources[element % 2][start + byte % SIZE]
            }))
        })
    }

    /// Moves lane `i` to lane `i ^ DISTANCE`, where `DISTANCE` is 1, 2, 4 or 8.
    #[inline]
    fn shuffle_xor<const DISTANCE: usize>(self) -> Self {
        let lanes = self.to_lanes::<i32, LANES>();
        Self::from_lanes::<i32, LANES>(array_from_fn(|index| lanes[index ^ DISTANCE]))
    }

    /// Converts the first 16 `f16` to `f32`.
    #[inline(always)]
    fn widen_f16(self) -> Self {
        let bits = self.widen::<2>();
        let magnitude = bits.and(Self::splat_i32(0x7fff));
        let rebias = magnitude
            .less_than_i32(Self::splat_i32(0x7c00))
            .select(Self::splat_i32(112 << 23), Self::splat_i32(224 << 23));
        let normal = magnitude.shift_left(Self::splat_i32(13)).add_i32(rebias);
        let subnormal = magnitude.to_f32().mul(Self::splat_f32(1.0 / 16_777_216.0));
        magnitude
            .less_than_i32(Self::splat_i32(0x400))
            .select(subnormal, normal)
            .or(bits.xor(magnitude).shift_left(Self::splat_i32(16)))
    }

    /// Rounds each `f32` to `f16`. The upper 32 bytes of the result are unspecified.
    #[inline(always)]
    fn narrow_f16(self) -> Self {
        let (magnitude, dropped_bits, half) =
            (self.and(Self::splat_i32(i32::MAX)), Self::splat_i32(13), Self::splat_f32(0.5));
        let rounded = magnitude
            .add_i32(Self::splat_i32(0xfff - (112 << 23)))
            .add_i32(magnitude.shift_right(dropped_bits).and(Self::splat_i32(1)));
        let normal = rounded.shift_right(dropped_bits).min_i32(Self::splat_i32(0x7c00));
        // The ulp of 0.5 is the smallest `f16` subnormal, so the addition rounds subnormals.
        let finite = magnitude
            .less_than_i32(Self::splat_i32(113 << 23))
            .select(magnitude.add(half).sub_i32(half), normal);
        let nan = magnitude
            .shift_right(dropped_bits)
            .and(Self::splat_i32(0x3ff))
            .or(Self::splat_i32(0x7e00));
        self.nan_mask()
            .select(nan, finite)
            .or(self.xor(magnitude).shift_right(Self::splat_i32(16)))
            .narrow::<2>()
    }

    /// Interleaves the lanes of `self` and `b`.
    #[inline]
    fn zip(self, b: Self) -> [Self; 2] {
        let sources = [self.to_lanes::<i32, LANES>(), b.to_lanes()];
        array_from_fn(|half| {
            Self::from_lanes::<i32, LANES>(array_from_fn(|index| {
                sources[index % 2][half * 8 + index / 2]
            }))
        })
    }

    /// Deinterleaves the concatenation of `self` and `b` into its even and its odd lanes.
    #[inline]
    fn unzip(self, b: Self) -> [Self; 2] {
        let sources = [self.to_lanes::<i32, LANES>(), b.to_lanes()];
        array_from_fn(|odd| {
            Self::from_lanes::<i32, LANES>(array_from_fn(|index| {
                sources[index / 8][index % 8 * 2 + odd]
            }))
        })
    }

    /// The first 16 elements of `SIZE` bytes, each zero-extended to a lane.
    #[inline]
    fn widen<const SIZE: usize>(self) -> Self {
        let (bytes, halves) = (self.to_lanes::<u8, 64>(), self.to_lanes::<u16, 32>());
        match SIZE {
            1 => Self::from_lanes::<u32, LANES>(array_from_fn(|lane| bytes[lane].into())),
            2 => Self::from_lanes::<u32, LANES>(array_from_fn(|lane| halves[lane].into())),
            _ => self,
        }
    }

    /// The first 32 bytes, each zero-extended to 16 bits.
    #[inline]
    fn widen_u8_to_i16(self) -> Self {
        let bytes = self.to_lanes::<u8, 64>();
        Self::from_lanes::<u16, 32>(array_from_fn(|index| bytes[index].into()))
    }

    /// Pairs the first 16 bytes of `self` and of `b`, each zero-extended to 16 bits.
    #[inline(always)]
    fn zip_u8_to_i16(self, b: Self) -> Self {
        self.widen::<1>().or(b.widen::<1>().shift_left(Self::splat_i32(16)))
    }

    /// Truncates each lane to `SIZE` bytes, and packs them. The remaining bytes are unspecified.
    #[inline]
    fn narrow<const SIZE: usize>(self) -> Self {
        let lanes = self.to_lanes::<u32, LANES>();
        match SIZE {
            1 => Self::from_lanes::<u8, 64>(array_from_fn(|index| lanes[index % LANES] as u8)),
            2 => Self::from_lanes::<u16, 32>(array_from_fn(|index| lanes[index % LANES] as u16)),
            _ => self,
        }
    }

    /// Indexes the lanes of `table` with the low four bits of each lane.
    #[inline]
    fn permute_lanes(self, table: Self) -> Self {
        let (indices, table) = (self.to_lanes::<u32, LANES>(), table.to_lanes::<u32, LANES>());
        Self::from_lanes::<u32, LANES>(array_from_fn(|lane| table[indices[lane] as usize % LANES]))
    }

    /// Indexes `table`, whose four blocks are equal, with the low two bits of each lane.
    #[inline(always)]
    fn lookup_in_block(self, table: Self) -> Self {
        self.permute_lanes(table)
    }

    /// Indexes `table` with each byte.
    #[inline]
    fn lookup_u8(self, table: &[u8; 256]) -> Self {
        let indices = self.to_lanes::<u8, 64>();
        Self::from_lanes::<u8, 64>(array_from_fn(|index| table[usize::from(indices[index])]))
    }

    /// Indexes `table` with the low byte of each lane.
    #[inline]
    fn lookup_i32(self, table: &[i32; 256]) -> Self {
        let indices = self.to_lanes::<u32, LANES>();
        Self::from_lanes::<i32, LANES>(array_from_fn(|lane| {
            table[usize::from(indices[lane] as u8)]
        }))
    }
}

/// Returns bit 7 of each byte, or zeros unless `flips_sign_bit`. An XOR with that bit converts between `i8` and offset `u8`.
#[inline(always)]
pub(crate) fn make_sign_mask<V: Vector>(flips_sign_bit: bool) -> V {
    V::splat_i32(i32::from_ne_bytes([u8::from(flips_sign_bit) << 7; 4]))
}

/// Zero-pads 16 narrow lanes to a vector. A full vector load would read past them, where
/// another task may be writing.
#[inline(always)]
pub(crate) fn pad_to_vector<V: Vector, T: Lane>(lanes: [T; LANES]) -> V {
    const { assert!(size_of::<[T; LANES]>() <= VECTOR_BYTES) };
    let mut vector = V::splat_i32(0);
    // SAFETY: `lanes` fits in `vector`, in which all bits are valid.
    unsafe { core::ptr::from_mut(&mut vector).cast::<[T; LANES]>().write_unaligned(lanes) };
    vector
}

/// Returns the mask of the first `lane_count` lanes.
#[inline(always)]
pub(crate) fn mask_first_lanes<V: Vector>(lane_count: usize) -> V {
    V::from_lanes(LANE_INDICES).less_than_i32(V::splat_i32(lane_count.min(LANES) as i32))
}

/// Returns the mask of the nonzero bytes.
#[inline(always)]
pub(crate) fn mask_nonzero_bytes<V: Vector>(bytes: V) -> V {
    let ones = bytes.min_u8(V::splat_i32(0x0101_0101));
    ones.shift_left(V::splat_i32(8)).sub_i32(ones)
}

/// Restores the order of 64 lanes that [`Vector::interleave_bytes`] has spread over `N = 4` vectors.
#[inline(always)]
pub(crate) fn deinterleave_lanes<V: Vector, const N: usize>(vectors: [V; N]) -> [V; N] {
    let lanes: [[i32; LANES]; N] = array_from_fn(
        #[inline(always)]
        |vector| vectors[vector].to_lanes(),
    );
    array_from_fn(
        #[inline(always)]
        |vector| {
            V::from_lanes::<i32, LANES>(array_from_fn(|lane| {
                lanes[lane / 4][4 * vector + lane % 4]
            }))
        },
    )
}

/// Stores the first `byte_count` bytes of `vector`, or all of it if `byte_count` is larger.
///
/// # Safety
///
/// `byte_count` must be nonzero, and `destination` valid for writes of `byte_count.min(VECTOR_BYTES)` bytes.
#[inline(always)]
pub(crate) unsafe fn store_up_to<V: Vector>(vector: V, destination: *mut u8, byte_count: usize) {
    // SAFETY: each branch writes `byte_count.min(VECTOR_BYTES)` bytes, at least one.
    unsafe {
        if byte_count >= VECTOR_BYTES {
            vector.store(destination)
        } else {
            vector.store_partial::<VECTOR_BYTES>(destination, 0, byte_count)
        }
    }
}
