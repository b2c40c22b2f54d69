//! The syntax differences between LLVM 24 and 22, for reading and writing.

use tosa_dialect::ops::AttrKind;
use tosa_dialect::{
    Attr, BlockSize, DataError, DenseElements, HexSpan, Name, NewOp, OpKind, Payload, Type,
    ValueId, print,
};

use super::rewrite::OpRewriter;
use crate::result::Result;

/// The limits of a `scatter` with a `row_count`. Its row offsets become a constant.
const MAX_ROW_COUNT: i64 = 1 << 12;
const MAX_INDEX_COUNT: i64 = i64::MAX / MAX_ROW_COUNT;

/// An LLVM release whose syntax the printer can produce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// LLVM 22, which current exporters produce.
    #[default]
    Llvm22,
    /// LLVM 24, which current IREE and Arm tools read.
    Llvm24,
}

impl Syntax {
    /// Returns the printer options that produce this syntax.
    pub fn print_options(self) -> print::Options {
        let is_24 = self == Self::Llvm24;
        print::Options {
            attrs_as_clauses: is_24,
            byte_per_bool: is_24,
            typed_mxint8: is_24,
            ..Default::default()
        }
    }
}

/// Returns the kind of attribute in the clause `name(...)` of an `op`.
pub(crate) fn get_clause_kind(op: OpKind, name: Name) -> Option<AttrKind> {
    match (op, name) {
        (OpKind::Cast, Name::InputUnsigned) => Some(AttrKind::Bool),
        _ => op.def().attr(name).map(|attr| attr.kind),
    }
}

/// Decodes a hex string. An `i1` takes one bit in LLVM 22 and one byte in 24; the length tells
/// which.
pub(crate) fn decode_hex_constant(
    ty: Type,
    digits: HexSpan,
) -> std::result::Result<DenseElements, DataError> {
    let payload = Payload::Hex(digits.clone());
    match (ty.bit_width(), ty.element_count(), payload.size()) {
        (Some(1), Some(count), size) if size == count => {
            DenseElements::from_bits(ty, payload.load()?.iter().map(|&byte| byte.into()))
        }
        (Some(1), Some(9..), 1) if payload.load()?[0] == 1 => Ok(DenseElements::splat(ty, 1)),
        _ => DenseElements::from_hex(ty, digits),
    }
}

/// Rewrites a `reshape_block_scaled` or a `row_gather_block_scaled` with blocks of one element, which
/// have no scales, as a `reshape` or a `row_gather`.
pub(super) fn upgrade_unit_blocks(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.op.attrs.get(Name::BlockSize) == Some(&BlockSize::Size1.into()) {
        rewriter.take_attr(Name::BlockSize.as_str());
        let is_reshape = rewriter.op.kind == OpKind::ReshapeBlockScaled;
        rewriter.op.kind = if is_reshape { OpKind::Reshape } else { OpKind::RowGather };
    }
    Ok(())
}

/// Rewrites a `gather` with the optional `row_count` of TOSA 1.1 as a `row_gather`.
pub(super) fn upgrade_gather(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.has_operands(3) {
        rewriter.op.kind = OpKind::RowGather;
    }
    Ok(())
}

/// Rewrites a `scatter` with the optional `row_count` of TOSA 1.1 as one with an index for each row.
pub(super) fn upgrade_scatter(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_operands(4) {
        return Ok(());
    }
    let (indices, ty) = (rewriter.op.operands[1], rewriter.operand_type(1));
    let row_count = rewriter
        .module
        .value(rewriter.op.operands[3])
        .constant()
        .and_then(DenseElements::splat_int);
    let (
        Some(row_count @ 1..=MAX_ROW_COUNT),
        Some(&[batch_size, index_count @ 1..=MAX_INDEX_COUNT]),
        Type::I32 | Type::I64,
    ) = (row_count, ty.shape(), ty.element())
    else {
        return Err(rewriter.error(format_args!(
            "needs a constant 'row_count' in 1..={MAX_ROW_COUNT}, and a static number of indices"
        )));
    };
    let offsets = DenseElements::vector(&Vec::from_iter(0..row_count), ty.element());
    let offsets = offsets.with_type(Type::tensor(&[1, 1, row_count], ty.element()));
    let operands = [
        rewriter.insert_reshape(indices, &[batch_size, index_count, 1]),
        rewriter.insert_before(NewOp::constant(offsets)),
    ];
    let sum_type = ty.with_shape(&[batch_size, index_count, row_count]);
    let rows = rewriter.insert_before(NewOp::new(OpKind::Add).operands(operands).result(sum_type));
    rewriter.op.operands[1] = rewriter.insert_reshape(rows, &[batch_size, index_count * row_count]);
    rewriter.op.operands.truncate(3);
    Ok(())
}

