//! Fixed-point scaling and table lookup.

use crate::reference::broadcast::{map, try_map};
use crate::reference::kernel::ReferenceKernel;
use crate::types::{FaultDetail, RoundingMode, View, ViewMut};

/// The largest shift for which the specification defines `rescale` and `apply_scale`.
pub const MAX_SCALE_SHIFT: i64 = 62;

/// As [`apply_scale`], but fails unless the shift is in `2..=max_shift`.
#[inline]
fn try_apply_scale(
    [value, multiplier, shift]: [i64; 3],
    rounding_mode: RoundingMode,
    max_shift: i64,
) -> Result<i128, FaultDetail> {
    if !(2..=max_shift).contains(&shift) {
        return Err(FaultDetail::invalid_shift(shift, 2, max_shift));
    }
    Ok(apply_scale([value, multiplier, shift], rounding_mode))
}

/// Returns `value * multiplier / 2^shift`, rounded as `rescale` does, without overflow. `shift` is positive.
#[inline]
pub(crate) fn apply_scale(
    [value, multiplier, shift]: [i64; 3],
    rounding_mode: RoundingMode,
) -> i128 {
    let is_double_round = (rounding_mode == RoundingMode::DoubleRound) & (shift > 31);
    let sign = value >> 63 | 1;
    let offset = sign * (i64::from(is_double_round) << 30);
    let product = i128::from(value) * i128::from(multiplier) + i128::from(offset);
    // Shifting before the rounding bit is added keeps the sum within 128 bits for any `shift`.
    ((product >> (shift - 1).min(127)) + 1) >> 1
}

/// `rescale`. The multiplier's type and shape imply `scale32` and `per_channel`.
#[derive(Clone, Copy)]
pub struct RefRescale {
    /// How the scaled value is rounded.
    pub rounding_mode: RoundingMode,
    /// Whether the input is unsigned even if its type is not.
    pub input_unsigned: bool,
    /// Whether the result is unsigned even if its type is not.
    pub output_unsigned: bool,
}

impl_to_rust! { RefRescale { rounding_mode, input_unsigned, output_unsigned } }

impl ReferenceKernel for RefRescale {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.evaluate(operands, results, MAX_SCALE_SHIFT)
    }

    fn run_lenient(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.evaluate(operands, results, i64::MAX)
    }
}

impl RefRescale {
    fn evaluate(
        self,
        operands: &[View],
        results: &mut [ViewMut],
        max_shift: i64,
    ) -> Result<(), FaultDetail> {
        let input = operands[0].unsigned_if(self.input_unsigned);
        let output = results[0].view().unsigned_if(self.output_unsigned);
        let element = output.element;
        let ((min, max), rounding_mode) = (element.range(), self.rounding_mode);
        let input_zero_point: i64 = input.zero_point(&operands[3]);
        let output_zero_point = element.widen(output.zero_point(&operands[4]));
        try_map(
            &[input, operands[1], operands[2]],
            &mut results[0],
            move |[x, multiplier, shift]| {
                let centered = i64::wrapping_sub(x, input_zero_point);
                let scaled =
                    try_apply_scale([centered, multiplier, shift], rounding_mode, max_shift)?;
                Ok((scaled + output_zero_point).max(min).min(max) as i64)
            },
        )
    }
}

/// `apply_scale`. The result wraps.
#[derive(Clone, Copy)]
pub struct RefApplyScale {
    /// How the scaled value is rounded.
    pub rounding_mode: RoundingMode,
}

impl_to_rust! { RefApplyScale { rounding_mode } }

impl ReferenceKernel for RefApplyScale {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.evaluate(operands, results, MAX_SCALE_SHIFT)
    }

    fn run_lenient(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        self.evaluate(operands, results, i64::MAX)
    }
}

impl RefApplyScale {
    fn evaluate(
        self,
        operands: &[View],
        results: &mut [ViewMut],
        max_shift: i64,
    ) -> Result<(), FaultDetail> {
        try_map(operands, &mut results[0], |values| {
            Ok(try_apply_scale(values, self.rounding_mode, max_shift)? as i64)
        })
    }
}

/// `table`: a lookup of 8-bit values in 256 entries, or an interpolation of 16-bit values in 513.
#[derive(Clone, Copy)]
pub struct RefTable;

impl_to_rust!(RefTable);

impl ReferenceKernel for RefTable {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (element, table) = (operands[0].element, &operands[1]);
        let min = element.range().0 as i64;
        let mut entries = [0i64; 513];
        match (element.bits(), table.count()) {
            (8, 256..) => {
                table.load(0, &mut entries[..256]);
                map(operands, &mut results[0], |[x]: [i64; 1]| entries[(x - min) as usize])
            }
            (16, 513..) => {
                table.load(0, &mut entries);
                map(operands, &mut results[0], |[x]: [i64; 1]| {
                    let (index, fraction) = ((x - min) as usize >> 7, x & 127);
                    let lower_term = entries[index].wrapping_mul(128 - fraction);
                    lower_term.wrapping_add(entries[index + 1].wrapping_mul(fraction))
                })
            }
            (bits, size) => {
                Err(FaultDetail::IndexOutOfRange { index: if bits == 8 { 255 } else { 512 }, size })
            }
        }
    }
}
