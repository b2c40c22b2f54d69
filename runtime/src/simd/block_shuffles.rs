//! The shuffles of a vector type whose four registers are its blocks.

/// Defines vector methods from two functions, generic over an element size. `zip` interleaves the
/// elements of two registers, of 1, 2, 4 or 8 bytes. `unzip` is its inverse, for up to 4 bytes.
macro_rules! block_shuffles {
    ($zip:ident, $unzip:ident) => {
        #[inline(always)]
        fn zip(self, other: Self) -> [Self; 2] {
            let [Self([a, c, e, g]), Self([b, d, f, h])] = self.zip_blocks::<4>(other);
            [Self([a, b, c, d]), Self([e, f, g, h])]
        }

        #[inline(always)]
        fn unzip(self, other: Self) -> [Self; 2] {
            let ([a, e], [b, f]) =
                ($unzip::<4>(self.0[0], self.0[1]), $unzip::<4>(self.0[2], self.0[3]));
            let ([c, g], [d, h]) =
                ($unzip::<4>(other.0[0], other.0[1]), $unzip::<4>(other.0[2], other.0[3]));
            [Self([a, b, c, d]), Self([e, f, g, h])]
        }

        #[inline(always)]
        fn zip_blocks<const SIZE: usize>(self, other: Self) -> [Self; 2] {
            let ([a, e], [b, f]) =
                ($zip::<SIZE>(self.0[0], other.0[0]), $zip::<SIZE>(self.0[1], other.0[1]));
            let ([c, g], [d, h]) =
                ($zip::<SIZE>(self.0[2], other.0[2]), $zip::<SIZE>(self.0[3], other.0[3]));
            [Self([a, b, c, d]), Self([e, f, g, h])]
        }

        #[inline(always)]
        fn interleave_bytes([a, b, c, d]: [Self; 4]) -> [Self; 4] {
            let (ab, cd) = (a.zip_blocks::<1>(b), c.zip_blocks::<1>(d));
            let (low, high) = (ab[0].zip_blocks::<2>(cd[0]), ab[1].zip_blocks::<2>(cd[1]));
            [low[0], low[1], high[0], high[1]]
        }

        #[inline(always)]
        fn transpose_lanes(self) -> Self {
            let (ab, cd) = ($zip::<4>(self.0[0], self.0[1]), $zip::<4>(self.0[2], self.0[3]));
            let ([a, b], [c, d]) = ($zip::<8>(ab[0], cd[0]), $zip::<8>(ab[1], cd[1]));
            Self([a, b, c, d])
        }

        #[inline(always)]
        fn widen<const SIZE: usize>(self) -> Self {
            let Self([low, high, ..]) = if SIZE == 1 { self.widen_u8_to_i16() } else { self };
            let zero = Self::splat_i32(0).0[0];
            let ([a, b], [c, d]) = ($zip::<2>(low, zero), $zip::<2>(high, zero));
            if SIZE <= 2 { Self([a, b, c, d]) } else { self }
        }

        #[inline(always)]
        fn widen_u8_to_i16(self) -> Self {
            let zero = Self::splat_i32(0).0[0];
            let ([a, b], [c, d]) = ($zip::<1>(self.0[0], zero), $zip::<1>(self.0[1], zero));
            Self([a, b, c, d])
        }

        #[inline(always)]
        fn zip_u8_to_i16(self, other: Self) -> Self {
            let [low, high] = $zip::<1>(self.0[0], other.0[0]);
            Self([low, high, low, high]).widen_u8_to_i16()
        }

        #[inline(always)]
        fn narrow<const SIZE: usize>(self) -> Self {
            let ([low, _], [high, _]) =
                ($unzip::<2>(self.0[0], self.0[1]), $unzip::<2>(self.0[2], self.0[3]));
            match SIZE {
                1 => Self([$unzip::<1>(low, high)[0]; 4]),
                2 => Self([low, high, low, high]),
                _ => self,
            }
        }
    };
}
pub(crate) use block_shuffles;