/// Rewrites a cast with `input_unsigned` as a zero extension (a widening cast and a mask) and a
/// cast.
#[inline]
pub(super) fn upgrade_cast(rewriter: &mut OpRewriter<'_>) -> Result {
    let Some(&Attr::Bool(is_unsigned)) = rewriter.op.attrs.get(Name::InputUnsigned) else {
        return Ok(());
    };
    rewriter.take_attr(Name::InputUnsigned.as_str());
    if !is_unsigned || !rewriter.has_operands(1) {
        return Ok(());
    }
    let (from, to) = (rewriter.operand_type(0).storage(), rewriter.result_type().storage());
    let Type::Int(int) = from else {
        return Err(rewriter.error(format_args!("has 'input_unsigned' for an input of {from}")));
    };
    let keeps_low_bits = to.is_int() && to.bit_width() <= from.bit_width();
    if int.is_unsigned() || from == Type::I1 || keeps_low_bits {
        return Ok(());
    }
    if from == Type::I32 && to.is_float() && to != Type::F64 {
        convert_unsigned_to_f32(rewriter, to);
        return Ok(());
    }
    let wide = match int.width {
        ..32 => Type::I32,
        32..64 => Type::I64,
        _ => {
            rewriter.op.operands[0] =
                rewriter.insert_cast(rewriter.op.operands[0], Type::unsigned(int.width));
            return Ok(());
        }
    };
    let widened = rewriter.insert_cast(rewriter.op.operands[0], wide);
    let mask = (u64::MAX >> (64 - int.width.max(1))) as i64;
    let masked = rewriter.insert_scalar_op(OpKind::BitwiseAnd, widened, mask);
    set_cast_input(rewriter, masked, wide == to);
    Ok(())
}

/// Converts the 16-bit halves of an unsigned `i32` separately, because TOSA has no cast from `i64` to a
/// float. Only their sum is rounded.
fn convert_unsigned_to_f32(rewriter: &mut OpRewriter<'_>, to: Type) {
    let input = rewriter.op.operands[0];
    let [high, low] =
        [(OpKind::LogicalRightShift, 16), (OpKind::BitwiseAnd, 0xffff)].map(|(kind, number)| {
            let half = rewriter.insert_scalar_op(kind, input, number);
            rewriter.insert_cast(half, Type::F32)
        });
    let ty = rewriter.ty(high);
    let factor = rewriter.insert_scalar(ty, 65536f32.to_bits().into());
    let shift = rewriter.insert_before(NewOp::constant(DenseElements::vector(&[0], Type::I8)));
    let high =
        rewriter.insert_before(NewOp::new(OpKind::Mul).operands([high, factor, shift]).result(ty));
    let sum = rewriter.insert_before(NewOp::new(OpKind::Add).operands([high, low]).result(ty));
    set_cast_input(rewriter, sum, to == Type::F32);
}

/// Sets the operand of the cast. TOSA has no cast to the same type, so that becomes an `identity`.
fn set_cast_input(rewriter: &mut OpRewriter<'_>, input: ValueId, has_result_type: bool) {
    rewriter.op.operands[0] = input;
    if has_result_type {
        rewriter.op.kind = OpKind::Identity;
    }
}
