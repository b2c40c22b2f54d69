//! Widens the rows of a compressed panel in registers.

use crate::kernels::conv::compressed::format::count_params;
use crate::microkernel::{PANEL_BYTES, PANEL_CHANNELS};
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use crate::types::ElementType::{self, Bf16, F8E4M3, F8E5M2, F16, I4, I8, U4, U8};

/// The element types of compressed weights.
const ELEMENTS: [ElementType; 8] = [I4, U4, I8, U8, F8E4M3, F8E5M2, F16, Bf16];

/// The decoder of the element type at this index of [`ELEMENTS`].
pub(super) struct Decoder<const INDEX: usize>;

/// Code that is compiled once for each element type.
pub(super) trait PanelLoop {
    /// # Safety
    ///
    /// `Decoder<INDEX>` must be that of the panel, whose addresses must be those of a valid step.
    unsafe fn run<V: Vector, const INDEX: usize>(self);
}

/// Runs `code` with the decoder of `element`.
///
/// # Safety
///
/// `element` must be that of the panel of `code`, whose addresses must be those of a valid step.
#[inline(always)]
pub(super) unsafe fn dispatch_element<V: Vector>(element: ElementType, code: impl PanelLoop) {
    // SAFETY: each arm passes the index of `element`.
    unsafe {
        match ELEMENTS.iter().position(|&candidate| candidate == element) {
            Some(0) => code.run::<V, 0>(),
            Some(1) => code.run::<V, 1>(),
            Some(2) => code.run::<V, 2>(),
            Some(3) => code.run::<V, 3>(),
            Some(4) => code.run::<V, 4>(),
            Some(5) => code.run::<V, 5>(),
            Some(6) => code.run::<V, 6>(),
            Some(7) => code.run::<V, 7>(),
            _ => unreachable!("the weights are not of a compressed type"),
        }
    }
}

impl<const INDEX: usize> Decoder<INDEX> {
    const ELEMENT: ElementType = ELEMENTS[INDEX];
    /// The size of a group's scales and zero points.
    pub const HEADER_BYTES: usize = count_params(Self::ELEMENT) * PANEL_BYTES;
    /// The size of one row of a panel.
    pub const ROW_BYTES: usize = PANEL_CHANNELS * Self::ELEMENT.bits() as usize / 8;

    /// Returns the 16 channels `vector` of `row`, minus their zero points.
    ///
    /// # Safety
    ///
    /// `row` must be a row of the group that starts at `group`, followed by 48 readable bytes, and `vector`
    /// must be below 4.
    #[inline(always)]
    pub unsafe fn decode<V: Vector>(group: *const u8, row: *const u8, vector: usize) -> V {
        let splat = V::splat_i32;
        // The position of the 16 channels in a row of pairs, and in each pair.
        let (pair, is_second) = (vector % 2, vector >= 2);
        // SAFETY: each offset is that of an element in the row, which has at least 16 more bytes.
        let load = |offset: usize| unsafe { V::load(row.add(offset)) };
        let value = if const { matches!(Self::ELEMENT, Bf16) } {
            let pairs = load(pair * VECTOR_BYTES);
            if is_second { pairs.and(splat(-0x10000)) } else { pairs.shift_left(splat(16)) }
        } else if const { matches!(Self::ELEMENT, F16) } {
            load(vector * 2 * LANES).widen_f16()
        } else if const { Self::ELEMENT.is_float() } {
            let pairs = load(pair * 2 * LANES);
            let high_bytes = if is_second { pairs } else { pairs.shift_left(splat(8)) };
            if const { matches!(Self::ELEMENT, F8E5M2) } {
                high_bytes.and(splat_u16(0xff00)).widen_f16()
            } else {
                widen_e4m3(high_bytes)
            }
        } else {
            let (bits, has_pairs) = (Self::ELEMENT.bits() as i32, Self::ELEMENT.bits() == 4);
            let offset = LANES * if has_pairs { pair } else { vector };
            // SAFETY: as for `load`.
            let bytes = unsafe { V::load_widened_bytes(row.add(offset)) };
            let position = if has_pairs && is_second { 4 } else { 0 };
            // The optimizer reduces each of these to a widening load and at most two operations.
            if const { Self::ELEMENT.is_unsigned() } {
                bytes.shift_right(splat(position)).and(splat((1 << bits) - 1)).to_f32()
            } else {
                let extended = bytes.shift_left(splat(24)).shift_right(splat(24 + position));
                match has_pairs && !is_second {
                    true => extended.shift_left(splat(28)).shift_right(splat(28)).to_f32(),
                    false => extended.to_f32(),
                }
            }
        };
        if const { Self::ELEMENT.is_unsigned() } {
            // SAFETY: a group of unsigned elements has a row of zero points after its scales.
            return value.sub(unsafe { V::load(group.add(PANEL_BYTES + vector * VECTOR_BYTES)) });
        }
        value
    }
}

#[inline(always)]
fn splat_u16<V: Vector>(bits: u16) -> V {
    V::splat_i32((u32::from(bits) * 0x10001) as i32)
}

/// Converts the `F8E4M3` in the high byte of each of the first 16 `u16`, by way of the `f16` that has the
/// same exponent field, and so 1/256 of the value.
#[inline(always)]
fn widen_e4m3<V: Vector>(high_bytes: V) -> V {
    let magnitude = high_bytes.shift_right(V::splat_i32(1)).and(splat_u16(0x3f80));
    // NaN has all bits of the magnitude set, so it alone carries into the top bit of the exponent.
    let nan_bit = magnitude.add_i32(splat_u16(0x80)).and(splat_u16(0x4000));
    magnitude.or(nan_bit).or(high_bytes.and(splat_u16(0x8000))).widen_f16().mul(V::splat_f32(256.0))
}

/// Loads the scales of the 16 channels `vector`.
///
/// # Safety
///
/// `group` must be the start of a group, and `vector` below 4.
#[inline(always)]
pub(super) unsafe fn load_scales<V: Vector>(group: *const u8, vector: usize) -> V {
    // SAFETY: every group starts with four vectors of scales.
    unsafe { V::load(group.add(vector * VECTOR_BYTES)) }
}
