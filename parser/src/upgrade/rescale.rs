//! Upgrades `rescale` and `apply_scale`.

use tosa_dialect::{Attr, Name, OpKind, RoundingMode, Type};

use super::attrs;
use super::rewrite::OpRewriter;
use crate::result::Result;

pub(super) fn upgrade_rounding_mode(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.op.attrs.get(Name::RoundingMode).is_none()
        && let Some(is_double) = rewriter.take_attr_as("double_round", Attr::as_bool)?
    {
        let mode = if is_double { RoundingMode::Double } else { RoundingMode::Single };
        rewriter.set_attr(Name::RoundingMode, mode);
    }
    Ok(())
}

pub(super) fn upgrade_rescale(rewriter: &mut OpRewriter<'_>) -> Result {
    upgrade_rounding_mode(rewriter)?;
    if rewriter.has_old_operands(1) {
        push_scale_operands(rewriter)?;
    }
    if !rewriter.has_old_operands(3) {
        return Ok(());
    }
    let [input_zp, output_zp] = attrs::take_zero_points(rewriter, ["input_zp", "output_zp"])?;
    let mut input =
        RescaleSide::new(rewriter, rewriter.operand_type(0), Name::InputUnsigned, input_zp);
    let output =
        RescaleSide::new(rewriter, rewriter.result_type(), Name::OutputUnsigned, output_zp);
    // A zero point that LLVM 22 does not allow for the type becomes a separate `sub` or `add`.
    if input.has_illegal_zero_point() {
        let mut value = rewriter.op.operands[0];
        if input.storage != Type::I32 {
            value = rewriter.insert_cast(value, Type::I32);
        }
        rewriter.op.operands[0] = rewriter.insert_scalar_op(OpKind::Sub, value, input_zp);
        input = RescaleSide::SIGNED_I32;
    }
    input.push_zero_point(rewriter)?;
    if !output.has_illegal_zero_point() {
        return output.push_zero_point(rewriter);
    }
    RescaleSide::SIGNED_I32.push_zero_point(rewriter)?;
    let wide = rewriter.result_type().with_element(Type::I32);
    rewriter.chain(wide, OpKind::Add);
    let zero_point = rewriter.insert_scalar(wide, output_zp);
    rewriter.op.operands.push(zero_point);
    if output.storage != Type::I32 {
        rewriter.chain_saturating_cast(Type::I32);
    }
    Ok(())
}

/// Turns `multiplier` and `shift` into operands.
fn push_scale_operands(rewriter: &mut OpRewriter<'_>) -> Result {
    let mut multipliers = rewriter.require_attr("multiplier", attrs::to_ints)?;
    let mut shifts = rewriter.require_attr("shift", attrs::to_ints)?;
    // Older releases use the lengths of the lists, and ignore `per_channel`.
    let count = multipliers.len().max(shifts.len());
    for list in [&mut multipliers, &mut shifts] {
        if let [only] = list[..] {
            list.resize(count, only);
        }
    }
    let channels = rewriter.operand_type(0).shape().and_then(<[i64]>::last);
    if count > 1 || channels != Some(&1) {
        rewriter.set_attr(Name::PerChannel, count > 1);
    }
    // They also accept a shift above 63, whose result is 0.
    for (multiplier, shift) in multipliers.iter_mut().zip(&mut shifts) {
        if *shift > 63 {
            (*multiplier, *shift) = (0, if rewriter.upgrader.is_strict { 63 } else { 62 });
        }
    }
    let is_scale16 = rewriter.op.attrs.get(Name::Scale32) == Some(&Attr::Bool(false));
    rewriter.push_int_operand(
        &multipliers,
        if is_scale16 { Type::I16 } else { Type::I32 },
        "multiplier",
    )?;
    rewriter.push_int_operand(&shifts, Type::I8, "shift")
}

/// The input or the output of a rescale.
struct RescaleSide {
    storage: Type,
    is_unsigned: bool,
    zero_point: i64,
}

impl RescaleSide {
    const SIGNED_I32: Self = Self { storage: Type::I32, is_unsigned: false, zero_point: 0 };

    /// Also sets the signedness attribute `flag`, which older releases derive from the type.
    fn new(rewriter: &mut OpRewriter<'_>, ty: Type, flag: Name, zero_point: i64) -> Self {
        let storage = ty.storage();
        let is_unsigned = matches!(storage, Type::Int(int) if int.is_unsigned())
            || rewriter.op.attrs.get(flag) == Some(&Attr::Bool(true));
        rewriter.set_attr(flag, is_unsigned);
        Self { storage, is_unsigned, zero_point }
    }

    fn has_illegal_zero_point(&self) -> bool {
        match self.storage {
            _ if self.is_unsigned => false,
            Type::I8 => i8::try_from(self.zero_point).is_err(),
            Type::I16 | Type::I32 => self.zero_point != 0,
            _ => false,
        }
    }

    fn push_zero_point(&self, rewriter: &mut OpRewriter<'_>) -> Result {
        // A signless type holds the bits of an unsigned zero point.
        let stored = match self.storage {
            Type::Int(int) if self.is_unsigned && self.zero_point >> int.width.min(63) == 0 => {
                int.wrap(self.zero_point as u64)
            }
            _ => self.zero_point,
        };
        rewriter.push_int_operand(&[stored], self.storage, "zero point")
    }
}
